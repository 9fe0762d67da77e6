//! What a resource can do in the intervals of one day that are still open.

use vppflow_domain::id::{Id, Token};
use vppflow_domain::resource::Energy;
use vppflow_domain::units::{Hours, Money, Mw, Mwh, Price, Ratio};

use crate::{Ramp, Switching};

/// Stored energy is carried with this many places: far below any tolerance, and short to store.
const LEVEL_PLACES: u32 = 12;
/// A resource is still started if it is counted on for so many thousandths of its least power.
/// Otherwise one that is either off or at full power would be lost to the smallest derating.
const NEARLY_ITS_LEAST_POWER: i64 = 800;

/// A resource laid on a run of intervals that ends with its day.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Asset {
    pub id: Id,
    pub unit_id: Token,
    /// The most that it can deliver in each interval: zero or more.
    pub max_mw: Vec<Mw>,
    /// The most that it can absorb in each interval: zero or less.
    pub min_mw: Vec<Mw>,
    /// What one delivered MWh costs.
    pub cost: Price,
    /// What one absorbed MWh costs: zero or more.
    pub charge_cost: Price,
    /// `None` for a resource that only its power limits.
    pub store: Option<EnergyStore>,
    /// The store's trips that begin in these intervals, in order. While it is away, it has no power.
    pub departures: Vec<Departure>,
    /// The least and the most that reserve lets the store hold after each interval. By its own power
    /// it can keep to all of them. It is empty for a store that holds no reserve.
    pub band: Vec<(Mwh, Mwh)>,
    /// The most energy that the store may still deliver, by its limit on cycles.
    pub deliverable: Option<Mwh>,
    pub ramp: Option<Ramp>,
    pub switching: Option<Switching>,
    /// Its node of the [`Grid`](crate::Grid).
    pub connection: Option<Id>,
}

/// An asset's stored energy. `floor` ≤ `level` ≤ `capacity`, and `end_level` ≤ `capacity`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnergyStore {
    pub capacity: Mwh,
    pub floor: Mwh,
    /// What it holds when the first open interval starts.
    pub level: Mwh,
    /// The least that it may hold when the day ends. It may be out of reach.
    pub end_level: Mwh,
    /// From 0.01 to 1.
    pub charge_efficiency: Ratio,
    /// From 0.01 to 1.
    pub discharge_efficiency: Ratio,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Departure {
    /// It leaves when this interval of the asset starts.
    pub step: usize,
    /// The least that it should hold then. It may be out of reach.
    pub ready: Mwh,
    pub uses: Mwh,
}

impl Asset {
    /// One that has no costs, and no limit but on its power.
    pub const fn new(id: Id, unit_id: Token, min_mw: Vec<Mw>, max_mw: Vec<Mw>) -> Self {
        Self {
            id,
            unit_id,
            max_mw,
            min_mw,
            cost: Price::ZERO,
            charge_cost: Price::ZERO,
            store: None,
            departures: Vec::new(),
            band: Vec::new(),
            deliverable: None,
            ramp: None,
            switching: None,
            connection: None,
        }
    }

    /// The asset with its power scaled by `factor`, in whole kW and never past its own limits.
    /// What it needs to finish a run or to ramp down is left to it, and so is a least power that it
    /// nearly reaches.
    pub fn derated(&self, factor: Ratio) -> Self {
        let is_whole = factor == Ratio::ONE;
        let scaled = |mw: Mw| match (if is_whole { mw } else { mw * factor }).rounded() {
            nearest if nearest.abs() <= mw.abs() => nearest,
            _ => mw.truncated(),
        };
        let least_run = self.switching.map_or(Mw::ZERO, |it| it.min_mw);
        let ramping = |step| self.ramp.map_or(Mw::ZERO, |it| it.nearest_to_zero(step));
        let most = |(step, &mw): (usize, &Mw)| {
            let can_run = scaled(mw) >= least_run * Ratio::thousandths(NEARLY_ITS_LEAST_POWER);
            let must_run = ramping(step) > Mw::ZERO
                || self.switching.is_some_and(|it| step < it.initial.must_run());
            let kept = if can_run || must_run { least_run.max(ramping(step)) } else { Mw::ZERO };
            scaled(mw).max(kept.min(mw.truncated()))
        };
        let least = |(step, &mw): (usize, &Mw)| scaled(mw).min(ramping(step).max(mw.truncated()));
        let is_plain = self.switching.is_none() && self.ramp.is_none();
        let side = |limits: &[Mw], kept: &dyn Fn((usize, &Mw)) -> Mw| match is_plain {
            true => limits.iter().copied().map(scaled).collect(),
            false => limits.iter().enumerate().map(kept).collect(),
        };
        Self {
            id: self.id.clone(),
            unit_id: self.unit_id.clone(),
            max_mw: side(&self.max_mw, &most),
            min_mw: side(&self.min_mw, &least),
            departures: self.departures.clone(),
            band: self.band.clone(),
            connection: self.connection.clone(),
            ..*self
        }
    }

    /// Has its store end the day with `level`, or up to `leeway` more, as far as its band allows.
    pub fn end_near(&mut self, level: Mwh, leeway: Mwh) {
        let Some(store) = &mut self.store else { return };
        self.band.resize(self.max_mw.len(), (store.floor, store.capacity));
        let Some((least, most)) = self.band.last_mut() else { return };
        *least = level.min(*most).max(*least);
        *most = (*least + leeway).min(*most);
        store.end_level = *least;
    }

    /// What running at those set-points costs: delivering, charging and starting.
    pub fn running_cost(&self, setpoints: &[Mw], hours: Hours) -> Money {
        let delivered: Mw = setpoints.iter().copied().filter(|&mw| mw > Mw::ZERO).sum();
        let mut cost = delivered * hours * self.cost;
        if !self.charge_cost.is_zero() {
            let absorbed: Mw = setpoints.iter().copied().filter(|&mw| mw < Mw::ZERO).sum();
            cost -= absorbed * hours * self.charge_cost;
        }
        if let Some(switching) = self.switching {
            cost += switching.start_cost * Ratio::whole(switching.starts(setpoints) as i64);
        }
        cost
    }

    /// What running at those set-points earns at those prices, after its cost.
    pub fn profit(&self, setpoints: &[Mw], hours: Hours, prices: &[Price]) -> Money {
        let working = setpoints.iter().zip(prices).filter(|(power, _)| !power.is_zero());
        let income: Money = working.map(|(&power, &price)| power * hours * price).sum();
        income - self.running_cost(setpoints, hours)
    }

    pub fn departure_at(&self, step: usize) -> Option<&Departure> {
        self.departures.iter().find(|it| it.step == step)
    }

    /// What its store holds when each interval starts, before any trip, and then when the day ends.
    pub fn levels(&self, setpoints: &[Mw], hours: Hours) -> Option<Vec<Mwh>> {
        let store = self.store?;
        let mut levels = vec![store.level];
        for (step, &mw) in setpoints.iter().enumerate() {
            let level = store.after_leaving(levels[step], self.departure_at(step));
            levels.push(store.after(level, mw, hours));
        }
        Some(levels)
    }
}

impl EnergyStore {
    /// A store that is found below its minimum may stay there, and go no lower.
    pub fn of(energy: &Energy, level: Mwh) -> Self {
        let level = level.min(energy.capacity_mwh);
        let (charge_efficiency, discharge_efficiency) = energy.efficiencies();
        Self {
            capacity: energy.capacity_mwh,
            floor: energy.min_mwh.min(level),
            level,
            end_level: energy.final_mwh.unwrap_or(energy.initial_mwh),
            charge_efficiency,
            discharge_efficiency,
        }
    }

    /// The level after running at `power` for `hours`, whether or not the store can hold it.
    pub fn after(&self, level: Mwh, power: Mw, hours: Hours) -> Mwh {
        let at_the_grid = power * hours;
        if power > Mw::ZERO {
            level - (at_the_grid / self.discharge_efficiency).rounded_to(LEVEL_PLACES)
        } else {
            level - at_the_grid * self.charge_efficiency
        }
    }

    /// The level once it has left, if it does. One that was not ready comes back empty.
    pub fn after_leaving(&self, level: Mwh, departure: Option<&Departure>) -> Mwh {
        departure.map_or(level, |it| (level - it.uses).max(self.floor))
    }

    /// As much of `power` as the store can keep up for `hours` from `level`.
    pub fn sustainable(&self, level: Mwh, power: Mw, hours: Hours) -> Mw {
        let most = (level - self.floor).max(Mwh::ZERO) * self.discharge_efficiency / hours;
        let least = (level - self.capacity).min(Mwh::ZERO) / self.charge_efficiency / hours;
        power.clamp(least, most)
    }
}
