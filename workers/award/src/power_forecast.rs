//! A forecast of sun and load replaces an earlier one, and the pool's own, for the ids that it names.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::PowerForecast;
use vppflow_domain::limits::{IMPLAUSIBLE_UNIT_RATINGS, check_distinct, check_range};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::series::Series;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Connections, Fleet, unknown_connection};
use vppflow_proposals::power_forecast;
use vppflow_state::{Draft, Fact, Pool};

pub fn decide(pool: &mut Draft<'_>, forecast: PowerForecast) -> Result<(), Refusal> {
    check(pool, &forecast)?;
    let date = forecast.market_date;
    pool.record(Fact::PowerForecastGiven(forecast));
    power_forecast::watch(pool, date);
    Ok(())
}

fn check(pool: &Pool<'_>, forecast: &PowerForecast) -> Result<(), Refusal> {
    let PowerForecast { market_date, resources, connections } = forecast;
    if resources.is_empty() && connections.is_empty() {
        let cause = "is missing or empty, and so is `connections`";
        return Err(Refusal::at(Code::MissingField, "resources", cause)
            .remedy("Give the `expected_mw` of a resource, or the `load_mw` of a connection."));
    }
    check_distinct(resources.iter().map(|it| &it.id), "resources")?;
    check_distinct(connections.iter().map(|it| &it.id), "connections")?;
    let (day, fleet) = (pool.market_day(*market_date), pool.read::<Fleet>(&()));
    for (at, given) in resources.iter().enumerate() {
        let rating = fleet.find(&given.id, format_args!("resources[{at}].id"))?.rating();
        check_series(&given.expected_mw, &day, rating, &format!("resources[{at}].expected_mw"))?;
    }
    let grid = pool.read::<Connections>(&());
    for (at, given) in connections.iter().enumerate() {
        let unknown = || unknown_connection(&given.id, format_args!("connections[{at}].id"));
        let rating = grid.0.get(&given.id).ok_or_else(unknown)?.load_rating();
        check_series(&given.load_mw, &day, rating, &format!("connections[{at}].load_mw"))?;
    }
    Ok(())
}

/// A forecast in kW would otherwise be cut to `max_mw` in silence, and sell that from dawn to dusk.
fn check_series(
    series: &Series<Mw>,
    day: &MarketDay,
    rating: Mw,
    path: &str,
) -> Result<(), Refusal> {
    series.check_fits(day, path)?;
    let plausible = rating * Ratio::whole(IMPLAUSIBLE_UNIT_RATINGS);
    let range = Mw::ZERO..=if rating.is_zero() { Mw::LARGEST } else { plausible };
    let check = |(at, &mw)| check_range(mw, range.clone(), format_args!("{path}.values[{at}]"));
    series.values.iter().enumerate().try_for_each(check)
}
