//! What a unit can have delivered, and what it should not have.

use vppflow_domain::event::{AlertCode, DispatchCommand, Severity};
use vppflow_domain::id::Token;
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::Interruptions;
use vppflow_state::alerts::unit_day;
use vppflow_state::{Draft, Pool, alerts};

/// Less than this share of a unit's rating, in thousandths, is noise or its own consumption.
const DEAD_BAND: i64 = 50;

/// The most that a commanded unit can deliver or absorb. Its resources may have been derated or
/// retired since it was told to.
pub fn rating(pool: &Pool<'_>, command: &DispatchCommand) -> Mw {
    let register = pool.register();
    let rated = command.setpoints.iter().filter_map(|it| register.get(&it.resource_id));
    let rating: Mw = rated.map(|resource| resource.rating()).sum();
    command.mw.values.iter().flatten().map(|mw| mw.abs()).fold(rating, Mw::max)
}

/// Alerts on a unit that reports working against its command, or during a halt.
pub fn watch(pool: &mut Draft<'_>, date: Date, unit: &Token) {
    let subject = unit_day(unit, date);
    match pool.command(date, unit).and_then(|command| first_offence(pool, &command)) {
        None => alerts::resolve(pool, AlertCode::DeliveryOff, subject),
        Some(reason) => {
            alerts::raise_if_news(
                pool,
                AlertCode::DeliveryOff,
                subject,
                Severity::Critical,
                [reason],
            );
        }
    }
}

fn first_offence(pool: &Pool<'_>, command: &DispatchCommand) -> Option<Reason> {
    let (unit, date) = (&command.unit_id, command.market_date);
    let (day, state) = (pool.market_day(date), pool.day(date));
    let (report, interruptions) = (pool.report(date, unit), pool.read::<Interruptions>(&date));
    // In these it followed another set-point for a part of the time.
    let interrupted =
        command.setpoints.iter().filter_map(|it| interruptions.0.get(&it.resource_id));
    let interrupted: Vec<_> = interrupted.flatten().map(|it| day.ended_by(it.at)).collect();
    let noise = rating(pool, command) * Ratio::thousandths(DEAD_BAND);
    report.0.iter().enumerate().find_map(|(at, delivered)| {
        let delivered = delivered.filter(|mw| mw.abs() > noise && !interrupted.contains(&at))?;
        let time = day.label(at);
        match command.mw.values[at] {
            None if state.halted_intervals.contains(&at) => {
                Some(reason::delivery_while_halted(unit, delivered, time, date))
            }
            Some(mw) if !mw.is_zero() && (mw > Mw::ZERO) != (delivered > Mw::ZERO) => {
                Some(reason::delivery_against_command(unit, delivered, time, date, mw))
            }
            _ => None,
        }
    })
}
