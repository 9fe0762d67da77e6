//! The items of the views that programs outside the pipeline read, such as the console.

mod briefing;
mod cards;
mod day;
mod reply;
mod track_record;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use briefing::*;
pub use cards::*;
pub use day::*;
pub use reply::*;
pub use track_record::*;

use crate::digest::Digest;
use crate::event::{Alert, PoolControlled};
use crate::settings::{PersonKey, Settings};
use crate::time::{Date, Timestamp};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub pool: String,
    #[serde(flatten)]
    pub settings: Settings,
    pub halted: bool,
    /// Who halted it, and why.
    pub halt: Option<PoolControlled>,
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

/// An event's data, with its `seq` and time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Dated{T}")]
pub struct Dated<T> {
    pub seq: u64,
    pub time: Option<Timestamp>,
    #[serde(flatten)]
    pub data: T,
}

/// An alert as it stands now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AlertItem {
    #[serde(flatten)]
    pub alert: Alert,
    pub raised_at: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
}
