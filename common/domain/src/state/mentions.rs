//! The index of what happened to each proposal, so that its history is found without a search.

use serde::{Deserialize, Serialize};

use super::{CastVote, Index, Pool, ProposalByDigest};
use crate::digest::Digest;
use crate::event::Event;
use crate::id::Id;
use crate::time::Timestamp;

/// A proposal, and a place in its pool's order. Both are the `seq` of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MentionKey {
    pub proposal: u64,
    pub seq: u64,
}

/// What concerned a proposal from one event until the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mentions(pub Vec<Mention>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mention {
    /// The event itself.
    Event,
    Voted {
        time: Option<Timestamp>,
        cause: String,
        vote: CastVote,
    },
    VoteLapsed {
        time: Option<Timestamp>,
        cause: String,
        by: Id,
    },
}

impl Index for MentionKey {
    fn encode(&self) -> String {
        format!("{}/{}", self.proposal.encode(), self.seq.encode())
    }

    fn decode(text: &str) -> Option<Self> {
        let (proposal, seq) = text.split_once('/')?;
        Some(Self { proposal: Index::decode(proposal)?, seq: Index::decode(seq)? })
    }
}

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
