//! A plan that makes up for a loss from the running interval on.
//!
//! The solver knows only whole intervals. So it first plans as if the running one had just begun,
//! which gives the set-points for the rest of it. The later ones are then planned from the levels
//! that those really leave.

use std::collections::BTreeMap;

use vppflow_domain::id::Id;
use vppflow_domain::proposal::Plan;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Mw;
use vppflow_plant::{FleetCapability, Scope};

use super::{Answer, pinned, plan_with, solve};

/// `None` if nothing can bring the running interval closer to its target.
pub fn plan(
    capability: &FleetCapability,
    now: Timestamp,
    target: &[Mw],
    changed: &Scope,
    answer: Answer<'_>,
) -> Option<Plan> {
    let running = capability.day().ended_by(now);
    let (setpoints, converged) = match answer {
        Answer::Solve => solved(capability, now, target, changed)?,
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
    let plan =
        plan_with(&capability.changed_at(now, &setpoints), running + 1, target, &changed, answer);
    let converged = converged && plan.converged;
    Some(Plan { first_open_interval: running, starts_at: Some(now), converged, ..plan })
}

fn solved(
    capability: &FleetCapability,
    now: Timestamp,
    target: &[Mw],
    changed: &Scope,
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
    let before = Some(gap(&Vec::from_iter(present))).filter(|&gap| gap >= Mw::thousandths(1))?;
    let solution = solve(capability, running, (&assets, &grid), &target[running..], changed, pins);
    let all = assets.iter().zip(&solution.setpoints).map(|(asset, mw)| (&asset.id, mw[0]));
    (gap(&solution.setpoints) < before)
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
