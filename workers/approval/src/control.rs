//! One person can halt a pool, and one can resume it. Asking for what already holds changes nothing.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::PoolControlled;
use vppflow_domain::id::Id;
use vppflow_domain::input::{Control, ControlAction};
use vppflow_domain::limits::check_text;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::time::Timestamp;
use vppflow_rules::people::{check_decider, check_may_halt, check_own_word};
use vppflow_rules::{control, halting};

pub fn decide(pool: &mut Draft<'_>, id: &Id, control: Control) -> Result<(), Refusal> {
    decide_at(pool, id, control, pool.clock())
}

/// A halt counts from `time`, which is earlier than its input's if a gateway took it first.
pub fn decide_at(
    pool: &mut Draft<'_>,
    id: &Id,
    Control { action, by, reason }: Control,
    time: Option<Timestamp>,
) -> Result<(), Refusal> {
    check_own_word(pool, &by, "by")?;
    match action {
        ControlAction::Halt => check_may_halt(pool, &by, "by")?,
        ControlAction::Resume => check_decider(&pool.settings(), &by, "by")?,
    }
    check_text(reason.as_deref(), "reason")?;
    match (action, pool.head().halt.is_some()) {
        (ControlAction::Halt, false) => halting::halt(pool, PoolControlled { by, reason }, time),
        (ControlAction::Resume, true) => halting::resume(pool, PoolControlled { by, reason }),
        (ControlAction::Halt, true) | (ControlAction::Resume, false) => {}
    }
    if pool.is_live() {
        control::announce(pool, Some(id.clone()));
    }
    Ok(())
}
