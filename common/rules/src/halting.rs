//! Stopping a pool, and starting it again.

use std::collections::BTreeSet;

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, Event, PoolControlled, Severity};
use vppflow_domain::fact::Fact;
use vppflow_domain::state::{Day, Order, Reports};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_safety::Occasion;

use crate::planning::{propose_plan, running_days};
use crate::{alerts, gateway, levels};

/// Ends every permit, and releases nothing until [`resume`].
pub fn halt(pool: &mut Draft<'_>, control: PoolControlled) {
    let reason = control.reason.as_deref().unwrap_or("no reason given");
    let summary = format!("{} halted the pool: {reason}", control.by);
    pool.record(Event::PoolHalted(control));
    for date in days_to_halt(pool) {
        let time = halt_time(pool, date);
        halt_from(pool, date, time);
        let commands = vppflow_safety::recall(pool, date, time);
        if !commands.is_empty() {
            gateway::recall(pool, date, commands);
            levels::carry(pool, date);
        }
    }
    alerts::raise(pool, AlertCode::PoolHalted, pool.id(), Severity::Critical, summary);
}

/// No command that is still ahead may be missed, however many days are open.
fn days_to_halt(pool: &Draft<'_>) -> BTreeSet<Date> {
    let mut days = BTreeSet::from_iter(running_days(pool, pool.time()));
    if let Some(now) = pool.time() {
        let today = pool.settings().market.time_zone.date_at(now);
        let ahead = pool.scan::<Day>(today.., Order::Ascending, usize::MAX).into_iter();
        days.extend(
            ahead
                .filter(|(_, day)| !day.commands.is_empty() && !day.reviewed)
                .map(|(date, _)| date),
        );
    }
    days
}

/// A halt without a time leaves alone what is known to have happened.
fn halt_time(pool: &Draft<'_>, date: Date) -> Timestamp {
    pool.time().unwrap_or_else(|| {
        let reports = pool.read::<Reports>(&date);
        let reported =
            reports.0.values().filter_map(|unit| Some(unit.iter().rposition(Option::is_some)? + 1));
        pool.market_day(date).start_of(reported.fold(pool.day(date).reached, usize::max))
    })
}

/// Plans the rest of every running day again.
pub fn resume(pool: &mut Draft<'_>, control: PoolControlled) {
    let time = pool.time();
    pool.record(Event::PoolResumed(control));
    alerts::resolve(pool, AlertCode::PoolHalted, pool.id());
    for date in running_days(pool, time) {
        let begun = |time| pool.market_day(date).begun_before(time);
        let from_interval = time.map_or(pool.day(date).reached, begun);
        pool.record(Fact::Halted { date, from_interval, halted: false });
        propose_plan(pool, &pool.outlook(date), Occasion { time, replan: true });
    }
}

/// While the pool is halted, so is the rest of that day.
pub(crate) fn extend_to(pool: &mut Draft<'_>, date: Date) {
    if pool.head().halt.is_some() {
        halt_from(pool, date, halt_time(pool, date));
    }
}

fn halt_from(pool: &mut Draft<'_>, date: Date, time: Timestamp) {
    let from_interval = pool.market_day(date).ended_by(time);
    pool.record(Fact::Halted { date, from_interval, halted: true });
}
