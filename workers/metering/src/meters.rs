//! What a day's meters say was delivered, net of baselines.

mod doubts;

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::own_use::{self, OwnUse};
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::series::totals;
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;
use vppflow_state::{Baselines, Draft, Meter, Pool, PowerReadings, Sites, alerts};

use crate::baselines::{self, Calls};
use crate::reserves::Activated;

pub(crate) use doubts::watch;

#[derive(Debug)]
pub(crate) struct Readout {
    /// With what the sites use themselves.
    pub total: Vec<Mw>,
    /// The plan's sites with a tariff, with their measured loads where those are known.
    pub sites: Vec<OwnUse>,
    /// Of each resource that has a meter, or a site with a baseline.
    pub own: BTreeMap<Id, Vec<Mw>>,
    pub activated: Activated,
    /// The inputs that `total` came from.
    pub inputs: BTreeSet<String>,
}

impl Readout {
    /// A resource's power by its own meter. Without one, it counts as having done as it was asked.
    pub fn power_of<'a>(
        &'a self,
        capability: &'a FleetCapability,
    ) -> impl Fn(&Id, usize) -> Mw + 'a {
        |id, at| match self.own.get(id) {
            Some(mw) => mw[at],
            None => capability.commanded(id)(at) + self.activated.power(id)(at),
        }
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
    let (sites, activated) = (sites_as_measured(pool, capability), Activated::of(pool, date));
    if let Some(total) = &meter.total {
        // A pool's total is what the market sees, so the sites' meters have netted their own use.
        let mut readout = Readout {
            total: Vec::new(),
            sites,
            own,
            activated,
            inputs: [total.input.clone()].into(),
        };
        let used = |at| own_use::total(&readout.sites, at, &readout.power_of(capability));
        readout.total = total.mw.iter().enumerate().map(|(at, &mw)| mw + used(at)).collect();
        return Ok(readout);
    }
    let only_activated = activated.0.keys().filter(|id| !capability.is_working(id));
    let is_unread = |id: &&Id| !own.contains_key(*id) && !lacking.contains(id);
    let unread = Vec::from_iter(capability.working().chain(only_activated).filter(is_unread));
    if let Some(&first) = unread.first() {
        return Err(reason::reading_missing(date, first, unread.len()));
    }
    let total = totals(own.values().map(Vec::as_slice), capability.day().intervals());
    Ok(Readout { total, sites, own, activated, inputs: inputs.into_iter().cloned().collect() })
}

fn sites_as_measured(pool: &Pool<'_>, capability: &FleetCapability) -> Vec<OwnUse> {
    let date = capability.day().date();
    let mut sites = pool.own_use(date);
    if !sites.is_empty() {
        let measured = capability.measured_site_loads(&pool.read::<PowerReadings>(&date).loads);
        own_use::take_loads(&mut sites, |id| measured.get(id));
    }
    sites
}
