//! What the fleet can do on a day: its limits, its stored energy, and what it has been told.

mod baseline;
mod condition;
mod connections;
mod cycles;
mod forecast;
mod power;
mod ramp;
mod reserves;
mod response;
mod running;
mod runs;
mod stored_energy;
mod trips;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::reserve::{Room, SoldReserve};
use vppflow_domain::resource::Resource;
use vppflow_domain::series::overlay;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Money, Mw, Ratio};

use crate::{Asset, Fleet, Fulfilments, Scope};

pub use baseline::{BaselineValidity, ValidUntil};
pub use condition::{Condition, Derating};
pub use connections::{Connections, Grid, GridNode, unknown_connection};
pub use forecast::{ExpectedPower, PowerForecasts};
pub use power::{Restriction, Restrictions};
pub use ramp::Ramp;
pub use reserves::{Holding, least_run};
pub use response::{Response, Responses, Trim};
pub use runs::{ClosingRunStates, InitialState, RunState, Switching};
pub use stored_energy::{ClosingLevels, Interruption, Interruptions, Level, Reading, Readings};
pub use trips::check_trips;

/// All that is known of the fleet for one day.
#[derive(Clone, Debug, Default)]
pub struct FleetRecords {
    pub fleet: Arc<Fleet>,
    pub connections: Arc<Connections>,
    pub restrictions: Arc<Restrictions>,
    pub condition: Condition,
    pub forecasts: Arc<PowerForecasts>,
    pub readings: Arc<Readings>,
    pub responses: Arc<Responses>,
    pub interruptions: Arc<Interruptions>,
    pub opening: Opening,
    /// Those in force.
    pub commands: Vec<Arc<DispatchCommand>>,
    pub fulfilments: Fulfilments,
    /// The sites that have too few days for a baseline.
    pub without_baseline: BTreeSet<Id>,
    pub sold: Vec<SoldReserve>,
    /// What the released bids offered of those products.
    pub offered: Vec<SoldReserve>,
    /// The room that each resource keeps for reserve when the next day begins.
    pub tomorrow: BTreeMap<Id, Room>,
    /// For an input without a time, the day has got as far as this interval.
    pub reached: usize,
    pub is_live: bool,
}

/// What the earlier days leave to a day.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Opening {
    /// At the end of the latest day for which they are known.
    pub levels: Arc<ClosingLevels>,
    /// The days between that one and this.
    pub idle_days: usize,
    pub run_states: ClosingRunStates,
}

impl Opening {
    /// The resources that open otherwise in the other.
    pub fn differences(&self, other: &Self) -> Scope {
        fn differing<T: PartialEq>([one, two]: [&BTreeMap<Id, T>; 2]) -> impl Iterator<Item = &Id> {
            let changed = one.iter().filter(|(id, it)| two.get(*id) != Some(it)).map(|(id, _)| id);
            changed.chain(two.keys().filter(|id| !one.contains_key(*id)))
        }
        if self.idle_days != other.idle_days {
            return Scope::Fleet;
        }
        let mut scope = Scope::default();
        if !Arc::ptr_eq(&self.levels, &other.levels) {
            scope.add(differing([&self.levels.0, &other.levels.0]));
        }
        scope.add(differing([&self.run_states.0, &other.run_states.0]));
        scope
    }
}

/// Where a resource's set-points in force are.
#[derive(Clone, Debug)]
enum InForce {
    At {
        command: usize,
        row: usize,
    },
    /// It was commanded through several units.
    Merged(Vec<Option<Mw>>),
}

/// The fleet as it stands for one day. Each kind of limit is a child of this module.
#[derive(Clone, Debug)]
pub struct FleetCapability {
    day: MarketDay,
    slots: Vec<usize>,
    known: FleetRecords,
    in_force: BTreeMap<Id, InForce>,
    /// What its assets and its grid leave free in each interval. It is empty until it is told to.
    rooms: BTreeMap<Id, Vec<Room>>,
}

impl FleetCapability {
    pub fn new(day: MarketDay, known: FleetRecords) -> Self {
        let mut capability = Self {
            slots: day.wall_clock_slots(),
            day,
            known,
            in_force: BTreeMap::new(),
            rooms: BTreeMap::new(),
        };
        capability.gather_setpoints();
        capability
    }

    /// That of a fleet which has no past.
    pub fn fresh(
        day: MarketDay,
        resources: impl IntoIterator<Item = Resource>,
        connections: Connections,
    ) -> Self {
        let fleet = resources.into_iter().map(|resource| (resource.id.clone(), resource.into()));
        let (fleet, connections) = (Fleet(fleet.collect()).into(), connections.into());
        Self::new(day, FleetRecords { fleet, connections, ..FleetRecords::default() })
    }

    /// The same, once those commands have replaced their units' present ones.
    pub fn under(
        mut self,
        commands: &[DispatchCommand],
        interruptions: Arc<Interruptions>,
    ) -> Self {
        self.known.interruptions = interruptions;
        let newer: BTreeMap<_, _> = commands.iter().map(|it| (&it.unit_id, it)).collect();
        for present in &mut self.known.commands {
            if let Some(&command) = newer.get(&present.unit_id) {
                *present = command.clone().into();
            }
        }
        self.gather_setpoints();
        self
    }

    fn gather_setpoints(&mut self) {
        self.in_force.clear();
        for (command, given) in self.known.commands.iter().enumerate() {
            for (row, setpoint) in given.setpoints.iter().enumerate() {
                let place = match self.setpoints(&setpoint.resource_id).map(<[_]>::to_vec) {
                    None => InForce::At { command, row },
                    Some(mut merged) => {
                        overlay(&mut merged, &setpoint.mw.values);
                        InForce::Merged(merged)
                    }
                };
                self.in_force.insert(setpoint.resource_id.clone(), place);
            }
        }
    }

    /// A resource's set-points in force, if it has any.
    pub fn setpoints(&self, resource: &Id) -> Option<&[Option<Mw>]> {
        Some(match self.in_force.get(resource)? {
            &InForce::At { command, row } => &self.known.commands[command].setpoints[row].mw.values,
            InForce::Merged(values) => values,
        })
    }

    /// The command in force that has a resource's last set-points.
    fn command_of(&self, resource: &Id) -> Option<&DispatchCommand> {
        match self.in_force.get(resource)? {
            &InForce::At { command, .. } => Some(&self.known.commands[command]),
            InForce::Merged(_) => {
                let unit = &self.resource(resource)?.unit_id;
                self.commands().find(|it| it.unit_id == *unit)
            }
        }
    }

    pub const fn day(&self) -> &MarketDay {
        &self.day
    }

    /// The first interval that can still be commanded at `time`. A simulation may rehearse a
    /// day that is over: until something has been commanded for it, all of it is open.
    pub fn first_open(&self, time: Option<Timestamp>) -> usize {
        let begun = time.map_or(self.known.reached, |time| self.day.begun_before(time));
        let is_rehearsal =
            !self.known.is_live && self.known.commands.is_empty() && begun == self.day.intervals();
        if is_rehearsal { 0 } else { begun }
    }

    /// The command in force for each unit that has one.
    pub fn commands(&self) -> impl Iterator<Item = &DispatchCommand> {
        self.known.commands.iter().map(Arc::as_ref)
    }

    /// The resources that have a set-point other than zero.
    pub fn working(&self) -> impl Iterator<Item = &Id> {
        self.in_force.keys().filter(|id| self.is_working(id))
    }

    pub fn is_working(&self, resource: &Id) -> bool {
        self.setpoints(resource).into_iter().flatten().flatten().any(|mw| !mw.is_zero())
    }

    /// What a resource is commanded to do in an interval: nothing, if it has no set-point.
    pub fn commanded(&self, resource: &Id) -> impl Fn(usize) -> Mw + use<'_> {
        let setpoints = self.setpoints(resource);
        move |interval| setpoints.and_then(|values| values[interval]).unwrap_or_default()
    }

    /// What the whole pool is commanded to do in each interval.
    pub fn commanded_total(&self) -> Vec<Mw> {
        let total = |at: usize| self.commands().filter_map(|command| command.mw.values[at]).sum();
        (0..self.day.intervals()).map(total).collect()
    }

    /// The assets, scaled down to what they have lately delivered.
    pub fn dependable(&self, assets: &[Asset]) -> Vec<Asset> {
        assets.iter().map(|asset| asset.derated(self.factor_of(asset))).collect()
    }

    /// The share of its offered power that a resource can be counted on for.
    pub fn factor_of(&self, asset: &Asset) -> Ratio {
        if self.is_forecast_sun(&asset.id) || self.is_silent(&asset.unit_id) {
            return Ratio::ONE;
        }
        self.before_response(
            &asset.id,
            self.known.fulfilments.of_resource(&asset.id, &asset.unit_id),
        )
    }

    /// The share of its offered power that a unit can be counted on for.
    pub fn factor(&self, unit: &Token) -> Ratio {
        self.known.fulfilments.of_unit(unit)
    }

    /// Each resource with its physical limits from the interval `from` on, in the order of ids.
    pub fn assets(&self, from: usize) -> Vec<Asset> {
        self.assets_in(&Scope::Fleet, from)
    }

    pub fn assets_in(&self, scope: &Scope, from: usize) -> Vec<Asset> {
        let start = self.day.start_of(from);
        self.resources_in(scope).map(|resource| self.asset(resource, from, start)).collect()
    }

    fn resources_in<'a>(&'a self, scope: &'a Scope) -> Box<dyn Iterator<Item = &'a Resource> + 'a> {
        match scope {
            Scope::Fleet => Box::new(self.known.fleet.0.values().map(Arc::as_ref)),
            Scope::Only(ids) => Box::new(ids.iter().filter_map(|id| self.resource(id))),
        }
    }

    /// The scope, and every resource that shares a connection with one in it.
    pub fn with_neighbours(&self, mut scope: Scope) -> Scope {
        let top = |it: &Resource| {
            self.known.connections.upward(it.connection_id.as_ref()).last().map(|it| &it.id)
        };
        let shared: BTreeSet<&Id> = self.resources_in(&scope).filter_map(top).collect();
        if !shared.is_empty() {
            let all = self.known.fleet.0.values();
            scope.add(
                all.filter(|it| top(it).is_some_and(|it| shared.contains(it))).map(|it| &it.id),
            );
        }
        scope
    }

    pub fn resource_count(&self) -> usize {
        self.known.fleet.0.len()
    }

    pub fn resource(&self, id: &Id) -> Option<&Resource> {
        self.known.fleet.0.get(id).map(Arc::as_ref)
    }

    /// What a resource's set-points for the whole day cost.
    pub fn running_cost(&self, resource: &Resource, setpoints: &[Mw]) -> Money {
        self.costed(resource, Vec::new(), Vec::new(), 0).running_cost(setpoints, self.day.hours())
    }

    /// `now` is in the interval `from`.
    fn asset(&self, resource: &Resource, from: usize, now: Timestamp) -> Asset {
        let (min_mw, max_mw) = self.power_limits(resource, from);
        let mut asset = Asset {
            departures: self.departures(resource, from),
            deliverable: self.deliverable(resource, from),
            ramp: self.ramp(resource, from),
            connection: resource.connection_id.clone(),
            ..self.costed(resource, min_mw, max_mw, from)
        };
        self.rest_without_baseline(&mut asset);
        if let Some(energy) = &resource.energy {
            self.add_store(&mut asset, resource, energy, from, now);
        }
        self.keep_to_accepted(&mut asset, from);
        self.keep_room(&mut asset, from);
        asset
    }

    fn costed(&self, resource: &Resource, min_mw: Vec<Mw>, max_mw: Vec<Mw>, from: usize) -> Asset {
        Asset {
            cost: resource.cost_per_mwh,
            charge_cost: resource.charge_cost_per_mwh.unwrap_or_default(),
            switching: self.switching(resource, from),
            ..Asset::new(resource.id.clone(), resource.unit_id.clone(), min_mw, max_mw)
        }
    }
}
