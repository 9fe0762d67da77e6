//! A tick only brings the time. Deadlines have acted before it is decided.

use vppflow_domain::input::Tick;
use vppflow_domain::refusal::Refusal;
use vppflow_state::Draft;

pub const fn decide(_: &mut Draft<'_>, _: Tick) -> Result<(), Refusal> {
    Ok(())
}
