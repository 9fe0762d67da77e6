//! Asks for the forecast of a day's prices.

use vppflow_domain::input::DayRequest;
use vppflow_domain::refusal::Refusal;
use vppflow_state::Draft;

use crate::forecasts;

pub fn decide(pool: &mut Draft<'_>, request: DayRequest) -> Result<(), Refusal> {
    forecasts::announce(pool, request.market_date);
    Ok(())
}
