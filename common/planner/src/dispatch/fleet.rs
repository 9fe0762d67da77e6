//! The problem in whole numbers: power in kW, and stored energy fine enough to count as exact.

use vppflow_domain::units::{Hours, Mw, Mwh};
use vppflow_plant::{Asset, EnergyStore, InitialState};

use super::network::Network;
use crate::whole::{Kw, fixed, kilowatts};

/// In 10⁻²⁴ MWh. A day at the largest power still fits, and is off by less than [`GUARD`].
pub type Energy = i128;

const ENERGY_PLACES: u32 = 24;
const MWH: Energy = Energy::pow(10, ENERGY_PLACES);
/// Covers the difference between this arithmetic and the decimals of the safety chain.
const GUARD: Energy = MWH / 1_000_000_000;
/// How far the safety chain lets a level pass its bounds.
pub const LEVEL_TOLERANCE: Energy = MWH / 1_000_000 - GUARD;
/// How far it lets the last level miss its goal.
pub const END_TOLERANCE: Energy = MWH / 1_000 - GUARD;

/// What is to be planned: the whole problem, or the part of it that a re-plan lets move.
#[derive(Clone, Copy, Debug)]
pub struct Fleet<'a> {
    pub assets: &'a [&'a ExactAsset],
    pub network: &'a Network,
    pub target: &'a [Kw],
}

/// Set-points in whole kW, one series for each resource.
#[derive(Debug)]
pub struct Plan {
    pub setpoints: Vec<Vec<Kw>>,
    pub converged: bool,
}

#[derive(Debug)]
pub struct ExactAsset {
    pub min: Vec<Kw>,
    pub max: Vec<Kw>,
    pub cost: f64,
    pub charge_cost: f64,
    /// The set-points in force, as far as the limits of power still allow them.
    pub in_force: Option<Vec<Kw>>,
    pub reservoir: Option<ExactReservoir>,
    pub trips: Vec<ExactTrip>,
    /// The least and the most level that reserve allows after each interval, or nothing.
    pub band: Vec<(Energy, Energy)>,
    /// In kW-intervals.
    pub deliverable: Option<Kw>,
    pub ramp: Option<ExactRamp>,
    pub switching: Option<ExactSwitching>,
    /// Its place in the [`Network`].
    pub node: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct ExactTrip {
    /// It leaves when this interval starts.
    pub leaves: usize,
    /// What it should hold then, which is at least enough for the trip.
    pub ready: Energy,
    pub uses: Energy,
}

#[derive(Clone, Copy, Debug)]
pub struct ExactRamp {
    pub step: Kw,
    pub before: Kw,
}

#[derive(Clone, Copy, Debug)]
pub struct ExactSwitching {
    pub min: Kw,
    pub min_run: usize,
    pub min_rest: usize,
    pub max_call: Option<usize>,
    /// In the unit of a price times a kW-interval.
    pub start_cost: f64,
    pub initial: InitialState,
}

/// A store's bounds, widened by their tolerance.
#[derive(Clone, Copy, Debug)]
pub struct ExactReservoir {
    pub start: Energy,
    pub floor: Energy,
    pub capacity: Energy,
    /// The goal for the last level, or the most that can be reached. At least `floor`.
    pub end: Energy,
    /// One kW for one interval, at the grid.
    unit: Energy,
    /// What delivering that takes out.
    drawn: Energy,
    /// What absorbing that puts in.
    stored: Energy,
}

impl Fleet<'_> {
    pub fn intervals(&self) -> usize {
        self.target.len()
    }

    /// Whether only the resources' power and stored energy limit it.
    pub fn is_plain(&self) -> bool {
        self.assets.iter().all(|asset| asset.is_plain())
            && !self
                .network
                .can_bind(self.assets.iter().map(|it| (it.node, &it.min[..], &it.max[..])))
    }
}

impl ExactAsset {
    pub fn new(asset: &Asset, node: usize, hours: Hours, in_force: Option<&[Mw]>) -> Self {
        let min: Vec<Kw> = asset.min_mw.iter().map(|&mw| kilowatts(mw)).collect();
        let max: Vec<Kw> = asset.max_mw.iter().map(|&mw| kilowatts(mw)).collect();
        let allowed = |(t, &mw): (usize, &Mw)| kilowatts(mw).clamp(min[t], max[t]);
        let trips = |store: EnergyStore| {
            asset.departures.iter().map(move |it| ExactTrip {
                leaves: it.step,
                ready: energy(it.ready.max(store.floor + it.uses)),
                uses: energy(it.uses),
            })
        };
        let deliverable = |mwh: Mwh| {
            let most = kilowatts(mwh / hours);
            // The quotient may have been rounded up.
            most - Kw::from(Mw::thousandths(most) * hours > mwh)
        };
        Self {
            cost: asset.cost.value().as_f64(),
            charge_cost: asset.charge_cost.value().as_f64(),
            in_force: in_force.map(|setpoints| setpoints.iter().enumerate().map(allowed).collect()),
            reservoir: asset.store.map(|store| ExactReservoir::new(&store, hours, &min)),
            trips: asset.store.into_iter().flat_map(trips).collect(),
            band: asset.band.iter().map(|&(least, most)| (energy(least), energy(most))).collect(),
            deliverable: asset.deliverable.map(deliverable),
            ramp: asset
                .ramp
                .map(|it| ExactRamp { step: kilowatts(it.step), before: kilowatts(it.before) }),
            switching: asset.switching.map(|it| ExactSwitching {
                min: kilowatts(it.min_mw),
                min_run: it.min_run,
                min_rest: it.min_rest,
                max_call: it.max_call,
                start_cost: 1_000.0 * it.start_cost.value().as_f64() / hours.value().as_f64(),
                initial: it.initial,
            }),
            node,
            min,
            max,
        }
    }

    /// Whether it has no limits but on its power and stored energy, and no cost but for delivery.
    fn is_plain(&self) -> bool {
        self.charge_cost == 0.0
            && self.trips.is_empty()
            && self.band.is_empty()
            && self.deliverable.is_none()
            && self.ramp.is_none()
            && self.switching.is_none()
    }

    /// Its level once it has left on the trip that begins with interval `t`, if there is one.
    pub fn after_leaving(&self, t: usize, level: Energy) -> Energy {
        let trip = self.trips.iter().find(|trip| trip.leaves == t);
        trip.map_or(level, |trip| (level - trip.uses).max(self.reservoir().empty()))
    }

    /// The most that its store should hold after interval `t`, widened by the tolerance.
    pub fn ceiling(&self, t: usize) -> Energy {
        let capacity = self.reservoir().capacity;
        self.band.get(t).map_or(capacity, |band| capacity.min(band.1 + LEVEL_TOLERANCE))
    }

    /// Its store's level after each interval.
    pub fn levels(&self, setpoints: &[Kw]) -> impl Iterator<Item = Energy> {
        let reservoir = self.reservoir();
        setpoints.iter().enumerate().scan(reservoir.start, |level, (t, &power)| {
            *level = self.after_leaving(t, *level) + reservoir.rise(power);
            Some(*level)
        })
    }

    pub fn reservoir(&self) -> &ExactReservoir {
        self.reservoir.as_ref().expect("only a resource with a store is planned as one")
    }
}

impl ExactRamp {
    /// The least and the most in the interval after one at `power`.
    pub fn after(&self, power: Kw) -> (Kw, Kw) {
        (power - self.step, power + self.step)
    }

    /// The same for the first interval, if the ramp from the past is broken off toward zero.
    pub fn at_first(&self) -> (Kw, Kw) {
        (self.before.min(0) - self.step, self.before.max(0) + self.step)
    }
}

impl ExactSwitching {
    /// What the starts cost, if it runs in those intervals.
    pub fn cost_of_starts(&self, running: impl Iterator<Item = bool>) -> f64 {
        let count = |(was, starts): (bool, u32), is: bool| (is, starts + u32::from(is && !was));
        self.start_cost * f64::from(running.fold((self.initial.is_running(), 0), count).1)
    }
}

fn energy(mwh: Mwh) -> Energy {
    fixed(mwh.value(), ENERGY_PLACES)
}

impl ExactReservoir {
    fn new(store: &EnergyStore, hours: Hours, min: &[Kw]) -> Self {
        let unit = Mw::thousandths(1) * hours;
        let (start, stored) = (energy(store.level), energy(unit * store.charge_efficiency));
        let reachable = start - min.iter().map(|&kw| Energy::from(kw) * stored).sum::<Energy>();
        Self {
            start,
            floor: energy(store.floor).min(start) - LEVEL_TOLERANCE,
            capacity: energy(store.capacity).max(start) + LEVEL_TOLERANCE,
            end: energy(store.end_level.max(store.floor)).min(reachable) - LEVEL_TOLERANCE,
            unit: energy(unit),
            drawn: energy(unit / store.discharge_efficiency),
            stored,
        }
    }

    /// The floor itself, without its tolerance.
    pub fn empty(&self) -> Energy {
        self.floor + LEVEL_TOLERANCE
    }

    /// The lowest last level that the safety chain accepts.
    pub fn lenient_end(&self) -> Energy {
        self.lenient(self.end)
    }

    /// The lowest level that the safety chain accepts for a goal, which is widened as `end` is.
    pub fn lenient(&self, goal: Energy) -> Energy {
        (goal + LEVEL_TOLERANCE - END_TOLERANCE).max(self.floor)
    }

    /// How far the level rises in one interval at `power`.
    pub fn rise(&self, power: Kw) -> Energy {
        Energy::from(-power) * if power > 0 { self.drawn } else { self.stored }
    }

    /// The energy that `setpoints` would lack or spill: zero if the safety chain accepts them.
    pub fn overdraft(&self, setpoints: &[Kw]) -> Energy {
        let (mut level, mut overdraft) = (self.start, 0);
        for &power in setpoints {
            level += self.rise(power);
            if !(self.floor..=self.capacity).contains(&level) {
                let held = level.clamp(self.floor, self.capacity);
                overdraft += (level - held).abs();
                level = held;
            }
        }
        overdraft + (self.lenient_end() - level).max(0)
    }

    /// The power nearest to `power` whose rise is from `least` to `most`. Where no whole kW lies
    /// between them, `most` holds.
    pub fn within(&self, mut power: Kw, least: Energy, most: Energy) -> Kw {
        let step = |rise: Energy| if rise < 0 { self.drawn } else { self.stored };
        if self.rise(power) < least {
            power = (-least).div_euclid(step(least)) as Kw;
        }
        if self.rise(power) > most {
            power = -most.div_euclid(step(most)) as Kw;
        }
        power
    }

    /// `energy` in kW-intervals, the unit of the linear programme.
    pub fn in_units(&self, energy: Energy) -> f64 {
        energy as f64 / self.unit as f64
    }

    /// The reverse of [`Self::in_units`].
    pub fn of_units(&self, units: f64) -> Energy {
        (units * self.unit as f64) as Energy
    }

    /// The kW-intervals that leave the store for each one delivered: 1/ηd.
    pub fn drawn_per_kw(&self) -> f64 {
        self.in_units(self.drawn)
    }

    /// The kW-intervals that enter the store for each one absorbed: ηc.
    pub fn stored_per_kw(&self) -> f64 {
        self.in_units(self.stored)
    }
}

/// The whole kW with the least imbalance against `target`. Overshooting weighs twice as much as
/// falling short, so a fraction counts only above two thirds.
pub fn whole_target(target: Mw) -> Kw {
    let watts = fixed(target.value(), 6);
    ((watts + 333 * watts.signum()) / 1_000) as Kw
}
