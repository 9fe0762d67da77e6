//! The interior point method: it lowers the barrier and moves the prices until the gap is closed.

use multiversion::multiversion;
use rayon::prelude::*;

use super::block::{Legs, Point, Step, Stores, Sums};
use super::coupling::System;
use super::lanes::{LANES, Lanes};
use super::programme::{Flows, Leg, Optimum, Programme};
use super::variable::LEVEL_WEIGHT;

const MOST_ITERATIONS: usize = 300;
/// The barrier starts and ends at these shares of the penalty.
const FIRST_BARRIER: f64 = 0.01;
const LAST_BARRIER: f64 = 1e-12;
/// The share of the barrier that is left after a step that landed on the central path.
const FASTEST_FALL: f64 = 0.5;
/// The rows may be off by this many kW in all,
const RESIDUAL_KW: f64 = 0.05;
/// and by this share of the variables' ranges.
const RESIDUAL_SHARE: f64 = 1e-8;

/// A share is worth a thread from this many blocks of stores.
const BLOCKS_IN_A_SHARE: usize = 8;
const MOST_SHARES: usize = 32;

/// The blocks that one thread works through in order. The fleet alone decides how it is shared
/// out, so every sum has the same order on any number of threads.
struct Share {
    /// Each with the places of its stores in the programme.
    stores: Vec<(Stores, Vec<usize>)>,
    free: Vec<Legs>,
    sums: Sums,
}

pub fn solve(programme: &Programme) -> Optimum {
    let intervals = programme.target.len();
    let last_barrier = LAST_BARRIER * programme.penalty;
    let weight = weight(programme);
    let mut at = Point { prices: vec![0.0; intervals], barrier: FIRST_BARRIER * programme.penalty };
    let mut shares = share_out(programme, at.barrier);
    let mut system = System::new(intervals);
    let mut step: Option<Step> = None;
    let mut converged = false;
    for _ in 0..MOST_ITERATIONS {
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
        at.barrier = (at.barrier * (FASTEST_FALL * off_centre).min(1.0)).max(last_barrier);
        at.prices.iter_mut().zip(&change).for_each(|(price, change)| *price += change);
        step = Some(Step { from, change });
    }
    Optimum { flows: flows(programme, &shares), converged }
}

/// The ranges of all variables, each weighted as its barrier is.
fn weight(programme: &Programme) -> f64 {
    let legs = programme.stores.iter().flat_map(|store| &store.legs).chain(&programme.free);
    let levels = programme
        .stores
        .iter()
        .map(|store| store.lowest.iter().map(|lowest| store.highest - lowest).sum::<f64>());
    legs.map(|leg| leg.limit.iter().sum::<f64>()).sum::<f64>() + LEVEL_WEIGHT * levels.sum::<f64>()
}

fn total(shares: &[Share], of: impl Fn(&Sums) -> Lanes) -> f64 {
    shares.iter().map(|share| of(&share.sums).sum()).sum()
}

fn share_out(programme: &Programme, barrier: f64) -> Vec<Share> {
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
        (Stores::new(&stores, barrier), places.to_vec())
    };
    let free_block = |legs| Legs::new(legs, barrier);
    let share = |first| Share {
        stores: blocks.iter().skip(first).step_by(count).map(store_block).collect(),
        free: free.chunks(LANES).skip(first).step_by(count).map(free_block).collect(),
        sums: Sums::new(programme.target.len()),
    };
    if count == 1 { vec![share(0)] } else { (0..count).into_par_iter().map(share).collect() }
}

fn flows(programme: &Programme, shares: &[Share]) -> Vec<Flows> {
    let mut flows = vec![Flows::default(); programme.stores.len()];
    for (block, places) in shares.iter().flat_map(|share| &share.stores) {
        for (lane, &place) in places.iter().enumerate() {
            flows[place] = block.flows(lane);
        }
    }
    flows
}

/// Takes the last step and prepares the next while a block is in the cache, so that an iteration
/// reads the fleet from memory once.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sweep(share: &mut Share, step: Option<&Step>, at: &Point) {
    share.sums.clear();
    for (block, _) in &mut share.stores {
        if let Some(step) = step {
            block.advance(step);
        }
        block.linearise(at, &mut share.sums);
    }
    for block in &mut share.free {
        if let Some(step) = step {
            block.advance(step);
        }
        block.linearise(at, &mut share.sums);
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn solve_for_prices(system: &mut System, shares: &[Share], right: &mut [f64]) {
    system.clear();
    for share in shares {
        system.add(&share.sums.coupling);
    }
    system.solve(right);
}
