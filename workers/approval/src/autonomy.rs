//! What the streak that ends at the latest reviewed day does to each envelope.

mod hindsight;

use std::iter::successors;
use std::sync::Arc;

use vppflow_domain::envelope::{Approval, Envelope, EnvelopeStatus};
use vppflow_domain::event::{RequestRef, Standing};
use vppflow_domain::limits::POLICY_DAYS;
use vppflow_domain::proposal::{EnvelopeAction, RequestEvidence, StreakDay};
use vppflow_domain::reason;
use vppflow_domain::settings::Policy;
use vppflow_domain::time::Timestamp;
use vppflow_state::{Draft, EnvelopeState, Order, Pool, Review, ReviewKey};

use crate::envelope_changes;

/// A streak passes over idle days. This bounds how far back that can lead.
const REVIEWS_SEARCHED: usize = 3 * POLICY_DAYS;

/// Suspends the envelopes that deviating days have forfeited, and asks for what compliant ones
/// have earned.
pub fn act(pool: &mut Draft<'_>) -> Vec<RequestRef> {
    let policy = &pool.settings().policy;
    let mut requests = Vec::new();
    for state in pool.envelopes() {
        let envelope = &state.envelope;
        let count = policy.suspend_after_deviations;
        if let Some(streak) = streak(pool, &state, Standing::Deviating, count) {
            let threshold = policy.deviation_threshold_pct;
            let reason = reason::days_deviated(threshold, count);
            envelope_changes::suspend(pool, envelope, reason, streak.days);
            continue;
        }
        if !envelope_changes::has_open_request(pool, &envelope.id)
            && let Some((action, wanted)) = next_request(policy, envelope, pool.time())
            && let count = compliant_days_needed(policy, envelope)
            && let Some(mut evidence) = streak(pool, &state, Standing::Compliant, count)
        {
            if action == EnvelopeAction::Widen {
                hindsight::weigh(pool, &state, wanted.bounds, &mut evidence);
            }
            requests.push(envelope_changes::request(pool, action, wanted, evidence));
        }
    }
    requests
}

/// After a fault in vppflow, nothing is released unattended until people have looked.
pub fn suspend_for_a_fault(pool: &mut Draft<'_>) {
    let reason = reason::fault_in_vppflow(pool.cause());
    for state in pool.envelopes() {
        envelope_changes::suspend(pool, &state.envelope, reason.clone(), Vec::new());
    }
}

/// What compliant days would ask for. Nothing, if the envelope has ended or has no bound to widen.
pub(crate) fn next_request(
    policy: &Policy,
    envelope: &Envelope,
    now: Option<Timestamp>,
) -> Option<(EnvelopeAction, Envelope)> {
    let (action, bounds) = match envelope.status {
        EnvelopeStatus::Revoked => return None,
        EnvelopeStatus::Suspended => (EnvelopeAction::Reinstate, envelope.bounds),
        EnvelopeStatus::Active => {
            (EnvelopeAction::Widen, envelope.bounds.widened(policy.widen_factor))
        }
    };
    let wanted = Envelope {
        revision: envelope.revision + 1,
        bounds,
        approval: Approval { approved_by: Vec::new() },
        status: EnvelopeStatus::Active,
        ..envelope.clone()
    };
    let has_lapsed = envelope.has_lapsed_by(now);
    (!has_lapsed && wanted.allows_more_than(envelope)).then_some((action, wanted))
}

/// How many compliant days in a row make that request.
pub(crate) const fn compliant_days_needed(policy: &Policy, envelope: &Envelope) -> usize {
    match envelope.status {
        EnvelopeStatus::Suspended => policy.reinstate_after_compliant_days,
        _ => policy.widen_after_compliant_days,
    }
}

/// The reviews that count toward the envelope's streaks, latest first.
pub(crate) fn counted_reviews(
    pool: &Pool<'_>,
    state: &EnvelopeState,
) -> impl Iterator<Item = (ReviewKey, Arc<Review>)> {
    let latest = pool.scan::<Review>(.., Order::Descending, 1);
    // Most streaks end soon, so each page is only twice as long as the one before.
    let earlier = |page: &Vec<(ReviewKey, Arc<Review>)>| {
        Some(pool.scan(..page.last()?.0, Order::Descending, 2 * page.len()))
    };
    successors(Some(latest), earlier)
        .flatten()
        .take(REVIEWS_SEARCHED)
        .filter(|(_, review)| review.standing != Standing::Idle)
        .take_while(|(_, review)| review.since >= state.counted_from)
}

/// The latest `count` days that count for the envelope, if they all have that standing.
fn streak(
    pool: &Pool<'_>,
    state: &EnvelopeState,
    standing: Standing,
    count: usize,
) -> Option<RequestEvidence> {
    if pool.head().reviews < count {
        return None;
    }
    let mut days: Vec<StreakDay> = counted_reviews(pool, state)
        .take_while(|(_, review)| review.standing == standing)
        .filter_map(|(key, review)| {
            let deviation_pct = review.deviation_pct?;
            Some(StreakDay { market_date: key.date, deviation_pct, report_id: key.report_id() })
        })
        .take(count)
        .collect();
    days.reverse();
    (days.len() == count).then_some(RequestEvidence { days, ..RequestEvidence::default() })
}
