//! The review of a metered day: what happened, what it earned, and what follows from it.

mod autonomy;
mod delivery;
mod findings;
mod scores;

pub use delivery::Delivery;
use vppflow_domain::draft::Draft;
use vppflow_domain::event::*;
use vppflow_domain::fact::Fact;
use vppflow_domain::state::{Meter, Review, ReviewKey};
use vppflow_domain::time::Date;

use crate::{alerts, gateway, settlement};
use findings::Evidence;

/// Brings a day's review and its money up to date: something that they rest on has changed.
pub fn correct(pool: &mut Draft<'_>, date: Date) {
    let day = pool.day(date);
    if day.reviewed {
        review(pool, date);
    } else if let Some(rehearsal) = day.rehearsal.checked_sub(1) {
        // Until the new rehearsal is metered, the last one's readings stand.
        settlement::settle(pool, date, ReviewKey { date, rehearsal }.report_id());
    }
}

/// Reviews a metered day. A day counts once, so this replaces any earlier review of it.
pub fn review(pool: &mut Draft<'_>, date: Date) {
    let Some(meter) = pool.get::<Meter>(&date) else { return };
    let policy = &pool.settings().policy;
    let key = ReviewKey { date, rehearsal: pool.day(date).rehearsal };
    let earlier = pool.get::<Review>(&key);

    let delivery = Delivery::of(pool, date);
    let evidence = Evidence::gather(pool, date, &meter, &delivery);
    let deviation = evidence.deviation();
    let standing = match deviation {
        None => Standing::Idle,
        Some(pct) if pct > policy.deviation_threshold_pct => Standing::Deviating,
        Some(_) => Standing::Compliant,
    };
    let findings = evidence.findings();
    let memories: Vec<_> = findings.iter().map(|finding| findings::lesson(key, finding)).collect();
    let (deviation_pct, memory_entries) = (deviation.map(|pct| pct.rounded()), memories.len());

    let review = Review {
        since: earlier.as_ref().map_or(pool.head().seq, |earlier| earlier.since),
        event: None,
        standing,
        deviation_pct,
        fulfilment: delivery.fulfilment,
        alpha: earlier.as_ref().map_or(policy.reliability_alpha, |earlier| earlier.alpha),
    };
    pool.record(Fact::Reviewed { key, review: review.into(), memories });
    settlement::settle(pool, date, key.report_id());
    for code in [AlertCode::Shortfall, AlertCode::AwardMissing, AlertCode::MeteringMissing] {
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
        updated_profiles,
        memory_entries,
        report_id: key.report_id(),
        llm_used: false,
        envelope_requests,
    }));
}
