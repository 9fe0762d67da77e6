//! A tick has deadlines act. In a live pool every input does that before it is decided, so there
//! the tick has only to arrive.

use vppflow_domain::draft::Draft;
use vppflow_domain::input::Tick;
use vppflow_domain::refusal::Refusal;
use vppflow_rules::deadlines;

pub fn decide(pool: &mut Draft<'_>, _: Tick) -> Result<(), Refusal> {
    if !pool.is_live() {
        deadlines::pass(pool);
    }
    Ok(())
}
