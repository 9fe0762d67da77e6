//! Holding a plan against each of the plant's limits.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::CheckCode;
use vppflow_domain::proposal::{Allocation, Plan};
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::units::Money;
use vppflow_plant::{Asset, FleetCapability};

use crate::Objection;
use crate::limits::{self, Schedule, Violation};

/// Judges the intervals of a plan from `from` on.
pub struct PlanRules<'a> {
    whole: &'a FleetCapability,
    /// It keeps the room for the plan's reserve, and so do the assets.
    capability: Cow<'a, FleetCapability>,
    from: usize,
    pub assets: Vec<Asset>,
    plan: &'a Plan,
}

#[derive(Default)]
pub struct Judgement {
    /// The first of each unit and of each connection that has one. Nobody can approve these.
    pub breaches: Vec<Objection>,
    /// What may have had to give way to another limit. A person decides on these.
    pub concerns: Vec<Objection>,
}

impl<'a> PlanRules<'a> {
    pub fn new(whole: &'a FleetCapability, from: usize, plan: &'a Plan) -> Self {
        let capability = whole.keeping_room_for(&plan.reserves);
        Self { assets: capability.assets(from), whole, capability, from, plan }
    }

    pub fn judge(&self) -> Judgement {
        let (capability, plan) = (&self.capability, self.plan);
        let (mut seen, mut of_units) = (BTreeSet::new(), BTreeMap::new());
        let (mut schedules, mut concerns) = (Vec::new(), Vec::new());
        for allocation in &plan.allocations {
            let schedule = match seen.insert(&allocation.resource_id) {
                true => self.schedule(allocation),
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
        let mut breaches = Vec::new();
        for violation in limits::reserves::check(self.whole, self.from, plan, &schedules) {
            match violation {
                Violation::Concern(concern) => concerns.push(concern),
                Violation::Breach(breach) => breaches.push(breach),
            }
        }
        breaches.extend(of_units.into_values());
        breaches.extend(limits::connections::check(capability, self.from, &schedules));
        breaches.extend(limits::own_use::check(capability, self.from, plan, &schedules));
        Judgement { breaches, concerns }
    }

    /// What the whole day's set-points cost.
    pub fn cost(&self) -> Money {
        let of_one = |allocation: &Allocation| {
            let resource = self.capability.resource(&allocation.resource_id)?;
            Some(self.capability.running_cost(resource, &allocation.mw.values))
        };
        self.plan.allocations.iter().filter_map(of_one).sum::<Money>().rounded()
    }

    /// `None` for a resource that was retired during the day, and stays in the plan for its past.
    fn schedule(&self, allocation: &'a Allocation) -> Result<Option<Schedule<'_>>, Objection> {
        let (capability, plan, from) = (self.capability.as_ref(), self.plan, self.from);
        let id = &allocation.resource_id;
        if allocation.mw.check_fits(capability.day(), "").is_err() {
            return Err(malformed(reason::commanded_for_another_day(id)));
        }
        let mw = &allocation.mw.values[from..];
        match self.assets.binary_search_by(|it| it.id.cmp(id)).ok().map(|at| &self.assets[at]) {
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
