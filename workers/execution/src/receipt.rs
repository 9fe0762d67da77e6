//! A gateway says whether a unit took its command.

use vppflow_domain::draft::Draft;
use vppflow_domain::input::Receipt;
use vppflow_domain::limits::check_text;
use vppflow_domain::refusal::Refusal;
use vppflow_rules::gateway;

use crate::released::ReleasedPlan;

pub fn decide(pool: &mut Draft<'_>, receipt: Receipt) -> Result<(), Refusal> {
    let plan = ReleasedPlan::find(pool, receipt.proposal_digest)?;
    plan.check_unit(pool, &receipt.unit_id, "unit_id")?;
    check_text(receipt.error.as_ref().map(|error| error.message.as_str()), "error")?;
    gateway::receive(pool, receipt);
    Ok(())
}
