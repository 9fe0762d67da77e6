//! Asks for a day's bid. Once released, it takes the place of any earlier one.

use vppflow_domain::input::DayRequest;
use vppflow_domain::refusal::Refusal;
use vppflow_proposals as proposals;
use vppflow_state::Draft;

use crate::bidding;

pub fn decide(pool: &mut Draft<'_>, request: DayRequest) -> Result<(), Refusal> {
    proposals::check_gate_is_open(pool, request.market_date)?;
    bidding::bid(pool, request.market_date);
    Ok(())
}
