//! What this role asks of more than one kind of input.

use std::fmt::Display;

use vppflow_domain::limits::IMPLAUSIBLE_RATINGS;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Fleet, FleetCapability};
use vppflow_state::{Draft, Pool};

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

/// The most that the pool can do on a day. Resources may have been retired since they were commanded.
pub fn pool_rating(pool: &Pool<'_>, capability: &FleetCapability) -> Mw {
    let fleet: Mw = pool.read::<Fleet>(&()).0.values().map(|resource| resource.rating()).sum();
    capability.commanded_total().into_iter().map(Mw::abs).fold(fleet, Mw::max)
}

/// Refuses readings so large that their unit must be wrong. `path` is their place in the message.
pub fn check_plausible(
    who: impl Display,
    rating: Mw,
    readings: &[Mw],
    path: &str,
) -> Result<(), Refusal> {
    let implausible = rating * Ratio::whole(IMPLAUSIBLE_RATINGS);
    let Some(at) = readings.iter().position(|mw| mw.abs() >= implausible && !rating.is_zero())
    else {
        return Ok(());
    };
    let cause =
        format!("comes to {} MW, and {who} is rated at {rating} MW", readings[at].unrounded());
    Err(Refusal::at(Code::ImplausibleReading, format!("{path}.values[{at}]"), cause).remedy(
        "That is a thousand times as much or more. Check the unit, and whether the readings are \
         cumulative.",
    ))
}
