//! Stopping a pool, and starting it again.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, Event, PoolControlled, Severity};
use vppflow_domain::fact::Fact;
use vppflow_domain::time::Date;
use vppflow_safety::Occasion;

use crate::planning::{propose_plan, running_days};
use crate::{alerts, levels};

/// Ends every permit, and releases nothing until [`resume`].
pub fn halt(pool: &mut Draft<'_>, control: PoolControlled) {
    let reason = control.reason.as_deref().unwrap_or("no reason given");
    let summary = format!("{} halted the pool: {reason}", control.by);
    pool.record(Event::PoolHalted(control));
    for date in running_days(pool, pool.time()) {
        extend_to(pool, date);
        let commands = vppflow_safety::recall(pool, date, pool.time());
        if !commands.is_empty() {
            commands.into_iter().for_each(|command| pool.record(Event::DispatchCommand(command)));
            levels::carry(pool, date);
        }
    }
    alerts::raise(pool, AlertCode::PoolHalted, pool.id(), Severity::Critical, summary);
}

/// Plans the rest of every running day again.
pub fn resume(pool: &mut Draft<'_>, control: PoolControlled) {
    let time = pool.time();
    pool.record(Event::PoolResumed(control));
    alerts::resolve(pool, AlertCode::PoolHalted, pool.id());
    for date in running_days(pool, time) {
        let from_interval = time.map_or(0, |time| pool.market_day(date).begun_before(time));
        pool.record(Fact::Halted { date, from_interval, halted: false });
        propose_plan(pool, date, Occasion { time, replan: true });
    }
}

/// While the pool is halted, so is the rest of that day.
pub(crate) fn extend_to(pool: &mut Draft<'_>, date: Date) {
    if pool.head().halt.is_some() {
        let from_interval = pool.time().map_or(0, |time| pool.market_day(date).ended_by(time));
        pool.record(Fact::Halted { date, from_interval, halted: true });
    }
}
