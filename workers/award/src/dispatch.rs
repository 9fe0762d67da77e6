//! From a target to the payload of a dispatch plan.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::proposal::{Allocation, MissedLevel, Plan, Shortfall, ShortfallCause};
use vppflow_domain::series::totals;
use vppflow_domain::units::{Money, Mw, Mwh};
use vppflow_planner::dispatch::{Problem, Solution, solve};
use vppflow_plant::{Asset, FleetCapability};

/// Plans the intervals from `from` on, and leaves the earlier ones as they were commanded.
pub fn plan(capability: &FleetCapability, from: usize, target: &[Mw]) -> Plan {
    plan_with(capability, from, target, None)
}

/// The same, with the set-points of the plan on record if there is one.
pub(crate) fn plan_with(
    capability: &FleetCapability,
    from: usize,
    target: &[Mw],
    on_record: Option<&Plan>,
) -> Plan {
    let day = capability.day();
    let assets = capability.dependable(&capability.assets(from));
    let ahead =
        |asset: &Asset| (from..day.intervals()).map(capability.commanded(&asset.id)).collect();
    let in_force: Option<Vec<Vec<Mw>>> =
        capability.commands().next().map(|_| assets.iter().map(ahead).collect());
    let problem = Problem {
        hours: day.hours(),
        target: &target[from..],
        assets: &assets,
        in_force: in_force.as_deref(),
    };
    let solution =
        on_record.map_or_else(|| solve(&problem), |plan| recorded_solution(plan, &assets, from));

    let mut allocations = Vec::with_capacity(assets.len());
    let mut cost = Money::ZERO;
    for (asset, setpoints) in assets.iter().zip(&solution.setpoints) {
        let past = (0..from).map(capability.commanded(&asset.id)).map(Mw::rounded);
        let mw = day.series(past.chain(setpoints.iter().copied()));
        let delivered: Mw = mw.values.iter().copied().filter(|&mw| mw > Mw::ZERO).sum();
        cost += delivered * day.hours() * asset.cost;
        allocations.push(Allocation {
            resource_id: asset.id.clone(),
            unit_id: asset.unit_id.clone(),
            mw,
        });
    }
    allocations.extend(retired(capability, from, &assets));

    let total = totals(allocations.iter().map(|one| &one.mw.values[..]), day.intervals());
    let missed: Vec<Mw> =
        target.iter().zip(total).map(|(&target, mw)| (target - mw).abs()).collect();
    let levels = assets.iter().zip(&solution.setpoints);
    Plan {
        allocations,
        shortfall_mwh: (missed.iter().copied().sum::<Mw>() * day.hours()).rounded(),
        cost: cost.rounded(),
        first_open_interval: from,
        shortfalls: explain(day, from, &assets, target, &missed),
        missed_levels: levels.filter_map(|(asset, mw)| missed_level(day, asset, mw)).collect(),
        converged: solution.converged,
    }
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

/// Groups the intervals that miss their target into runs with one cause.
fn explain(
    day: &MarketDay,
    from: usize,
    assets: &[Asset],
    target: &[Mw],
    missed: &[Mw],
) -> Vec<Shortfall> {
    let cause = |at: usize| match at.checked_sub(from) {
        _ if missed[at].is_zero() => None,
        None => Some(ShortfallCause::Past),
        Some(_) if missed[at] < Mw::thousandths(1) => Some(ShortfallCause::Resolution),
        Some(step) => {
            let most = assets.iter().map(|asset| asset.max_mw[step]).sum();
            let least = assets.iter().map(|asset| asset.min_mw[step]).sum();
            let for_power = (target[at] - target[at].clamp(least, most)).abs();
            let is_mostly_power = for_power >= missed[at] - for_power;
            Some(if is_mostly_power { ShortfallCause::Power } else { ShortfallCause::StoredEnergy })
        }
    };
    let causes: Vec<_> = (0..day.intervals()).map(|at| (at, cause(at))).collect();
    let shortfall = |run: &[(usize, Option<ShortfallCause>)]| {
        let (first_interval, last_interval) = (run[0].0, run[run.len() - 1].0);
        let power: Mw = missed[first_interval..=last_interval].iter().copied().sum();
        Some(Shortfall {
            first_interval,
            last_interval,
            from: day.start_of(first_interval),
            until: day.start_of(last_interval + 1),
            mwh: (power * day.hours()).rounded(),
            cause: run[0].1?,
        })
    };
    causes.chunk_by(|one, next| one.1 == next.1).filter_map(shortfall).collect()
}

fn missed_level(day: &MarketDay, asset: &Asset, setpoints: &[Mw]) -> Option<MissedLevel> {
    let (store, hours) = (asset.store?, day.hours());
    let reached = setpoints.iter().fold(store.level, |level, &mw| store.after(level, mw, hours));
    (reached + Mwh::thousandths(1) < store.end_level).then(|| MissedLevel {
        resource_id: asset.id.clone(),
        final_mwh: store.end_level,
        reached_mwh: reached.rounded(),
    })
}
