//! What a day's meters say was delivered, net of baselines.

mod doubts;

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::series::totals;
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;
use vppflow_state::{Baselines, Draft, Meter, Sites, alerts};

use crate::baselines::{self, Calls};

pub(crate) use doubts::watch;

#[derive(Debug)]
pub(crate) struct Readout {
    pub total: Vec<Mw>,
    /// Of each resource that has a meter, or a site with a baseline.
    pub own: BTreeMap<Id, Vec<Mw>>,
    /// The inputs that `total` came from.
    pub inputs: BTreeSet<String>,
}

impl Readout {
    /// A resource's power by its own meter. Without one, it counts as having followed its commands.
    pub fn power_of<'a>(
        &'a self,
        capability: &'a FleetCapability,
    ) -> impl Fn(&Id, usize) -> Mw + 'a {
        |id, at| self.own.get(id).map_or_else(|| capability.commanded(id)(at), |mw| mw[at])
    }
}

/// The error says what is lacking, and what to send.
pub(crate) fn read(pool: &mut Draft<'_>, capability: &FleetCapability) -> Result<Readout, Reason> {
    baselines::complete(pool, capability);
    let date = capability.day().date();
    let (meter, sites) = (pool.read::<Meter>(&date), pool.read::<Sites>(&date));
    let (baselines, calls) = (pool.read::<Baselines>(&date), Calls::of(pool, capability));
    let (mut own, mut inputs) = (BTreeMap::new(), BTreeSet::new());
    for (id, metered) in &meter.resources {
        own.insert(id.clone(), metered.mw.clone());
        inputs.insert(&metered.input);
    }
    for (id, baseline) in baselines.0.iter().filter(|(id, _)| !meter.resources.contains_key(*id)) {
        // When it is not called a site goes about its own business, which is no delivery.
        let (drawn, is_called) = (&sites.0[id].drawn, calls.intervals(id));
        let reduction = |(at, &mw): (usize, &Mw)| {
            if is_called(at) { baseline.baseline_mw[at] - mw } else { Mw::ZERO }
        };
        own.insert(id.clone(), drawn.mw.iter().enumerate().map(reduction).collect());
        inputs.extend(baseline.inputs.iter().chain([&drawn.input]));
    }
    // One site without a baseline must not hold up the others.
    let lacking = sites.0.keys().filter(|&id| !own.contains_key(id) && calls.include(id));
    let lacking: BTreeSet<_> = lacking.collect();
    match lacking.first() {
        None => alerts::resolve(pool, AlertCode::BaselineMissing, date),
        Some(site) => {
            let reasons = [reason::site_unsettled(site, date, lacking.len())];
            alerts::raise_if_news(
                pool,
                AlertCode::BaselineMissing,
                date,
                Severity::Warning,
                reasons,
            );
        }
    }
    if let Some(total) = &meter.total {
        return Ok(Readout { total: total.mw.clone(), own, inputs: [total.input.clone()].into() });
    }
    let mut unread =
        capability.working().filter(|id| !own.contains_key(*id) && !lacking.contains(id));
    if let Some(first) = unread.next() {
        return Err(reason::reading_missing(date, first, 1 + unread.count()));
    }
    let total = totals(own.values().map(Vec::as_slice), capability.day().intervals());
    Ok(Readout { total, own, inputs: inputs.into_iter().cloned().collect() })
}
