//! What a pool asks of an agent's trace, and what the audit of a trace found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::limits::{EVIDENCE_REQUIREMENTS, check_count, check_text};
use crate::refusal::{Code, Refusal};
use crate::spelt_as_in_json;

/// What an agent's trace must show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Requirements {
    /// The paths that must have been written.
    pub required_artifacts: Vec<String>,
    /// Whether a verifier must have passed. Left out, one must if there are `verifier_commands`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verifier_required: Option<bool>,
    /// Whole shell commands, of which one must have passed after the last write.
    pub verifier_commands: Vec<String>,
}

impl Requirements {
    pub fn needs_verifier(&self) -> bool {
        self.verifier_required.unwrap_or(!self.verifier_commands.is_empty())
    }

    pub fn check(&self, path: &str) -> Result<(), Refusal> {
        for (name, texts) in [
            ("required_artifacts", &self.required_artifacts),
            ("verifier_commands", &self.verifier_commands),
        ] {
            check_count(texts.len(), EVIDENCE_REQUIREMENTS, format_args!("{path}.{name}"))?;
            for (at, text) in texts.iter().enumerate() {
                let path = format!("{path}.{name}[{at}]");
                check_text(Some(text), &path)?;
                if text.trim().is_empty() {
                    return Err(Refusal::at(Code::InvalidValue, path, "is blank")
                        .remedy("Fill it in, or take it out."));
                }
            }
        }
        Ok(())
    }
}

/// How much of a run its trace shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TraceSummary")]
pub struct Summary {
    /// Whether the run's end was observed.
    pub complete: bool,
    /// Whether each tool call has one result after it, under an id that no other call has.
    pub tool_linkage_valid: bool,
    /// The code of each kind of thing that was not observed.
    pub observation_gaps: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CompletionStatus {
    /// Every artifact was written, and a verifier passed.
    Verified,
    /// A required artifact is missing, or the verifier failed or never ran.
    Blocked,
    /// The run used up its rounds.
    Exhausted,
    /// No verifier was required, and none proves the work.
    Unverified,
}

/// What a trace shows of the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Completion {
    pub status: CompletionStatus,
    pub can_complete: bool,
    pub reason: String,
    /// The tool calls that it rests on.
    pub evidence_ids: Vec<String>,
    pub missing_artifacts: Vec<String>,
}

/// What an agent says of its own work. A field that it leaves out is not claimed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub status: Option<String>,
    pub can_complete: Option<bool>,
    pub reason: Option<String>,
    pub missing_artifacts: Option<Vec<String>>,
}

/// A field in which a claim and the recomputed completion disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ClaimDifference")]
pub enum Difference {
    Status,
    CanComplete,
    MissingArtifacts,
}

spelt_as_in_json!(CompletionStatus, Difference);

/// A trace's claim, held against what the trace shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TraceAudit")]
pub struct Audit {
    pub run_id: Id,
    pub summary: Summary,
    /// Whether the trace holds a claim.
    pub persisted_available: bool,
    /// Its last claim.
    pub persisted: Option<Claim>,
    pub recomputed: Completion,
    /// `null` without a claim.
    pub agreement: Option<bool>,
    pub differences: Vec<Difference>,
}
