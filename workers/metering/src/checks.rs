//! What this role asks of more than one kind of input.

use vppflow_domain::limits::IMPLAUSIBLE_RATINGS;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_state::Draft;

/// A review closes its day to planning, which must not happen to one that is still running.
/// `path` is where the input names the day.
pub fn check_is_over(pool: &Draft<'_>, date: Date, path: &str) -> Result<(), Refusal> {
    let end = pool.market_day(date).end();
    if pool.is_live() && pool.time() < Some(end) {
        return Err(Refusal::at(Code::DayNotOver, path, format!("is not over until {end}"))
            .remedy("Check the date, or send it again then."));
    }
    Ok(())
}

/// Refuses readings so large that their unit must be wrong. `path` is their place in the message.
pub fn check_plausible(resource: &Resource, readings: &[Mw], path: &str) -> Result<(), Refusal> {
    let rating = resource.rating();
    let implausible = rating * Ratio::whole(IMPLAUSIBLE_RATINGS);
    match readings.iter().position(|mw| mw.abs() >= implausible && !rating.is_zero()) {
        None => Ok(()),
        Some(at) => {
            let (mw, id) = (readings[at].unrounded(), &resource.id);
            let cause = format!("comes to {mw} MW, and {id} is rated at {rating} MW");
            Err(Refusal::at(Code::ImplausibleReading, format!("{path}.values[{at}]"), cause)
                .remedy(
                    "That is a thousand times as much or more. Check the unit, and whether the \
                 readings are cumulative.",
                ))
        }
    }
}
