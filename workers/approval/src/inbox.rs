//! What becomes of the proposals that wait for a person.

use vppflow_domain::envelope::{Approval, Envelope};
use vppflow_domain::event::{Authority, Event, ProposalRejected};
use vppflow_domain::id::Id;
use vppflow_domain::input::Verdict;
use vppflow_domain::proposal::{Payload, Proposal};
use vppflow_proposals as proposals;
use vppflow_safety::Ruling;
use vppflow_state::{Draft, Fact, ProposalState};

use crate::{envelope_changes, settings};

/// Counts a person's approval, and releases the proposal once it has enough.
pub fn approve(pool: &mut Draft<'_>, proposal_id: &Id, by: &Id, comment: Option<String>) {
    let has_voted = |state: &ProposalState| state.votes.iter().any(|vote| vote.by == *by);
    if !pool.proposal_named(proposal_id).is_some_and(|state| has_voted(&state)) {
        let (proposal_id, by) = (proposal_id.clone(), by.clone());
        pool.record(Fact::Voted { proposal_id, by, verdict: Verdict::Approve, comment });
    }
    release_if_approved(pool, proposal_id);
}

pub fn release_if_approved(pool: &mut Draft<'_>, proposal_id: &Id) {
    let Some(state) = pool.proposal_named(proposal_id) else { return };
    let proposal = pool.proposal(state.seq);
    match vppflow_safety::examine_approved(pool, &state, pool.time()) {
        Ruling::Suspended(_) => {}
        Ruling::Rejected(breaches) => proposals::reject(pool, &proposal, breaches),
        Ruling::Cleared(clearance) => {
            let authority = clearance.authority.clone();
            proposals::release(pool, &proposal, clearance);
            enact_change(pool, &proposal, authority);
        }
    }
}

fn enact_change(pool: &mut Draft<'_>, proposal: &Proposal, authority: Authority) {
    match (&proposal.payload, authority) {
        (Payload::EnvelopeChange(change), Authority::People { approvers }) => {
            let approval = Approval { approved_by: approvers };
            envelope_changes::enact(pool, Envelope { approval, ..change.envelope.clone() });
        }
        (Payload::PoolChange(change), _) => settings::enact_approved(pool, change.settings.clone()),
        _ => {}
    }
}

/// Ends a proposal on one person's word.
pub fn reject(pool: &mut Draft<'_>, state: &ProposalState, by: &Id, comment: Option<String>) {
    let proposal_id = &state.reference.proposal_id;
    let reason = match &comment {
        Some(comment) => format!("{by} rejected it: {comment}"),
        None => format!("{by} rejected it."),
    };
    let verdict = Verdict::Reject;
    pool.record(Fact::Voted { proposal_id: proposal_id.clone(), by: by.clone(), verdict, comment });
    pool.record(Event::ProposalRejected(ProposalRejected {
        proposal: state.reference.clone(),
        reasons: vec![reason],
        checks: Vec::new(),
        rejected_by: Some(by.clone()),
    }));
    proposals::reminders::end(pool, proposal_id);
}
