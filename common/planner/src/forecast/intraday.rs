//! An intraday auction's prices: the day-ahead prices, and a forecast of the spread to them.
//!
//! Much of the spread repeats. Where the day-ahead price holds for an hour, the quarter-hours slope
//! through it toward the next. And one auction's spread goes on into the next one's.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::units::Price;

use super::mean;
use super::ridge::{Ridge, dot};
use crate::float::float;

/// How many earlier days it learns from.
pub const INTRADAY_DAYS: i16 = 42;
const FEATURES: usize = 6;
/// A spread counts up to so many times the typical one, so that one spike teaches nothing.
const WILDEST: f64 = 3.0;
/// The weights are drawn toward zero by this share of their features' squares.
const PULL: f64 = 0.03;
/// Four in five errors are within about this many times their mean size.
const DECILE: f64 = 1.6;

#[derive(Clone, Debug)]
pub struct IntradayDay {
    pub day: MarketDay,
    /// For the day to forecast, their forecast stands in while they are unknown.
    pub day_ahead: Vec<Price>,
    /// Those of the latest auction before this one. It may be empty.
    pub earlier: Vec<Option<Price>>,
    /// It is empty for the day to forecast.
    pub cleared: Vec<Option<Price>>,
}

/// The sum and the count of the spreads at each time of the day.
struct Usual(Vec<(f64, f64)>);

/// The expected price of each interval, and the distance from it to the first and the last decile.
pub fn expected(today: &IntradayDay, past: &[IntradayDay]) -> (Vec<f64>, f64) {
    let mut spreads = Vec::from_iter(past.iter().map(|it| it.spreads(&it.cleared)));
    let sizes = Vec::from_iter(spreads.iter().flatten().flatten().map(|it| it.abs()));
    let most = WILDEST * mean(&sizes);
    spreads.iter_mut().flatten().flatten().for_each(|it| *it = it.clamp(-most, most));
    let mut usual = Usual(vec![(0.0, 0.0); today.day.ordinary_intervals()]);
    past.iter().zip(&spreads).for_each(|(day, own)| usual.count(day, own, 1.0));

    let (mut ridge, mut rows) = (Ridge::new(FEATURES), Vec::new());
    for (day, own) in past.iter().zip(&spreads) {
        // A day must not explain itself.
        usual.count(day, own, -1.0);
        let known = day.features(&usual, most).into_iter().zip(own);
        rows.extend(known.filter_map(|(features, spread)| Some((features, (*spread)?))));
        usual.count(day, own, 1.0);
    }
    rows.iter().for_each(|(features, spread)| ridge.observe(features, *spread, 1.0));
    let weights = ridge.solve(&[0.0; FEATURES], |squares| PULL * squares);
    let errors = Vec::from_iter(rows.iter().map(|(x, spread)| (spread - dot(x, &weights)).abs()));

    let all = today.features(&usual, most).into_iter().zip(&today.day_ahead);
    let expected = all.map(|(features, price)| float(price.value()) + dot(&features, &weights));
    (expected.collect(), DECILE * mean(&errors))
}

impl Usual {
    fn count(&mut self, day: &IntradayDay, spreads: &[Option<f64>], weight: f64) {
        for (slot, spread) in day.day.wall_clock_slots().into_iter().zip(spreads) {
            let (sum, count) = &mut self.0[slot];
            spread.iter().for_each(|it| (*sum, *count) = (*sum + weight * it, *count + weight));
        }
    }
}

impl IntradayDay {
    fn spreads(&self, prices: &[Option<Price>]) -> Vec<Option<f64>> {
        let spread =
            |(at, &base): (usize, &Price)| Some(float(((*prices.get(at)?)? - base).value()));
        self.day_ahead.iter().enumerate().map(spread).collect()
    }

    /// The slope, the usual spread and the earlier auction's. Each of the last two is split into its
    /// hour's mean and the rest.
    fn features(&self, usual: &Usual, most: f64) -> Vec<[f64; FEATURES]> {
        let in_an_hour = self.day.ordinary_intervals() / 24;
        let prices = Vec::from_iter(self.day_ahead.iter().map(|it| float(it.value())));
        let slots = self.day.wall_clock_slots().into_iter();
        let usual = Vec::from_iter(slots.map(|it| usual.0[it].0 / (usual.0[it].1 + 1.0)));
        let earlier = self.spreads(&self.earlier).into_iter();
        let earlier = Vec::from_iter(earlier.map(|it| it.unwrap_or(0.0).clamp(-most, most)));
        let features = |at: usize| {
            let start = at - at % in_an_hour;
            let hourly = |all: &[f64], start: usize| mean(&all[start..start + in_an_hour]);
            let before = hourly(&prices, start.saturating_sub(in_an_hour));
            let after = hourly(&prices, (start + in_an_hour).min(prices.len() - in_an_hour));
            let place = ((at - start) as f64 + 0.5) / in_an_hour as f64 - 0.5;
            let (usually, then) = (hourly(&usual, start), hourly(&earlier, start));
            let slope = ((after - before) * place).clamp(-most, most);
            let within = prices[at] - hourly(&prices, start);
            [slope, within, usually, usual[at] - usually, then, earlier[at] - then]
        };
        (0..prices.len()).map(features).collect()
    }
}
