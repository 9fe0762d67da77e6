//! What people send to set a pool up and to govern it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MarketChoice;
use crate::connection::GridConnection;
use crate::digest::Digest;
use crate::envelope::{Approval, Bounds, EnvelopeStatus, Scope};
use crate::id::Id;
use crate::resource::Resource;
use crate::settings::{Mode, Person, Policy};
use crate::time::Timestamp;

const fn first_revision() -> u32 {
    1
}

/// Creates a pool, or replaces its settings whole.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolDocument {
    /// The current revision plus 1.
    #[serde(default = "first_revision")]
    pub revision: u32,
    pub mode: Mode,
    #[serde(default)]
    pub market: MarketChoice,
    #[serde(default)]
    pub policy: Policy,
    #[serde(default)]
    pub people: Vec<Person>,
}

/// Adds, replaces and retires resources and connections.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FleetChange {
    #[serde(default)]
    pub resources: Vec<Resource>,
    #[serde(default)]
    pub retire: Vec<Id>,
    /// Each is added, or replaces the one with its id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub connections: Vec<GridConnection>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retire_connections: Vec<Id>,
}

/// Registers an envelope, or replaces it whole.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvelopeDocument {
    /// The current revision plus 1.
    #[serde(default = "first_revision")]
    pub revision: u32,
    pub scope: Scope,
    pub bounds: Bounds,
    /// A live pool counts the signer alone, whoever is named here.
    #[serde(default)]
    pub approval: Approval,
    /// `ACTIVE` or `REVOKED`.
    #[serde(default)]
    pub status: EnvelopeStatus,
    pub valid_until: Option<Timestamp>,
}

/// A person's decision on a proposal in the inbox.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Vote {
    pub proposal_id: Id,
    /// It must be the proposal's. Only a simulation does without it.
    pub digest: Option<Digest>,
    pub decision: Verdict,
    pub approver: Approver,
    pub comment: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Reject,
}

crate::spelt_as_in_json!(Verdict);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approver {
    pub id: Id,
    /// Only a claim: the roles that count are those in the pool's `people`.
    pub role: Option<Id>,
}

/// Stops everything, or starts it again.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub action: ControlAction,
    pub by: Id,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ControlAction {
    Halt,
    Resume,
}

/// A gateway has carried out a person's halt by itself, and tells the pool.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct GatewayHalt {
    /// When the gateway took the halt.
    pub at: Timestamp,
    /// The signed `control` input, as it came.
    #[schemars(with = "serde_json::Value")]
    pub control: String,
}

/// Has deadlines act. In a simulation its time is its `received_at`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tick {}
