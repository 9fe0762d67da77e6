//! A site's baseline: the mean of its latest days of the same type without an event.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::baseline::{Baseline, BaselinePolicy};
use vppflow_domain::id::Id;
use vppflow_domain::limits::BASELINE_REACH_DAYS;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, WATT_PLACES};
use vppflow_plant::{BaselineValidity, Fleet, FleetCapability, ValidUntil};
use vppflow_state::{Baselines, Draft, Fact, Meter, Order, Pool, SiteDay, Sites, TradingDay};

use crate::reserves::Activated;

/// A resource that had its own `metered_mw` within so many days is taken to need no baseline.
const OWN_METER_DAYS: i16 = 31;

/// The days that count for a site, latest first.
struct QuietDays {
    wanted: usize,
    days: Vec<(Date, Arc<SiteDay>)>,
}

impl QuietDays {
    const fn is_whole(&self) -> bool {
        self.days.len() == self.wanted
    }

    /// The last date from which all its days are in reach.
    fn lasts_until(&self) -> Option<Date> {
        let (oldest, _) = self.days.last().filter(|_| self.is_whole())?;
        Some(oldest.plus_days(BASELINE_REACH_DAYS))
    }
}

/// When sites were asked to draw otherwise on a day.
pub(crate) struct Calls<'o> {
    capability: &'o FleetCapability,
    /// The position of a day without commands: its plan was never released, or its award came after its review.
    uncommanded: Option<Vec<Mw>>,
    activated: Activated,
}

impl<'o> Calls<'o> {
    pub(crate) fn of(pool: &Pool<'_>, capability: &'o FleetCapability) -> Self {
        let date = capability.day().date();
        let uncommanded = pool.uncommanded(date).map(|it| it.scheduled_mw());
        Self { capability, uncommanded, activated: Activated::of(pool, date) }
    }

    pub(crate) fn intervals(&self, site: &Id) -> impl Fn(usize) -> bool {
        let (commanded, activated) = (self.capability.commanded(site), self.activated.power(site));
        move |at| {
            !activated(at).is_zero()
                || match &self.uncommanded {
                    Some(scheduled) => !scheduled[at].is_zero(),
                    None => !commanded(at).is_zero(),
                }
        }
    }

    pub(crate) fn include(&self, site: &Id) -> bool {
        (0..self.capability.day().intervals()).any(self.intervals(site))
    }
}

/// Works out again the later baselines that rest on what is known of those `sites` on a day. Gives
/// the days whose baselines changed.
pub fn renew_after(pool: &mut Draft<'_>, date: Date, sites: &BTreeSet<Id>) -> Vec<Date> {
    if sites.is_empty() {
        return Vec::new();
    }
    let reach = date.plus_days(1)..=date.plus_days(BASELINE_REACH_DAYS);
    // A baseline keeps its number of days, whatever the policy has become.
    let again = |id: &Id, baseline: &Baseline| {
        (sites.contains(id) && baseline.days[0] <= date).then_some(baseline.days.len())
    };
    let later = pool.scan::<TradingDay>(reach, Order::Ascending, usize::MAX).into_iter();
    let metered = later.filter(|(_, day)| day.is_metered()).map(|(date, _)| date);
    metered.filter(|&date| renew(pool, &pool.capability(date), again)).collect()
}

/// Works out all of a day's baselines under the present policy.
pub fn renew_all(pool: &mut Draft<'_>, capability: &FleetCapability) {
    let days = pool.settings().policy.baseline.days;
    renew(pool, capability, |_, _| Some(days));
}

/// Works out those that a day lacks, as far as there is history.
pub(crate) fn complete(pool: &mut Draft<'_>, capability: &FleetCapability) {
    renew(pool, capability, |_, _| None);
}

/// Works out again until when those sites have a baseline, from their latest readings.
pub fn renew_validity(pool: &mut Draft<'_>, sites: &BTreeSet<Id>) {
    let latest = pool.last::<Sites>(..).map(|(date, _)| date);
    let Some(latest) = latest.filter(|_| !sites.is_empty()) else { return };
    let (policy, fleet) = (&pool.settings().policy.baseline, pool.read::<Fleet>(&()));
    let recent = latest.plus_days(-OWN_METER_DAYS)..;
    let meters = pool.scan::<Meter>(recent, Order::Descending, OWN_METER_DAYS as usize);
    let needs_one = |id: &&Id| {
        fleet.0.contains_key(*id) && meters.iter().all(|(_, it)| !it.resources.contains_key(*id))
    };
    let [working, rest] = [true, false].map(|is_working| {
        let wanted = sites
            .iter()
            .filter(needs_one)
            .map(|id| (id, QuietDays { wanted: policy.days, days: Vec::new() }));
        gather(pool, latest.plus_days(1), is_working, policy, wanted.collect())
    });
    let known = pool.read::<BaselineValidity>(&());
    let until = |id| {
        Some(ValidUntil {
            working: working.get(id)?.lasts_until(),
            rest: rest.get(id)?.lasts_until(),
        })
    };
    let now = sites.iter().map(|id| (id.clone(), until(id)));
    let changed: BTreeMap<_, _> =
        now.filter(|(id, until)| known.0.get(id) != until.as_ref()).collect();
    if !changed.is_empty() {
        pool.record(Fact::BaselinesRenewed { changed });
    }
}

/// Works out the baseline of each site that needs one and has none, and each known one for which
/// `again` gives a number of days. Says whether any changed.
///
/// A site needs one on a day when it was called and read, and has no `metered_mw` of its own.
fn renew(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    again: impl Fn(&Id, &Baseline) -> Option<usize>,
) -> bool {
    let (date, policy) = (capability.day().date(), &pool.settings().policy.baseline);
    let (sites, meter) = (pool.read::<Sites>(&date), pool.read::<Meter>(&date));
    let (known, calls) = (pool.read::<Baselines>(&date), Calls::of(pool, capability));
    let needy = sites.0.keys().filter(|&id| calls.include(id) && !meter.resources.contains_key(id));
    let wanted = needy.filter_map(|id| {
        let wanted = known.0.get(id).map_or(Some(policy.days), |baseline| again(id, baseline))?;
        Some((id, QuietDays { wanted, days: Vec::new() }))
    });
    let slots = capability.day().wall_clock_slots();
    let mut baselines = BTreeMap::new();
    for (id, history) in gather(pool, date, policy.is_working_day(date), policy, wanted.collect()) {
        let baseline = history.is_whole().then(|| Arc::new(mean_of(&history, &slots)));
        if known.0.get(id) != baseline.as_ref() {
            baselines.insert(id.clone(), baseline);
        }
    }
    let has_changed = !baselines.is_empty();
    if has_changed {
        pool.record(Fact::Baselined { date, baselines });
    }
    has_changed
}

/// Goes back a day at a time for all sites at once, since a day's readings are one record.
fn gather<'i>(
    pool: &Pool<'_>,
    date: Date,
    is_working: bool,
    policy: &BaselinePolicy,
    mut histories: BTreeMap<&'i Id, QuietDays>,
) -> BTreeMap<&'i Id, QuietDays> {
    let is_alike = |&earlier: &Date| {
        // A day on which clocks change lacks an hour, or has one twice.
        let day = pool.market_day(earlier);
        policy.is_working_day(earlier) == is_working && day.intervals() == day.ordinary_intervals()
    };
    for earlier in (1..=BASELINE_REACH_DAYS).map(|back| date.plus_days(-back)).filter(is_alike) {
        let mut short = histories.iter_mut().filter(|(_, history)| !history.is_whole()).peekable();
        if short.peek().is_none() {
            break;
        }
        let Some(read) = pool.get::<Sites>(&earlier) else { continue };
        let capability = pool.capability(earlier);
        let calls = Calls::of(pool, &capability);
        for (id, history) in short {
            let quiet = read.0.get(*id).filter(|site| !site.event && !calls.include(id));
            history.days.extend(quiet.map(|site| (earlier, Arc::clone(site))));
        }
    }
    histories
}

fn mean_of(history: &QuietDays, slots: &[usize]) -> Baseline {
    let mean = |&slot: &usize| {
        let mean = Mw::mean(history.days.iter().map(|(_, site)| site.drawn.mw[slot]));
        mean.expect("a baseline has a day at least").rounded_to(WATT_PLACES).unrounded()
    };
    let (days, inputs) =
        history.days.iter().rev().map(|(date, site)| (*date, site.drawn.input.clone())).unzip();
    Baseline { days, inputs, baseline_mw: slots.iter().map(mean).collect() }
}
