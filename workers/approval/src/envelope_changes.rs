//! Changing envelopes. Autonomy shrinks by itself, and grows only by a person.

use vppflow_domain::envelope::{Envelope, EnvelopeStatus};
use vppflow_domain::event::{
    AlertCode, EnvelopeRequested, EnvelopeSuspended, Event, RequestRef, Severity,
};
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{
    EnvelopeAction, EnvelopeChange, Payload, RequestEvidence, StreakDay,
};
use vppflow_domain::reason::{self, Reason};
use vppflow_proposals as proposals;
use vppflow_safety::Trigger;
use vppflow_state::{Draft, EnvelopeState, Pool, alerts};

/// Puts a revision into effect. Whoever calls this has the approvals that it needs.
pub fn enact(pool: &mut Draft<'_>, envelope: Envelope) {
    let id = envelope.id.clone();
    withdraw_request(pool, &id);
    pool.record(match pool.get::<EnvelopeState>(&id) {
        None => Event::EnvelopeRegistered(envelope),
        Some(_) => Event::EnvelopeChanged(envelope),
    });
    alerts::resolve(pool, AlertCode::EnvelopeSuspended, id);
}

/// Asks people for `envelope` in place of the revision in effect.
pub fn request(
    pool: &mut Draft<'_>,
    action: EnvelopeAction,
    envelope: Envelope,
    evidence: RequestEvidence,
) -> RequestRef {
    let (envelope_id, bounds) = (envelope.id.clone(), envelope.bounds);
    let previous = pool.get::<EnvelopeState>(&envelope_id).map(|old| old.envelope.clone());
    let change = EnvelopeChange { action, envelope, previous, evidence: evidence.clone() };
    let proposal =
        proposals::create(pool, None, Payload::EnvelopeChange(change.into()), Vec::new());
    if action != EnvelopeAction::Amend {
        pool.record(Event::EnvelopeRequested(EnvelopeRequested {
            id: proposal.id.clone(),
            digest: proposal.digest,
            envelope_id: envelope_id.clone(),
            action,
            bounds,
            evidence,
        }));
    }
    proposals::submit(pool, None, &proposal, Trigger { time: pool.time(), replan: false });
    RequestRef { id: proposal.id.clone(), envelope_id }
}

/// Suspends an envelope if it is active, and withdraws its open request either way.
pub fn suspend(pool: &mut Draft<'_>, envelope: &Envelope, reason: Reason, days: Vec<StreakDay>) {
    let id = &envelope.id;
    if envelope.status == EnvelopeStatus::Active {
        pool.record(Event::EnvelopeSuspended(EnvelopeSuspended {
            envelope_id: id.clone(),
            status: EnvelopeStatus::Suspended,
            reason: reason.to_string(),
            reason_codes: vec![reason.clone()],
            days,
        }));
        let reasons = [reason::people_decide(id), reason];
        alerts::raise(pool, AlertCode::EnvelopeSuspended, id, Severity::Critical, reasons);
    }
    withdraw_request(pool, id);
}

pub fn has_open_request(pool: &Pool<'_>, id: &Id) -> bool {
    pool.inbox().iter().any(|waiting| waiting.envelope_id.as_ref() == Some(id))
}

fn withdraw_request(pool: &mut Draft<'_>, id: &Id) {
    for waiting in pool.inbox().iter().filter(|waiting| waiting.envelope_id.as_ref() == Some(id)) {
        proposals::supersede(pool, waiting, None);
    }
}
