//! The lines of a canonical trace.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::time::Timestamp;

use crate::Json;

/// The version of the format that this release writes, and the latest that it reads.
pub const FORMAT_VERSION: u32 = 1;

/// The names of the decisions that completion goes by.
pub(crate) const CLAIM: &str = "completion_decision";
pub(crate) const EXHAUSTION: &str = "rounds_exhausted";

/// One line of a canonical trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TraceEvent {
    pub run_id: Id,
    /// Counts a trace's events from 1, with no gap.
    pub sequence: u64,
    #[serde(flatten)]
    pub observed: Observation,
}

/// An event that has no place in a trace yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Observation {
    /// The same on a tool call and its result. For a model call, the response's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correlation_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "payload", rename_all = "snake_case")]
pub enum Happening {
    RunStart(RunStart),
    ModelCall(ModelCall),
    ToolCall(ToolCall),
    ToolResult(ToolResult),
    Decision(Decision),
    Gap(Gap),
    RunEnd(RunEnd),
}

/// The first event of every trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunStart {
    pub format_version: u32,
    pub source: Source,
    /// `null` when nobody said.
    pub runtime_revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

/// The form that a trace first had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Native,
    Typed,
    Nemo,
    /// The history of a proposal.
    Vppflow,
}

vppflow_domain::spelt_as_in_json!(Source);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelCall {
    pub response_id: Option<String>,
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub tool: String,
    /// Completion reads a file's `path` and a shell's `command`.
    pub arguments: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint_url: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejected_before_execution: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolResult {
    pub tool: String,
    pub output: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// The source reported an error, a block or a status other than success.
    pub error: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejected_before_execution: bool,
}

/// Something that was decided or reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// `completion_decision` or `rounds_exhausted`; in a proposal's history, an event's type,
    /// `vote` or `vote_lapsed`.
    pub name: String,
    /// `<kind>/<id>` of the input that brought it about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub data: Json,
}

/// Something that was not observed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gap {
    pub code: Id,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocation_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunEnd {
    /// In the source's own word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
}

impl RunStart {
    pub(crate) const fn of(source: Source) -> Self {
        let format_version = FORMAT_VERSION;
        Self { format_version, source, runtime_revision: None, task_id: None, model: None }
    }
}

impl ToolResult {
    pub(crate) fn is_success(&self) -> bool {
        !self.error && !self.rejected_before_execution && self.exit_code.is_none_or(|it| it == 0)
    }
}

impl Happening {
    pub(crate) fn decision(name: &str, data: Json) -> Self {
        Self::Decision(Decision { name: name.into(), cause: None, data })
    }

    pub(crate) fn gap(code: &str) -> Self {
        Self::Gap(Gap { code: Id::made_of(format_args!("{code}")), invocation_id: None })
    }

    pub(crate) fn under(self, correlation_id: &str) -> Observation {
        Observation { correlation_id: Some(correlation_id.into()), ..self.into() }
    }
}

impl From<Happening> for Observation {
    fn from(what: Happening) -> Self {
        Self { correlation_id: None, round: None, time: None, what }
    }
}
