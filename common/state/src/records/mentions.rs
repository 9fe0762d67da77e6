//! The index of what happened to each proposal, so that its history is found without a search.

use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::proposal::CastVote;
use vppflow_domain::time::Timestamp;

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
