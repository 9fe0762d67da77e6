//! One person can halt a pool or some of its units, and one can resume them. Asking for what already
//! holds changes nothing.

mod units;

use vppflow_domain::event::{AlertCode, Event, PoolControlled, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::input::{Control, ControlAction};
use vppflow_domain::reason;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::time::Timestamp;
use vppflow_safety::{check_decider, check_may_halt, check_own_word};
use vppflow_state::{Draft, Fact, alerts};

pub fn decide(pool: &mut Draft<'_>, control: Control) -> Result<(), Refusal> {
    decide_as(pool, pool.input_id(), control, None)
}

/// `since` is when a gateway carried the halt out, if it did so first.
pub fn decide_as(
    pool: &mut Draft<'_>,
    id: Id,
    control: Control,
    since: Option<Timestamp>,
) -> Result<(), Refusal> {
    check_own_word(pool, &control.by, "by")?;
    match control.action {
        ControlAction::Halt => check_may_halt(pool, &control.by, "by")?,
        ControlAction::Resume => check_decider(&pool.settings(), &control.by, "by")?,
    }
    control.check()?;
    let Control { action, by, reason, unit_ids } = control;
    let (control, is_halted) = (PoolControlled { by, reason, since }, pool.head().halt.is_some());
    match (action, &unit_ids) {
        (ControlAction::Halt, Some(named)) => units::halt(pool, named, control)?,
        (ControlAction::Resume, Some(named)) => units::resume(pool, named, control)?,
        (ControlAction::Halt, None) if !is_halted => halt(pool, control),
        (ControlAction::Resume, None) if is_halted => resume(pool, control),
        (ControlAction::Halt | ControlAction::Resume, None) => {}
    }
    if pool.is_live() {
        pool.record(Fact::ControlTaken { id, unit_ids });
    }
    Ok(())
}

fn halt(pool: &mut Draft<'_>, control: PoolControlled) {
    let (time, reason) = (control.since.or(pool.clock()), control.reason.as_deref());
    let reasons = [match reason {
        Some(text) => reason::pool_halted(&control.by, text),
        None => reason::pool_halted_without_reason(&control.by),
    }];
    pool.record(Event::PoolHalted(control));
    for date in pool.days_ahead(time) {
        let from_interval = pool.market_day(date).ended_by(pool.time_reached(date, time));
        pool.record(Fact::Halted { date, from_interval, halted: true });
    }
    alerts::raise(pool, AlertCode::PoolHalted, pool.id(), Severity::Critical, reasons);
}

fn resume(pool: &mut Draft<'_>, control: PoolControlled) {
    pool.record(Event::PoolResumed(control));
    alerts::resolve(pool, AlertCode::PoolHalted, pool.id());
    for date in pool.running_days(pool.time()) {
        let begun = |time| pool.market_day(date).begun_before(time);
        let from_interval = pool.time().map_or(pool.day(date).reached, begun);
        pool.record(Fact::Halted { date, from_interval, halted: false });
    }
}
