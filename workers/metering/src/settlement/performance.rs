//! What each resource's delivery on a settled day was worth.

use std::collections::BTreeMap;

use vppflow_domain::commitment::Product;
use vppflow_domain::id::Id;
use vppflow_domain::resource::Resource;
use vppflow_domain::settlement::Terms;
use vppflow_domain::statement::Contribution;
use vppflow_domain::units::{Hours, Money, Mw, Price};
use vppflow_plant::FleetCapability;
use vppflow_state::Draft;

use super::estimates;
use super::own_use::Parts;
use crate::meters::Readout;

#[derive(Clone, Copy, Debug, Default)]
pub struct Performance {
    pub contribution: Contribution,
    /// Its cost, had it delivered what it was commanded to.
    pub commanded_cost: Money,
    pub delivered_cost: Money,
    /// What it delivered beyond its set-points, at real-time prices.
    pub real_time_amount: Money,
}

pub fn of_resources(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    readout: &Readout,
    terms: &Terms,
) -> BTreeMap<Id, Performance> {
    let estimated = estimates::of_unmetered(pool, capability, readout);
    let (register, day) = (pool.register(), capability.day());
    let prices: Vec<(Price, Price)> =
        (0..day.intervals()).map(|at| terms.prices_at(day, at)).collect();
    // Where an award was never passed on, missing it is no resource's doing.
    let is_blameless = pool.uncommanded(day.date()).is_some();
    let sites = pool.own_use(day.date());
    let power = readout.power_of(capability);
    let used = Parts::of_own_use(&readout.sites, &power);
    let sold = Parts::of_sales(&readout.sites, &power);
    let meant = Parts::of_own_use(&sites, &|id, at| capability.commanded(id)(at));
    let performance = |(id, delivered): (&Id, &Vec<Mw>)| {
        let (commanded, mut all) = (capability.commanded(id), Performance::default());
        for (at, (&mw, &(day_ahead, real_time))) in delivered.iter().zip(&prices).enumerate() {
            if mw.is_zero() && commanded(at).is_zero() {
                continue;
            }
            let mwh = (mw - used.at(id, at).unwrap_or_default()) * day.hours();
            let asked = (commanded(at) - meant.at(id, at).unwrap_or_default()) * day.hours();
            let sums = &mut all.contribution;
            *if mw > Mw::ZERO { &mut sums.delivered_mwh } else { &mut sums.absorbed_mwh } +=
                mw.abs() * day.hours();
            sums.energy_amount += sold.at(id, at).unwrap_or(mw) * day.hours() * day_ahead;
            if !is_blameless {
                sums.imbalance_mwh += (mwh - asked).abs();
                sums.imbalance_amount += (mwh - asked) * (real_time - day_ahead);
            }
            all.real_time_amount += (mwh - asked) * real_time;
        }
        if let Some(resource) = register.get(id) {
            let setpoints = Vec::from_iter((0..day.intervals()).map(commanded));
            all.commanded_cost = capability.running_cost(&resource, &setpoints);
            // A meter's noise starts nothing, so the starts stay as they were commanded.
            all.delivered_cost = all.commanded_cost
                + energy_cost(&resource, delivered, day.hours())
                - energy_cost(&resource, &setpoints, day.hours());
        }
        (id.clone(), all)
    };
    let mut all: BTreeMap<_, _> = readout.own.iter().chain(&estimated).map(performance).collect();
    for contract in pool.commitments(day.date()).of(Product::Contract) {
        let Some(resource) = &contract.resource else { continue };
        let gain = |at: usize| contract.at(at).map(|(mwh, price)| mwh * (price - prices[at].0));
        let own: &mut Performance = all.entry(resource.clone()).or_default();
        own.contribution.energy_amount += contract.window.clone().filter_map(gain).sum();
    }
    all
}

fn energy_cost(resource: &Resource, power: &[Mw], hours: Hours) -> Money {
    let side =
        |part: fn(Mw, Mw) -> Mw| power.iter().map(|&mw| part(mw, Mw::ZERO)).sum::<Mw>() * hours;
    side(Mw::max) * resource.cost_per_mwh
        - side(Mw::min) * resource.charge_cost_per_mwh.unwrap_or_default()
}
