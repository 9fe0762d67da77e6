//! A store in floats, and its exact optimum at known prices.
//!
//! What the rest of a day can earn is a concave, piecewise linear function of the level: the
//! value function. Going back one interval adds a piece to it for each price, and trims both ends,
//! so a day takes microseconds.

use rust_decimal::Decimal;
use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};
use vppflow_plant::{Asset, EnergyStore};

use super::cycles::{self, Trial};
use super::local_price::{LocalPrice, Prices, Tier};
use super::merit_order::Span;
use super::pieces::{Piece, insert, keep, length_while};
use crate::float::{TENS, float};
use crate::whole::Kw;

pub const KW_PLACES: u32 = 3;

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
    pub charge_cost: f64,
    /// The MWh that it may deliver at the grid, by its limit on cycles.
    pub deliverable: f64,
    /// What each of those is charged, for using up that limit.
    pub shadow_price: f64,
    /// What its connections leave it in each interval. Empty where they leave it all its power.
    allowed: Vec<Span>,
    /// Whether it keeps to its asset's band. That says nothing of the day after.
    pub has_band: bool,
}

/// A departure, in the reservoir's terms.
#[derive(Clone, Copy, Debug)]
pub struct Trip {
    pub ready: f64,
    pub uses: f64,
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
            charge_cost: float(asset.charge_cost.value()),
            deliverable: asset.deliverable.map_or(f64::INFINITY, |mwh| float(mwh.value())),
            shadow_price: 0.0,
            allowed: Vec::new(),
            has_band: !asset.band.is_empty(),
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

    /// Keeps it to those spans, which lie within its power limits.
    pub fn confined(mut self, allowed: Vec<Span>) -> Self {
        let (stored, drawn) = self.energy_per_kw();
        self.most_in = allowed.iter().map(|span| (-span.0).max(0) as f64 * stored).collect();
        self.most_out = allowed.iter().map(|span| span.1.max(0) as f64 * drawn).collect();
        Self { allowed, ..self }
    }

    /// What one kW for one interval puts in, and takes out.
    pub fn energy_per_kw(&self) -> (f64, f64) {
        let at_the_grid = float(self.hours.value()) / 1e3;
        (at_the_grid * self.charge_efficiency, at_the_grid / self.discharge_efficiency)
    }

    /// What a change of level delivers.
    pub fn whole_kw(&self, change: f64) -> Kw {
        (-change / self.energy_per_kw().1 + NOISE).max(0.0) as Kw
    }

    /// The least and the most power in an interval.
    pub fn power_limits(&self, interval: usize) -> (Mw, Mw) {
        match self.allowed.get(interval) {
            Some(&(least, most)) => (Mw::thousandths(least), Mw::thousandths(most)),
            None => (self.asset.min_mw[interval], self.asset.max_mw[interval]),
        }
    }

    /// The first interval from which it may stand idle: it has no trip ahead, nothing to relieve,
    /// and no band to keep to.
    pub fn free_from(&self) -> usize {
        if self.has_band {
            return self.most_in.len();
        }
        let needed = self.allowed.iter().rposition(|&(least, most)| least > 0 || most < 0);
        needed.max(self.asset.departures.last().map(|it| it.step)).map_or(0, |last| last + 1)
    }

    /// The least and the most level after an interval, if reserve limits it.
    pub fn band_at(&self, interval: usize) -> Option<(f64, f64)> {
        let &(least, most) = self.asset.band.get(interval).filter(|_| self.has_band)?;
        // A margin is kept from the band as from the floor and the capacity, where there is room for it.
        let whole = self.asset.store.unwrap_or(self.store);
        let margin = (self.store.floor - whole.floor).min((most - least) * Ratio::thousandths(250));
        let level = |mwh: Mwh| float((mwh - self.store.floor).value()).clamp(0.0, self.capacity);
        Some((level(least + margin), level(most - margin)))
    }

    /// Makes the value function after an interval one in which its band is beyond price.
    fn keep_to_band(&self, value: &mut Vec<Piece>, interval: usize) {
        let Some((least, most)) = self.band_at(interval) else { return };
        keep(value, least, most - least);
        insert(value, Piece { length: least, slope: f64::INFINITY });
        insert(value, Piece { length: self.capacity - most, slope: f64::NEG_INFINITY });
    }

    pub fn trip_at(&self, interval: usize) -> Option<Trip> {
        let departure = self.asset.departure_at(interval)?;
        let (ready, uses) = (departure.ready - self.store.floor, float(departure.uses.value()));
        Some(Trip { ready: float(ready.value()).max(uses).min(self.capacity), uses })
    }

    pub fn after_leaving(&self, level: f64, interval: usize) -> f64 {
        self.trip_at(interval).map_or(level, |trip| (level - trip.uses).max(0.0))
    }

    pub fn level_after(&self, moves: &[f64]) -> f64 {
        let next = |level, (interval, change)| self.after_leaving(level, interval) + change;
        moves.iter().enumerate().fold(self.level, next)
    }

    /// The MWh that `moves` deliver at the grid.
    pub fn delivered(&self, moves: &[f64]) -> f64 {
        moves.iter().map(|change| (-change).max(0.0)).sum::<f64>() * self.discharge_efficiency
    }

    /// What it costs to put one MWh in.
    pub fn outlay(&self, price: f64) -> f64 {
        (price + self.charge_cost) / self.charge_efficiency + self.caution
    }

    /// What taking one MWh out earns. Never more than putting it back costs, or a deeply negative
    /// price would pay the store to burn energy.
    pub fn income(&self, price: f64) -> f64 {
        let margin = price - self.cost - self.shadow_price;
        (margin * self.discharge_efficiency - self.caution).min(self.outlay(price))
    }

    /// The energy that it can put in during an interval, and at what outlay: cheapest first.
    pub fn purchases<'p>(
        &'p self,
        interval: usize,
        prices: Prices<'p>,
    ) -> impl Iterator<Item = Piece> + 'p {
        let per_kw = || self.energy_per_kw().0;
        let tiers = tiers(interval, prices, &self.most_in, |it| &it.absorbing, per_kw);
        tiers.map(|(length, price)| Piece { length, slope: self.outlay(price) })
    }

    /// The energy that it can take out, and for what income: dearest first.
    pub fn sales<'p>(
        &'p self,
        interval: usize,
        prices: Prices<'p>,
    ) -> impl Iterator<Item = Piece> + 'p {
        let per_kw = || self.energy_per_kw().1;
        let tiers = tiers(interval, prices, &self.most_out, |it| &it.delivering, per_kw);
        tiers.map(|(length, price)| Piece { length, slope: self.income(price) })
    }

    /// The value function at the day's end: its end level is beyond price, and each MWh above
    /// that has the value `spare`.
    pub fn ending(&self, spare: f64) -> Vec<Piece> {
        vec![
            Piece { length: self.end_level, slope: f64::INFINITY },
            Piece { length: self.capacity - self.end_level, slope: spare },
        ]
    }

    /// Turns the value function after an interval into that before it.
    pub fn step_back(&self, value: &mut Vec<Piece>, interval: usize, prices: Prices<'_>) {
        let mut most_in = 0.0;
        for bought in self.purchases(interval, prices) {
            insert(value, bought);
            most_in += bought.length;
        }
        self.sales(interval, prices).for_each(|sold| insert(value, sold));
        keep(value, most_in, self.capacity);
        if let Some(Trip { ready, uses }) = self.trip_at(interval) {
            keep(value, (ready - uses).max(0.0), self.capacity - ready);
            insert(value, Piece { length: ready, slope: f64::INFINITY });
        }
    }

    /// The change of level in each of the first `intervals` that earns most, if `value` is the
    /// value function after them. It heeds no limit on cycles but by the shadow price.
    pub fn best_moves(
        &self,
        intervals: usize,
        prices: Prices<'_>,
        mut value: Vec<Piece>,
    ) -> Vec<f64> {
        // Each purchase with the level up to which it pays, and each sale with that down to which.
        let (mut goals, mut firsts) = (Vec::with_capacity(2 * intervals), Vec::new());
        for interval in (0..intervals).rev() {
            self.keep_to_band(&mut value, interval);
            let fill_to = |it: Piece| length_while(&value, |slope| slope > it.slope);
            let drain_to = |it: Piece| length_while(&value, |slope| slope >= it.slope);
            firsts.push(goals.len());
            goals.extend(self.purchases(interval, prices).map(|it| (it.length, fill_to(it))));
            goals.extend(self.sales(interval, prices).map(|it| (-it.length, drain_to(it))));
            self.step_back(&mut value, interval, prices);
        }
        let mut level = self.level;
        let follow = |(interval, first): (usize, usize)| {
            level = self.after_leaving(level, interval);
            let change = goals.drain(first..).fold(0.0, |change, (most, goal): (f64, f64)| {
                change + (goal - level - change).max(most.min(0.0)).min(most.max(0.0))
            });
            level += change;
            change
        };
        firsts.into_iter().rev().enumerate().map(follow).collect()
    }

    /// The best moves for a whole day within its limit on cycles, if each MWh that it ends with
    /// above its end level has the value `spare`.
    pub fn best_day(&self, prices: Prices<'_>, spare: f64) -> Trial {
        let mut charged = self.clone();
        cycles::within_limit(self.deliverable, |shadow_price| {
            charged.shadow_price = shadow_price;
            let moves = charged.best_moves(self.most_in.len(), prices, self.ending(spare));
            let used = self.delivered(&moves);
            (moves, used)
        })
    }

    /// Set-points with `places` places that follow `moves`, checked in decimals. They round
    /// toward a fuller store, so that the end level holds.
    pub fn setpoints(&self, moves: &[f64], places: u32) -> Vec<Mw> {
        let steps_in_a_mwh = TENS[places as usize] / float(self.hours.value());
        let (mut planned, mut level) = (self.level, self.store.level);
        let mut deliverable = self.asset.deliverable.map(|mwh| mwh / self.hours);
        let setpoint = |(interval, &change): (usize, &f64)| {
            planned = self.after_leaving(planned, interval) + change;
            level = self.store.after_leaving(level, self.asset.departure_at(interval));
            if change == 0.0 && self.allowed.is_empty() {
                return Mw::new(Decimal::new(0, places));
            }
            let surplus = float((level - self.store.floor).value()) - planned;
            let at_the_grid = match change {
                0.0 => 0.0,
                0.0.. => surplus.min(0.0) / self.charge_efficiency,
                _ => surplus.max(0.0) * self.discharge_efficiency,
            };
            let steps = (at_the_grid * steps_in_a_mwh + NOISE).floor() as i64;
            let (least, most) = self.power_limits(interval);
            let wanted = Mw::new(Decimal::new(steps, places)).min(most).max(least);
            let wanted = deliverable.map_or(wanted, |left| wanted.min(left));
            let power = self.store.sustainable(level, wanted, self.hours);
            let power = Mw::new(power.value().trunc_with_scale(places)).rounded_to(places);
            level = self.store.after(level, power, self.hours);
            deliverable = deliverable.map(|left| left - power.max(Mw::ZERO));
            power
        };
        moves.iter().enumerate().map(setpoint).collect()
    }
}

/// One side of an interval, as energy in the store and its price at the grid.
fn tiers<'a>(
    interval: usize,
    prices: Prices<'a>,
    most: &[f64],
    side: fn(&LocalPrice) -> &Vec<Tier>,
    energy_per_kw: impl Fn() -> f64 + 'a,
) -> impl Iterator<Item = (f64, f64)> + 'a {
    let (market, local) = match prices {
        Prices::Market(prices) => (Some((most[interval], prices[interval])), &[][..]),
        Prices::Local(prices) => (None, &side(&prices[interval])[..]),
    };
    market.into_iter().chain(local.iter().map(move |it| (it.kw as f64 * energy_per_kw(), it.price)))
}
