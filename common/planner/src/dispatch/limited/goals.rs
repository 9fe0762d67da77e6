//! The levels that a store should reach: before each trip, for its reserve, and when the day ends.

use crate::dispatch::fleet::{Energy, ExactAsset, LEVEL_TOLERANCE};

#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// It is due when this interval ends.
    pub interval: usize,
    /// No more than the store reaches by its own power.
    pub level: Energy,
    /// Whether a trip or reserve needs it, and not only the next day.
    pub is_pressing: bool,
}

/// In order. A resource without a store has none.
pub fn of(asset: &ExactAsset) -> Vec<Goal> {
    let Some(reservoir) = &asset.reservoir else { return Vec::new() };
    let fullest = fullest(asset);
    let goal = |interval: usize, wanted: Energy, is_pressing| Goal {
        interval,
        level: wanted.min(fullest[interval] - LEVEL_TOLERANCE).max(reservoir.floor),
        is_pressing,
    };
    let trips = asset.trips.iter().filter(|trip| trip.leaves > 0);
    let ready = trips.map(|trip| goal(trip.leaves - 1, trip.ready - LEVEL_TOLERANCE, true));
    let for_reserve = asset.band.iter().enumerate().filter(|(_, band)| band.0 > reservoir.empty());
    let for_reserve = for_reserve.map(|(t, band)| goal(t, band.0 - LEVEL_TOLERANCE, true));
    let end = goal(fullest.len() - 1, reservoir.end, false);
    let mut all = Vec::from_iter(ready.chain(for_reserve).chain([end]));
    all.sort_by_key(|it| it.interval);
    all.dedup_by(|other, first| {
        let is_same = other.interval == first.interval;
        first.level = if is_same { first.level.max(other.level) } else { first.level };
        is_same
    });
    all
}

/// A store's level after each interval, if it absorbs all that it can.
pub fn fullest(asset: &ExactAsset) -> Vec<Energy> {
    let reservoir = asset.reservoir();
    let absorb = |level: &mut Energy, (t, &power)| {
        *level = (asset.after_leaving(t, *level) + reservoir.rise(power))
            .min(asset.ceiling(t) - LEVEL_TOLERANCE);
        Some(*level)
    };
    asset.min.iter().enumerate().scan(reservoir.start, absorb).collect()
}
