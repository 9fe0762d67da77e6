//! A fleet's bid for one day.
//!
//! Each interval clears on its own, so a store cannot make a sale depend on a purchase. Its day
//! has two parts instead: firm orders, which clear at any price, and then orders with limit
//! prices, which fit the store whichever of them clear.

mod curve;
mod lots;
mod reach;
mod strategy;

use curve::{Curve, Rules};
use rayon::prelude::*;
use strategy::{Strategy, View};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::prices::Basis;
use vppflow_domain::segment::Segment;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Asset, EnergyStore};

use crate::forecast::Forecast;
use crate::schedule::reservoir::Reservoir;
use crate::whole::kilowatts;

/// How many thousandths of its range each store of a fleet keeps clear at both ends. The dispatch
/// shares the award out afresh, and needs some slack to do that in whole kW.
const FLEET_MARGIN: i64 = 2;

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
    for asset in assets.iter().filter(|asset| asset.store.is_none()) {
        offer_at_cost(asset, &rules, &mut curves);
    }
    let choose =
        if forecast.basis == Basis::MarketLimits { Strategy::staying_out } else { Strategy::best };
    let stores = assets.iter().filter(|asset| asset.store.is_some()).count();
    let margin = Ratio::thousandths(if stores > 1 { FLEET_MARGIN } else { 0 });
    let strategy =
        |asset| Some(choose(Reservoir::of(asset, day.hours())?.with_margin(margin), &view));
    let mut strategies: Vec<Strategy<'_>> = assets.par_iter().filter_map(strategy).collect();
    let firm = lots::firm_setpoints(&mut strategies, day.intervals(), rules.least_kw);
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
    let spare = EnergyStore { floor: store.floor.max(store.end_level), ..store };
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
