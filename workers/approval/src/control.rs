//! One person can halt a pool, and one can resume it. Asking for what already holds changes nothing.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::PoolControlled;
use vppflow_domain::input::{Control, ControlAction};
use vppflow_domain::limits::check_text;
use vppflow_domain::refusal::Refusal;
use vppflow_rules::halting;
use vppflow_rules::people::{check_decider, check_own_word};

pub fn decide(
    pool: &mut Draft<'_>,
    Control { action, by, reason }: Control,
) -> Result<(), Refusal> {
    check_own_word(pool, &by, "by")?;
    check_decider(&pool.settings(), &by, "by")?;
    check_text(reason.as_deref(), "reason")?;
    match (action, pool.head().halt.is_some()) {
        (ControlAction::Halt, false) => halting::halt(pool, PoolControlled { by, reason }),
        (ControlAction::Resume, true) => halting::resume(pool, PoolControlled { by, reason }),
        (ControlAction::Halt, true) | (ControlAction::Resume, false) => {}
    }
    Ok(())
}
