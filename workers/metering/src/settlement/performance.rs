//! What each resource's delivery on a settled day was worth.

use std::borrow::Cow;
use std::collections::BTreeMap;

use vppflow_domain::commitment::DealKind;
use vppflow_domain::id::Id;
use vppflow_domain::resource::Resource;
use vppflow_domain::settlement::Terms;
use vppflow_domain::statement::Contribution;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Money, Mw, Price};
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, Pool, RunningCosts};

use super::estimates;
use super::own_use::Parts;
use crate::meters::Readout;
use crate::reserves;

#[derive(Clone, Debug, Default)]
pub struct Performance {
    pub contribution: Contribution,
    /// Its cost, had it delivered what it was commanded to.
    pub commanded_cost: Money,
    /// What delivering its activations adds to that.
    pub activated_cost: Money,
    pub delivered_cost: Money,
    /// What it delivered beyond its set-points and its activations, at real-time prices.
    pub real_time_amount: Money,
}

pub fn of_resources(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    readout: &Readout,
    terms: &Terms,
) -> BTreeMap<Id, Performance> {
    let estimated = estimates::of_unmetered(pool, capability, readout);
    let ratings = estimates::ratings(pool, capability.day().date());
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
        let activated = readout.activated.power(id);
        let owed = |at| commanded(at) + activated(at);
        for (at, (&mw, &(day_ahead, real_time))) in delivered.iter().zip(&prices).enumerate() {
            if mw.is_zero() && commanded(at).is_zero() && activated(at).is_zero() {
                continue;
            }
            let mwh = (mw - used.at(id, at).unwrap_or_default()) * day.hours();
            let asked = (owed(at) - meant.at(id, at).unwrap_or_default()) * day.hours();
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
        if !readout.own.contains_key(id) {
            all.contribution.estimated_mwh =
                all.contribution.delivered_mwh + all.contribution.absorbed_mwh;
        }
        if let Some(resource) = register.get(id) {
            let row = |mw: &dyn Fn(usize) -> Mw| Vec::from_iter((0..day.intervals()).map(mw));
            let setpoints = row(&commanded);
            // A meter's noise starts nothing, so the starts stay as they were commanded.
            let starts = |resource: &Resource| {
                capability.running_cost(resource, &setpoints)
                    - energy_cost(resource, &setpoints, day.hours())
            };
            let (started, cost_of) =
                (starts(&resource), |mw: &[Mw]| energy_cost(&resource, mw, day.hours()));
            all.commanded_cost = started + cost_of(&setpoints);
            all.delivered_cost = started + cost_of(delivered);
            if readout.activated.0.contains_key(id) {
                all.activated_cost = cost_of(&row(&owed)) - cost_of(&setpoints);
            }
            all.contribution.cost =
                match with_costs(&resource, ratings.0.get(id).and_then(|it| it.costs)) {
                    Cow::Borrowed(_) if sold.at(id, 0).is_none() => all.delivered_cost,
                    then => {
                        let sales = row(&|at| sold.at(id, at).unwrap_or(delivered[at]));
                        starts(&then) + energy_cost(&then, &sales, day.hours())
                    }
                };
        }
        (id.clone(), all)
    };
    let mut all: BTreeMap<_, _> = readout.own.iter().chain(&estimated).map(performance).collect();
    credit_deals(&mut all, pool, day.date(), |at| prices[at].0);
    all
}

/// Credits each resource with the reserve that it held, and with what its own deals earned beyond
/// the `day_ahead` price of each interval.
fn credit_deals(
    all: &mut BTreeMap<Id, Performance>,
    pool: &Pool<'_>,
    date: Date,
    day_ahead: impl Fn(usize) -> Price,
) {
    for (id, gains) in reserves::activation_gains(pool, date, &day_ahead) {
        all.entry(id).or_default().contribution.trades = gains;
    }
    for (id, income) in reserves::capacity_income(pool, date) {
        all.entry(id).or_default().contribution.reserves = income;
    }
    for deal in pool.commitments(date).list.iter().filter(|it| it.kind != DealKind::Activation) {
        let Some(resource) = &deal.resource else { continue };
        let gain = |at: usize| deal.at(at).map(|(mwh, price)| mwh * (price - day_ahead(at)));
        let gain = deal.window.clone().filter_map(gain).sum();
        let own = &mut all.entry(resource.clone()).or_default().contribution;
        match deal.kind {
            DealKind::Contract => own.energy_amount += gain,
            _ => own.trades.book(&deal.product, gain),
        }
    }
}

/// A resource with the costs of the day's first metering. Its owner's margin must not move when the
/// day is corrected after a change of its costs.
fn with_costs(resource: &Resource, kept: Option<RunningCosts>) -> Cow<'_, Resource> {
    match kept.filter(|&it| it != RunningCosts::of(resource)) {
        None => Cow::Borrowed(resource),
        Some(kept) => Cow::Owned(Resource {
            cost_per_mwh: kept.per_mwh,
            charge_cost_per_mwh: kept.charge_per_mwh,
            start_cost: kept.start,
            ..resource.clone()
        }),
    }
}

fn energy_cost(resource: &Resource, power: &[Mw], hours: Hours) -> Money {
    let side =
        |part: fn(Mw, Mw) -> Mw| power.iter().map(|&mw| part(mw, Mw::ZERO)).sum::<Mw>() * hours;
    side(Mw::max) * resource.cost_per_mwh
        - side(Mw::min) * resource.charge_cost_per_mwh.unwrap_or_default()
}
