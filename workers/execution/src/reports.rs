//! What a unit can have delivered, and what it should not have.

use vppflow_domain::event::{AlertCode, DispatchCommand, Severity};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::units::Mw;
use vppflow_plant::{FleetCapability, Interruptions, UnitReport};
use vppflow_state::alerts::unit_day;
use vppflow_state::{Draft, Pool, alerts};

use crate::dead_band::{self, is_off};

/// The most that a commanded unit can deliver or absorb. Its resources may have been derated or
/// retired since it was told to.
pub fn rating(pool: &Pool<'_>, command: &DispatchCommand) -> Mw {
    let register = pool.register();
    let rated = command.setpoints.iter().filter_map(|it| register.get(&it.resource_id));
    let rating: Mw = rated.map(|resource| resource.rating()).sum();
    command.mw.values.iter().flatten().map(|mw| mw.abs()).fold(rating, Mw::max)
}

/// A resource's part in what its unit reports. What is lacking is put down to the sun first, and the
/// rest is shared by the sizes of the set-points. `None` without a report, or where it had no work.
pub fn part_of<'a>(
    capability: &'a FleetCapability,
    command: &DispatchCommand,
    report: &UnitReport,
) -> impl Fn(&Id, usize) -> Option<Mw> + use<'a> {
    let misses = |(at, delivered): (usize, &Option<Mw>)| {
        let (mut missed, mut work) = ((*delivered)?, [Mw::ZERO; 2]);
        for id in command.setpoints.iter().map(|it| &it.resource_id) {
            let asked = capability.mean_setpoint_in(id, at);
            missed -= asked;
            work[usize::from(is_solar(capability, id))] += asked.abs();
        }
        let of_the_sun = missed.clamp(-work[1], Mw::ZERO);
        Some([(missed - of_the_sun).share_of(work[0]), of_the_sun.share_of(work[1])])
    };
    let misses = Vec::from_iter(report.0.iter().enumerate().map(misses));
    move |id, at| {
        let miss = (*misses.get(at)?)?[usize::from(is_solar(capability, id))]?;
        let asked = capability.mean_setpoint_in(id, at);
        (!asked.is_zero()).then(|| (asked + asked.abs() * miss).rounded())
    }
}

fn is_solar(capability: &FleetCapability, id: &Id) -> bool {
    capability.resource(id).is_some_and(|it| it.kind == ResourceKind::Pv)
}

/// Alerts on a unit that is off its set-point, works against it, or works during a halt. `news` are
/// the intervals that have just been reported.
pub fn watch(pool: &mut Draft<'_>, capability: &FleetCapability, unit: &Token, news: &[usize]) {
    let (code, date) = (AlertCode::DeliveryOff, capability.day().date());
    let (subject, Some(command)) = (unit_day(unit, date), pool.command(date, unit)) else { return };
    if let Some(reason) = first_offence(pool, capability, &command) {
        return alerts::raise_if_news(pool, code, subject, Severity::Critical, [reason]);
    }
    let (report, rating) = (pool.report(date, unit), rating(pool, &command));
    let miss = |at: usize| {
        let delivered = command.mw.values[at].and(report.at(at))?;
        let asked = command
            .setpoints
            .iter()
            .map(|it| capability.mean_setpoint_in(&it.resource_id, at))
            .sum();
        let uncalled = capability.unit_without_calls(&command, at, (asked, delivered));
        is_off(pool, asked, uncalled, rating).then_some((at, asked, delivered))
    };
    let severity = |&(at, asked, delivered): &(usize, Mw, Mw)| {
        let ids = command.setpoints.iter().map(|it| &it.resource_id);
        let solar = ids.filter(|id| is_solar(capability, id));
        let sun: Mw = solar.map(|id| capability.mean_setpoint_in(id, at)).sum();
        let is_cloud = (asked - sun..asked).contains(&delivered);
        if is_cloud { Severity::Warning } else { Severity::Critical }
    };
    let firing = alerts::severity(pool, code, &subject);
    let worst = news
        .iter()
        .rev()
        .filter_map(|&at| miss(at))
        .max_by_key(|it| severity(it) == Severity::Critical);
    if let Some(miss @ (at, asked, delivered)) = worst {
        let severity = severity(&miss);
        if firing.is_none_or(|it| it != severity && severity == Severity::Critical) {
            let time = capability.day().label(at);
            let reason =
                reason::delivery_off_setpoint(unit, delivered, time, date, asked.rounded());
            alerts::raise(pool, code, subject, severity, [reason]);
        }
    } else if firing.is_some() {
        let settings = pool.settings();
        let steady = settings
            .policy
            .telemetry
            .steady_minutes
            .div_ceil(settings.market.interval_minutes.into());
        let latest = (0..report.0.len()).rev().filter(|&at| report.at(at).is_some());
        if latest.take(steady as usize).all(|at| miss(at).is_none()) {
            alerts::resolve(pool, code, subject);
        }
    }
}

fn first_offence(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    command: &DispatchCommand,
) -> Option<Reason> {
    let (unit, date) = (&command.unit_id, command.market_date);
    let (day, state) = (pool.market_day(date), pool.day(date));
    let (report, interruptions) = (pool.report(date, unit), pool.read::<Interruptions>(&date));
    // In these it followed another set-point for a part of the time.
    let interrupted =
        command.setpoints.iter().filter_map(|it| interruptions.0.get(&it.resource_id));
    let interrupted: Vec<_> = interrupted.flatten().map(|it| day.ended_by(it.at)).collect();
    let noise = dead_band::of_power(rating(pool, command));
    report.0.iter().enumerate().find_map(|(at, delivered)| {
        let (asked, delivered) = (command.mw.values[at].unwrap_or_default(), (*delivered)?);
        let uncalled = capability.unit_without_calls(command, at, (asked, delivered));
        if uncalled.abs() <= noise || interrupted.contains(&at) {
            return None;
        }
        let time = day.label(at);
        match command.mw.values[at] {
            None if state.halted_intervals.contains(&at) => {
                Some(reason::delivery_while_halted(unit, delivered, time, date))
            }
            None if at >= day.begun_before(command.permit.not_after())
                && pool.is_unit_halted(unit) =>
            {
                Some(reason::delivery_while_unit_halted(unit, delivered, time, date))
            }
            Some(mw) if !mw.is_zero() && (mw > Mw::ZERO) != (uncalled > Mw::ZERO) => {
                Some(reason::delivery_against_command(unit, delivered, time, date, mw))
            }
            _ => None,
        }
    })
}
