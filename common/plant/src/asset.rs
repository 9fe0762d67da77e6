//! What a resource can do in the intervals of one day that are still open.

use vppflow_domain::id::{Id, Token};
use vppflow_domain::resource::Energy;
use vppflow_domain::units::{Hours, Money, Mw, Mwh, Price, Ratio};

/// Stored energy is carried with this many places: far below any tolerance, and short to store.
const LEVEL_PLACES: u32 = 12;

/// A resource laid on a run of intervals that ends with its day.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Asset {
    pub id: Id,
    pub unit_id: Token,
    /// The most that it can deliver in each interval: zero or more.
    pub max_mw: Vec<Mw>,
    /// The most that it can absorb in each interval: zero or less.
    pub min_mw: Vec<Mw>,
    /// What one delivered MWh costs. Absorbing is free.
    pub cost: Price,
    /// `None` for a resource that only its power limits.
    pub store: Option<EnergyStore>,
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

impl Asset {
    /// The asset with its power scaled by `factor`, in whole kW and never past its own limits.
    pub fn derated(&self, factor: Ratio) -> Self {
        let scaled = |mw: Mw| match (mw * factor).rounded() {
            nearest if nearest.abs() <= mw.abs() => nearest,
            _ => mw.truncated(),
        };
        let scale = |limits: &[Mw]| limits.iter().copied().map(scaled).collect();
        Self {
            id: self.id.clone(),
            unit_id: self.unit_id.clone(),
            max_mw: scale(&self.max_mw),
            min_mw: scale(&self.min_mw),
            ..*self
        }
    }

    /// What running at those set-points earns at those prices, after its cost.
    pub fn profit(&self, setpoints: &[Mw], hours: Hours, prices: &[Price]) -> Money {
        let margin = |(&power, &price): (&Mw, &Price)| {
            power * hours * if power > Mw::ZERO { price - self.cost } else { price }
        };
        setpoints.iter().zip(prices).filter(|(power, _)| !power.is_zero()).map(margin).sum()
    }
}

impl EnergyStore {
    /// A store that is found below its minimum may stay there, and go no lower.
    pub fn of(energy: &Energy, level: Mwh) -> Self {
        let level = level.min(energy.capacity_mwh);
        Self {
            capacity: energy.capacity_mwh,
            floor: energy.min_mwh.min(level),
            level,
            end_level: energy.final_mwh.unwrap_or(energy.initial_mwh),
            charge_efficiency: energy.charge_efficiency,
            discharge_efficiency: energy.discharge_efficiency,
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

    /// As much of `power` as the store can keep up for `hours` from `level`.
    pub fn sustainable(&self, level: Mwh, power: Mw, hours: Hours) -> Mw {
        let most = (level - self.floor).max(Mwh::ZERO) * self.discharge_efficiency / hours;
        let least = (level - self.capacity).min(Mwh::ZERO) / self.charge_efficiency / hours;
        power.clamp(least, most)
    }
}
