//! A pool at a glance, and its alerts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;
pub use vppflow_domain::event::{Acknowledged, HaltedUnit};
use vppflow_domain::event::{Alert, PoolControlled};
use vppflow_domain::settings::{PersonKey, Settings};
use vppflow_domain::time::{Date, Timestamp};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub pool: String,
    #[serde(flatten)]
    pub settings: Settings,
    pub halted: bool,
    /// Who halted it, and why.
    pub halt: Option<PoolControlled>,
    /// The units that are halted by name. They stay so when the whole pool resumes.
    #[serde(default)]
    pub halted_units: Vec<HaltedUnit>,
    /// The former approvers who can halt the pool, and reject the change that waits for no quorum.
    #[serde(default)]
    pub may_veto: Vec<PersonKey>,
    pub resources: usize,
    /// How many proposals wait for a person.
    pub inbox: usize,
    pub firing_alerts: u64,
    /// The days that are awarded and not yet reviewed.
    pub open_days: Vec<Date>,
    pub last_reviewed: Option<Date>,
    /// When the workers next wake a live pool.
    pub next_deadline: Option<Timestamp>,
    /// The `seq` of the latest event.
    pub seq: u64,
    /// The head of the pool's hash chain.
    pub chain: Digest,
}

/// An alert as it stands now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AlertItem {
    #[serde(flatten)]
    pub alert: Alert,
    pub raised_at: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
    /// It lapses when the alert resolves, or rises in severity.
    pub acknowledged: Option<Acknowledged>,
}
