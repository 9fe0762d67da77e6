//! A plan that changes the interval that is running.

use std::collections::BTreeMap;
use std::slice;

use vppflow_domain::event::CheckCode;
use vppflow_domain::id::Id;
use vppflow_domain::proposal::Plan;
use vppflow_domain::reason;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Mw;
use vppflow_plant::{Asset, FleetCapability, Scope};

use crate::Objection;
use crate::limits::{self, Schedule, Violation, reserves, stored_energy};

/// The set-points in which a plan differs from those in force, for the rest of the interval.
pub struct RunningChange<'a> {
    capability: &'a FleetCapability,
    plan: &'a Plan,
    now: Timestamp,
    interval: usize,
    setpoints: BTreeMap<Id, Mw>,
}

impl<'a> RunningChange<'a> {
    /// `None` unless the plan is one that starts within an interval, and one is running at `now`.
    pub fn of(
        capability: &'a FleetCapability,
        plan: &'a Plan,
        now: Option<Timestamp>,
    ) -> Option<Self> {
        let (day, now) = (capability.day(), now?);
        let interval = day.ended_by(now);
        if plan.starts_at? > now || interval == day.begun_before(now) {
            return None;
        }
        let changed = plan.allocations.iter().filter_map(|it| {
            let (id, mw) = (&it.resource_id, *it.mw.values.get(interval)?);
            (mw != capability.commanded(id)(interval)).then(|| (id.clone(), mw))
        });
        Some(Self { capability, plan, now, interval, setpoints: changed.collect() })
    }

    pub const fn interval(&self) -> usize {
        self.interval
    }

    /// Where the plan's later intervals start from.
    pub fn outcome(&self) -> FleetCapability {
        self.capability
            .changed_at(self.now, &self.setpoints)
            .holding_in(self.interval, &self.plan.reserves)
    }

    /// What it replaces.
    pub fn interrupted(&self) -> BTreeMap<Id, Mw> {
        let earlier = |id: &Id| (id.clone(), self.capability.commanded(id)(self.interval));
        self.setpoints.keys().map(earlier).collect()
    }

    pub fn breaches(&self) -> Vec<Objection> {
        let Self { capability, plan, interval: from, .. } = *self;
        let mut assets = capability.running_assets(&Scope::Fleet, self.now);
        // What a store holds is checked from now on, and not from the interval's start.
        assets.iter_mut().for_each(|asset| asset.store = None);
        let setpoint = |asset: &Asset| {
            self.setpoints
                .get(&asset.id)
                .copied()
                .unwrap_or_else(|| capability.commanded(&asset.id)(from))
        };
        let setpoints = Vec::from_iter(assets.iter().map(setpoint));
        let schedules = assets.iter().zip(&setpoints).map(|(asset, mw)| Schedule {
            capability,
            plan,
            asset,
            from,
            mw: slice::from_ref(mw),
        });
        let schedules = Vec::from_iter(schedules);
        let changed = schedules.iter().filter(|it| self.setpoints.contains_key(&it.asset.id));
        let mut breaches = Vec::from_iter(changed.filter_map(|it| self.breach(it)));
        breaches.extend(limits::connections::check(capability, from, &schedules));
        let rooms = reserves::rooms(capability, &plan.reserves);
        let heard = schedules.iter().filter(|it| !capability.is_silent(&it.asset.unit_id));
        breaches.extend(heard.filter_map(|it| {
            reserves::check_power(it, it.asset, &rooms.get(&it.asset.id)?[from..])
        }));
        breaches.extend(reserves::check_connections(capability, from, &schedules, &rooms));
        let mut strangers = self.setpoints.keys().filter(|id| capability.resource(id).is_none());
        breaches.extend(strangers.next().map(|id| self.cannot_change(id)));
        breaches
    }

    fn breach(&self, schedule: &Schedule<'_>) -> Option<Objection> {
        let resource = self.capability.resource(&schedule.asset.id)?;
        if !self.capability.can_change_within(resource, self.interval) {
            return Some(self.cannot_change(&resource.id));
        }
        let of_the_store = stored_energy::check_rest_of_interval(schedule, resource, self.now);
        let first = limits::check_resource(schedule).into_iter().chain(of_the_store).next();
        first.map(|(Violation::Breach(objection) | Violation::Concern(objection))| objection)
    }

    fn cannot_change(&self, id: &Id) -> Objection {
        let time = self.capability.day().label(self.interval);
        Objection::new(
            CheckCode::Malformed,
            reason::changed_within_interval(time, self.interval, id),
        )
    }
}
