//! What resources, gateways and meters send.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::{Id, Token};
use crate::resource::PowerLimit;
use crate::series::Series;
use crate::time::{Date, Timestamp};
use crate::units::{Mw, Mwh, Price, Ratio};

/// Says what resources can do from a time on, and plans the affected days again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Availability {
    pub from: Timestamp,
    /// Left out, the limits hold until others are sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    pub resources: Vec<ResourceAvailability>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceAvailability {
    pub id: Id,
    /// It can lower the resource's own limit, and never raises it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_mw: Option<PowerLimit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_mw: Option<PowerLimit>,
    /// What it holds at `from`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_mwh: Option<Mwh>,
}

/// A gateway's answer to a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub proposal_digest: Digest,
    pub unit_id: Token,
    pub accepted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

/// Why a unit did not take its command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "GivenFailure")]
pub struct Failure {
    pub code: Id,
    pub message: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a text, or `code` and `message`")]
enum GivenFailure {
    Coded { code: Id, message: String },
    Text(String),
}

impl From<GivenFailure> for Failure {
    fn from(given: GivenFailure) -> Self {
        match given {
            GivenFailure::Coded { code, message } => Self { code, message },
            GivenFailure::Text(message) => {
                Self { code: Id::made_of(format_args!("refused")), message }
            }
        }
    }
}

/// What units delivered. Later reports overlay earlier ones.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Execution {
    pub market_date: Date,
    pub proposal_digest: Digest,
    pub reports: Vec<Report>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub unit_id: Token,
    pub delivered_mw: Series<Option<Mw>>,
}

/// Has the simulation gateway carry a released plan out and file the reports.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Simulate {
    pub proposal_digest: Digest,
    /// The share of its command that each unit delivers; 1 for a unit that is left out.
    #[serde(default)]
    pub fulfilment: BTreeMap<Token, Ratio>,
}

/// The meter's readings for a day, which start its review and settlement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Metering {
    pub market_date: Date,
    /// The pool's total, net of baselines.
    pub metered_mw: Series<Mw>,
    /// The real-time price. Without it the review runs now, and settlement waits for `prices`.
    #[serde(default, alias = "actual_price_yuan_per_mwh", skip_serializing_if = "Option::is_none")]
    pub actual_price_per_mwh: Option<Series<Price>>,
    /// Readings of single resources, which overlay earlier ones by id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ResourceMetering>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceMetering {
    pub id: Id,
    pub metered_mw: Series<Mw>,
}
