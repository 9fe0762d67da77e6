//! What people send to set a pool up and to govern it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MarketChoice;
use crate::connection::GridConnection;
use crate::digest::Digest;
use crate::envelope::{Approval, Bounds, EnvelopeStatus, Scope};
use crate::id::{Id, Token};
use crate::limits::{UNITS_IN_A_CONTROL, check_count, check_distinct, check_text};
use crate::refusal::{Code, Refusal};
use crate::resource::Resource;
use crate::settings::{Mode, Person, Policy};
use crate::time::Timestamp;

const fn first_revision() -> u32 {
    1
}

/// Creates a pool, or replaces all of its settings.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolDocument {
    /// The current revision plus 1.
    #[serde(default = "first_revision")]
    pub revision: u32,
    /// It never changes.
    pub mode: Mode,
    /// Its time zone, currency and interval never change.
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
    /// Each is added, or replaces the one with its id.
    #[serde(default)]
    pub resources: Vec<Resource>,
    /// The ids of resources to remove.
    #[serde(default)]
    pub retire: Vec<Id>,
    /// Each is added, or replaces the one with its id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub connections: Vec<GridConnection>,
    /// The ids of connections to remove.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retire_connections: Vec<Id>,
}

/// Registers an envelope, or replaces all of it.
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
    /// At this time it is suspended, until a person sends its next revision.
    pub valid_until: Option<Timestamp>,
}

/// A person's decision on a proposal in the inbox.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Vote {
    pub proposal_id: Id,
    /// The digest of the proposal, as the person saw it. A live pool requires it.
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
    /// It has no effect. The roles that count are those in the pool's `people`.
    pub role: Option<Id>,
}

/// Halts or resumes the pool, or only some of its units.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub action: ControlAction,
    /// A `HUMAN` with the role `ops-lead`.
    pub by: Id,
    pub reason: Option<String>,
    /// The units to halt or resume. Left out, it is for the whole pool. A resume of the whole pool
    /// leaves halted the units that were halted by name.
    pub unit_ids: Option<Vec<Token>>,
}

impl Control {
    /// The checks that need no pool, which a gateway makes too.
    pub fn check(&self) -> Result<(), Refusal> {
        check_text(self.reason.as_deref(), "reason")?;
        let Some(units) = &self.unit_ids else { return Ok(()) };
        if units.is_empty() {
            return Err(Refusal::at(Code::InvalidValue, "unit_ids", "is empty")
                .remedy("Name at least one unit, or leave it out to mean the whole pool."));
        }
        check_count(units.len(), UNITS_IN_A_CONTROL, "unit_ids")?;
        check_distinct(units, "unit_ids")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ControlAction {
    Halt,
    Resume,
}

/// Says that a person has seen a firing alert, and is dealing with it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    /// The alert's `key`.
    pub key: String,
    /// Any `HUMAN` among the pool's people.
    pub by: Id,
    pub note: Option<String>,
}

/// Tells the pool that a gateway has already carried out a person's halt.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct GatewayHalt {
    /// When the gateway took the halt.
    pub at: Timestamp,
    /// The signed `control` input, as it came.
    #[schemars(with = "serde_json::Value")]
    pub control: String,
}

/// Lets time pass, so that the deadlines up to its time take effect. In a simulation, that time is
/// its `received_at`. In a live pool, the workers send the ticks.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tick {}
