//! Wins back the last few kW that rounding lost, by moves that keep every exact bound.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::fleet::{Energy, Kw, Resource};

/// The search for chains stops after it has tried this many schedules.
const MOST_TRIALS: usize = 200_000;
/// It starts only if no more than this many kW are missing for each store. More is a true shortfall.
const ROUNDING_LOSS: Kw = 8;

/// One store's power changes by `kw` in interval `t`.
#[derive(Clone, Copy)]
struct Move {
    store: usize,
    t: usize,
    kw: Kw,
}

#[derive(Clone)]
struct Repair<'a> {
    stores: &'a [&'a Resource],
    /// The stores' places, cheapest first.
    by_cost: Vec<usize>,
    setpoints: Vec<Vec<Kw>>,
    /// The least that each store may end with.
    ends: Vec<Energy>,
    /// The stores' totals with which the other resources can meet the target.
    wanted: &'a [RangeInclusive<Kw>],
    totals: Vec<Kw>,
    trials: usize,
}

/// Brings the stores' total nearer to `wanted` in each interval.
pub fn repair(
    stores: &[&Resource],
    setpoints: Vec<Vec<Kw>>,
    wanted: &[RangeInclusive<Kw>],
) -> Vec<Vec<Kw>> {
    let mut strict = Repair::new(stores, setpoints, wanted);
    strict.use_spare_energy();
    if !(1..=ROUNDING_LOSS * stores.len() as Kw).contains(&strict.imbalance()) {
        return strict.setpoints;
    }
    // A plan is disturbed, and the last level's tolerance spent, only to meet the award in full.
    let mut exact = strict.clone();
    if exact.close_every_gap() {
        return exact.setpoints;
    }
    exact.ends = stores.iter().map(|store| store.reservoir().lenient_end()).collect();
    exact.trials = 0;
    exact.use_spare_energy();
    if exact.close_every_gap() { exact.setpoints } else { strict.setpoints }
}

impl<'a> Repair<'a> {
    fn new(
        stores: &'a [&'a Resource],
        setpoints: Vec<Vec<Kw>>,
        wanted: &'a [RangeInclusive<Kw>],
    ) -> Self {
        let end = |(store, setpoints): (&&Resource, &Vec<Kw>)| {
            let reservoir = store.reservoir();
            reservoir.levels(setpoints).last().map_or(reservoir.end, |last| last.min(reservoir.end))
        };
        let mut by_cost: Vec<usize> = (0..stores.len()).collect();
        by_cost.sort_by(|&a, &b| stores[a].cost.total_cmp(&stores[b].cost));
        Self {
            stores,
            by_cost,
            ends: stores.iter().zip(&setpoints).map(end).collect(),
            totals: super::totals(wanted.len(), &setpoints),
            setpoints,
            wanted,
            trials: 0,
        }
    }

    /// By how much the stores' total should rise in interval `t`.
    fn gap(&self, t: usize) -> Kw {
        self.totals[t].clamp(*self.wanted[t].start(), *self.wanted[t].end()) - self.totals[t]
    }

    fn imbalance(&self) -> Kw {
        (0..self.totals.len()).fold(0, |sum, t| self.gap(t).abs().saturating_add(sum))
    }

    fn apply(&mut self, moves: &[Move], way: Kw) {
        for &Move { store, t, kw } in moves {
            self.setpoints[store][t] += way * kw;
            self.totals[t] += way * kw;
        }
    }

    /// Lets each store close what gaps it can with energy or room that it never needs later.
    fn use_spare_energy(&mut self) {
        let intervals = self.totals.len();
        // The lowest and highest that the levels from each interval on may be shifted.
        let mut shifts = vec![(0, 0); intervals];
        for rank in 0..self.stores.len() {
            if self.imbalance() == 0 {
                return;
            }
            let index = self.by_cost[rank];
            let (store, reservoir) = (self.stores[index], self.stores[index].reservoir());
            for (t, level) in reservoir.levels(&self.setpoints[index]).enumerate() {
                let lowest = if t + 1 < intervals { reservoir.floor } else { self.ends[index] };
                shifts[t] = (lowest - level, reservoir.capacity - level);
            }
            for t in (1..intervals).rev() {
                shifts[t - 1] =
                    (shifts[t - 1].0.max(shifts[t].0), shifts[t - 1].1.min(shifts[t].1));
            }
            let mut shifted = 0;
            for (t, &(down, up)) in shifts.iter().enumerate() {
                let power = self.setpoints[index][t];
                let wish = (power + self.gap(t)).clamp(store.min[t], store.max[t]);
                let unshifted = reservoir.rise(power) - shifted;
                let moved = reservoir.within(wish, unshifted + down, unshifted + up);
                shifted += reservoir.rise(moved) - reservoir.rise(power);
                self.apply(&[Move { store: index, t, kw: moved - power }], 1);
            }
        }
    }

    fn close_every_gap(&mut self) -> bool {
        while let Some(t) = (0..self.totals.len()).find(|&t| self.gap(t) != 0) {
            match self.chain_from(t) {
                Some(chain) => self.apply(&chain, 1),
                None => return false,
            }
        }
        true
    }

    /// The shortest chain of moves that narrows the gap in `first` by one kW and widens no other.
    /// A store takes the kW on and makes up for it in another interval, where the next store
    /// takes it on, until one has energy to spare or an interval does not mind.
    fn chain_from(&mut self, first: usize) -> Option<Vec<Move>> {
        let before = self.imbalance();
        let mut queued = vec![false; self.totals.len()];
        queued[first] = true;
        let mut queue = VecDeque::from([(first, self.gap(first).signum(), Vec::new())]);
        while let Some((t, kw, chain)) = queue.pop_front() {
            self.apply(&chain, 1);
            let mut found = None;
            'stores: for rank in 0..self.stores.len() {
                let store = self.by_cost[rank];
                let take = Move { store, t, kw };
                if !self.has_power_for(take) || self.trials > MOST_TRIALS {
                    continue;
                }
                if self.fits(&[take]) {
                    found = Some(vec![take]);
                    break;
                }
                for (s, queued) in queued.iter_mut().enumerate() {
                    let make_up = Move { store, t: s, kw: -kw };
                    if *queued || !self.has_power_for(make_up) || !self.fits(&[take, make_up]) {
                        continue;
                    }
                    self.apply(&[take, make_up], 1);
                    let narrower = self.imbalance() < before;
                    self.apply(&[take, make_up], -1);
                    if narrower {
                        found = Some(vec![take, make_up]);
                        break 'stores;
                    }
                    *queued = true;
                    queue.push_back((s, kw, [&chain[..], &[take, make_up]].concat()));
                }
            }
            self.apply(&chain, -1);
            if let Some(last) = found {
                return Some([chain, last].concat());
            }
        }
        None
    }

    fn has_power_for(&self, Move { store, t, kw }: Move) -> bool {
        let limits = self.stores[store].min[t]..=self.stores[store].max[t];
        limits.contains(&(self.setpoints[store][t] + kw))
    }

    /// Whether one store's levels keep their bounds after these moves of its own.
    fn fits(&mut self, moves: &[Move]) -> bool {
        let store = moves[0].store;
        self.trials += 1;
        self.apply(moves, 1);
        let fits = self.stores[store].reservoir().holds(&self.setpoints[store], self.ends[store]);
        self.apply(moves, -1);
        fits
    }
}
