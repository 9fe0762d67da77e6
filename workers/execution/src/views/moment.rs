//! The plant at one moment, read once for all of its resources.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::event::AlertCode;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Condition, Fleet, FleetCapability};
use vppflow_state::{Awaited, Order, Pool, PowerSoFar, ResourceStatus, TradingDay, alerts};
use vppflow_views::{NowItem, ResourceState};

/// A reading of power counts as present for this many intervals.
const FRESH_INTERVALS: i64 = 2;

#[derive(Debug)]
pub struct Moment<'p, 'a> {
    pub(super) pool: &'p Pool<'a>,
    pub(super) at: Timestamp,
    /// The one that is running.
    pub(super) interval: usize,
    pub(super) fleet: Arc<Fleet>,
    pub(super) capability: FleetCapability,
    condition: Condition,
    statuses: BTreeMap<Id, Arc<ResourceStatus>>,
    permitted: BTreeSet<Token>,
    unanswered: BTreeSet<Token>,
}

impl<'p, 'a> Moment<'p, 'a> {
    /// A simulation that was never given a time stands at the start of its latest day.
    pub fn of(pool: &'p Pool<'a>, at: Option<Timestamp>) -> Self {
        let statuses = pool.scan::<ResourceStatus>(.., Order::Ascending, usize::MAX);
        let latest_day = || Some(pool.market_day(pool.last::<TradingDay>(..)?.0).start());
        let at = at.or(pool.head().time).or(statuses.iter().map(|it| it.1.at).max());
        let at = at.or_else(latest_day).unwrap_or(Timestamp::EPOCH);
        let date = pool.settings().market.time_zone.date_at(at);
        let capability = pool.capability(date);
        let in_force = capability
            .commands()
            .filter(|it| (it.permit.not_before()..it.permit.not_after()).contains(&at));
        let of_the_day = |subject: String| subject.strip_suffix(&format!("/{date}"))?.parse().ok();
        let overdue = alerts::subjects(pool, AlertCode::ReceiptMissing).filter_map(of_the_day);
        let awaited = pool.get::<Awaited>(&date).map(|it| it.units.clone()).unwrap_or_default();
        Self {
            unanswered: overdue.chain(awaited).collect(),
            pool,
            at,
            interval: capability.day().ended_by(at),
            fleet: pool.read(&()),
            condition: pool.condition(date),
            statuses: statuses.into_iter().collect(),
            permitted: in_force.map(|it| it.unit_id.clone()).collect(),
            capability,
        }
    }

    pub(super) fn item(&self, resource: &Resource) -> NowItem {
        let status = self.statuses.get(&resource.id);
        NowItem {
            resource_id: resource.id.clone(),
            unit_id: resource.unit_id.clone(),
            state: self.state(resource),
            setpoint_mw: self.setpoint(resource),
            measured_mw: status.and_then(|it| Some(it.power?.mw.rounded())),
            stored_mwh: status.and_then(|it| Some(it.level?.stored_mwh.rounded())),
            fault: status.and_then(|it| it.fault.clone()),
            heard_at: status.map(|it| it.at),
            unanswered: self.unanswered.contains(&resource.unit_id),
        }
    }

    fn state(&self, resource @ Resource { id, unit_id, .. }: &Resource) -> ResourceState {
        let Condition { faulted, refusing, derated, .. } = &self.condition;
        if self.capability.is_halted(unit_id) {
            ResourceState::Halted
        } else if faulted.contains_key(id) {
            ResourceState::Faulted
        } else if refusing.contains_key(unit_id) {
            ResourceState::Refusing
        } else if self.condition.silent.contains_key(unit_id) {
            ResourceState::Silent
        } else if derated.get(id).is_some_and(|it| self.at < it.until && it.share < Ratio::ONE) {
            ResourceState::Derated
        } else if self.capability.is_restricted(resource, self.interval) {
            ResourceState::Restricted
        } else {
            ResourceState::Available
        }
    }

    pub(super) fn setpoint(&self, resource: &Resource) -> Option<Mw> {
        self.capability.setpoints(&resource.id)?[self.interval]
            .filter(|_| self.permitted.contains(&resource.unit_id))
    }

    pub(super) fn is_fresh(&self, time: Timestamp) -> bool {
        let minutes = i64::from(self.capability.day().interval_minutes());
        self.at <= time.plus_minutes(FRESH_INTERVALS * minutes)
    }

    /// Its last reading of power, unless that is too old to speak for the present.
    pub(super) fn power(&self, id: &Id) -> Option<PowerSoFar> {
        self.statuses.get(id)?.power.filter(|it| self.is_fresh(it.until))
    }
}
