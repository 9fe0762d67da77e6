//! A fleet's bid for one day.
//!
//! Each interval clears on its own, so a store cannot make a sale depend on a purchase. Its day
//! has two parts instead: firm orders, which clear at any price, and then orders with limit
//! prices, which fit the store whichever of them clear.

mod curve;
mod lots;
mod strategy;

use vppflow_domain::asset::{Asset, Store};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::prices::Basis;
use vppflow_domain::segment::Segment;
use vppflow_domain::units::Mw;

use crate::forecast::Forecast;
use crate::schedule::reservoir::Reservoir;
use curve::{Curve, Rules, kilowatts};
use strategy::{Strategy, View};

/// The segments of each interval, by rising price.
///
/// A resource without a store is offered at its cost, and stores are scheduled on the forecast.
/// With nothing but the market's limits to go by, a store only charges to its end level.
pub fn bid(
    market: &Market,
    day: &MarketDay,
    assets: &[Asset],
    forecast: &Forecast,
) -> Vec<Vec<Segment>> {
    let rules = Rules::of(market);
    let view = View::new(&forecast.outlook, day, &rules);
    let mut curves = vec![Curve::default(); day.intervals()];
    let mut strategies = Vec::new();
    for asset in assets {
        match asset.store.map(|store| Reservoir::new(asset, store, day.hours())) {
            None => offer_at_cost(asset, &rules, &mut curves),
            Some(reservoir) if forecast.basis == Basis::MarketLimits => {
                strategies.push(Strategy::staying_out(reservoir, &view));
            }
            Some(reservoir) => strategies.push(Strategy::best(reservoir, &view)),
        }
    }
    let firm = lots::firm_set_points(&mut strategies, day.intervals(), rules.least_kw);
    for (strategy, firm) in strategies.iter().zip(firm) {
        offer_store(strategy, &firm, &rules, &mut curves);
    }
    curves.into_iter().map(|curve| curve.segments(&rules)).collect()
}

/// Absorbing brings a resource without a store nothing, so it does that only when paid to.
fn offer_at_cost(asset: &Asset, rules: &Rules, curves: &mut [Curve]) {
    let cost = curve::ticks_at_least(asset.cost);
    for ((curve, &most), &least) in curves.iter_mut().zip(&asset.max_mw).zip(&asset.min_mw) {
        curve.sell(kilowatts(most), cost, rules);
        curve.buy(kilowatts(-least), cost.min(0) - 1, rules);
    }
}

fn offer_store(strategy: &Strategy<'_>, firm: &[Mw], rules: &Rules, curves: &mut [Curve]) {
    let Reservoir { asset, store, hours, .. } = strategy.reservoir;
    let mut level = store.level;
    for (curve, &power) in curves.iter_mut().zip(firm).filter(|(_, power)| !power.is_zero()) {
        curve.sell(kilowatts(power), rules.lowest, rules);
        curve.buy(kilowatts(-power), rules.highest, rules);
        level = store.after(level, power, hours);
    }
    // Sales count on no purchase for their energy, and purchases on no sale for their room.
    let spare = Store { floor: store.floor.max(store.end_level), ..store };
    for (orders, limits) in [(&strategy.sales, &asset.max_mw), (&strategy.purchases, &asset.min_mw)]
    {
        let mut level = level;
        for order in orders {
            let power = spare.sustainable(level, limits[order.interval], hours).truncated();
            if power.is_zero() {
                break;
            }
            curves[order.interval].sell(kilowatts(power), order.limit, rules);
            curves[order.interval].buy(kilowatts(-power), order.limit, rules);
            level = store.after(level, power, hours);
        }
    }
}
