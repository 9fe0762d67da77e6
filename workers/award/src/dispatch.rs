//! From a target to the payload of a dispatch plan.

mod misses;
mod own_use;

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::proposal::{Allocation, Plan};
use vppflow_domain::series::totals;
use vppflow_domain::units::{Money, Mw, Mwh};
use vppflow_planner::dispatch::{Problem, Solution};
use vppflow_planner::sites;
use vppflow_plant::{Asset, FleetCapability, Scope};

use self::misses::Misses;

/// Plans the intervals from `from` on, and leaves the earlier ones as they were commanded.
pub fn plan(capability: &FleetCapability, from: usize, target: &[Mw]) -> Plan {
    plan_with(capability, from, target, &Scope::Fleet, None)
}

/// The same, with the set-points of the plan on record if there is one.
pub(crate) fn plan_with(
    capability: &FleetCapability,
    from: usize,
    target: &[Mw],
    changed: &Scope,
    on_record: Option<&Plan>,
) -> Plan {
    let day = capability.day();
    let assets = capability.dependable(&capability.assets(from));
    let grid = capability.grid(from);
    let ahead =
        |asset: &Asset| (from..day.intervals()).map(capability.commanded(&asset.id)).collect();
    let in_force: Option<Vec<Vec<Mw>>> =
        capability.commands().next().map(|_| assets.iter().map(ahead).collect());
    let changed = Vec::from_iter((0..assets.len()).filter(|&at| changed.has(&assets[at].id)));
    let problem = Problem {
        hours: day.hours(),
        target: &target[from..],
        assets: &assets,
        grid: &grid,
        in_force: in_force.as_deref(),
        changed: &changed,
    };
    let whole_day = || (capability.dependable(&capability.assets(0)), capability.grid(0));
    let solution = on_record.map_or_else(
        || sites::solve(&problem, whole_day),
        |plan| recorded_solution(plan, &assets, from),
    );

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
        shortfalls: Vec::new(),
        missed_levels: misses.missed_levels(),
        overloads: misses.overloads(),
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
