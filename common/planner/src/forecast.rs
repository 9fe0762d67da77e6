//! Day-ahead prices, forecast from what is known when the bid is made.

mod history;

use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::prices::{Basis, DayPrices, Quantiles};
use vppflow_domain::time::Date;
use vppflow_domain::units::Price;

use crate::schedule::float::{float, thousandths};
use history::PastDay;

/// The most earlier days that a forecast looks at.
pub const HISTORY_DAYS: usize = 182;

/// How much a day counts beside the day after it.
const MEMORY: f64 = 0.8;

/// What is known when a day's bid is made.
#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    pub market: &'a Market,
    /// The day to forecast.
    pub day: &'a MarketDay,
    /// Earlier days, oldest first. Days and prices may be missing.
    pub history: &'a [(Date, Arc<DayPrices>)],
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
}

/// The user's own forecast if there is one, else one from history, else the market's limits.
pub fn forecast(situation: &Situation<'_>) -> Forecast {
    if let Some(supplied) = &situation.known.forecast {
        return Forecast { quantiles: supplied.clone(), basis: Basis::Supplied, history_days: 0 };
    }
    let past = history::usable_days(situation);
    if past.is_empty() {
        return from_limits(situation.market, situation.day);
    }
    from_history(&past, situation.day)
}

fn from_limits(market: &Market, day: &MarketDay) -> Forecast {
    let least = float(market.min_clearing_price_per_mwh.value());
    let most = float(market.max_clearing_price_per_mwh.value());
    let quantiles = quantiles(day, |_, share| least + share * (most - least));
    Forecast { quantiles, basis: Basis::MarketLimits, history_days: 0 }
}

fn from_history(past: &[PastDay], day: &MarketDay) -> Forecast {
    let mut expected = past[0].prices.clone();
    let mut errors = Vec::new();
    for later in &past[1..] {
        for (mean, &price) in expected.iter_mut().zip(&later.prices) {
            errors.push(price - *mean);
            *mean += (1.0 - MEMORY) * (price - *mean);
        }
    }
    errors.sort_by(f64::total_cmp);
    let error = |share: f64| errors.get((share * errors.len() as f64) as usize).unwrap_or(&0.0);
    let slots = day.wall_clock_slots();
    let quantiles = quantiles(day, |interval, share| expected[slots[interval]] + error(share));
    Forecast { quantiles, basis: Basis::History, history_days: past.len() }
}

/// `undercut(interval, share)` is the price that is undercut that share of the time.
fn quantiles(day: &MarketDay, undercut: impl Fn(usize, f64) -> f64) -> Quantiles {
    let series = |share| {
        let price = |interval| Price::thousandths(thousandths(undercut(interval, share)));
        day.series((0..day.intervals()).map(price))
    };
    Quantiles { p10: series(0.1), p50: series(0.5), p90: series(0.9) }
}
