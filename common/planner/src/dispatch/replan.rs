//! Keeps most of the fleet on the plan in force.
//!
//! The programme prefers the flows in force, but it spreads a change thinly over all equals, and
//! rounding then stirs the last digit of many more. So the change is planned again among the few
//! resources that moved most.

use std::cmp::Reverse;

use super::fleet::{ExactAsset, Fleet};
use super::limited::{self, Misses};
use super::plain;
use super::sums::{ROUNDING_LOSS, cost, imbalance, remainder};
use crate::whole::Kw;

/// Rounding alone makes equally good plans differ: by these shares of their cost and imbalance, or
/// in a small fleet by what one store loses.
const SAME_COST: f64 = 2e-5;
/// The same where more limits stand in rounding's way.
const SAME_COST_WITH_LIMITS: f64 = 5e-4;
const SAME_IMBALANCE: f64 = 1e-4;
/// Each try lets this many times as many resources move.
const WIDENING: usize = 2;
/// All the tries together plan at most half as many resources as the fleet has, or this many.
const TRIED_IN_A_SMALL_FLEET: usize = 512;

/// A plan as good as `best`, in which fewer resources leave their set-points if there is one.
/// `cost_beside` is that of the rest of the pool, where `fleet` is only a part of it.
pub fn with_few_moved(fleet: Fleet<'_>, best: Vec<Vec<Kw>>, cost_beside: f64) -> Vec<Vec<Kw>> {
    let Fleet { assets: resources, target, .. } = fleet;
    let is_plain = fleet.is_plain();
    let in_force: Vec<&Vec<Kw>> = in_force(fleet).collect();
    let can_stay = |&index: &usize| match is_plain {
        true => resources[index].reservoir.is_none_or(|it| it.overdraft(in_force[index]) == 0),
        false => limited::can_stay(resources[index], in_force[index], &best[index]),
    };
    let distance = |&index: &usize| -> Kw {
        best[index].iter().zip(in_force[index]).map(|(new, old)| (new - old).abs()).sum()
    };
    let (mut movers, forced): (Vec<usize>, Vec<usize>) = (0..resources.len()).partition(can_stay);
    movers.retain(|index| distance(index) > 0);
    movers.sort_by_cached_key(|index| Reverse(distance(index)));

    let least_imbalance = imbalance(target, &best);
    let mut most_imbalance = match least_imbalance {
        0.0 => 0.0,
        short => short + (SAME_IMBALANCE * short).max(ROUNDING_LOSS as f64),
    };
    let least_cost = cost(resources, &best);
    let dearest = resources.iter().map(|each| each.cost.abs()).fold(0.0, f64::max);
    let same_cost = if is_plain { SAME_COST } else { SAME_COST_WITH_LIMITS };
    let most_cost =
        least_cost + same_cost * (least_cost + cost_beside).abs() + ROUNDING_LOSS as f64 * dearest;

    let least_missed = (!is_plain).then(|| Misses::of(fleet, &best));

    let (mut count, mut allowance) = (0, TRIED_IN_A_SMALL_FLEET.max(resources.len() / 2));
    while count < movers.len() && forced.len() + count <= allowance {
        allowance -= forced.len() + count;
        let mut free = [&forced, &movers[..count]].concat();
        free.sort_unstable();
        let tried = moving_only(&free, fleet, |movers| match movers.is_plain() {
            true => plain::best(movers.assets, movers.target).setpoints,
            false => {
                limited::with_runs_of(movers, free.iter().map(|&index| &best[index])).setpoints
            }
        });
        let is_first = count == 0;
        count = (count * WIDENING).max(1);
        if least_missed.as_ref().is_some_and(|least| Misses::of(fleet, &tried).exceed(least)) {
            continue;
        }
        let imbalance = imbalance(target, &tried);
        let as_good = imbalance <= most_imbalance && cost(resources, &tried) <= most_cost;
        // Where rounding has left `best` shorter than the plan in force, no saving makes up for it.
        if as_good || (is_first && imbalance < least_imbalance) {
            return tried;
        }
        // No plan that moves more may fall shorter.
        most_imbalance = most_imbalance.min(imbalance.max(least_imbalance));
    }
    best
}

pub fn in_force(fleet: Fleet<'_>) -> impl Iterator<Item = &Vec<Kw>> {
    fleet.assets.iter().flat_map(|each| &each.in_force)
}

/// Has `plan` plan the resources at the places `free`, while all others keep their set-points.
pub fn moving_only(
    free: &[usize],
    fleet: Fleet<'_>,
    plan: impl FnOnce(Fleet<'_>) -> Vec<Vec<Kw>>,
) -> Vec<Vec<Kw>> {
    let mut setpoints: Vec<Vec<Kw>> = in_force(fleet).cloned().collect();
    free.iter().for_each(|&index| setpoints[index].fill(0));
    let assets: Vec<&ExactAsset> = free.iter().map(|&index| fleet.assets[index]).collect();
    let network = fleet.network.beside(fleet.assets.iter().map(|it| it.node).zip(&setpoints));
    let movers =
        Fleet { assets: &assets, network: &network, target: &remainder(fleet.target, &setpoints) };
    for (&index, series) in free.iter().zip(plan(movers)) {
        setpoints[index] = series;
    }
    setpoints
}
