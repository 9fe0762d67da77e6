//! The flow through each connection. Where load alone overloads one, the pool must not add to that.

use vppflow_domain::event::CheckCode;
use vppflow_domain::id::Id;
use vppflow_domain::reason;
use vppflow_domain::units::Mw;
use vppflow_plant::{FleetCapability, Grid, GridNode};

use super::{Commanded, Schedule};
use crate::Objection;

/// As much of a sum of set-points as a connection takes.
fn taken(node: &GridNode, step: usize, sum: Mw) -> Mw {
    let sum = node.most_mw.as_ref().map_or(sum, |most| sum.min(most[step]));
    node.least_mw.as_ref().map_or(sum, |least| sum.max(least[step].min(Mw::ZERO)))
}

/// The sum of one interval's set-points below each connection.
fn sums<'a>(grid: &Grid, setpoints: impl Iterator<Item = (Option<&'a Id>, Mw)>) -> Vec<Mw> {
    let mut sums = vec![Mw::ZERO; grid.nodes().len()];
    for (connection, mw) in setpoints.filter(|(_, mw)| !mw.is_zero()) {
        grid.upward(connection).for_each(|node| sums[node] += mw);
    }
    sums
}

/// The first breach of each connection.
pub fn check(
    capability: &FleetCapability,
    from: usize,
    schedules: &[Schedule<'_>],
) -> Vec<Objection> {
    let (grid, day) = (capability.grid(from), capability.day());
    let mut found = vec![None; grid.nodes().len()];
    let steps = schedules.first().map_or(0, |it| it.mw.len());
    for (step, at) in (from..from + steps).enumerate().filter(|_| !grid.nodes().is_empty()) {
        let sums =
            sums(&grid, schedules.iter().map(|it| (it.asset.connection.as_ref(), it.mw[step])));
        for ((node, sum), found) in grid.nodes().iter().zip(sums).zip(&mut found) {
            if found.is_some() || taken(node, step, sum) == sum {
                continue;
            }
            let bound = if sum > Mw::ZERO { &node.most_mw } else { &node.least_mw };
            let flow_at = |sum: Mw| (sum - node.load_mw[step]).abs().rounded();
            let (flow, limit) = (flow_at(sum), flow_at(bound.as_ref().map_or(sum, |it| it[step])));
            let reason = match sum > Mw::ZERO {
                true => reason::past_export_limit(day.label(at), at, &node.id, flow, limit),
                false => reason::past_import_limit(day.label(at), at, &node.id, flow, limit),
            };
            *found = Some(Objection::new(CheckCode::ConnectionLimit, reason).figures(flow, limit));
        }
    }
    found.into_iter().flatten().collect()
}

/// Lowers what overloads a connection, as the sun does once the battery beside it has stopped
/// charging. Earlier resources give way first. Gives the places of those that it has changed.
pub fn cut(grid: &Grid, all: &mut [Commanded<'_>]) -> Vec<usize> {
    let mut below = vec![Vec::new(); grid.nodes().len()];
    for (place, commanded) in all.iter().enumerate() {
        grid.upward(commanded.resource.connection_id.as_ref())
            .for_each(|node| below[node].push(place));
    }
    let mut changed = Vec::new();
    for step in 0..grid.nodes().first().map_or(0, |node| node.load_mw.len()) {
        let mut sums =
            sums(grid, all.iter().map(|it| (it.resource.connection_id.as_ref(), it.mw[step])));
        for (at, node) in grid.nodes().iter().enumerate() {
            for &place in &below[at] {
                // Nothing goes on charging while load alone overloads it.
                let least = node.least_mw.as_ref().map_or(sums[at], |least| least[step]);
                let excess = sums[at] - taken(node, step, sums[at].max(least));
                if excess.is_zero() {
                    break;
                }
                let (resource, mw) = (all[place].resource, &mut all[place].mw[step]);
                let path = || grid.upward(resource.connection_id.as_ref());
                let mut less = in_whole_kw(excess).clamp((*mw).min(Mw::ZERO), (*mw).max(Mw::ZERO));
                // That must not overload a connection on the way in the other direction.
                for on in path().take_while(|&on| on != at) {
                    less = (sums[on] - taken(&grid.nodes()[on], step, sums[on] - less)).truncated();
                }
                if !less.is_zero() {
                    *mw -= less;
                    path().for_each(|on| sums[on] -= less);
                    changed.push(place);
                }
            }
        }
    }
    changed.sort_unstable();
    changed.dedup();
    changed
}

/// Away from zero.
fn in_whole_kw(mw: Mw) -> Mw {
    match mw.truncated() {
        whole if whole == mw => whole,
        less => less + Mw::thousandths(if mw > Mw::ZERO { 1 } else { -1 }),
    }
}
