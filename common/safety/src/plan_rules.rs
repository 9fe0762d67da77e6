//! The physical limits of each resource in a plan.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::CheckCode;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::proposal::{Allocation, Plan};
use vppflow_domain::units::{Money, Mw, Mwh, Ratio};
use vppflow_plant::{Asset, EnergyStore, FleetCapability};

use crate::Objection;

/// Judges the intervals of a plan from `from` on.
pub struct PlanRules<'a> {
    capability: &'a FleetCapability,
    from: usize,
    assets: BTreeMap<&'a Id, &'a Asset>,
}

impl<'a> PlanRules<'a> {
    pub fn new(capability: &'a FleetCapability, from: usize, assets: &'a [Asset]) -> Self {
        Self { capability, from, assets: assets.iter().map(|asset| (&asset.id, asset)).collect() }
    }

    /// The first breach of each unit that has one.
    pub fn breaches(&self, plan: &Plan) -> BTreeMap<Token, Objection> {
        let mut seen = BTreeSet::new();
        let mut found = BTreeMap::new();
        for allocation in &plan.allocations {
            let checked = match seen.insert(&allocation.resource_id) {
                true => self.check(allocation),
                false => Err(malformed(allocation, "twice")),
            };
            if let Err(breach) = checked {
                found.entry(allocation.unit_id.clone()).or_insert(breach);
            }
        }
        found
    }

    /// What the whole day's deliveries cost.
    pub fn cost(&self, plan: &Plan) -> Money {
        let of_one = |allocation: &Allocation| {
            let delivered: Mw = allocation.mw.values.iter().map(|&mw| mw.max(Mw::ZERO)).sum();
            let asset = self.assets.get(&allocation.resource_id)?;
            Some(delivered * self.capability.day().hours() * asset.cost)
        };
        plan.allocations.iter().filter_map(of_one).sum::<Money>().rounded()
    }

    fn check(&self, allocation: &Allocation) -> Result<(), Objection> {
        if allocation.mw.check_fits(self.capability.day(), "").is_err() {
            return Err(malformed(allocation, "for another day"));
        }
        let ahead = &allocation.mw.values[self.from..];
        match self.assets.get(&allocation.resource_id) {
            Some(asset) if asset.unit_id == allocation.unit_id => {
                self.check_power(asset, ahead)?;
                asset.store.map_or(Ok(()), |store| self.check_energy(asset, &store, ahead))
            }
            // A resource that was retired during the day stays in the plan for its past.
            None if ahead.iter().all(|mw| mw.is_zero()) => Ok(()),
            _ => Err(malformed(allocation, "through a unit that it is not part of")),
        }
    }

    fn check_power(&self, asset: &Asset, ahead: &[Mw]) -> Result<(), Objection> {
        for (step, &mw) in ahead.iter().enumerate() {
            let limit = mw.clamp(asset.min_mw[step], asset.max_mw[step]);
            if mw != limit {
                let (id, when) = (&asset.id, self.capability.day().describe(self.from + step));
                let reason = format!("At {when} {id} is set to {mw} MW, past its {limit} MW.");
                return Err(Objection::new(CheckCode::PowerLimit, reason).figures(mw, limit));
            }
        }
        Ok(())
    }

    fn check_energy(
        &self,
        asset: &Asset,
        store: &EnergyStore,
        ahead: &[Mw],
    ) -> Result<(), Objection> {
        let (day, id) = (self.capability.day(), &asset.id);
        let hours = day.hours();
        let mut level = store.level;
        for (step, &mw) in ahead.iter().enumerate() {
            level = store.after(level, mw, hours);
            let limit = level.clamp(store.floor, store.capacity);
            if (level - limit).abs() > slack() {
                let (level, when) = (level.rounded(), day.describe(self.from + step));
                let reason =
                    format!("After {when} {id} would hold {level} MWh, past its {limit} MWh.");
                return Err(Objection::new(CheckCode::EnergyLimit, reason).figures(level, limit));
            }
        }
        let tolerance = Mwh::thousandths(1);
        if level + tolerance >= store.end_level {
            return Ok(());
        }
        let required = store.end_level.min(self.most_reachable(asset, store));
        if level + tolerance >= required {
            return Ok(());
        }
        let (level, required) = (level.rounded(), required.rounded());
        let reason = format!("{id} would end the day with {level} MWh, below its {required} MWh.");
        Err(Objection::new(CheckCode::FinalLevel, reason).figures(level, required))
    }

    /// What the store would hold if it charged all day as hard as it can be counted on to.
    fn most_reachable(&self, asset: &Asset, store: &EnergyStore) -> Mwh {
        let hours = self.capability.day().hours();
        let dependable = asset.derated(self.capability.factor(&asset.unit_id));
        dependable.min_mw.iter().fold(store.level, |level, &mw| store.after(level, mw, hours))
    }
}

/// How far a store may pass its limits: one Wh, for the rounding of an efficiency's quotient.
pub fn slack() -> Mwh {
    Mwh::thousandths(1) * Ratio::thousandths(1)
}

fn malformed(allocation: &Allocation, how: &str) -> Objection {
    let reason = format!("The plan commands {} {how}.", allocation.resource_id);
    Objection::new(CheckCode::Malformed, reason)
}
