//! Asks for a bid in one auction. Once released, it takes the place of any earlier one there.

use vppflow_domain::input::BidRequest;
use vppflow_domain::refusal::Refusal;
use vppflow_proposals as proposals;
use vppflow_state::Draft;

use crate::{bidding, reserve};

pub fn decide(pool: &mut Draft<'_>, request: BidRequest) -> Result<(), Refusal> {
    let auction = proposals::open_auction(pool, &request.product, request.market_date)?;
    reserve::check_history(pool, &auction)?;
    bidding::bid(pool, &auction);
    Ok(())
}
