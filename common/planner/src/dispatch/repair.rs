//! Wins back the last few kW that rounding lost.

use std::ops::RangeInclusive;

use super::exchange;
use super::fleet::{Energy, ExactReservoir, Resource};
use super::sums::totals;
use crate::whole::Kw;

/// Rounding and the last level's tolerance explain no more kW than this for each store.
pub const ROUNDING_LOSS: Kw = 8;
/// The search by exchanges has too few trials to place more kW than this.
const MOST_TO_EXCHANGE: Kw = 1_000;

/// The stores' set-points, and the totals that are wanted of them.
#[derive(Clone, Debug)]
pub struct Repair<'a> {
    pub stores: &'a [&'a Resource],
    pub setpoints: Vec<Vec<Kw>>,
    /// The totals with which the other resources can meet the target.
    wanted: &'a [RangeInclusive<Kw>],
    totals: Vec<Kw>,
}

/// Brings the stores' total nearer to `wanted` in each interval, within their exact bounds.
pub fn repair(
    stores: &[&Resource],
    setpoints: Vec<Vec<Kw>>,
    wanted: &[RangeInclusive<Kw>],
) -> Vec<Vec<Kw>> {
    let totals = totals(wanted.len(), &setpoints);
    let mut repair = Repair { stores, setpoints, wanted, totals };
    repair.use_spare_energy(|reservoir| reservoir.end);
    if (1..=MOST_TO_EXCHANGE.min(ROUNDING_LOSS * stores.len() as Kw)).contains(&repair.imbalance())
    {
        // A plan is stirred, and the last level's tolerance spent, only to meet the award in full.
        let mut exact = repair.clone();
        exact.use_spare_energy(ExactReservoir::lenient_end);
        if exchange::close_gaps(&mut exact) {
            return exact.setpoints;
        }
    }
    repair.setpoints
}

impl Repair<'_> {
    pub fn intervals(&self) -> usize {
        self.totals.len()
    }

    /// By how much the stores' total should rise in interval `t`.
    pub fn gap(&self, t: usize) -> Kw {
        self.totals[t].clamp(*self.wanted[t].start(), *self.wanted[t].end()) - self.totals[t]
    }

    /// Raises a store's power in interval `t`.
    pub fn raise(&mut self, store: usize, t: usize, kw: Kw) {
        self.setpoints[store][t] += kw;
        self.totals[t] += kw;
    }

    /// As much of such a rise as the store's power limits allow.
    pub fn headroom(&self, store: usize, t: usize, kw: Kw) -> Kw {
        let (power, store) = (self.setpoints[store][t], self.stores[store]);
        (power + kw).clamp(store.min[t], store.max[t]) - power
    }

    fn imbalance(&self) -> Kw {
        (0..self.intervals()).fold(0, |sum, t| self.gap(t).abs().saturating_add(sum))
    }

    /// Lets each store, cheapest first, close what gaps it can with energy or room that it never
    /// needs later.
    fn use_spare_energy(&mut self, end: fn(&ExactReservoir) -> Energy) {
        let mut by_cost: Vec<usize> = (0..self.stores.len()).collect();
        by_cost.sort_by(|&a, &b| self.stores[a].cost.total_cmp(&self.stores[b].cost));
        for store in by_cost {
            if self.imbalance() == 0 {
                return;
            }
            let reservoir = self.stores[store].reservoir();
            let mut shifted = 0;
            let shifts = shifts(reservoir, &self.setpoints[store], end(reservoir));
            for (t, (down, up)) in shifts.into_iter().enumerate() {
                let power = self.setpoints[store][t];
                let wish = power + self.headroom(store, t, self.gap(t));
                if wish != power {
                    let unshifted = reservoir.rise(power) - shifted;
                    let moved = reservoir.within(wish, unshifted + down, unshifted + up);
                    shifted += reservoir.rise(moved) - reservoir.rise(power);
                    self.raise(store, t, moved - power);
                }
            }
        }
    }
}

/// How far down and up all levels from each interval on may be shifted together.
fn shifts(reservoir: &ExactReservoir, setpoints: &[Kw], end: Energy) -> Vec<(Energy, Energy)> {
    let to_bounds = |level| (reservoir.floor - level, reservoir.capacity - level);
    let mut shifts: Vec<_> = reservoir.levels(setpoints).map(to_bounds).collect();
    let (last_down, _) = shifts.last_mut().expect("a day has an interval");
    *last_down = (*last_down + end - reservoir.floor).min(0);
    for t in (1..shifts.len()).rev() {
        shifts[t - 1] = (shifts[t - 1].0.max(shifts[t].0), shifts[t - 1].1.min(shifts[t].1));
    }
    shifts
}
