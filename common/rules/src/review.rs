//! The review of a metered day: what happened, what it earned, and what follows from it.

mod autonomy;
mod delivery;
mod findings;
mod gap;
mod hindsight;
mod lessons;
mod scores;

pub use autonomy::{compliant_days_needed, counted_reviews, next_request};
pub use delivery::Delivery;
use vppflow_domain::draft::Draft;
use vppflow_domain::event::*;
use vppflow_domain::fact::Fact;
use vppflow_domain::state::{Outlook, Review, ReviewKey};
use vppflow_domain::time::Date;

use crate::meters::{self, Readout};
use crate::{alerts, gateway, settlement};
use findings::DayFigures;

/// Brings a day's review and its money up to date: something that they rest on has changed.
pub fn correct(pool: &mut Draft<'_>, date: Date) {
    let day = pool.day(date);
    if !day.is_metered() || day.awaits_parts {
        return;
    }
    let outlook = pool.outlook(date);
    match day.rehearsal.checked_sub(1).filter(|_| !day.reviewed) {
        None => review(pool, &outlook),
        // Until the new rehearsal is metered, the last one's readings stand. The new reports do
        // not go with them, so the resources' contributions wait.
        Some(rehearsal) => {
            if let Some(readout) = read_meters(pool, &outlook) {
                let report_id = ReviewKey { date, rehearsal }.report_id();
                settlement::settle_for_the_pool(pool, &outlook, &readout, report_id);
            }
        }
    }
}

/// Has a day wait for the rest of its readings.
pub fn put_off(pool: &mut Draft<'_>, date: Date) {
    settlement::set_pending(pool, date, true);
}

/// The day's readings. If they make no total, a person is told, and the day waits.
fn read_meters(pool: &mut Draft<'_>, outlook: &Outlook) -> Option<Readout> {
    let date = outlook.day().date();
    let wait = |pool: &mut Draft<'_>, lack| {
        put_off(pool, date);
        alerts::raise(pool, AlertCode::MeteringMissing, date, Severity::Warning, lack);
    };
    meters::read(pool, outlook).map_err(|lack| wait(pool, lack)).ok()
}

/// Reviews a metered day. A day counts once, so this replaces any earlier review of it.
pub fn review(pool: &mut Draft<'_>, outlook: &Outlook) {
    let Some(readout) = read_meters(pool, outlook) else { return };
    let (date, policy) = (outlook.day().date(), &pool.settings().policy);
    let key = ReviewKey { date, rehearsal: pool.day(date).rehearsal };
    let earlier = pool.get::<Review>(&key);
    let since = earlier.as_ref().map_or(pool.head().seq, |earlier| earlier.since);

    meters::watch(pool, outlook, &readout);
    let settled = settlement::settle(pool, outlook, &readout, key.report_id());
    let foresight = earlier.as_ref().and_then(|earlier| earlier.foresight);
    let (gap, foresight) = settled
        .as_ref()
        .and_then(|settled| gap::explain(pool, outlook, settled, foresight))
        .unzip();

    let delivery = Delivery::of(pool, outlook);
    let figures = DayFigures::gather(pool, date, &readout.total, &delivery);
    let deviation = figures.deviation();
    let standing = match deviation {
        None => Standing::Idle,
        Some(pct) if pct > policy.deviation_threshold_pct => Standing::Deviating,
        Some(_) => Standing::Compliant,
    };
    let findings = figures.findings();
    let resources = settled.as_ref().filter(|_| gap.is_some()).map(|settled| &settled.resources);
    let units = lessons::of_units(outlook, &delivery, resources);
    let memories: Vec<_> =
        findings.iter().map(|it| lessons::of_finding(key, it, gap, &units)).collect();
    let (deviation_pct, memory_entries) = (deviation.map(|pct| pct.rounded()), memories.len());

    let review = Review {
        since,
        event: None,
        standing,
        deviation_pct,
        metered_mw: readout.total,
        fulfilment: delivery.fulfilment,
        alpha: earlier.as_ref().map_or(policy.reliability_alpha, |earlier| earlier.alpha),
        topics: memories.iter().map(|memory| memory.topic.clone()).collect(),
        foresight,
    };
    pool.record(Fact::Reviewed { key, review: review.into(), units: units.into(), memories });
    for code in [
        AlertCode::Shortfall,
        AlertCode::AwardMissing,
        AlertCode::MeteringMissing,
        AlertCode::PermitOutlastsEnvelope,
    ] {
        alerts::resolve(pool, code, date);
    }

    gateway::close(pool, date);

    let updated_profiles = scores::rework(pool, key, delivery.resources);
    if !updated_profiles.is_empty() {
        let update =
            ResourceProfileUpdated { market_date: date, profiles: updated_profiles.clone() };
        pool.record(Event::ResourceProfileUpdated(update));
    }
    let envelope_requests = autonomy::act(pool);
    pool.record(Event::ReviewCompleted(ReviewCompleted {
        market_date: date,
        deviation_pct,
        standing,
        corrected: earlier.is_some(),
        findings,
        gap,
        updated_profiles,
        memory_entries,
        report_id: key.report_id(),
        llm_used: false,
        envelope_requests,
    }));
}
