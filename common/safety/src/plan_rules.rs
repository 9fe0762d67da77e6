//! Holding a plan against each of the plant's limits.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::CheckCode;
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{Allocation, Plan};
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::units::Money;
use vppflow_plant::{Asset, FleetCapability};

use crate::Objection;
use crate::limits::{self, Schedule, Violation};

/// Judges the intervals of a plan from `from` on.
pub struct PlanRules<'a> {
    capability: &'a FleetCapability,
    from: usize,
    assets: BTreeMap<&'a Id, &'a Asset>,
}

#[derive(Default)]
pub struct Judgement {
    /// The first of each unit and of each connection that has one. Nobody can approve these.
    pub breaches: Vec<Objection>,
    /// What may have had to give way to another limit. A person decides on these.
    pub concerns: Vec<Objection>,
}

impl<'a> PlanRules<'a> {
    pub fn new(capability: &'a FleetCapability, from: usize, assets: &'a [Asset]) -> Self {
        Self { capability, from, assets: assets.iter().map(|asset| (&asset.id, asset)).collect() }
    }

    pub fn judge(&self, plan: &Plan) -> Judgement {
        let (mut seen, mut of_units) = (BTreeSet::new(), BTreeMap::new());
        let (mut schedules, mut concerns) = (Vec::new(), Vec::new());
        for allocation in &plan.allocations {
            let schedule = match seen.insert(&allocation.resource_id) {
                true => self.schedule(plan, allocation),
                false => Err(malformed(reason::commanded_twice(&allocation.resource_id))),
            };
            let violations = match schedule {
                Ok(None) => continue,
                Ok(Some(schedule)) => limits::check_resource(schedules.push_mut(schedule)),
                Err(breach) => vec![Violation::Breach(breach)],
            };
            for violation in violations {
                match violation {
                    Violation::Concern(concern) => concerns.push(concern),
                    Violation::Breach(breach) => {
                        of_units.entry(&allocation.unit_id).or_insert(breach);
                    }
                }
            }
        }
        let of_connections = limits::connections::check(self.capability, self.from, &schedules);
        let of_sites = limits::own_use::check(self.capability, self.from, plan, &schedules);
        let breaches = of_units.into_values().chain(of_connections).chain(of_sites).collect();
        Judgement { breaches, concerns }
    }

    /// What the whole day's set-points cost.
    pub fn cost(&self, plan: &Plan) -> Money {
        let of_one = |allocation: &Allocation| {
            let resource = self.capability.resource(&allocation.resource_id)?;
            Some(self.capability.running_cost(resource, &allocation.mw.values))
        };
        plan.allocations.iter().filter_map(of_one).sum::<Money>().rounded()
    }

    /// `None` for a resource that was retired during the day, and stays in the plan for its past.
    fn schedule(
        &self,
        plan: &'a Plan,
        allocation: &'a Allocation,
    ) -> Result<Option<Schedule<'a>>, Objection> {
        let (id, capability, from) = (&allocation.resource_id, self.capability, self.from);
        if allocation.mw.check_fits(capability.day(), "").is_err() {
            return Err(malformed(reason::commanded_for_another_day(id)));
        }
        let mw = &allocation.mw.values[from..];
        match self.assets.get(id) {
            Some(asset) if asset.unit_id == allocation.unit_id => {
                Ok(Some(Schedule { capability, plan, asset, from, mw }))
            }
            None if mw.iter().all(|mw| mw.is_zero()) => Ok(None),
            _ => Err(malformed(reason::commanded_through_another_unit(id))),
        }
    }
}

fn malformed(reason: Reason) -> Objection {
    Objection::new(CheckCode::Malformed, reason)
}
