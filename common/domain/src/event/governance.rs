//! What becomes of proposals and envelopes.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::digest::Digest;
use crate::envelope::{Bounds, EnvelopeStatus};
use crate::id::{Id, Token};
use crate::input::Failure;
use crate::proposal::{EnvelopeAction, ProposalRef, RequestEvidence, StreakDay};
use crate::reason::Reason;
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalReleased {
    #[serde(flatten)]
    pub proposal: ProposalRef,
    pub authority: Authority,
}

/// What released a proposal: an envelope, or people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Authority {
    Envelope { envelope_id: Id, revision: u32 },
    People { approvers: Vec<Id> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalResolved {
    #[serde(flatten)]
    pub proposal: ProposalRef,
    /// `gateways`, `timeout`, `halt`, `envelope` when that was taken away, or `simulation-gateway`.
    pub resolved_by: String,
    pub failed_records: Vec<FailedRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailedRecord {
    /// The unit.
    pub record_id: Token,
    pub error: Failure,
    /// `<kind>/<id>` of the input that brought the failure about.
    pub cause: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalRejected {
    #[serde(flatten)]
    pub proposal: ProposalRef,
    pub reasons: Vec<String>,
    pub checks: Vec<Check>,
    /// The person; `null` when the safety chain rejected it.
    pub rejected_by: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalSuperseded {
    #[serde(flatten)]
    pub proposal: ProposalRef,
    /// The later proposal; `null` when this one was only withdrawn.
    pub superseded_by: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalSuspended {
    #[serde(flatten)]
    pub proposal: ProposalRef,
    /// One sentence for each check, in the same order.
    pub reasons: Vec<String>,
    pub checks: Vec<Check>,
    /// `null` for a request that an input without a time led to.
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EnvelopeSuspended {
    pub envelope_id: Id,
    pub status: EnvelopeStatus,
    pub reason: String,
    /// The same as `reason`, as codes with figures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_codes: Vec<Reason>,
    /// The deviating days that caused it; none when it lapsed, or a fault in vppflow did.
    pub days: Vec<StreakDay>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PoolControlled {
    pub by: Id,
    pub reason: Option<String>,
    /// When a gateway carried the halt out, if it did so before the pool heard of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnitsControlled {
    /// Those of the named units for which this changes something.
    pub unit_ids: BTreeSet<Token>,
    #[serde(flatten)]
    pub control: PoolControlled,
}

/// A unit that a person has halted by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HaltedUnit {
    pub unit_id: Token,
    pub by: Id,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EnvelopeRequested {
    /// The proposal to decide.
    pub id: Id,
    pub digest: Digest,
    pub envelope_id: Id,
    pub action: EnvelopeAction,
    /// The bounds that an approval would set.
    pub bounds: Bounds,
    pub evidence: RequestEvidence,
}
