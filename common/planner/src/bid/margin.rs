//! The slack that a bid leaves to the dispatch, which shares the award out afresh in whole kW.

use vppflow_domain::units::Ratio;
use vppflow_plant::{Asset, EnergyStore};

/// How many thousandths of its range, and of its cycles, each of several stores keeps clear.
const FLEET_MARGIN: i64 = 2;

pub fn share(assets: &[Asset]) -> Ratio {
    let stores = assets.iter().filter(|asset| asset.store.is_some()).count();
    Ratio::thousandths(if stores > 1 { FLEET_MARGIN } else { 0 })
}

/// The asset with that share kept clear, as far as its present level and its trips allow.
pub fn narrowed(asset: &Asset, share: Ratio) -> Asset {
    let mut asset = asset.clone();
    let Some(store @ EnergyStore { floor, capacity, level, end_level, .. }) = asset.store else {
        return asset;
    };
    let margin = (capacity - floor) * share;
    asset.departures.iter_mut().for_each(|it| it.ready = (it.ready + margin).min(capacity));
    let end_level = (end_level.max(floor) + margin).min(capacity);
    let needed = asset.departures.iter().fold(level.max(end_level), |most, it| most.max(it.ready));
    let (floor, capacity) = ((floor + margin).min(level), (capacity - margin).max(needed));
    asset.store = Some(EnergyStore { floor, capacity, end_level, ..store });
    asset.deliverable = asset.deliverable.map(|mwh| mwh - mwh * share);
    asset
}
