//! What resources and gateways send.

use std::collections::BTreeMap;
use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::{Id, Token};
use crate::resource::PowerLimit;
use crate::series::Series;
use crate::time::{Date, Timestamp};
use crate::units::{Mw, Mwh, Ratio};

/// Says what resources can do from a given time, and plans the affected days again.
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
    /// It can reduce what the resource absorbs, and never increases it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_mw: Option<PowerLimit>,
    /// What the store holds at `from`. From 100% to 110% of the capacity, it counts as full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_mwh: Option<Mwh>,
}

/// A gateway's answer to a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    /// The `digest` of the command's permit.
    pub proposal_digest: Digest,
    pub unit_id: Token,
    /// The `revision` of the command's permit. Without it, the receipt answers only the plan, and
    /// never a cut or a halt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    pub accepted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// Says that the command was not applied, because the unit already holds this revision, which
    /// is as high or higher. The pool then issues the command again with a higher one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds_revision: Option<u32>,
}

/// Why a unit did not take its command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "GivenFailure")]
pub struct Failure {
    pub code: Id,
    pub message: String,
    /// What is wrong with each field of the command, by its path.
    pub field_errors: BTreeMap<Id, Vec<String>>,
    /// It is dropped unless the pool's policy has `keep_stack_traces`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack_trace: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a text, or `code` and `message`")]
enum GivenFailure {
    Coded {
        code: Id,
        message: String,
        #[serde(default)]
        field_errors: BTreeMap<Id, Vec<String>>,
        stack_trace: Option<String>,
    },
    Text(String),
}

impl Failure {
    /// The code with which a gateway says that a unit gave no answer.
    pub const UNREACHABLE: &str = "unit_unreachable";
    /// The code with which it says that it holds a halt, which the pool is about to hear of.
    pub const HALTED: &str = "halted_at_gateway";

    /// Whether the unit said nothing. It may still be following an earlier command.
    pub fn is_silence(&self) -> bool {
        self.code.as_str() == Self::UNREACHABLE
    }

    pub fn new(code: impl Display, message: impl Into<String>) -> Self {
        let code = Id::made_of(format_args!("{code}"));
        Self { code, message: message.into(), field_errors: BTreeMap::new(), stack_trace: None }
    }
}

impl Receipt {
    /// Why the unit did not take its command, if it did not.
    pub fn failure(&self) -> Option<Failure> {
        let unexplained = || Failure::new("refused", "It gave no reason.");
        (!self.accepted).then(|| self.error.clone().unwrap_or_else(unexplained))
    }
}

impl From<GivenFailure> for Failure {
    fn from(given: GivenFailure) -> Self {
        match given {
            GivenFailure::Coded { code, message, field_errors, stack_trace } => {
                Self { code, message, field_errors, stack_trace }
            }
            GivenFailure::Text(message) => Self::new("refused", message),
        }
    }
}

/// What units delivered. Later reports replace earlier ones, interval by interval.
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

/// In a simulation, carries out a released plan and files the units' reports.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Simulate {
    pub proposal_digest: Digest,
    /// The share of its command that each unit delivers, from 0 to 5. A unit that is left out
    /// delivers all of it.
    #[serde(default)]
    pub fulfilment: BTreeMap<Token, Ratio>,
}
