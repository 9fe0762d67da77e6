//! The most profitable way to run a fleet at known prices.

pub(crate) mod cluster;
pub(crate) mod coupled;
pub(crate) mod cycles;
pub(crate) mod dynamics;
mod joint;
pub(crate) mod local_price;
pub(crate) mod merit_order;
pub(crate) mod own_use;
pub(crate) mod pieces;
pub(crate) mod reservoir;
mod runs;

use local_price::Prices;
use own_use::SetAside;
use rayon::prelude::*;
use reservoir::{KW_PLACES, Reservoir};
use vppflow_domain::units::{Hours, Money, Mw, Price, WATT_PLACES};
use vppflow_plant::{Asset, Grid};

use crate::float::float;
use crate::whole::Kw;

/// The prices that a fleet is planned on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Horizon<'a> {
    pub hours: Hours,
    pub prices: &'a [f64],
    /// Empty where the day is planned on its own.
    pub day_after: &'a [f64],
}

/// For each asset, the set-points that keep every limit and together earn most at `prices`.
///
/// A store is ready for its trips and ends at or above its end level, or as near as it can get.
/// It takes no profit from burning energy in its own losses at negative prices. Load that
/// overloads a connection is relieved at any cost, and a site with a tariff covers its own load first.
pub fn best_schedules(
    assets: &[Asset],
    grid: &Grid,
    hours: Hours,
    prices: &[Price],
) -> Vec<Vec<Mw>> {
    let aside = SetAside::of(assets, grid, hours, None);
    let (assets, grid) = aside.as_ref().map_or((assets, grid), |it| (&it.assets, &it.grid));
    let floats: Vec<f64> = prices.iter().map(|price| float(price.value())).collect();
    let horizon = Horizon { hours, prices: &floats, day_after: &[] };
    // A yardstick is not commanded, so a store that stands alone runs in watts, and loses no cent.
    schedules(&Vec::from_iter(assets), grid, &horizon, WATT_PLACES)
}

fn in_whole_kw(assets: &[&Asset], grid: &Grid, horizon: &Horizon<'_>) -> Vec<Vec<Mw>> {
    let mut all = schedules(assets, grid, horizon, KW_PLACES);
    all.iter_mut().flatten().for_each(|mw| *mw = mw.truncated());
    all
}

/// A store that stands alone has set-points with `places` places.
fn schedules(assets: &[&Asset], grid: &Grid, horizon: &Horizon<'_>, places: u32) -> Vec<Vec<Mw>> {
    let coupled = coupled::best_setpoints(assets, grid, &cluster::clusters(assets, grid), horizon);
    let schedule = |(asset, coupled): (&&Asset, Option<Vec<Kw>>)| {
        if let Some(setpoints) = coupled {
            return setpoints.into_iter().map(Mw::thousandths).collect();
        }
        let Some(reservoir) = Reservoir::of(asset, horizon.hours) else {
            return best_without_store(asset, horizon.prices);
        };
        reservoir.setpoints(&reservoir.best_day(Prices::Market(horizon.prices), 0.0).moves, places)
    };
    assets.par_iter().zip(coupled).map(schedule).collect()
}

/// What the assets earn on their best schedules. Own use counts at its site's tariff.
pub fn best_profit(assets: &[Asset], grid: &Grid, hours: Hours, prices: &[Price]) -> Money {
    let schedules = best_schedules(assets, grid, hours, prices);
    let profit = |(asset, setpoints): (&Asset, &Vec<Mw>)| asset.profit(setpoints, hours, prices);
    let profits: Vec<Money> = assets.par_iter().zip(&schedules).map(profit).collect();
    let gains = grid.own_use_gains(assets, &schedules, hours, prices);
    profits.into_iter().chain(gains.into_values()).sum()
}

fn best_without_store(asset: &Asset, prices: &[f64]) -> Vec<Mw> {
    let (cost, charge_cost) = (float(asset.cost.value()), float(asset.charge_cost.value()));
    let best = |((&price, &most), &least): ((&f64, &Mw), &Mw)| {
        let selling = float(most.value()) * (price - cost);
        let buying = float(least.value()) * (price + charge_cost);
        match (selling > 0.0, buying > selling.max(0.0)) {
            (_, true) => least,
            (true, false) => most,
            (false, false) => Mw::ZERO,
        }
    };
    prices.iter().zip(&asset.max_mw).zip(&asset.min_mw).map(best).collect()
}
