//! What a day's meters say was delivered, net of baselines.

mod doubts;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use doubts::watch;
use vppflow_domain::draft::Draft;
use vppflow_domain::id::Id;
use vppflow_domain::limits::IMPLAUSIBLE_RATINGS;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;
use vppflow_domain::series::totals;
use vppflow_domain::state::{Baselines, Meter, Outlook, Sites};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio};

use crate::baselines::{self, Calls};

/// Powers that come of a division are carried in whole watts.
pub(crate) const WATT_PLACES: u32 = 6;

#[derive(Debug)]
pub(crate) struct Readout {
    pub total: Vec<Mw>,
    /// Of each resource that has a meter, or a site with a baseline.
    pub own: BTreeMap<Id, Vec<Mw>>,
    /// The inputs that `total` came from.
    pub inputs: BTreeSet<String>,
}

/// The error says what is lacking, and what to send.
pub(crate) fn read(pool: &mut Draft<'_>, outlook: &Outlook) -> Result<Readout, String> {
    baselines::renew(pool, outlook, |_, _| false).map_err(|refusal| refusal.message)?;
    let date = outlook.day().date();
    let (meter, sites) = (pool.read::<Meter>(&date), pool.read::<Sites>(&date));
    let (baselines, calls) = (pool.read::<Baselines>(&date), Calls::of(pool, outlook));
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
    if let Some(total) = &meter.total {
        return Ok(Readout { total: total.mw.clone(), own, inputs: [total.input.clone()].into() });
    }
    let mut unread = outlook.working().filter(|id| !own.contains_key(*id));
    if let Some(first) = unread.next() {
        return Err(format!(
            "{date} has no total, and no reading of {first} ({} such in all), which was commanded. \
             Send the readings that are missing, or the pool's `metered_mw`.",
            1 + unread.count()
        ));
    }
    let total = totals(own.values().map(Vec::as_slice), outlook.day().intervals());
    Ok(Readout { total, own, inputs: inputs.into_iter().cloned().collect() })
}

/// A review closes its day to planning, which must not happen to one that is still running.
/// `path` is where the input names the day.
pub fn check_is_over(pool: &Draft<'_>, date: Date, path: &str) -> Result<(), Refusal> {
    let end = pool.market_day(date).end();
    if pool.is_live() && pool.time() < Some(end) {
        return Err(Refusal::at(Code::DayNotOver, path, format!("is not over until {end}"))
            .remedy("Check the date, or send it again then."));
    }
    Ok(())
}

/// Refuses readings so large that their unit must be wrong. `path` is their place in the message.
pub fn check_plausible(resource: &Resource, readings: &[Mw], path: &str) -> Result<(), Refusal> {
    let rating = resource.rating();
    let implausible = rating * Ratio::whole(IMPLAUSIBLE_RATINGS);
    match readings.iter().position(|mw| mw.abs() >= implausible && !rating.is_zero()) {
        None => Ok(()),
        Some(at) => {
            let (mw, id) = (readings[at].unrounded(), &resource.id);
            let cause = format!("comes to {mw} MW, and {id} is rated at {rating} MW");
            Err(Refusal::at(Code::ImplausibleReading, format!("{path}.values[{at}]"), cause)
                .remedy(
                    "That is a thousand times as much or more. Check the unit, and whether the \
                 readings are cumulative.",
                ))
        }
    }
}
