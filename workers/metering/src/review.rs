//! The review of a metered day: what happened, and what it earned.

mod day_ahead_alone;
mod findings;
mod gap;
mod lessons;
mod scores;

use std::collections::BTreeSet;

use vppflow_domain::event::{
    AlertCode, Event, ResourceProfileUpdated, ReviewCompleted, Severity, Standing,
};
use vppflow_domain::time::Date;
use vppflow_plant::{Delivery, Fleet, FleetCapability};
use vppflow_state::alerts::unit_day;
use vppflow_state::{Draft, Fact, Review, ReviewKey, alerts};

use self::findings::DayFigures;
use crate::meters::{self, Readout};
use crate::settlement;

/// Brings a day's review and its money up to date: something that they rest on has changed.
pub fn correct(pool: &mut Draft<'_>, date: Date) -> Option<ReviewCompleted> {
    let day = pool.day(date);
    if !day.is_metered() || day.awaits_parts {
        return None;
    }
    let capability = pool.capability(date);
    match day.rehearsal.checked_sub(1).filter(|_| !day.reviewed) {
        None => review(pool, &capability),
        // Until the new rehearsal is metered, the last one's readings stand. The new reports do
        // not go with them, so the resources' contributions wait.
        Some(rehearsal) => {
            let (readout, key) = (read_meters(pool, &capability)?, ReviewKey { date, rehearsal });
            settlement::settle_for_the_pool(pool, &capability, &readout, key.report_id());
            None
        }
    }
}

/// Has a day wait for the rest of its readings.
pub fn put_off(pool: &mut Draft<'_>, date: Date) {
    settlement::set_pending(pool, date, true);
}

/// The day's readings. If they make no total, a person is told, and the day waits.
fn read_meters(pool: &mut Draft<'_>, capability: &FleetCapability) -> Option<Readout> {
    let date = capability.day().date();
    let wait = |pool: &mut Draft<'_>, lack| {
        put_off(pool, date);
        alerts::raise(pool, AlertCode::MeteringMissing, date, Severity::Warning, [lack]);
    };
    meters::read(pool, capability).map_err(|lack| wait(pool, lack)).ok()
}

/// Reviews a metered day. A day counts once, so this replaces any earlier review of it.
pub fn review(pool: &mut Draft<'_>, capability: &FleetCapability) -> Option<ReviewCompleted> {
    let readout = read_meters(pool, capability)?;
    let (date, policy) = (capability.day().date(), &pool.settings().policy);
    let key = ReviewKey { date, rehearsal: pool.day(date).rehearsal };
    let earlier = pool.get::<Review>(&key);
    let since = earlier.as_ref().map_or(pool.head().seq, |earlier| earlier.since);

    meters::watch(pool, capability, &readout);
    let settled = settlement::settle(pool, capability, &readout, key.report_id());
    let foresight = earlier.as_ref().and_then(|earlier| earlier.foresight);
    let (gap, foresight) = settled
        .as_ref()
        .and_then(|settled| gap::explain(pool, capability, settled, foresight))
        .unzip();

    let delivery = Delivery::of(capability, &pool.reports(date), &readout.own);
    let figures = DayFigures::gather(pool, capability, &readout, &delivery);
    let deviation = figures.deviation();
    let standing = match deviation {
        None => Standing::Idle,
        Some(pct) if pct > policy.deviation_threshold_pct => Standing::Deviating,
        Some(_) => Standing::Compliant,
    };
    let findings = figures.findings();
    let resources = settled.as_ref().filter(|_| gap.is_some()).map(|settled| &settled.resources);
    let units = lessons::of_units(capability, &delivery, resources);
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
        by_resource: delivery.by_resource,
        alpha: earlier.as_ref().map_or(policy.reliability_alpha, |earlier| earlier.alpha),
        topics: memories.iter().map(|memory| memory.topic.clone()).collect(),
        foresight,
    };
    pool.record(Fact::Reviewed { key, review: review.into(), units: units.into(), memories });
    close_alerts(pool, date);

    let updated_profiles = scores::rework(pool, key, delivery.resources);
    if !updated_profiles.is_empty() {
        let update =
            ResourceProfileUpdated { market_date: date, profiles: updated_profiles.clone() };
        pool.record(Event::ResourceProfileUpdated(update));
    }
    Some(ReviewCompleted {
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
        envelope_requests: Vec::new(),
    })
}

/// Ends the alerts on a day that has been reviewed, and on its units.
fn close_alerts(pool: &mut Draft<'_>, date: Date) {
    if pool.head().firing_alerts == 0 {
        return;
    }
    for code in [
        AlertCode::Shortfall,
        AlertCode::AwardMissing,
        AlertCode::MeteringMissing,
        AlertCode::PermitOutlastsEnvelope,
        AlertCode::PowerForecastMissing,
        AlertCode::SiteRested,
        AlertCode::StoreNotReady,
        AlertCode::ReserveNotHeld,
        AlertCode::ConnectionOverloaded,
    ] {
        alerts::resolve(pool, code, date);
    }
    let (fleet, day) = (pool.read::<Fleet>(&()), pool.day(date));
    let units = fleet.0.values().map(|resource| &resource.unit_id).chain(day.commands.keys());
    for unit in units.collect::<BTreeSet<_>>() {
        for code in [AlertCode::CommandRefused, AlertCode::ReceiptMissing, AlertCode::DeliveryOff] {
            alerts::resolve(pool, code, unit_day(unit, date));
        }
    }
}
