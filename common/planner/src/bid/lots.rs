//! Firm orders in whole kW, and in lots that the market takes.
//!
//! The market would drop a lot below its smallest quantity, and the rest of the day counts on it.

use super::stores::Stores;
use crate::whole::{Kw, kilowatts};

/// How often lots that are too small are enlarged, and then how often dropped, at most.
const ENLARGING_ROUNDS: usize = 2;
const DROPPING_ROUNDS: usize = 12;

/// Changes the stores' firm set-points, so that with `others` they net to nothing, or to at least
/// `least_kw`. The stores that `is_exempt` names, by their places in the fleet, do not count.
pub fn make_tradable(stores: &mut Stores<'_>, is_exempt: &[bool], others: &[Kw], least_kw: Kw) {
    for round in 0..ENLARGING_ROUNDS + DROPPING_ROUNDS {
        let mut changed: Vec<Option<Vec<f64>>> = vec![None; stores.bids.len()];
        for (interval, &others) in others.iter().enumerate() {
            let firm = stores.bids.iter().map(|it| {
                it.firm.get(interval).copied().filter(|_| !is_exempt[it.asset]).unwrap_or_default()
            });
            let lots: Vec<i128> = firm.map(|power| kilowatts(power).into()).collect();
            let net = lots.iter().sum::<i128>() + i128::from(others);
            if net == 0 || net.abs() >= least_kw.into() {
                continue;
            }
            let gross: i128 = lots.iter().filter(|lot| lot.signum() == net.signum()).sum();
            for (store, lot) in lots.iter().enumerate().filter(|(_, lot)| **lot != 0) {
                let strategy = &stores.bids[store].strategy;
                let moves = changed[store].get_or_insert_with(|| strategy.moves.clone());
                // Energy cannot be moved from one side of a trip to the other.
                let leaving = || strategy.reservoir.asset.departures.iter().map(|it| it.step);
                let from = leaving().rfind(|&step| step <= interval).unwrap_or(0);
                let until = leaving().find(|&step| step > interval).unwrap_or(moves.len());
                let (moves, at) = (&mut moves[from..until], interval - from);
                if round >= ENLARGING_ROUNDS {
                    give_up(moves, at);
                } else if lot.signum() == net.signum() {
                    // One kW over, since rounding may take one away.
                    let missing = (i128::from(least_kw) + 1 - net.abs()) as f64;
                    enlarge(moves, at, missing / gross.abs() as f64);
                }
            }
        }
        if changed.iter().all(Option::is_none) {
            break;
        }
        for (store, moves) in changed.into_iter().enumerate() {
            moves.into_iter().for_each(|moves| stores.try_moves(store, moves));
        }
    }
}

/// Grows a move by a `share` of itself, at the expense of the largest in the same spell of
/// charging or discharging, if that stays the larger. Sharing a spell's energy out in another way
/// passes no limit of the store.
fn enlarge(moves: &mut [f64], interval: usize, share: f64) {
    let (own, more) = (moves[interval], moves[interval] * share);
    let in_spell = |&at: &usize| moves[at] * own >= 0.0;
    let spell = (0..interval).rev().take_while(in_spell);
    let spell = spell.chain((interval + 1..moves.len()).take_while(in_spell));
    let largest = spell.max_by(|&one, &other| moves[one].abs().total_cmp(&moves[other].abs()));
    match largest.filter(|&at| (moves[at] - more) / (own + more) >= 1.0) {
        Some(largest) => moves[largest] -= more,
        // Extra charge may be needed for the end level, and does no harm. An extra sale may.
        None if own > 0.0 => {}
        None => return,
    }
    moves[interval] += more;
}

/// Drops a move. The nearest sales do without what it would have charged, and the last other
/// charge takes on the rest as far as it can.
fn give_up(moves: &mut [f64], interval: usize) {
    let mut missing = std::mem::take(&mut moves[interval]).max(0.0);
    for at in (interval..moves.len()).chain((0..interval).rev()) {
        let unsold = missing.min(-moves[at]).max(0.0);
        moves[at] += unsold;
        missing -= unsold;
    }
    if let Some(last) = moves.iter_mut().rfind(|change| **change > 0.0) {
        *last += missing;
    }
}
