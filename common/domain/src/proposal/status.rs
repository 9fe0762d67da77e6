//! Where a proposal stands, and who has voted on it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::input::Verdict;
use crate::spelt_as_in_json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ProposalStatus {
    /// Only ever seen within the decision that makes it.
    Created,
    Suspended,
    Released,
    Confirmed,
    Failed,
    Rejected,
    Expired,
    Superseded,
}

spelt_as_in_json!(ProposalStatus);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CastVote {
    pub by: Id,
    pub decision: Verdict,
    pub comment: Option<String>,
}
