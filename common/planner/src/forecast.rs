//! Day-ahead prices, forecast from what is known when the bid is made.

mod drivers;
mod errors;
mod fitted;
mod history;
mod intraday;
mod memory;
mod model;
mod profile;
mod reserve;
mod ridge;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::prices::{Basis, DayPrices, Quantiles};
use vppflow_domain::series::Series;
use vppflow_domain::units::Price;

use crate::float::{float, thousandths};
use history::History;
pub use history::PastPrices;
pub use intraday::{INTRADAY_DAYS, IntradayDay};
use model::Model;
pub(crate) use profile::{fading, mean};
pub(crate) use reserve::in_cents;
pub use reserve::{RESERVE_DAYS, ReserveDay, ReserveForecast};

/// How many equally likely prices stand for an interval. With 45, the deciles are among them.
const OUTCOMES: usize = 45;
const P10: usize = OUTCOMES / 10;
const P50: usize = OUTCOMES / 2;
const P90: usize = OUTCOMES - 1 - P10;

/// Equally likely values, rising.
type Outcomes = [f64; OUTCOMES];

/// What is known when a day's bid is made.
#[derive(Debug)]
pub struct Situation<'a, P: ?Sized> {
    pub market: &'a Market,
    /// The day to forecast.
    pub day: &'a MarketDay,
    pub history: &'a P,
    /// The day itself. Only its `drivers` and `forecast` are read.
    pub known: &'a DayPrices,
}

/// What a day's prices may be.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    pub quantiles: Quantiles,
    pub basis: Basis,
    /// How many earlier days it rests on.
    pub history_days: usize,
    pub(crate) outlook: PriceOutlook,
}

/// What a bid needs of a forecast. Each list has an entry for every interval of the day.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PriceOutlook {
    pub expected: Vec<f64>,
    pub outcomes: Vec<Outcomes>,
    /// The prices expected at the same times on the day after.
    pub day_after: Vec<f64>,
}

/// The user's own forecast if there is one, else one from history, else the market's limits.
pub fn forecast(situation: &Situation<'_, impl PastPrices + ?Sized>) -> Forecast {
    if let Some(supplied) = &situation.known.forecast {
        return from_quantiles(supplied.clone(), Basis::Supplied);
    }
    let history = History::of(situation);
    match fitted::model(&history) {
        Some(model) => from_history(situation.market, situation.day, &history, &model),
        None => from_limits(situation.market, situation.day),
    }
}

/// The prices of an intraday auction from the interval `from` on. `past` has the days on which it
/// was held, oldest first.
pub fn intraday(today: &IntradayDay, past: &[IntradayDay], from: usize) -> Forecast {
    let (expected, error) = intraday::expected(today, past);
    let series = |off: f64| today.day.series(expected.iter().map(|value| price(value + off)));
    let quantiles = Quantiles { p10: series(-error), p50: series(0.0), p90: series(error) };
    let mut forecast = from_quantiles(quantiles, Basis::History);
    let PriceOutlook { expected, outcomes, day_after } = &mut forecast.outlook;
    expected.drain(..from);
    outcomes.drain(..from);
    day_after.drain(..from);
    Forecast { history_days: past.len(), ..forecast }
}

fn from_history(
    market: &Market,
    day: &MarketDay,
    history: &History<'_>,
    model: &Model,
) -> Forecast {
    let a_year_ago = history.a_year_ago();
    let model = model.widened(&a_year_ago);
    // Prices that have passed the market's limits show that the limits are wrong.
    let least = model.lowest.min(float(market.min_clearing_price_per_mwh.value()));
    let most = model.highest.max(float(market.max_clearing_price_per_mwh.value()));
    let mut outlook = model.outlook(&history.target, &a_year_ago, &day.wall_clock_slots());
    for price in outlook.outcomes.as_flattened_mut() {
        *price = price.max(least).min(most);
    }
    let series = |rank: usize| day.series(outlook.outcomes.iter().map(|all| price(all[rank])));
    let quantiles = Quantiles { p10: series(P10), p50: series(P50), p90: series(P90) };
    let history_days = history.recent.len() + a_year_ago.len();
    Forecast { quantiles, basis: Basis::History, history_days, outlook }
}

fn from_limits(market: &Market, day: &MarketDay) -> Forecast {
    let least = float(market.min_clearing_price_per_mwh.value());
    let most = float(market.max_clearing_price_per_mwh.value());
    let flat =
        |share: f64| day.series(vec![price(least + share * (most - least)); day.intervals()]);
    from_quantiles(
        Quantiles { p10: flat(0.1), p50: flat(0.5), p90: flat(0.9) },
        Basis::MarketLimits,
    )
}

fn from_quantiles(quantiles: Quantiles, basis: Basis) -> Forecast {
    let floats = |series: &Series<Price>| -> Vec<f64> {
        series.values.iter().map(|price| float(price.value())).collect()
    };
    let (low, expected, high) =
        (floats(&quantiles.p10), floats(&quantiles.p50), floats(&quantiles.p90));
    let spread = |((&low, &middle), &high): ((&f64, &f64), &f64)| {
        let side = |error: f64| if error < 0.0 { middle - low } else { high - middle };
        errors::heavy_tailed().map(|error| middle + error * side(error).max(0.0))
    };
    let outcomes = low.iter().zip(&expected).zip(&high).map(spread).collect();
    let outlook = PriceOutlook { day_after: expected.clone(), expected, outcomes };
    Forecast { quantiles, basis, history_days: 0, outlook }
}

fn price(value: f64) -> Price {
    Price::thousandths(thousandths(value))
}
