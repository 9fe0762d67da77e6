//! The most profitable way to run one resource at known prices.

pub(crate) mod layers;
pub(crate) mod reservoir;

use rayon::prelude::*;
use reservoir::Reservoir;
use vppflow_domain::units::{Hours, Money, Mw, Price};
use vppflow_plant::Asset;

use crate::float::float;

/// A yardstick is not commanded, so it runs in watts and loses no cent to rounding.
const WATT_PLACES: u32 = 6;

/// The feasible set-points that earn most at `prices`, one for each interval of the asset.
///
/// A store ends at or above its end level, or as near as it can get. It takes no profit from
/// burning energy in its own losses at negative prices.
pub fn best_schedule(asset: &Asset, hours: Hours, prices: &[Price]) -> Vec<Mw> {
    let Some(reservoir) = Reservoir::of(asset, hours) else {
        return best_without_store(asset, prices);
    };
    let prices: Vec<f64> = prices.iter().map(|price| float(price.value())).collect();
    reservoir.setpoints(&reservoir.best_moves(&prices, reservoir.ending(0.0)), WATT_PLACES)
}

/// What the assets earn when each runs on its best schedule.
pub fn best_profit(assets: &[Asset], hours: Hours, prices: &[Price]) -> Money {
    let profit = |asset: &Asset| asset.profit(&best_schedule(asset, hours, prices), hours, prices);
    assets.par_iter().map(profit).collect::<Vec<Money>>().into_iter().sum()
}

fn best_without_store(asset: &Asset, prices: &[Price]) -> Vec<Mw> {
    let best = |((&price, &most), &least): ((&Price, &Mw), &Mw)| {
        let selling = float(most.value()) * float((price - asset.cost).value());
        let buying = float(least.value()) * float(price.value());
        match (selling > 0.0, buying > selling.max(0.0)) {
            (_, true) => least,
            (true, false) => most,
            (false, false) => Mw::ZERO,
        }
    };
    prices.iter().zip(&asset.max_mw).zip(&asset.min_mw).map(best).collect()
}
