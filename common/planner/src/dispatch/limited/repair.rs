//! Wins back the kW that rounding lost.

use super::paths::Paths;
use super::schedules::{Change, Schedules};
use crate::dispatch::fleet::Fleet;
use crate::dispatch::sums::ROUNDING_LOSS;
use crate::whole::{Kw, nearest};

/// Brings the total nearer to the target. `unrounded` is what the programme reached of it.
pub fn repair(fleet: Fleet<'_>, setpoints: Vec<Vec<Kw>>, unrounded: &[f64]) -> Vec<Vec<Kw>> {
    let mut schedules = Schedules::new(fleet, setpoints);
    let imbalance = |it: &Schedules<'_>| {
        (0..fleet.intervals()).fold(0, |sum: Kw, t| sum.saturating_add(it.gap(t).abs()))
    };
    let beyond_reach: Vec<Kw> = fleet
        .target
        .iter()
        .zip(unrounded)
        .map(|(target, &total)| (target - nearest(total)).abs())
        .collect();
    let mut paths = Paths::new(fleet);
    use_what_is_spare(&mut schedules);
    paths.close_gaps(&mut schedules, &beyond_reach);
    if (1..=ROUNDING_LOSS * fleet.assets.len() as Kw).contains(&imbalance(&schedules)) {
        // The goals' tolerance is spent only to meet the award in full.
        let mut exact = schedules.clone();
        exact.spend_tolerance();
        use_what_is_spare(&mut exact);
        paths.close_gaps(&mut exact, &vec![0; fleet.intervals()]);
        if imbalance(&exact) == 0 {
            return exact.setpoints;
        }
    }
    schedules.setpoints
}

/// Lets each resource, in merit order, close what gaps it can by itself.
fn use_what_is_spare(schedules: &mut Schedules<'_>) {
    let Fleet { assets, network, .. } = schedules.fleet;
    // Each side of each resource, going up or down, with what a kW of that costs.
    let mut moves = Vec::new();
    for (index, asset) in assets.iter().enumerate() {
        for way in [1, -1] {
            // Less absorption is not free for a store: it uses energy as delivery does.
            let absorbing = if asset.reservoir.is_some() && way > 0 {
                asset.cost
            } else {
                -(way as f64) * asset.charge_cost
            };
            moves.extend([
                (absorbing, false, way, index),
                (way as f64 * asset.cost, true, way, index),
            ]);
        }
    }
    moves.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut gaps = Vec::from_iter(0..schedules.fleet.intervals());
    for (_, delivers, way, index) in moves {
        gaps.retain(|&t| schedules.gap(t) != 0);
        for &t in &gaps {
            let (gap, power) = (schedules.gap(t), schedules.setpoints[index][t]);
            let is_on_this_side =
                if delivers { power.max(power + way) > 0 } else { power.min(power + way) < 0 };
            if gap.signum() != way || !is_on_this_side {
                continue;
            }
            let wish = if delivers { (power + gap).max(0) } else { (power + gap).min(0) } - power;
            let room = |kw, node: usize| network.nodes[node].room(t, schedules.flows[node][t], kw);
            let most = network
                .upward(assets[index].node)
                .fold(schedules.headroom(Change { index, t, kw: wish }), room);
            let (mut affordable, mut beyond) = (0, most + way);
            while (beyond - affordable).abs() > 1 {
                let kw = affordable.midpoint(beyond);
                *if schedules.can_afford(Change { index, t, kw }) {
                    &mut affordable
                } else {
                    &mut beyond
                } = kw;
            }
            if affordable != 0 {
                schedules.make(&[Change { index, t, kw: affordable }]);
            }
        }
    }
}
