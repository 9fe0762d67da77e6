//! What both methods charge besides the resources' own costs.

use super::fleet::ExactAsset;

/// Prices are scaled to the largest cost, but to no less than this.
const LEAST_DEAREST: f64 = 1_000.0;
/// The shortfall penalty is this many times that cost,
const PENALTY_OVER_COST: f64 = 100.0;
/// and at least this many times the cost of a MWh that has been through the worst store.
const PENALTY_OVER_STORED_COST: f64 = 10.0;
/// Every flow costs this share of the penalty more, so that nothing runs without need.
pub const WEAR: f64 = 1e-7;
/// A flow in force costs this share less, and any other this share more.
pub const CHANGE_PENALTY: f64 = 2e-8;
/// At this many times the largest cost, a loss outweighs the cost that it could save,
pub const LOSS_OVER_COST: f64 = 2.0;
/// and at this many times the penalty also the imbalance that it could hide.
pub const LOSS_OVER_IMBALANCE: f64 = 1.05;
/// A flow below this many kW is taken for zero.
pub const NEGLIGIBLE: f64 = 0.05;

/// The largest cost, which sets the scale of prices.
pub fn dearest<'a>(assets: impl IntoIterator<Item = &'a &'a ExactAsset>) -> f64 {
    assets.into_iter().map(|it| it.cost.abs().max(it.charge_cost)).fold(LEAST_DEAREST, f64::max)
}

/// What the least efficient store must absorb for each kW that it delivers.
pub fn worst_round_trip(assets: &[&ExactAsset]) -> f64 {
    let reservoirs = assets.iter().filter_map(|asset| asset.reservoir.as_ref());
    reservoirs.map(|it| it.drawn_per_kw() / it.stored_per_kw()).fold(1.0, f64::max)
}

/// P: the price of a shortfall.
pub fn penalty(assets: &[&ExactAsset], dearest: f64) -> f64 {
    dearest * PENALTY_OVER_COST.max(PENALTY_OVER_STORED_COST * worst_round_trip(assets))
}
