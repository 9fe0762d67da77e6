//! The demo's fleet, minute by minute, with what goes wrong in it. It shares no arithmetic with the pool.

use std::ops::Range;

use anyhow::Result;
use serde_json::Value;
use vppflow_domain::market::Market;
use vppflow_domain::resource::{Resource, ResourceKind};
use vppflow_sim::demo::plant::{CONNECTION_MW, fleet};

use super::float;

pub const INTERVALS: usize = 96;
pub const INTERVAL_MINUTES: usize = 15;
pub const MINUTES: usize = INTERVALS * INTERVAL_MINUTES;
const TRIP_CHANCE: f64 = 0.05;
const TRIP_MINUTES: usize = 4 * 60;
const LEAST_SHARE: f64 = 0.9;

#[derive(Clone, Debug)]
pub struct Plant(pub Vec<Machine>);

#[derive(Clone, Debug)]
pub struct Machine {
    pub resource: Resource,
    /// As a `resources` input has it.
    pub described: Value,
    pub store: Option<Store>,
}

#[derive(Clone, Debug)]
pub struct Store {
    pub mwh: f64,
    capacity: f64,
    charging: f64,
    discharging: f64,
    /// The minutes in which the buses are out, and what they use.
    away: Range<usize>,
    uses: f64,
}

/// What chance has in store for a day. The sun is a share of the park's rating.
#[derive(Debug)]
pub struct Day {
    pub forecast: Vec<f64>,
    pub sun: Vec<f64>,
    /// For each machine, the minutes in which it has tripped.
    pub trips: Vec<Range<usize>>,
    /// For each machine, how much of its set-point it does.
    pub shares: Vec<f64>,
}

impl Day {
    pub fn draw(
        plant: &Plant,
        dice: &mut fastrand::Rng,
        forecast: Vec<f64>,
        sun: Vec<f64>,
    ) -> Self {
        let draw = |machine: &Machine| {
            let (trips, start) = (dice.f64() < TRIP_CHANCE, dice.usize(..=MINUTES - TRIP_MINUTES));
            let share = LEAST_SHARE + (1.0 - LEAST_SHARE) * dice.f64();
            let trip = if trips { start..start + TRIP_MINUTES } else { 0..0 };
            (trip, if machine.store.is_some() { share } else { 1.0 })
        };
        let (trips, shares) = plant.0.iter().map(draw).unzip();
        Self { forecast, sun, trips, shares }
    }

    /// The least and the most that a machine can do in a minute, whatever it holds.
    pub fn limits(&self, place: usize, machine: &Machine, minute: usize) -> [f64; 2] {
        let (resource, interval) = (&machine.resource, minute / INTERVAL_MINUTES);
        let share = match resource.kind {
            _ if self.trips[place].contains(&minute) || machine.is_away(minute) => 0.0,
            ResourceKind::Pv => self.sun[interval],
            _ => self.shares[place],
        };
        [&resource.min_mw, &resource.max_mw].map(|limit| share * float(limit.at(interval)))
    }
}

impl Plant {
    pub fn of_the_demo(market: &Market) -> Result<Self> {
        let machine = |described: Value| {
            let energy = &described["energy"];
            let number = |it: &Value| it.as_f64().or_else(|| it.as_str()?.parse().ok());
            let resource: Resource = serde_json::from_value(described.clone())?;
            let store = resource.energy.as_ref().map(|it| Store {
                mwh: number(&energy["initial_mwh"]).unwrap_or(0.0),
                capacity: number(&energy["capacity_mwh"]).unwrap_or(0.0),
                charging: number(&energy["charge_efficiency"]).unwrap_or(1.0),
                discharging: number(&energy["discharge_efficiency"]).unwrap_or(1.0),
                away: it.trips.first().map_or(0..0, |trip| {
                    trip.from.minutes_after_midnight()..trip.until.minutes_after_midnight()
                }),
                uses: number(&energy["trips"][0]["uses_mwh"]).unwrap_or(0.0),
            });
            Ok(Machine { resource, described, store })
        };
        let fleet: Vec<Value> = serde_json::from_value(fleet(market))?;
        Ok(Self(fleet.into_iter().map(machine).collect::<Result<_>>()?))
    }

    /// Follows those set-points for a minute, and gives what each machine does.
    pub fn run(&mut self, day: &Day, minute: usize, setpoints: &[f64]) -> Vec<f64> {
        let possible = |(place, machine): (usize, &Machine)| {
            let [least, most] = day.limits(place, machine, minute);
            let mw = (setpoints[place] * day.shares[place]).clamp(least, most);
            machine.store.as_ref().map_or(mw, |it| {
                mw.clamp(
                    -60.0 * (it.capacity - it.mwh) / it.charging,
                    60.0 * it.mwh * it.discharging,
                )
            })
        };
        let mut mw = Vec::from_iter(self.0.iter().enumerate().map(possible));
        // The park's own controller keeps the line.
        let on_the_line =
            self.0.iter().zip(&mw).filter(|(it, _)| it.resource.connection_id.is_some());
        let excess = (on_the_line.map(|(_, mw)| mw).sum::<f64>() - CONNECTION_MW as f64).max(0.0);
        for (machine, mw) in self.0.iter_mut().zip(&mut mw) {
            if machine.resource.kind == ResourceKind::Pv {
                *mw -= excess;
            }
            machine.store.iter_mut().for_each(|store| store.run(minute, *mw));
        }
        mw
    }
}

impl Machine {
    pub fn is_away(&self, minute: usize) -> bool {
        self.store.as_ref().is_some_and(|it| it.away.contains(&minute))
    }
}

impl Store {
    pub fn run(&mut self, minute: usize, mw: f64) {
        let drawn = if mw > 0.0 { mw / self.discharging } else { mw * self.charging };
        let used = if minute == self.away.start { self.uses } else { 0.0 };
        self.mwh = (self.mwh - drawn / 60.0 - used).clamp(0.0, self.capacity);
    }
}
