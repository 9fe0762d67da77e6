//! Changing envelopes. Autonomy shrinks by itself, and grows only by a person.

use vppflow_domain::draft::Draft;
use vppflow_domain::envelope::{Envelope, EnvelopeStatus};
use vppflow_domain::event::*;
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{
    EnvelopeAction, EnvelopeChange, Payload, RequestEvidence, StreakDay,
};
use vppflow_domain::state::{EnvelopeState, Pool};
use vppflow_safety::Occasion;

use crate::{alerts, inbox, proposing, withdrawal};

/// Puts a revision into effect. Whoever calls this has the approvals that it needs.
pub fn enact(pool: &mut Draft<'_>, envelope: Envelope) {
    let id = envelope.id.clone();
    withdraw_request(pool, &id);
    pool.record(match pool.get::<EnvelopeState>(&id) {
        None => Event::EnvelopeRegistered(envelope.clone()),
        Some(_) => Event::EnvelopeChanged(envelope.clone()),
    });
    alerts::resolve(pool, AlertCode::EnvelopeSuspended, id);
    withdrawal::withdraw_permits(pool, &envelope);
}

/// Puts a revision that has some of the approvals it needs into the inbox, to collect the rest.
pub fn seek_approvals(pool: &mut Draft<'_>, envelope: Envelope) {
    let approvers = envelope.approval.approved_by.clone();
    let request = request(pool, EnvelopeAction::Amend, envelope, RequestEvidence::default());
    for approver in &approvers {
        inbox::approve(pool, &request.id, approver, None);
    }
}

/// Asks people for `envelope` in place of the revision in effect.
pub(crate) fn request(
    pool: &mut Draft<'_>,
    action: EnvelopeAction,
    envelope: Envelope,
    evidence: RequestEvidence,
) -> RequestRef {
    let (envelope_id, bounds) = (envelope.id.clone(), envelope.bounds);
    let previous = pool.get::<EnvelopeState>(&envelope_id).map(|old| old.envelope.clone());
    let change = EnvelopeChange { action, envelope, previous, evidence: evidence.clone() };
    let proposal =
        proposing::create(pool, None, Payload::EnvelopeChange(change.into()), Vec::new());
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
    proposing::submit(pool, None, &proposal, Occasion { time: pool.time(), replan: false });
    RequestRef { id: proposal.id.clone(), envelope_id }
}

/// Suspends an envelope if it is active, and withdraws its open request either way.
pub fn suspend(pool: &mut Draft<'_>, envelope: &Envelope, reason: &str, days: Vec<StreakDay>) {
    let id = &envelope.id;
    if envelope.status == EnvelopeStatus::Active {
        pool.record(Event::EnvelopeSuspended(EnvelopeSuspended {
            envelope_id: id.clone(),
            status: EnvelopeStatus::Suspended,
            reason: reason.to_owned(),
            days,
        }));
        let summary =
            format!("The envelope {id} is suspended, so people decide in its place. {reason}");
        alerts::raise(pool, AlertCode::EnvelopeSuspended, id, Severity::Critical, summary);
    }
    withdraw_request(pool, id);
}

pub(crate) fn has_open_request(pool: &Pool<'_>, id: &Id) -> bool {
    pool.inbox().iter().any(|waiting| waiting.envelope_id.as_ref() == Some(id))
}

fn withdraw_request(pool: &mut Draft<'_>, id: &Id) {
    for waiting in pool.inbox().iter().filter(|waiting| waiting.envelope_id.as_ref() == Some(id)) {
        proposing::supersede(pool, waiting, None);
    }
}
