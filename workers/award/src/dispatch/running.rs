//! A plan that makes up for a loss from the running interval on.
//!
//! The solver knows only whole intervals. So it first plans as if the running one had just begun,
//! which gives the set-points for the rest of it. The later ones are then planned from the levels
//! that those really leave.

use std::collections::BTreeMap;

use vppflow_domain::id::Id;
use vppflow_domain::proposal::Plan;
use vppflow_domain::reserve::HeldReserve;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Mw;
use vppflow_plant::{FleetCapability, Scope, least_run};

use super::{Answer, pinned, plan_with, solve};

/// `None` if nothing can bring the running interval closer to its target, and no reserve moves in it.
pub fn plan(
    capability: &FleetCapability,
    now: Timestamp,
    target: &[Mw],
    changed: &Scope,
    answer: Answer<'_>,
) -> Option<Plan> {
    let running = capability.day().ended_by(now);
    let held = holding(capability, now);
    let (setpoints, converged) = match answer {
        Answer::Solve => solved(&capability.keeping_room_for(&held), now, target, changed, &held)?,
        Answer::OnRecord(plan) if plan.starts_at.is_some() => {
            let all = plan
                .allocations
                .iter()
                .filter_map(|it| Some((&it.resource_id, *it.mw.values.get(running)?)));
            (differing(capability, running, all), true)
        }
        Answer::OnRecord(_) | Answer::InForce => return None,
    };
    let mut changed = changed.clone();
    changed.add(setpoints.keys());
    let plan = plan_with(
        &capability.changed_at(now, &setpoints).holding_in(running, &held),
        running + 1,
        target,
        &changed,
        answer,
    );
    let converged = converged && plan.converged;
    Some(Plan { first_open_interval: running, starts_at: Some(now), converged, ..plan })
}

/// Who holds the reserve from now on. A resource that must keep its set-point offers what that leaves.
fn holding(capability: &FleetCapability, now: Timestamp) -> Vec<HeldReserve> {
    if capability.sold_reserves().is_empty() {
        return Vec::new();
    }
    let running = capability.day().ended_by(now);
    let mut assets = capability.running_assets(&capability.qualified(), now);
    for asset in &mut assets {
        let resource = capability.resource(&asset.id);
        if resource.is_some_and(|it| !capability.can_change_within(it, running)) {
            let (mw, is_generator) =
                (capability.commanded(&asset.id)(running), resource.and_then(least_run).is_some());
            let is_let_go =
                capability.setpoints(&asset.id).is_none_or(|all| all[running].is_none());
            let holds =
                |it: &HeldReserve| it.resource_id == asset.id && !it.mw.values[running].is_zero();
            if is_let_go || (is_generator && !capability.reserves_in_force().any(holds)) {
                (asset.min_mw[0], asset.max_mw[0]) = (Mw::ZERO, Mw::ZERO);
            } else if !is_generator {
                let (least, most) = (asset.min_mw[0], asset.max_mw[0]);
                (asset.min_mw[0], asset.max_mw[0]) =
                    (least - mw.clamp(least, Mw::ZERO), most - mw.clamp(Mw::ZERO, most));
            }
        }
    }
    capability.holding_by(&assets, &capability.grid(running), running).held
}

fn solved(
    capability: &FleetCapability,
    now: Timestamp,
    target: &[Mw],
    changed: &Scope,
    held: &[HeldReserve],
) -> Option<(BTreeMap<Id, Mw>, bool)> {
    let (day, running) = (capability.day(), capability.day().ended_by(now));
    let assets = capability.dependable(&capability.running_assets(&Scope::Fleet, now));
    let (grid, mut pins) = (capability.grid(running), pinned::of_the_silent(capability, &assets));
    for (place, asset) in assets.iter().enumerate() {
        if !capability.can_change_within(capability.resource(&asset.id)?, running) {
            pins.insert(
                place,
                (running..day.intervals()).map(capability.commanded(&asset.id)).collect(),
            );
        }
    }
    let gap = |setpoints: &[Vec<Mw>]| {
        let used: Mw = grid.own_use(&assets, setpoints).values().map(|mw| mw[0]).sum();
        (target[running] + used - setpoints.iter().map(|mw| mw[0]).sum()).abs()
    };
    let present = assets.iter().enumerate().map(|(place, asset)| {
        let commanded =
            || (running..day.intervals()).map(capability.commanded(&asset.id)).collect();
        pins.get(&place).cloned().unwrap_or_else(commanded)
    });
    let moves_reserve = capability.first_change_of_reserve(held, running) == Some(running);
    let before = Some(gap(&Vec::from_iter(present)))
        .filter(|&gap| moves_reserve || gap >= Mw::thousandths(1))?;
    let solution = solve(capability, running, (&assets, &grid), &target[running..], changed, pins);
    let all = assets.iter().zip(&solution.setpoints).map(|(asset, mw)| (&asset.id, mw[0]));
    (moves_reserve || gap(&solution.setpoints) < before)
        .then(|| (differing(capability, running, all), solution.converged))
}

fn differing<'a>(
    capability: &FleetCapability,
    running: usize,
    setpoints: impl Iterator<Item = (&'a Id, Mw)>,
) -> BTreeMap<Id, Mw> {
    let changed = setpoints.filter(|&(id, mw)| mw != capability.commanded(id)(running));
    changed.map(|(id, mw)| (id.clone(), mw)).collect()
}
