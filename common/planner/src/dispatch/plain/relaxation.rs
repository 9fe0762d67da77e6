//! States the dispatch as a linear programme, and keeps that programme from burning energy.

use super::interior;
use super::programme::{Flows, Leg, Optimum, Programme, Storage};
use crate::dispatch::fleet::{ExactAsset, ExactReservoir};
use crate::dispatch::prices::{
    self, CHANGE_PENALTY, LOSS_OVER_COST, LOSS_OVER_IMBALANCE, NEGLIGIBLE, WEAR,
};
use crate::dispatch::sums::OVERSHOOT_WEIGHT;
use crate::dispatch::threads;
use crate::whole::Kw;

/// The utmost effort raises it this many times.
const UTMOST_PENALTY: f64 = 100.0;
/// A level may pass its lower bound by this share of its range. Rounding takes that back.
const ROOM: f64 = 1e-11;

/// How hard the programme tries to meet the award.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Usual,
    /// For an award that was nearly met. The usual penalty does not pay for moving much energy to
    /// a store that is dearer and only a little more efficient, and the usual solution can hide a
    /// trace of burning.
    Utmost,
}

/// The best flows of `stores` in fractions of a kW, with `others` doing their part.
pub fn solve(
    stores: &[&ExactAsset],
    others: &[&ExactAsset],
    target: &[Kw],
    effort: Effort,
) -> Optimum {
    let dearest = prices::dearest(stores.iter().chain(others));
    let penalty = penalty(stores, dearest, effort);
    let programme = || programme(stores, others, target, penalty);
    let burning =
        |optimum: &Optimum| stores.iter().zip(&optimum.flows).any(|(it, flows)| burns(it, flows));
    if effort == Effort::Usual {
        let relaxed = interior::solve(&programme());
        if !burning(&relaxed) {
            return relaxed;
        }
    }
    let mut frugal = interior::solve(&with_losses_priced(programme(), LOSS_OVER_COST * dearest));
    if burning(&frugal) {
        frugal = interior::solve(&with_losses_priced(programme(), LOSS_OVER_IMBALANCE * penalty));
    }
    let one_way = interior::solve(&one_way(programme(), &frugal.flows));
    Optimum { converged: frugal.converged && one_way.converged, ..one_way }
}

fn programme(
    stores: &[&ExactAsset],
    others: &[&ExactAsset],
    target: &[Kw],
    penalty: f64,
) -> Programme {
    let tie_break = penalty * if stores[0].in_force.is_some() { CHANGE_PENALTY } else { WEAR };
    let stores = threads::map(stores.len(), |index| storage(stores[index], penalty));
    let mut free: Vec<Leg> = others.iter().flat_map(|other| legs(other, penalty)).collect();

    let (mut least, mut most) = (vec![0.0; target.len()], vec![0.0; target.len()]);
    for leg in stores.iter().flat_map(|store| &store.legs).chain(&free) {
        let side = if leg.sign > 0.0 { &mut most } else { &mut least };
        side.iter_mut().zip(&leg.limit).for_each(|(total, limit)| *total += leg.sign * limit);
    }
    // What lies beyond the fleet's power is missed by every plan, and would only spoil the scale.
    let target: Vec<f64> =
        (0..target.len()).map(|t| (target[t] as f64).clamp(least[t], most[t])).collect();
    for sign in [1.0, -1.0] {
        let shortfall = target.iter().map(|kw| (sign * kw).max(0.0)).collect();
        let overshoot = least.iter().zip(&most).map(|(least, most)| most - least + 1.0).collect();
        free.push(Leg { limit: shortfall, cost: penalty, sign, drain: 0.0 });
        free.push(Leg {
            limit: overshoot,
            cost: OVERSHOOT_WEIGHT as f64 * penalty,
            sign,
            drain: 0.0,
        });
    }
    Programme { target, stores, free, penalty, tie_break }
}

fn penalty(stores: &[&ExactAsset], dearest: f64, effort: Effort) -> f64 {
    let usual = prices::penalty(stores, dearest);
    match effort {
        Effort::Usual => usual,
        Effort::Utmost => UTMOST_PENALTY * usual,
    }
}

/// Delivering and absorbing, each split at the set-point in force if there is one.
fn legs(resource: &ExactAsset, penalty: f64) -> Vec<Leg> {
    let reservoir = resource.reservoir.as_ref();
    let span = reservoir.map_or(f64::INFINITY, |it| it.in_units(it.capacity - it.floor));
    let sides = [
        (1.0, &resource.max, resource.cost, reservoir.map_or(0.0, ExactReservoir::drawn_per_kw)),
        (-1.0, &resource.min, 0.0, -reservoir.map_or(0.0, ExactReservoir::stored_per_kw)),
    ];
    let mut legs = Vec::new();
    for (sign, limits, cost, drain) in sides {
        // No interval can move more than the store holds.
        let most = span / drain.abs();
        let this_way = |powers: &[Kw]| -> Vec<f64> {
            powers.iter().map(|&kw| (sign * kw as f64).clamp(0.0, most)).collect()
        };
        let mut leg = Leg { limit: this_way(limits), cost: cost + WEAR * penalty, sign, drain };
        if let Some(in_force) = &resource.in_force {
            let kept =
                Leg { limit: this_way(in_force), cost: leg.cost - CHANGE_PENALTY * penalty, ..leg };
            leg.limit.iter_mut().zip(&kept.limit).for_each(|(limit, kept)| *limit -= kept);
            leg.cost += CHANGE_PENALTY * penalty;
            legs.push(kept);
        }
        legs.push(leg);
    }
    legs.retain(Leg::is_usable);
    legs
}

fn storage(store: &ExactAsset, penalty: f64) -> Storage {
    let reservoir = store.reservoir();
    let from_start = |level| reservoir.in_units(level - reservoir.start);
    // A bound far beyond what a day can move would only spoil the scale.
    let reach =
        |limits: &[Kw]| reservoir.in_units(limits.iter().map(|&kw| reservoir.rise(kw)).sum());
    let floor = from_start(reservoir.floor).max(2.0 * reach(&store.max) - 1.0);
    let capacity = from_start(reservoir.capacity).min(2.0 * reach(&store.min) + 1.0);
    let mut lowest = vec![floor; store.max.len()];
    lowest[store.max.len() - 1] = from_start(reservoir.end).max(floor);
    // A store that must absorb all day would otherwise leave the method no interior to work in.
    lowest.iter_mut().for_each(|lowest| *lowest -= ROOM * (capacity - floor));
    Storage { legs: legs(store, penalty), lowest, highest: capacity }
}

/// Whether the store loses energy by delivering and absorbing at once, as no real one can.
fn burns(store: &ExactAsset, flows: &Flows) -> bool {
    let loss = store.reservoir().drawn_per_kw() - store.reservoir().stored_per_kw();
    flows.delivered.iter().zip(&flows.absorbed).enumerate().any(|(t, (out, into))| {
        out.min(*into) * loss > NEGLIGIBLE + 1e-4 * (store.max[t] - store.min[t]) as f64 * loss
    })
}

/// The programme in which a loss costs `price`, and no store earns by delivering.
fn with_losses_priced(mut programme: Programme, price: f64) -> Programme {
    for leg in programme.stores.iter_mut().flat_map(|store| &mut store.legs) {
        let loss = leg.drain - leg.sign;
        leg.cost = leg.cost.max(WEAR * programme.penalty) + price * loss;
    }
    programme
}

/// The programme in which the stores go one way in each interval: the way that they went together
/// in `frugal`, or else the target's. A store that went against the rest may do so again, no more.
fn one_way(mut programme: Programme, frugal: &[Flows]) -> Programme {
    for (t, &target) in programme.target.iter().enumerate() {
        let together: f64 = frugal.iter().map(|flows| flows.net(t)).sum();
        let lead = if together.abs() > NEGLIGIBLE { together } else { target };
        let way = if lead > 0.0 { 1.0 } else { -1.0 };
        for (store, flows) in programme.stores.iter_mut().zip(frugal) {
            let mut against = (-way * flows.net(t)).max(0.0);
            let contrary = against > NEGLIGIBLE;
            for leg in &mut store.legs {
                if leg.sign != way {
                    leg.limit[t] = leg.limit[t].min(against);
                    against -= leg.limit[t];
                } else if contrary {
                    leg.limit[t] = 0.0;
                }
            }
        }
    }
    programme
}
