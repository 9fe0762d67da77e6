//! A site's baseline: the mean of its latest days of the same type without an event.

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::baseline::{Baseline, BaselinePolicy};
use vppflow_domain::draft::Draft;
use vppflow_domain::fact::Fact;
use vppflow_domain::id::Id;
use vppflow_domain::input::Award;
use vppflow_domain::limits::BASELINE_REACH_DAYS;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::state::{Baselines, Day, Meter, Order, Outlook, Pool, SiteDay, Sites};
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;

use crate::meters::WATT_PLACES;
use crate::review;

/// The days that count for a site, latest first.
type History = Vec<(Date, Arc<SiteDay>)>;

/// When sites were asked to draw otherwise on a day.
pub(crate) struct Calls<'o> {
    outlook: &'o Outlook,
    /// Of a day without commands: its plan was never released, or its award came after its review.
    award: Option<Arc<Award>>,
}

impl<'o> Calls<'o> {
    pub(crate) fn of(pool: &Pool<'_>, outlook: &'o Outlook) -> Self {
        Self { outlook, award: outlook.uncommanded_award(pool) }
    }

    pub(crate) fn intervals(&self, site: &Id) -> impl Fn(usize) -> bool {
        let commanded = self.outlook.commanded(site);
        move |at| match &self.award {
            Some(award) => !award.awarded_mwh.values[at].is_zero(),
            None => !commanded(at).is_zero(),
        }
    }

    fn include(&self, site: &Id) -> bool {
        (0..self.outlook.day().intervals()).any(self.intervals(site))
    }
}

/// Corrects the metered days after `date` that rest on what is known of that day's `sites`.
pub fn follow(pool: &mut Draft<'_>, date: Date, sites: &BTreeMap<Id, Arc<SiteDay>>) {
    let reach = date.plus_days(1)..=date.plus_days(BASELINE_REACH_DAYS);
    let is_stale =
        |id: &Id, baseline: &Baseline| sites.contains_key(id) && baseline.days[0] <= date;
    for (later, day) in pool.scan::<Day>(reach, Order::Ascending, usize::MAX) {
        // A day that is left with too little history waits, and its review says so.
        if day.is_metered() && renew(pool, &pool.outlook(later), is_stale) != Ok(false) {
            review::correct(pool, later);
        }
    }
}

/// Works out the baseline of each site that needs one and has none, or one that `is_stale`.
/// Says whether any changed.
///
/// A site needs one on a day when it was called and read, and has no `metered_mw` of its own.
pub fn renew(
    pool: &mut Draft<'_>,
    outlook: &Outlook,
    is_stale: impl Fn(&Id, &Baseline) -> bool,
) -> Result<bool, Refusal> {
    let date = outlook.day().date();
    let (sites, meter) = (pool.read::<Sites>(&date), pool.read::<Meter>(&date));
    let known = pool.read::<Baselines>(&date);
    let calls = Calls::of(pool, outlook);
    let wanted = sites.0.keys().filter(|&id| {
        calls.include(id)
            && !meter.resources.contains_key(id)
            && known.0.get(id).is_none_or(|baseline| is_stale(id, baseline))
    });
    let (policy, slots) = (&pool.settings().policy.baseline, outlook.day().wall_clock_slots());
    let (mut baselines, mut lack) = (BTreeMap::new(), None);
    for (id, history) in histories(pool, date, policy, wanted) {
        let baseline = (history.len() == policy.days).then(|| Arc::new(mean_of(&history, &slots)));
        if baseline.is_none() {
            lack.get_or_insert_with(|| too_little_history(id, date, history.len(), policy));
        }
        if known.0.get(id) != baseline.as_ref() {
            baselines.insert(id.clone(), baseline);
        }
    }
    let has_changed = !baselines.is_empty();
    if has_changed {
        pool.record(Fact::Baselined { date, baselines });
    }
    lack.map_or(Ok(has_changed), Err)
}

/// Goes back a day at a time for all sites at once, since a day's readings are one record.
fn histories<'i>(
    pool: &Pool<'_>,
    date: Date,
    policy: &BaselinePolicy,
    sites: impl Iterator<Item = &'i Id>,
) -> BTreeMap<&'i Id, History> {
    let mut histories: BTreeMap<&Id, History> = sites.map(|id| (id, Vec::new())).collect();
    let is_alike = |&earlier: &Date| {
        // A day on which clocks change lacks an hour, or has one twice.
        let day = pool.market_day(earlier);
        policy.is_working_day(earlier) == policy.is_working_day(date)
            && day.intervals() == day.ordinary_intervals()
    };
    for earlier in (1..=BASELINE_REACH_DAYS).map(|back| date.plus_days(-back)).filter(is_alike) {
        let mut short =
            histories.iter_mut().filter(|(_, days)| days.len() < policy.days).peekable();
        if short.peek().is_none() {
            break;
        }
        let Some(read) = pool.get::<Sites>(&earlier) else { continue };
        let outlook = pool.outlook(earlier);
        let calls = Calls::of(pool, &outlook);
        for (id, history) in short {
            let quiet = read.0.get(*id).filter(|site| !site.event && !calls.include(id));
            history.extend(quiet.map(|site| (earlier, Arc::clone(site))));
        }
    }
    histories
}

fn mean_of(history: &History, slots: &[usize]) -> Baseline {
    let mean = |&slot: &usize| {
        let mean = Mw::mean(history.iter().map(|(_, site)| site.drawn.mw[slot]));
        mean.expect("a baseline has a day at least").rounded_to(WATT_PLACES).unrounded()
    };
    let (days, inputs) =
        history.iter().rev().map(|(date, site)| (*date, site.drawn.input.clone())).unzip();
    Baseline { days, inputs, baseline_mw: slots.iter().map(mean).collect() }
}

fn too_little_history(id: &Id, date: Date, found: usize, policy: &BaselinePolicy) -> Refusal {
    let kind = if policy.is_working_day(date) { "working" } else { "rest" };
    let cause = format!(
        "The baseline of {id} for {date} takes {} {kind} days without an event, and the \
         {BASELINE_REACH_DAYS} days before it have readings of {found}",
        policy.days
    );
    Refusal::because(Code::TooLittleHistory, cause).remedy(
        "Send the `site_readings` of earlier days first, or give the resource a `metered_mw` \
         of its own in `metering`.",
    )
}
