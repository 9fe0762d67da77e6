//! A store in floats, and its exact optimum at known prices.
//!
//! What the rest of a day can earn is a concave, piecewise linear function of the level. Going
//! back one interval adds two pieces to it and trims both ends, so a day takes microseconds.

use rust_decimal::Decimal;
use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};
use vppflow_plant::{Asset, EnergyStore};

use super::layers::{Layer, insert, keep};
use crate::float::{TENS, float};

/// Float noise, as a share of the last place of a set-point: it must not tip the rounding.
const NOISE: f64 = 1e-4;

/// Energy here is MWh inside the store, and levels count from its floor.
#[derive(Clone, Debug)]
pub struct Reservoir<'a> {
    pub asset: &'a Asset,
    pub store: EnergyStore,
    pub hours: Hours,
    pub capacity: f64,
    pub level: f64,
    pub end_level: f64,
    /// The most that the level can rise in each interval.
    pub most_in: Vec<f64>,
    /// The most that it can fall.
    pub most_out: Vec<f64>,
    pub charge_efficiency: f64,
    pub discharge_efficiency: f64,
    pub cost: f64,
    /// What each MWh that goes in or out has to earn on top, for the risk.
    pub caution: f64,
}

impl<'a> Reservoir<'a> {
    /// `None` for an asset without a store.
    pub fn of(asset: &'a Asset, hours: Hours) -> Option<Self> {
        let store = asset.store?;
        let charge_efficiency = float(store.charge_efficiency.value());
        let discharge_efficiency = float(store.discharge_efficiency.value());
        let energy = |limits: &[Mw], factor: f64| {
            let factor = factor * float(hours.value());
            limits.iter().map(|mw| float(mw.value()) * factor).collect()
        };
        let above_floor = |level| float(Decimal::max(level - store.floor.value(), Decimal::ZERO));
        Some(Self {
            asset,
            store,
            hours,
            capacity: above_floor(store.capacity.value()),
            level: above_floor(store.level.value()),
            end_level: above_floor(store.end_level.value()),
            most_in: energy(&asset.min_mw, -charge_efficiency),
            most_out: energy(&asset.max_mw, 1.0 / discharge_efficiency),
            charge_efficiency,
            discharge_efficiency,
            cost: float(asset.cost.value()),
            caution: 0.0,
        })
    }

    /// Keeps `share` of its range clear of the floor, the end level and the capacity. A store that
    /// starts within that margin makes no move for its sake: rounding wins it back on the way.
    pub fn with_margin(mut self, share: Ratio) -> Self {
        let EnergyStore { floor, capacity, end_level, .. } = self.store;
        let margin = (capacity - floor) * share;
        self.store.floor = floor + margin;
        self.store.end_level = (end_level.max(floor) + margin).min(capacity);
        self.store.capacity = (capacity - margin).max(self.store.end_level);
        let above_floor = |level: Mwh| float((level - self.store.floor).value()).max(0.0);
        self.capacity = above_floor(self.store.capacity);
        self.end_level = above_floor(self.store.end_level);
        self.level = above_floor(self.store.level).min(self.capacity);
        if self.store.level >= end_level {
            self.level = self.level.max(self.end_level);
        }
        self
    }

    /// What it costs to put one MWh in.
    pub fn outlay(&self, price: f64) -> f64 {
        price / self.charge_efficiency + self.caution
    }

    /// What taking one MWh out earns. Never more than putting it back costs, or a deeply negative
    /// price would pay the store to burn energy.
    pub fn income(&self, price: f64) -> f64 {
        ((price - self.cost) * self.discharge_efficiency - self.caution).min(self.outlay(price))
    }

    /// The store at the day's end: its end level is beyond price, and the rest is worth `worth`.
    pub fn ending(&self, worth: f64) -> Vec<Layer> {
        vec![
            Layer { energy: self.end_level, worth: f64::INFINITY },
            Layer { energy: self.capacity - self.end_level, worth },
        ]
    }

    /// Turns `layers` from what the store is worth after an interval into what it is worth before.
    /// Gives the level up to which it pays to charge then, and that down to which to discharge.
    pub fn step_back(&self, layers: &mut Vec<Layer>, interval: usize, price: f64) -> (f64, f64) {
        let bought = Layer { energy: self.most_in[interval], worth: self.outlay(price) };
        let sold = Layer { energy: self.most_out[interval], worth: self.income(price) };
        let (mut fill_to, mut drain_to) = (0.0, 0.0);
        for layer in layers.iter().take_while(|layer| layer.worth >= sold.worth) {
            drain_to += layer.energy;
            if layer.worth > bought.worth {
                fill_to = drain_to;
            }
        }
        insert(layers, bought);
        insert(layers, sold);
        keep(layers, bought.energy, self.capacity);
        (fill_to, drain_to)
    }

    /// The change of level in each interval that earns most at `prices`, if what is in the store
    /// after the last of them is worth `layers`.
    pub fn best_moves(&self, prices: &[f64], mut layers: Vec<Layer>) -> Vec<f64> {
        let mut bands = vec![(0.0, 0.0); prices.len().min(self.most_in.len())];
        for (interval, band) in bands.iter_mut().enumerate().rev() {
            *band = self.step_back(&mut layers, interval, prices[interval]);
        }
        let mut level = self.level;
        let follow = |(interval, &(fill_to, drain_to)): (usize, &(f64, f64))| {
            let wanted = level.max(fill_to).min(drain_to) - level;
            let change = wanted.min(self.most_in[interval]).max(-self.most_out[interval]);
            level += change;
            change
        };
        bands.iter().enumerate().map(follow).collect()
    }

    /// Set-points with `places` places that follow `moves`, checked in decimals. They round
    /// toward a fuller store, so that the end level holds.
    pub fn setpoints(&self, moves: &[f64], places: u32) -> Vec<Mw> {
        let steps_in_a_mwh = TENS[places as usize] / float(self.hours.value());
        let (mut planned, mut level) = (self.level, self.store.level);
        let setpoint = |(interval, &change): (usize, &f64)| {
            planned += change;
            if change == 0.0 {
                return Mw::new(Decimal::new(0, places));
            }
            let surplus = float((level - self.store.floor).value()) - planned;
            let at_the_grid = if change > 0.0 {
                surplus.min(0.0) / self.charge_efficiency
            } else {
                surplus.max(0.0) * self.discharge_efficiency
            };
            let steps = (at_the_grid * steps_in_a_mwh + NOISE).floor() as i64;
            let wanted = Mw::new(Decimal::new(steps, places))
                .min(self.asset.max_mw[interval])
                .max(self.asset.min_mw[interval]);
            let power = self.store.sustainable(level, wanted, self.hours);
            let power = Mw::new(power.value().trunc_with_scale(places)).rounded_to(places);
            level = self.store.after(level, power, self.hours);
            power
        };
        moves.iter().enumerate().map(setpoint).collect()
    }
}
