//! Mends a large fleet's plan among a sample of it, when only a few resources have changed.
//!
//! The plan in force is the best one but for those few. A sample that is many times their size meets
//! nearly the same marginal costs as the whole fleet would, and is solved in a fraction of the time.

use super::fleet::{ExactAsset, Fleet, Plan};
use super::limited::Misses;
use super::replan;
use super::sums::{cost, imbalance, remainder};
use crate::whole::Kw;

/// A panel has at least this many resources,
const RESOURCES_LEAST: f64 = 200.0;
/// and this many times the power that is to be moved.
const OVER_THE_CHANGE: f64 = 32.0;
/// Past this share of the fleet, all of it is planned.
const SHARE_MOST: f64 = 0.25;
/// Multiples of the golden ratio fall evenly, whatever period the fleet's order has.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// `None` unless the panel meets the target and every goal, which no other plan could better.
pub fn replan(fleet: Fleet<'_>, changed: &[usize], best: fn(Fleet<'_>) -> Plan) -> Option<Plan> {
    let free = members(fleet, changed)?;
    let (is_plain, mut is_whole) = (fleet.is_plain(), false);
    let whole_cost = cost(fleet.assets, replan::in_force(fleet));
    let setpoints = replan::moving_only(&free, fleet, |panel| {
        let plan = best(panel);
        let cost_beside = whole_cost - cost(panel.assets, replan::in_force(panel));
        let setpoints = replan::with_few_moved(panel, plan.setpoints, cost_beside);
        is_whole = plan.converged
            && imbalance(panel.target, &setpoints) == 0.0
            && (is_plain || !Misses::of(panel, &setpoints).exceed(&Misses::default()));
        setpoints
    });
    is_whole.then_some(Plan { setpoints, converged: true })
}

/// The places of the changed resources, of those beside them, of any that cannot keep their
/// set-points, and of the sample. Each changed resource draws another sample, so that no part of
/// the fleet takes all the changes, and the same one when it comes back.
fn members(fleet: Fleet<'_>, changed: &[usize]) -> Option<Vec<usize>> {
    let (&first, count) = (changed.first()?, fleet.assets.len());
    let power =
        |it: &ExactAsset| it.max.iter().zip(&it.min).map(|(up, down)| up - down).sum::<Kw>();
    let lacking: Kw =
        remainder(fleet.target, replan::in_force(fleet)).into_iter().map(Kw::abs).sum();
    let moved = lacking + changed.iter().map(|&at| power(fleet.assets[at])).sum::<Kw>();
    let all: Kw = fleet.assets.iter().map(|it| power(it)).sum();
    let share =
        (OVER_THE_CHANGE * moved as f64 / all.max(1) as f64).max(RESOURCES_LEAST / count as f64);
    if share > SHARE_MOST {
        return None;
    }
    let mut nodes = Vec::from_iter(changed.iter().map(|&at| fleet.assets[at].node));
    nodes.retain(|&node| node != fleet.network.root());
    let is_plain = fleet.is_plain();
    let must_move = |asset: &ExactAsset| {
        asset.in_force.as_ref().is_none_or(|series| match is_plain {
            true => asset.reservoir.is_some_and(|it| it.overdraft(series) > 0),
            false => Misses::of_resource(asset, series).exceed(&Misses::default()),
        })
    };
    let is_member = |&at: &usize| {
        (((at + count - first) % count) as f64 * GOLDEN).fract() < share
            || changed.binary_search(&at).is_ok()
            || nodes.contains(&fleet.assets[at].node)
            || must_move(fleet.assets[at])
    };
    let members = Vec::from_iter((0..count).filter(is_member));
    (members.len() as f64 <= 2.0 * SHARE_MOST * count as f64).then_some(members)
}
