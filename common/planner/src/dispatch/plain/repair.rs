//! Wins back the last few kW that rounding lost.

use std::ops::RangeInclusive;

use super::exchange;
use super::gaps::Gaps;
use crate::dispatch::fleet::{Energy, ExactAsset, ExactReservoir};
use crate::dispatch::sums::ROUNDING_LOSS;
use crate::whole::Kw;

/// The search by exchanges has too few trials to place more kW than this.
const MOST_TO_EXCHANGE: Kw = 1_000;

/// Brings the stores' total nearer to `wanted` in each interval, within their exact bounds.
pub fn repair(
    stores: &[&ExactAsset],
    setpoints: Vec<Vec<Kw>>,
    wanted: &[RangeInclusive<Kw>],
) -> Vec<Vec<Kw>> {
    let mut gaps = Gaps::new(stores, setpoints, wanted);
    use_spare_energy(&mut gaps, |reservoir| reservoir.end);
    if (1..=MOST_TO_EXCHANGE.min(ROUNDING_LOSS * stores.len() as Kw)).contains(&gaps.imbalance()) {
        // A plan is stirred, and the last level's tolerance spent, only to meet the award in full.
        let mut exact = gaps.clone();
        use_spare_energy(&mut exact, ExactReservoir::lenient_end);
        if exchange::close_gaps(&mut exact) {
            return exact.setpoints;
        }
    }
    gaps.setpoints
}

/// Lets each store, cheapest first, close what gaps it can with energy or room that it never
/// needs later.
fn use_spare_energy(gaps: &mut Gaps<'_>, end: fn(&ExactReservoir) -> Energy) {
    let mut by_cost: Vec<usize> = (0..gaps.stores.len()).collect();
    by_cost.sort_by(|&a, &b| gaps.stores[a].cost.total_cmp(&gaps.stores[b].cost));
    for store in by_cost {
        if gaps.imbalance() == 0 {
            return;
        }
        let reservoir = gaps.stores[store].reservoir();
        let mut shifted = 0;
        let shifts = shifts(gaps.stores[store], &gaps.setpoints[store], end(reservoir));
        for (t, (down, up)) in shifts.into_iter().enumerate() {
            let power = gaps.setpoints[store][t];
            let wish = power + gaps.headroom(store, t, gaps.gap(t));
            if wish != power {
                let unshifted = reservoir.rise(power) - shifted;
                let moved = reservoir.within(wish, unshifted + down, unshifted + up);
                shifted += reservoir.rise(moved) - reservoir.rise(power);
                gaps.raise(store, t, moved - power);
            }
        }
    }
}

/// How far down and up all levels from each interval on may be shifted together.
fn shifts(store: &ExactAsset, setpoints: &[Kw], end: Energy) -> Vec<(Energy, Energy)> {
    let reservoir = store.reservoir();
    let to_bounds = |level| (reservoir.floor - level, reservoir.capacity - level);
    let mut shifts: Vec<_> = store.levels(setpoints).map(to_bounds).collect();
    let (last_down, _) = shifts.last_mut().expect("a day has an interval");
    *last_down = (*last_down + end - reservoir.floor).min(0);
    for t in (1..shifts.len()).rev() {
        shifts[t - 1] = (shifts[t - 1].0.max(shifts[t].0), shifts[t - 1].1.min(shifts[t].1));
    }
    shifts
}
