//! What the plant has last said, beside what it is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Mwh};

/// One resource, as of the pool's latest input that had a time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NowItem {
    pub resource_id: Id,
    pub unit_id: Token,
    pub state: ResourceState,
    /// `null` while it controls itself.
    pub setpoint_mw: Option<Mw>,
    /// Its mean from the start of an interval to its last reading of power.
    pub measured_mw: Option<Mw>,
    /// Its last reading of the level.
    pub stored_mwh: Option<Mwh>,
    pub fault: Option<String>,
    /// The time of its last reading.
    pub heard_at: Option<Timestamp>,
}

/// How far plans count on a resource. The first that applies is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ResourceState {
    /// It has a fault, or had one too recently to get work.
    Faulted,
    /// Its unit refuses the day's commands, or did too recently to get work.
    Refusing,
    /// Its unit gets no new work, and is counted on for what it last accepted.
    Silent,
    /// It fell short of its set-point, and is asked for less for a while.
    Derated,
    /// Nothing is known against it.
    Available,
}

vppflow_domain::spelt_as_in_json!(ResourceState);
