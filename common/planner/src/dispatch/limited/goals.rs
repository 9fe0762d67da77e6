//! The levels that a store should reach: before each trip, and when the day ends.

use crate::dispatch::fleet::{Energy, ExactAsset, LEVEL_TOLERANCE};

#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// It is due when this interval ends.
    pub interval: usize,
    /// No more than the store reaches by its own power.
    pub level: Energy,
    pub is_for_a_trip: bool,
}

/// In order. A resource without a store has none.
pub fn of(asset: &ExactAsset) -> Vec<Goal> {
    let Some(reservoir) = &asset.reservoir else { return Vec::new() };
    let fullest = fullest(asset);
    let goal = |interval: usize, wanted: Energy, is_for_a_trip| Goal {
        interval,
        level: wanted.min(fullest[interval] - LEVEL_TOLERANCE).max(reservoir.floor),
        is_for_a_trip,
    };
    let trips = asset.trips.iter().filter(|trip| trip.leaves > 0);
    let ready = trips.map(|trip| goal(trip.leaves - 1, trip.ready - LEVEL_TOLERANCE, true));
    ready.chain([goal(fullest.len() - 1, reservoir.end, false)]).collect()
}

/// A store's level after each interval, if it absorbs all that it can.
pub fn fullest(asset: &ExactAsset) -> Vec<Energy> {
    let reservoir = asset.reservoir();
    let absorb = |level: &mut Energy, (t, &power)| {
        *level = (asset.after_leaving(t, *level) + reservoir.rise(power))
            .min(reservoir.capacity - LEVEL_TOLERANCE);
        Some(*level)
    };
    asset.min.iter().enumerate().scan(reservoir.start, absorb).collect()
}
