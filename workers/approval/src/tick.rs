//! In a simulation, deadlines act only when a tick says that time has reached them.

use vppflow_domain::draft::Draft;
use vppflow_domain::fact::Fact;
use vppflow_domain::input::Tick;
use vppflow_domain::refusal::Refusal;
use vppflow_rules::inbox;

pub fn decide(pool: &mut Draft<'_>, _: Tick) -> Result<(), Refusal> {
    if let Some(now) = pool.time() {
        pool.record(Fact::Ticked(now));
        inbox::expire(pool, now);
    }
    Ok(())
}
