//! The kinds of proposal, by which an envelope names what it covers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spelt_as_in_json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ProposalType {
    Bid,
    DispatchPlan,
    EnvelopeChange,
    PoolChange,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Timescale {
    DayAhead,
    Intraday,
}

spelt_as_in_json!(ProposalType, Timescale);
