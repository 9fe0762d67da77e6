//! What the plant has last said, beside what it is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Mwh, Percent};

/// One resource.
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
    /// Whether the unit has yet to answer its latest command of the day, which may be a halt.
    #[serde(default)]
    pub unanswered: bool,
}

/// How far plans count on a resource. The first that applies is given.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ResourceState {
    /// A person has halted its unit by name.
    Halted,
    /// It has a fault, or had one too recently to get work.
    Faulted,
    /// Its unit refuses the day's commands, or did too recently to get work.
    Refusing,
    /// Its unit gets no new work, and is counted on for what it last accepted.
    Silent,
    /// It fell short of its set-point, and is asked for less for a while.
    Derated,
    /// An `availability` keeps it below its own limits.
    Restricted,
    /// Nothing is known against it.
    Available,
}

vppflow_domain::spelt_as_in_json!(ResourceState);

/// One unit, summed over its resources.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UnitNow {
    pub unit_id: Token,
    /// That of its worst resource.
    pub state: ResourceState,
    /// That resource.
    pub resource_id: Id,
    pub resources: usize,
    /// `null` while it controls itself.
    pub setpoint_mw: Option<Mw>,
    /// The mean of its latest measured interval, or of as much of it as has been read. `null` if
    /// that ended over two intervals ago.
    pub delivered_mw: Option<Mw>,
    /// Its mean set-point over that same time.
    pub asked_mw: Option<Mw>,
    /// When that time ends: the earliest, if its resources differ.
    pub measured_until: Option<Timestamp>,
    /// The last readings of its stores.
    pub stored_mwh: Option<Mwh>,
    /// That of the stores that have been read.
    pub capacity_mwh: Option<Mwh>,
    pub fault: Option<String>,
    /// The time of its last reading.
    pub heard_at: Option<Timestamp>,
    /// Whether the unit has yet to answer its latest command of the day, which may be a halt.
    #[serde(default)]
    pub unanswered: bool,
}

/// What flows out of a connection: the power of the resources below it, less the expected load.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Loading {
    pub connection_id: Id,
    /// By the set-points, and by the readings of resources that have none.
    pub commanded_mw: Mw,
    /// By the readings, and by the set-points of resources that have none. `null` if none is read.
    pub measured_mw: Option<Mw>,
    pub export_mw: Option<Mw>,
    pub import_mw: Option<Mw>,
    /// The higher of the two flows, against the limit in its direction. `null` without that limit.
    /// Any flow past a limit of zero counts as 999.
    pub loading_pct: Option<Percent>,
}
