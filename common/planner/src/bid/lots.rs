//! Firm orders in whole kW, and in lots that the market takes.
//!
//! The market would drop a lot below its smallest quantity, and the rest of the day counts on it.

use vppflow_domain::units::Mw;

use super::strategy::Strategy;
use crate::whole::kilowatts;

const KW_PLACES: u32 = 3;

/// How often lots that are too small are enlarged, and then how often dropped, at most.
const ENLARGING_ROUNDS: usize = 2;
const DROPPING_ROUNDS: usize = 12;

/// Each store's firm set-points, such that the fleet's net is nothing or at least `least_kw`.
pub fn firm_setpoints(
    strategies: &mut [Strategy<'_>],
    intervals: usize,
    least_kw: i64,
) -> Vec<Vec<Mw>> {
    let rounded =
        |strategy: &Strategy<'_>| strategy.reservoir.setpoints(&strategy.moves, KW_PLACES);
    let mut setpoints: Vec<Vec<Mw>> = strategies.iter().map(rounded).collect();
    for round in 0..ENLARGING_ROUNDS + DROPPING_ROUNDS {
        let mut changed = vec![false; strategies.len()];
        for interval in 0..intervals {
            let kw = |own: &Vec<Mw>| own.get(interval).map_or(0, |&power| kilowatts(power));
            let lots: Vec<i128> = setpoints.iter().map(|own| kw(own).into()).collect();
            let net: i128 = lots.iter().sum();
            if net == 0 || net.abs() >= least_kw.into() {
                continue;
            }
            let gross: i128 = lots.iter().filter(|lot| lot.signum() == net.signum()).sum();
            for (store, lot) in lots.iter().enumerate().filter(|(_, lot)| **lot != 0) {
                let moves = &mut strategies[store].moves;
                if round >= ENLARGING_ROUNDS {
                    give_up(moves, interval);
                } else if lot.signum() == net.signum() {
                    // One kW over, since rounding may take one away.
                    let missing = (i128::from(least_kw) + 1 - net.abs()) as f64;
                    enlarge(moves, interval, missing / gross.abs() as f64);
                }
                changed[store] = true;
            }
        }
        if !changed.contains(&true) {
            break;
        }
        for store in (0..strategies.len()).filter(|&store| changed[store]) {
            setpoints[store] = rounded(&strategies[store]);
        }
    }
    setpoints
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
