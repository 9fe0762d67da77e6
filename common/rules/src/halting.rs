//! Stopping a pool, and starting it again.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, Event, PoolControlled, Severity};
use vppflow_domain::fact::Fact;
use vppflow_domain::input::Failure;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_safety::Occasion;

use crate::planning::{open_or_commanded_days, propose_plan, running_days};
use crate::{alerts, cuts};

/// Ends every permit at `time`, and releases nothing until [`resume`].
pub fn halt(pool: &mut Draft<'_>, control: PoolControlled, time: Option<Timestamp>) {
    let reason = control.reason.as_deref().unwrap_or("no reason given");
    let summary = format!("{} halted the pool: {reason}", control.by);
    pool.record(Event::PoolHalted(control));
    for date in open_or_commanded_days(pool, time) {
        let end = cuts::time_reached(pool, date, time);
        halt_from(pool, date, end);
        let unanswered = Failure::new("halted", "The pool was halted before it answered.");
        cuts::end_permits(pool, date, end, ("halt", unanswered));
        alerts::resolve(pool, AlertCode::PermitOutlastsEnvelope, date);
    }
    alerts::raise(pool, AlertCode::PoolHalted, pool.id(), Severity::Critical, summary);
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
        halt_from(pool, date, cuts::time_reached(pool, date, pool.clock()));
    }
}

fn halt_from(pool: &mut Draft<'_>, date: Date, time: Timestamp) {
    let from_interval = pool.market_day(date).ended_by(time);
    pool.record(Fact::Halted { date, from_interval, halted: true });
}
