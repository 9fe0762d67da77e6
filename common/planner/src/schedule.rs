//! The most profitable way to run a fleet at known prices.

pub(crate) mod cluster;
pub(crate) mod coupled;
pub(crate) mod cycles;
pub(crate) mod dynamics;
mod joint;
pub(crate) mod local_price;
pub(crate) mod merit_order;
pub(crate) mod pieces;
pub(crate) mod reservoir;
mod runs;

use local_price::Prices;
use rayon::prelude::*;
use reservoir::Reservoir;
use vppflow_domain::units::{Hours, Money, Mw, Price};
use vppflow_plant::{Asset, Grid};

use crate::float::float;
use crate::whole::Kw;

/// A yardstick is not commanded, so a store that stands alone runs in watts, and loses no cent.
const WATT_PLACES: u32 = 6;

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
/// overloads a connection is relieved at any cost.
pub fn best_schedules(
    assets: &[Asset],
    grid: &Grid,
    hours: Hours,
    prices: &[Price],
) -> Vec<Vec<Mw>> {
    let assets = Vec::from_iter(assets);
    let floats: Vec<f64> = prices.iter().map(|price| float(price.value())).collect();
    let horizon = Horizon { hours, prices: &floats, day_after: &[] };
    let coupled =
        coupled::best_setpoints(&assets, grid, &cluster::clusters(&assets, grid), &horizon);
    let schedule = |(asset, coupled): (&&Asset, Option<Vec<Kw>>)| {
        if let Some(setpoints) = coupled {
            return setpoints.into_iter().map(Mw::thousandths).collect();
        }
        let Some(reservoir) = Reservoir::of(asset, hours) else {
            return best_without_store(asset, prices);
        };
        reservoir.setpoints(&reservoir.best_day(Prices::Market(&floats), 0.0).moves, WATT_PLACES)
    };
    assets.par_iter().zip(coupled).map(schedule).collect()
}

/// What the assets earn on their best schedules.
pub fn best_profit(assets: &[Asset], grid: &Grid, hours: Hours, prices: &[Price]) -> Money {
    let schedules = best_schedules(assets, grid, hours, prices);
    let profit = |(asset, setpoints): (&Asset, Vec<Mw>)| asset.profit(&setpoints, hours, prices);
    assets.par_iter().zip(schedules).map(profit).collect::<Vec<Money>>().into_iter().sum()
}

fn best_without_store(asset: &Asset, prices: &[Price]) -> Vec<Mw> {
    let best = |((&price, &most), &least): ((&Price, &Mw), &Mw)| {
        let selling = float(most.value()) * float((price - asset.cost).value());
        let buying = float(least.value()) * float((price + asset.charge_cost).value());
        match (selling > 0.0, buying > selling.max(0.0)) {
            (_, true) => least,
            (true, false) => most,
            (false, false) => Mw::ZERO,
        }
    };
    prices.iter().zip(&asset.max_mw).zip(&asset.min_mw).map(best).collect()
}
