//! The problem in whole numbers: power in kW, and stored energy fine enough to count as exact.

use vppflow_domain::units::{Hours, Mw, Mwh};
use vppflow_plant::{Asset, EnergyStore};

use crate::whole::{Kw, fixed, kilowatts};

/// In 10⁻²⁴ MWh. A day at the largest power still fits, and is off by less than [`GUARD`].
pub type Energy = i128;

const ENERGY_PLACES: u32 = 24;
const MWH: Energy = Energy::pow(10, ENERGY_PLACES);
/// Covers the difference between this arithmetic and the decimals of the safety chain.
const GUARD: Energy = MWH / 1_000_000_000;
/// How far the safety chain lets a level pass its bounds.
const LEVEL_TOLERANCE: Energy = MWH / 1_000_000 - GUARD;
/// How far it lets the last level miss its goal.
const END_TOLERANCE: Energy = MWH / 1_000 - GUARD;

#[derive(Debug)]
pub struct Resource {
    pub min: Vec<Kw>,
    pub max: Vec<Kw>,
    pub cost: f64,
    /// The set-points in force, as far as the limits still allow them.
    pub in_force: Option<Vec<Kw>>,
    pub reservoir: Option<ExactReservoir>,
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

impl Resource {
    pub fn new(asset: &Asset, hours: Hours, in_force: Option<&[Mw]>) -> Self {
        let min: Vec<Kw> = asset.min_mw.iter().map(|&mw| kilowatts(mw)).collect();
        let max: Vec<Kw> = asset.max_mw.iter().map(|&mw| kilowatts(mw)).collect();
        let allowed = |(t, &mw): (usize, &Mw)| kilowatts(mw).clamp(min[t], max[t]);
        Self {
            cost: asset.cost.value().as_f64(),
            in_force: in_force.map(|setpoints| setpoints.iter().enumerate().map(allowed).collect()),
            reservoir: asset.store.map(|store| ExactReservoir::new(&store, hours, &min)),
            min,
            max,
        }
    }

    pub fn reservoir(&self) -> &ExactReservoir {
        self.reservoir.as_ref().expect("only a resource with a store is planned as one")
    }
}

impl ExactReservoir {
    fn new(store: &EnergyStore, hours: Hours, min: &[Kw]) -> Self {
        let energy = |mwh: Mwh| fixed(mwh.value(), ENERGY_PLACES);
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

    /// The lowest last level that the safety chain accepts.
    pub fn lenient_end(&self) -> Energy {
        (self.end + LEVEL_TOLERANCE - END_TOLERANCE).max(self.floor)
    }

    /// How far the level rises in one interval at `power`.
    pub fn rise(&self, power: Kw) -> Energy {
        Energy::from(-power) * if power > 0 { self.drawn } else { self.stored }
    }

    /// The level after each interval.
    pub fn levels(&self, setpoints: &[Kw]) -> impl Iterator<Item = Energy> {
        setpoints.iter().scan(self.start, |level, &power| {
            *level += self.rise(power);
            Some(*level)
        })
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
