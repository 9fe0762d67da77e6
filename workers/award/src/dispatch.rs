//! From a target to the payload of a dispatch plan.

mod misses;
mod own_use;
mod pinned;
mod running;

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::proposal::{Allocation, Plan};
use vppflow_domain::series::totals;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Money, Mw, Mwh};
use vppflow_planner::dispatch::{Problem, Solution};
use vppflow_plant::{Asset, FleetCapability, Grid, Scope};

use self::misses::Misses;
use self::pinned::Pins;

/// Where a plan's set-points come from.
#[derive(Clone, Copy)]
pub(crate) enum Answer<'a> {
    Solve,
    /// In an audit: the plan that was proposed.
    OnRecord(&'a Plan),
    /// Those in force, and for a silent unit what it last accepted.
    InForce,
}

/// Plans the intervals from `from` on, and leaves the earlier ones as they were commanded.
pub fn plan(capability: &FleetCapability, from: usize, target: &[Mw]) -> Plan {
    plan_with(capability, from, target, &Scope::Fleet, Answer::Solve)
}

/// Plans from the interval that is running at `now`, if that misses less than waiting for the next.
pub(crate) fn plan_at_once(
    capability: &FleetCapability,
    now: Timestamp,
    target: &[Mw],
    changed: &Scope,
    answer: Answer<'_>,
) -> Plan {
    let from = capability.day().begun_before(now);
    let waiting = || plan_with(capability, from, target, changed, answer);
    let Some(at_once) = running::plan(capability, now, target, changed, answer) else {
        return waiting();
    };
    let is_short_later = at_once.shortfalls.iter().any(|run| run.last_interval >= from);
    let other = (is_short_later && matches!(answer, Answer::Solve)).then(waiting);
    other.filter(|it| it.shortfall_mwh < at_once.shortfall_mwh).unwrap_or(at_once)
}

/// The best set-points from the interval `from` on, which is where `target` begins.
fn solve(
    capability: &FleetCapability,
    from: usize,
    (assets, grid): (&[Asset], &Grid),
    target: &[Mw],
    changed: &Scope,
    pins: Pins,
) -> Solution {
    let has_commands = capability.commands().next().is_some();
    let in_force = has_commands.then(|| in_force(capability, from, assets));
    let changed = Vec::from_iter((0..assets.len()).filter(|&at| changed.has(&assets[at].id)));
    let (hours, in_force) = (capability.day().hours(), in_force.as_deref());
    let problem = Problem { hours, target, assets, grid, in_force, changed: &changed };
    let whole_day = || (capability.dependable(&capability.assets(0)), capability.grid(0));
    pinned::solve(&problem, pins, whole_day)
}

fn in_force(capability: &FleetCapability, from: usize, assets: &[Asset]) -> Vec<Vec<Mw>> {
    let ahead = |it: &Asset| {
        (from..capability.day().intervals()).map(capability.commanded(&it.id)).collect()
    };
    assets.iter().map(ahead).collect()
}

pub(crate) fn plan_with(
    capability: &FleetCapability,
    from: usize,
    target: &[Mw],
    changed: &Scope,
    answer: Answer<'_>,
) -> Plan {
    let reserves = match answer {
        Answer::InForce => capability.reserves_in_force().cloned().collect(),
        Answer::Solve | Answer::OnRecord(_) => capability.holding(from).held,
    };
    let (day, capability) = (capability.day(), capability.keeping_room_for(&reserves));
    let capability = capability.as_ref();
    let assets = capability.dependable(&capability.assets(from));
    let (grid, pins) = (capability.grid(from), pinned::of_the_silent(capability, &assets));
    let solution = match answer {
        Answer::OnRecord(plan) => recorded_solution(plan, &assets, from),
        Answer::Solve if from < day.intervals() => {
            solve(capability, from, (&assets, &grid), &target[from..], changed, pins)
        }
        Answer::Solve | Answer::InForce => {
            let mut setpoints = in_force(capability, from, &assets);
            pins.into_iter().for_each(|(place, mw)| setpoints[place] = mw);
            Solution { setpoints, converged: true }
        }
    };

    let mut allocations = Vec::with_capacity(assets.len());
    let mut cost = Money::ZERO;
    for (asset, setpoints) in assets.iter().zip(&solution.setpoints) {
        let past = (0..from).map(capability.commanded(&asset.id)).map(Mw::rounded);
        let mw = day.series(past.chain(setpoints.iter().copied()));
        cost += capability
            .resource(&asset.id)
            .map_or(Money::ZERO, |it| capability.running_cost(it, &mw.values));
        allocations.push(Allocation {
            resource_id: asset.id.clone(),
            unit_id: asset.unit_id.clone(),
            mw,
        });
    }
    allocations.extend(retired(capability, from, &assets));

    let total = totals(allocations.iter().map(|one| &one.mw.values[..]), day.intervals());
    let misses = Misses::new(capability, from, &assets, &grid, &solution.setpoints);
    let mut plan = Plan {
        own_use: own_use::of_sites(capability, &assets, &allocations),
        allocations,
        shortfall_mwh: Mwh::ZERO,
        cost: cost.rounded(),
        first_open_interval: from,
        starts_at: None,
        trim_mw: None,
        shortfalls: Vec::new(),
        missed_levels: misses.missed_levels(),
        overloads: misses.overloads(),
        reserve_shortfalls: misses.reserve_shortfalls(&reserves),
        reserves,
        converged: solution.converged,
    };
    let lacking: Vec<Mw> =
        target.iter().zip(plan.traded(total)).map(|(&target, mw)| target - mw).collect();
    plan.shortfall_mwh = (lacking.iter().map(|mw| mw.abs()).sum::<Mw>() * day.hours()).rounded();
    plan.shortfalls = misses.shortfalls(target, &lacking);
    plan
}

/// What the solver said in that plan. Where the plan lacks a set-point, it said zero.
fn recorded_solution(plan: &Plan, assets: &[Asset], from: usize) -> Solution {
    let given: BTreeMap<_, _> =
        plan.allocations.iter().map(|it| (&it.resource_id, &it.mw.values)).collect();
    let setpoints = |asset: &Asset| {
        let given = given.get(&asset.id).map_or(&[][..], |values| values);
        let ahead = from..from + asset.max_mw.len();
        ahead.map(|at| given.get(at).copied().unwrap_or(Mw::ZERO).rounded()).collect()
    };
    Solution { setpoints: assets.iter().map(setpoints).collect(), converged: plan.converged }
}

/// What resources did earlier in the day, before they left the fleet.
fn retired(capability: &FleetCapability, from: usize, assets: &[Asset]) -> Vec<Allocation> {
    let mut seen: BTreeSet<_> = assets.iter().map(|asset| &asset.id).collect();
    let mut allocations = Vec::new();
    for command in capability.commands() {
        for setpoint in command.setpoints.iter().filter(|one| seen.insert(&one.resource_id)) {
            let commanded = capability.commanded(&setpoint.resource_id);
            let past = |at| if at < from { commanded(at) } else { Mw::ZERO }.rounded();
            let mw = capability.day().series((0..capability.day().intervals()).map(past));
            if mw.values.iter().any(|mw| !mw.is_zero()) {
                let (resource_id, unit_id) =
                    (setpoint.resource_id.clone(), command.unit_id.clone());
                allocations.push(Allocation { resource_id, unit_id, mw });
            }
        }
    }
    allocations
}
