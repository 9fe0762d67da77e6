//! What the fleet can do on a day: its limits, its stored energy, and what it has been told.

mod stored;

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::*;
use crate::asset::Asset;
use crate::calendar::MarketDay;
use crate::event::{DispatchCommand, Event};
use crate::id::{Id, Token};
use crate::input::Award;
use crate::output::Output;
use crate::resource::{PowerLimit, Resource};
use crate::time::{Date, Timestamp};
use crate::units::{Mw, Ratio};

/// Mean fulfilments are carried with this many places.
const FACTOR_PLACES: u32 = 12;

/// The fleet as it stands for one day.
#[derive(Clone, Debug)]
pub struct Outlook {
    day: MarketDay,
    slots: Vec<usize>,
    fleet: Arc<Fleet>,
    restrictions: Arc<Restrictions>,
    readings: Arc<Readings>,
    interruptions: Arc<Interruptions>,
    /// The latest earlier day whose end is known.
    before: Option<(Date, Arc<ClosingLevels>)>,
    commands: Vec<Arc<Output>>,
    /// Each resource's set-points in force, through whichever unit it was commanded.
    in_force: BTreeMap<Id, Vec<Option<Mw>>>,
    factors: BTreeMap<Token, Ratio>,
    reached: usize,
    is_live: bool,
}

impl Pool<'_> {
    pub fn outlook(&self, date: Date) -> Outlook {
        let day = self.market_day(date);
        let mut outlook = Outlook {
            slots: day.wall_clock_slots(),
            day,
            fleet: self.read(&()),
            restrictions: self.read(&()),
            readings: self.read(&date),
            interruptions: self.read(&date),
            before: self.last(..date),
            commands: self.day(date).commands.values().map(|&seq| self.output(seq)).collect(),
            in_force: BTreeMap::new(),
            factors: self.mean_fulfilment(..),
            reached: self.day(date).reached,
            is_live: self.is_live(),
        };
        outlook.gather_setpoints();
        outlook
    }

    /// Each unit's mean fulfilment over the latest reviews in `range`, of those that say anything
    /// about it.
    pub fn mean_fulfilment(&self, range: impl RangeBounds<ReviewKey>) -> BTreeMap<Token, Ratio> {
        let window = self.settings().policy.potential_window_days;
        let mut seen: BTreeMap<Token, Vec<Ratio>> = BTreeMap::new();
        for (_, review) in self.scan::<Review>(range, Order::Descending, window) {
            for (unit, &fulfilment) in &review.fulfilment {
                seen.entry(unit.clone()).or_default().push(fulfilment);
            }
        }
        let mean = |(unit, values)| Some((unit, Ratio::mean(values)?.rounded_to(FACTOR_PLACES)));
        seen.into_iter().filter_map(mean).collect()
    }
}

impl Outlook {
    /// The outlook of a fleet that has no past.
    pub fn fresh(day: MarketDay, resources: impl IntoIterator<Item = Resource>) -> Self {
        let fleet = resources.into_iter().map(|resource| (resource.id.clone(), resource.into()));
        Self {
            slots: day.wall_clock_slots(),
            day,
            fleet: Fleet(fleet.collect()).into(),
            restrictions: Arc::default(),
            readings: Arc::default(),
            interruptions: Arc::default(),
            before: None,
            commands: Vec::new(),
            in_force: BTreeMap::new(),
            factors: BTreeMap::new(),
            reached: 0,
            is_live: false,
        }
    }

    /// The outlook as it is once those commands have replaced their units' present ones.
    pub fn under(mut self, commands: &[DispatchCommand]) -> Self {
        let newer: BTreeMap<_, _> = commands.iter().map(|it| (&it.unit_id, it)).collect();
        for output in &mut self.commands {
            if let Event::DispatchCommand(present) = &output.event
                && let Some(&command) = newer.get(&present.unit_id)
            {
                Arc::make_mut(output).event = Event::DispatchCommand(command.clone());
            }
        }
        self.gather_setpoints();
        self
    }

    fn gather_setpoints(&mut self) {
        let mut in_force = BTreeMap::new();
        for setpoint in self.commands().flat_map(|command| &command.setpoints) {
            let known = in_force.entry(setpoint.resource_id.clone()).or_default();
            crate::series::overlay(known, &setpoint.mw.values);
        }
        self.in_force = in_force;
    }

    pub const fn day(&self) -> &MarketDay {
        &self.day
    }

    /// The first interval that can still be commanded at `time`. A simulation may rehearse a
    /// day that is over: until something has been commanded for it, all of it is open.
    pub fn first_open(&self, time: Option<Timestamp>) -> usize {
        let begun = time.map_or(self.reached, |time| self.day.begun_before(time));
        let is_rehearsal =
            !self.is_live && self.commands.is_empty() && begun == self.day.intervals();
        if is_rehearsal { 0 } else { begun }
    }

    /// The command in force for each unit that has one.
    pub fn commands(&self) -> impl Iterator<Item = &DispatchCommand> {
        self.commands.iter().filter_map(|output| match &output.event {
            Event::DispatchCommand(command) => Some(command),
            _ => None,
        })
    }

    /// The day's award, if nothing was ever commanded for it.
    pub fn uncommanded_award(&self, pool: &Pool<'_>) -> Option<Arc<Award>> {
        self.commands.is_empty().then(|| pool.get(&self.day.date()))?
    }

    /// The resources that have a set-point other than zero.
    pub fn working(&self) -> impl Iterator<Item = &Id> {
        self.in_force.keys().filter(|id| self.is_working(id))
    }

    pub fn is_working(&self, resource: &Id) -> bool {
        self.in_force.get(resource).into_iter().flatten().flatten().any(|mw| !mw.is_zero())
    }

    /// What a resource is commanded to do in an interval: nothing, if it has no set-point.
    pub fn commanded(&self, resource: &Id) -> impl Fn(usize) -> Mw + use<'_> {
        let setpoints = self.in_force.get(resource);
        move |interval| setpoints.and_then(|values| values[interval]).unwrap_or_default()
    }

    /// What the whole pool is commanded to do in each interval.
    pub fn commanded_total(&self) -> Vec<Mw> {
        let total = |at: usize| self.commands().filter_map(|command| command.mw.values[at]).sum();
        (0..self.day.intervals()).map(total).collect()
    }

    /// The assets, scaled down to what their units have lately delivered.
    pub fn dependable(&self, assets: &[Asset]) -> Vec<Asset> {
        assets.iter().map(|asset| asset.derated(self.factor(&asset.unit_id))).collect()
    }

    /// The share of its offered power that a unit can be counted on for.
    pub fn factor(&self, unit: &Token) -> Ratio {
        self.factors.get(unit).copied().unwrap_or(Ratio::ONE)
    }

    /// Each resource with its physical limits from the interval `from` on, in the order of ids.
    pub fn assets(&self, from: usize) -> Vec<Asset> {
        self.fleet.0.values().map(|resource| self.asset(resource, from)).collect()
    }

    pub fn resource(&self, id: &Id) -> Option<&Resource> {
        self.fleet.0.get(id).map(Arc::as_ref)
    }

    /// The most that a resource can absorb, and deliver, in each interval from `from` on.
    pub fn power_limits(&self, resource: &Resource, from: usize) -> (Vec<Mw>, Vec<Mw>) {
        (
            self.limits(resource, &resource.min_mw, |given| &given.min_mw, from),
            self.limits(resource, &resource.max_mw, |given| &given.max_mw, from),
        )
    }

    fn asset(&self, resource: &Resource, from: usize) -> Asset {
        let (min_mw, max_mw) = self.power_limits(resource, from);
        let mut asset = Asset {
            id: resource.id.clone(),
            unit_id: resource.unit_id.clone(),
            max_mw,
            min_mw,
            cost: resource.cost_per_mwh,
            store: None,
        };
        if let Some(energy) = &resource.energy {
            self.add_store(&mut asset, energy, from);
        }
        asset
    }

    /// One side of a resource's limits. A later restriction replaces an earlier one in the
    /// intervals that it covers whole; in one that it only touches, the tighter holds.
    fn limits(
        &self,
        resource: &Resource,
        rated: &PowerLimit,
        side: fn(&Restriction) -> &Option<PowerLimit>,
        from: usize,
    ) -> Vec<Mw> {
        let tighter = |one: Mw, other: Mw| if other.abs() < one.abs() { other } else { one };
        let mut limits: Vec<Mw> = self.slots.iter().map(|&slot| rated.at(slot)).collect();
        for restriction in self.restrictions.0.get(&resource.id).into_iter().flatten() {
            let Some(given) = side(restriction) else { continue };
            let (start, end) = (restriction.from, restriction.until.unwrap_or(self.day.end()));
            let whole = self.day.begun_before(start)..self.day.ended_by(end);
            let touched = self.day.ended_by(start)..self.day.begun_before(end);
            for (at, limit) in touched.clone().zip(&mut limits[touched.start..]) {
                let slot = self.slots[at];
                let before = if whole.contains(&at) { rated.at(slot) } else { *limit };
                *limit = tighter(before, given.at(slot));
            }
        }
        limits.split_off(from)
    }
}
