//! How the index of what happened to each proposal is kept.

use vppflow_domain::digest::Digest;
use vppflow_domain::event::Event;
use vppflow_domain::id::Id;

use crate::{Mention, MentionKey, Mentions, Pool, ProposalByDigest};

impl Pool<'_> {
    /// Indexes the latest event, if it is about a proposal.
    pub(super) fn mention_event(&mut self, event: &Event) {
        if let Some(found) = subject(event).and_then(|it| self.get::<ProposalByDigest>(&it)) {
            let key = MentionKey { proposal: found.0, seq: self.head.seq };
            self.put(&key, Mentions(vec![Mention::Event]));
        }
    }

    pub(super) fn mention(&mut self, proposal_id: &Id, mention: Mention) {
        if let Some(state) = self.proposal_named(proposal_id) {
            let key = MentionKey { proposal: state.seq, seq: self.head.seq };
            self.update(&key, |Mentions(all)| all.push(mention));
        }
    }
}

/// The digest of the proposal that an event follows up.
fn subject(event: &Event) -> Option<Digest> {
    Some(match event {
        Event::ProposalSuspended(it) => it.proposal.digest,
        Event::ProposalReleased(it) => it.proposal.digest,
        Event::ProposalConfirmed(it) | Event::ProposalFailed(it) => it.proposal.digest,
        Event::ProposalRejected(it) => it.proposal.digest,
        Event::ProposalExpired(it) => it.digest,
        Event::ProposalSuperseded(it) => it.proposal.digest,
        Event::DispatchCommand(it) => it.permit.digest(),
        Event::GatewayReceipt(it) => it.proposal_digest,
        Event::ExecutionRecorded(it) => it.proposal_digest,
        _ => return None,
    })
}
