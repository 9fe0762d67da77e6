//! The guarantee: moves set-points toward zero until they keep every hard limit.
//!
//! Doing nothing keeps them all. Rounding mostly leaves nothing to trim, and otherwise a kW or two.

use vppflow_plant::InitialState;

use crate::dispatch::fleet::{ExactAsset, Fleet};
use crate::whole::Kw;

/// One trim can call for another. After so many rounds, a resource that needs one more is stopped.
const MOST_ROUNDS: usize = 100;

pub fn to_hard_limits(fleet: Fleet<'_>, setpoints: &mut [Vec<Kw>]) {
    let mut changed = Vec::from_iter(0..setpoints.len());
    for round in 0.. {
        for index in changed {
            let (asset, series) = (fleet.assets[index], &mut setpoints[index]);
            if round >= MOST_ROUNDS || (0..MOST_ROUNDS).all(|_| to_own_limits(asset, series)) {
                series.fill(0);
            }
        }
        changed = to_connections(fleet, setpoints);
        if changed.is_empty() {
            return;
        }
    }
}

pub fn keeps_own_limits(asset: &ExactAsset, series: &[Kw]) -> bool {
    !to_own_limits(asset, &mut series.to_vec())
}

/// Whether it had to change anything. It may then have broken another limit.
fn to_own_limits(asset: &ExactAsset, series: &mut [Kw]) -> bool {
    let size = |series: &[Kw]| series.iter().map(|kw| kw.abs()).sum::<Kw>();
    let before = size(series);
    let (mut level, mut deliverable) =
        (asset.reservoir.map_or(0, |it| it.start), asset.deliverable.unwrap_or(Kw::MAX));
    for (t, power) in series.iter_mut().enumerate() {
        *power = (*power).clamp(asset.min[t], asset.max[t]).min(deliverable);
        if let Some(reservoir) = &asset.reservoir {
            level = asset.after_leaving(t, level);
            *power = reservoir.within(*power, reservoir.floor - level, reservoir.capacity - level);
            level += reservoir.rise(*power);
        }
        deliverable -= (*power).max(0);
    }
    if let Some(ramp) = asset.ramp {
        let follow = |neighbour: Kw, power: &mut Kw| {
            *power = (*power).clamp((neighbour - ramp.step).min(0), (neighbour + ramp.step).max(0));
            *power
        };
        let last = series.iter_mut().fold(ramp.before, follow);
        series.iter_mut().rfold(last, follow);
    }
    to_runs(asset, series);
    size(series) != before
}

/// Stops what is too weak, too early or too long, and drops a run that is then too short.
pub fn to_runs(asset: &ExactAsset, series: &mut [Kw]) {
    let Some(rules) = asset.switching else { return };
    series.iter_mut().filter(|kw| (1..rules.min).contains(kw)).for_each(|kw| *kw = 0);
    let length = |series: &[Kw], most: Option<usize>| {
        series.iter().take(most.unwrap_or(usize::MAX)).take_while(|&&kw| kw > 0).count()
    };
    let (mut t, mut rest) = match rules.initial {
        InitialState::Resting { must_rest } => (0, must_rest),
        InitialState::Running { may_run, .. } => (length(series, may_run), rules.min_rest),
    };
    while t < series.len() {
        let run = if rest == 0 { length(&series[t..], rules.max_call) } else { 0 };
        if run >= rules.min_run || t + run == series.len() {
            (t, rest) = (t + run, rules.min_rest);
        } else {
            series[t] = series[t].min(0);
            (t, rest) = (t + 1, rest.saturating_sub(1));
        }
    }
}

/// Returns the places of the resources that it has changed.
fn to_connections(fleet: Fleet<'_>, setpoints: &mut [Vec<Kw>]) -> Vec<usize> {
    let Fleet { assets, network, .. } = fleet;
    let nodes = || assets.iter().map(|asset| asset.node);
    let (mut flows, members) = (network.flows(nodes().zip(&*setpoints)), network.members(nodes()));
    let mut changed = Vec::new();
    for (at, node) in network.nodes.iter().enumerate() {
        for t in 0..fleet.intervals() {
            let (least, most) = node.hard_bounds(t);
            // A run is cut below its least power only if nothing else helps.
            for spares_runs in [true, false] {
                for &index in &members[at] {
                    let (excess, power) =
                        (flows[at][t] - flows[at][t].clamp(least, most), &mut setpoints[index][t]);
                    if excess == 0 {
                        break;
                    }
                    let kept =
                        assets[index].switching.filter(|_| spares_runs).map_or(0, |it| it.min);
                    let less = excess.clamp((*power).min(0), (*power - kept).max(0));
                    *power -= less;
                    network.upward(assets[index].node).for_each(|on| flows[on][t] -= less);
                    changed.extend((less != 0).then_some(index));
                }
            }
        }
    }
    changed.sort_unstable();
    changed.dedup();
    changed
}
