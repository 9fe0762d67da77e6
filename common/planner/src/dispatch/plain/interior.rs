//! The interior point method: it lowers the barrier and moves the prices until the gap is closed.

use multiversion::multiversion;
use rayon::prelude::*;

use super::block::{Direction, Legs, Pace, Point, StorageBlock, Sums};
use super::coupling::System;
use super::programme::{Flows, Leg, Optimum, Programme};
use crate::dispatch::threads;
use crate::lanes::{LANES, Lanes};

/// In a large fleet some variable is always near a turning point, and haste costs iterations.
const CAREFUL: Pace =
    Pace { fall: 0.45, kept: 0.55, level_weight: 0.02, least_barrier: 1e-13, most_iterations: 300 };
/// A fleet with few stores tries this first, and needs half as many.
const BOLD: Pace =
    Pace { fall: 0.1, kept: 0.15, level_weight: 0.3, least_barrier: 1e-14, most_iterations: 50 };
const FEW_STORES: usize = 32;

/// The barrier starts at this share of the penalty, and ends at this one or lower:
const FIRST_BARRIER: f64 = 0.01;
const LAST_BARRIER: f64 = 1e-12;
/// low enough to leave no more kW than this in a flow that a tie-break speaks against.
const STRAY_KW: f64 = 0.03;
/// The rows may be off by this many kW in all,
const RESIDUAL_KW: f64 = 0.05;
/// and by this share of the variables' ranges.
const RESIDUAL_SHARE: f64 = 1e-10;

/// A share is worth a thread from this many blocks of stores.
const BLOCKS_IN_A_SHARE: usize = 8;
const MOST_SHARES: usize = 32;

/// The blocks that one thread works through in order. The fleet alone decides how it is shared
/// out, so every sum has the same order on any number of threads.
#[derive(Debug)]
struct Share {
    /// Each with the places of its stores in the programme.
    stores: Vec<(StorageBlock, Vec<usize>)>,
    free: Vec<Legs>,
    sums: Sums,
}

pub fn solve(programme: &Programme) -> Optimum {
    let bold = (programme.stores.len() <= FEW_STORES).then(|| follow_path(programme, BOLD));
    bold.filter(|optimum| optimum.converged).unwrap_or_else(|| follow_path(programme, CAREFUL))
}

fn follow_path(programme: &Programme, pace: Pace) -> Optimum {
    let intervals = programme.target.len();
    let last_barrier = last_barrier(programme, pace);
    let weight = weight(programme, pace);
    let mut at =
        Point { prices: vec![0.0; intervals], barrier: FIRST_BARRIER * programme.penalty, pace };
    let mut shares = share_out(programme, &at);
    let mut system = System::new(intervals);
    let mut step: Option<Direction> = None;
    let mut converged = false;
    for _ in 0..pace.most_iterations {
        match &mut shares[..] {
            [only] => sweep(only, step.as_ref(), &at),
            several => several.par_iter_mut().for_each(|share| sweep(share, step.as_ref(), &at)),
        }
        let missing = |t| programme.target[t] - total(&shares, |sums| sums.power[t]);
        let mut change: Vec<f64> = (0..intervals).map(missing).collect();
        let residual =
            change.iter().map(|kw| kw.abs()).sum::<f64>() + total(&shares, |sums| sums.unbalanced);
        // On the central path this is a little below the barrier that the last step aimed at.
        let gap = total(&shares, |sums| sums.gap) / weight;
        converged = gap < 3.0 * last_barrier && residual < RESIDUAL_KW + RESIDUAL_SHARE * weight;
        if converged {
            break;
        }

        for (t, change) in change.iter_mut().enumerate() {
            *change -= total(&shares, |sums| sums.drift[t]);
        }
        solve_for_prices(&mut system, &shares, &mut change);
        if !change.iter().all(|change| change.is_finite()) {
            break;
        }
        let off_centre = step.map_or(1.0, |step| gap / step.from.barrier);
        let from = at.clone();
        at.barrier = (at.barrier * (pace.fall * off_centre).min(1.0)).max(last_barrier);
        at.prices.iter_mut().zip(&change).for_each(|(price, change)| *price += change);
        step = Some(Direction { from, change });
    }
    Optimum { flows: flows(&shares), converged }
}

/// The barrier holds a flow off its bound by its range times μ/r.
fn last_barrier(programme: &Programme, pace: Pace) -> f64 {
    let limits = programme.stores.iter().flat_map(|store| &store.legs).flat_map(|leg| &leg.limit);
    let largest = limits.fold(1.0, |largest, &limit| limit.max(largest));
    let [least, most] = [pace.least_barrier, LAST_BARRIER].map(|it| it * programme.penalty);
    (STRAY_KW * programme.tie_break / largest).clamp(least, most)
}

/// The ranges of all variables, each weighted as its barrier is.
fn weight(programme: &Programme, pace: Pace) -> f64 {
    let legs = programme.stores.iter().flat_map(|store| &store.legs).chain(&programme.free);
    let levels = programme
        .stores
        .iter()
        .map(|store| store.lowest.iter().map(|lowest| store.highest - lowest).sum::<f64>());
    legs.map(|leg| leg.limit.iter().sum::<f64>()).sum::<f64>()
        + pace.level_weight * levels.sum::<f64>()
}

fn total(shares: &[Share], of: impl Fn(&Sums) -> Lanes) -> f64 {
    shares.iter().map(|share| of(&share.sums).sum()).sum()
}

fn share_out(programme: &Programme, at: &Point) -> Vec<Share> {
    let legs = |&place: &usize| programme.stores[place].legs.len();
    let mut places: Vec<usize> = (0..programme.stores.len()).collect();
    places.sort_by_key(legs);
    let alike = places.chunk_by(|a, b| legs(a) == legs(b));
    let blocks: Vec<&[usize]> = alike.flat_map(|alike| alike.chunks(LANES)).collect();
    let free: Vec<&Leg> = programme.free.iter().collect();

    // A power of two divides evenly among the usual numbers of threads.
    let count = 1 << (blocks.len() / BLOCKS_IN_A_SHARE).clamp(1, MOST_SHARES).ilog2();
    let store_block = |places: &&[usize]| {
        let stores: Vec<_> = places.iter().map(|&place| &programme.stores[place]).collect();
        (StorageBlock::new(&stores, at), places.to_vec())
    };
    let free_block = |legs| Legs::new(legs, at);
    let share = |first| Share {
        stores: blocks.iter().skip(first).step_by(count).map(store_block).collect(),
        free: free.chunks(LANES).skip(first).step_by(count).map(free_block).collect(),
        sums: Sums::new(programme.target.len()),
    };
    if count == 1 { vec![share(0)] } else { (0..count).into_par_iter().map(share).collect() }
}

fn flows(shares: &[Share]) -> Vec<Flows> {
    let mut lanes = Vec::new();
    for (block, places) in shares.iter().flat_map(|share| &share.stores) {
        lanes.extend(places.iter().enumerate().map(|(lane, &place)| (place, block, lane)));
    }
    lanes.sort_unstable_by_key(|&(place, ..)| place);
    threads::map(lanes.len(), |place| lanes[place].1.flows(lanes[place].2))
}

impl Share {
    /// Takes the last step and prepares the next while a block is in the cache, so that an
    /// iteration reads the fleet from memory once.
    #[inline(always)]
    fn sweep(&mut self, step: Option<&Direction>, at: &Point) {
        self.sums.clear();
        for (block, _) in &mut self.stores {
            if let Some(step) = step {
                block.advance(step);
            }
            block.linearise(at, &mut self.sums);
        }
        for block in &mut self.free {
            if let Some(step) = step {
                block.advance(step);
            }
            block.linearise(at, &mut self.sums);
        }
    }
}

// These two are compiled once for each instruction set, with all that is inlined into them, and
// the widest that the processor has is chosen at run time.

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sweep(share: &mut Share, step: Option<&Direction>, at: &Point) {
    share.sweep(step, at);
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn solve_for_prices(system: &mut System, shares: &[Share], right: &mut [f64]) {
    system.solve(shares.iter().map(|share| &share.sums.coupling), right);
}

#[cfg(test)]
mod tests {
    use super::super::programme::Storage;
    use super::*;

    #[test]
    fn wide_instructions_give_the_same_bits_as_the_baseline() {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut series = |most: f64| (0..20).map(|_| most * rng.f64()).collect::<Vec<_>>();
        let mut leg =
            |sign, drain| Leg { limit: series(900.0), cost: series(300.0)[0], sign, drain };
        let store = |_| Storage {
            legs: vec![leg(1.0, 1.1), leg(-1.0, -0.9)],
            lowest: vec![-700.0; 20],
            highest: 2_100.0,
        };
        let stores = (0..11).map(store).collect();
        let free = vec![leg(1.0, 0.0), leg(-1.0, 0.0)];
        let programme =
            Programme { target: series(500.0), stores, free, penalty: 1e5, tie_break: 0.01 };
        let at = Point { prices: series(400.0), barrier: 30.0, pace: CAREFUL };
        let step = Direction { from: at.clone(), change: series(50.0) };

        let [mut wide, mut narrow] = [(); 2].map(|()| share_out(&programme, &at));
        for step in [None, Some(&step), Some(&step)] {
            sweep(&mut wide[0], step, &at);
            narrow[0].sweep(step, &at);
        }
        assert_eq!(format!("{wide:?}"), format!("{narrow:?}"));

        let [mut by_wide, mut by_narrow] = [(); 2].map(|()| programme.target.clone());
        solve_for_prices(&mut System::new(20), &wide, &mut by_wide);
        System::new(20).solve([&narrow[0].sums.coupling].into_iter(), &mut by_narrow);
        assert_eq!(by_wide, by_narrow);
    }
}
