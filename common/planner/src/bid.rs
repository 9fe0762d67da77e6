//! A fleet's bid for one day.

mod curve;

use vppflow_domain::asset::Asset;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::prices::Basis;
use vppflow_domain::segment::Segment;

use crate::forecast::Forecast;
use crate::schedule::float::float;
use crate::schedule::reservoir::Reservoir;
use curve::{Curve, Rules};

const KW_PLACES: u32 = 3;

/// The segments of each interval, by rising price.
///
/// A resource without a store is offered at its cost, and stores are scheduled on the forecast.
pub fn bid(
    market: &Market,
    day: &MarketDay,
    assets: &[Asset],
    forecast: &Forecast,
) -> Vec<Vec<Segment>> {
    let rules = Rules::of(market);
    let mut curves = vec![Curve::default(); day.intervals()];
    let expected: Vec<f64> =
        forecast.quantiles.p50.values.iter().map(|price| float(price.value())).collect();
    for asset in assets {
        let Some(store) = asset.store else {
            offer_at_cost(asset, &rules, &mut curves);
            continue;
        };
        let mut reservoir = Reservoir::new(asset, store, day.hours());
        if forecast.basis == Basis::MarketLimits {
            reservoir.most_out.fill(0.0);
            reservoir.capacity = reservoir.level.max(reservoir.end_level);
        }
        let set_points = reservoir.set_points(&reservoir.best_moves(&expected), KW_PLACES);
        for (curve, power) in curves.iter_mut().zip(set_points) {
            let kw = curve::kilowatts(power);
            curve.sell(kw, rules.lowest, &rules);
            curve.buy(-kw, rules.highest, &rules);
        }
    }
    curves.into_iter().map(|curve| curve.segments(&rules)).collect()
}

/// Absorbing brings a resource without a store nothing, so it does that only when paid to.
fn offer_at_cost(asset: &Asset, rules: &Rules, curves: &mut [Curve]) {
    let cost = curve::ticks_at_least(asset.cost);
    for ((curve, &most), &least) in curves.iter_mut().zip(&asset.max_mw).zip(&asset.min_mw) {
        curve.sell(curve::kilowatts(most), cost, rules);
        curve.buy(curve::kilowatts(-least), cost.min(0) - 1, rules);
    }
}
