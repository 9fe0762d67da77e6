//! Insight cards, and where their figures come from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vppflow_domain::id::Id;
use vppflow_domain::reason::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Audience {
    TradingDesk,
    ResourcePool,
    OperationsDashboard,
}

vppflow_domain::spelt_as_in_json!(Audience);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    pub id: String,
    pub title: String,
    pub headline: String,
    /// What `headline` says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_codes: Vec<Reason>,
    pub metrics: Vec<Metric>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrative: Option<Narrative>,
}

/// A model's words. Each figure in them is in their source, and nothing else about them is checked.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Narrative {
    pub text: String,
    pub model: Id,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Metric {
    pub label: String,
    /// What it measures, unless `label` is the id of something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    pub value: String,
    /// What `value` says, if it is a sentence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_codes: Vec<Reason>,
    #[serde(rename = "ref")]
    pub source: ValueRef,
}

/// Leads to the very value in an event's data.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ValueRef {
    pub seq: u64,
    /// Field names and list positions, joined by dots.
    pub path: String,
}

/// A tool call behind an event, without its outputs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolCallItem {
    /// The proposal whose lineage has the call.
    pub proposal_id: Id,
    pub tool: String,
    pub inputs: Value,
    /// The `seq` of the event that holds its outputs; `null` if only `lineage` has them.
    pub outputs_seq: Option<u64>,
}
