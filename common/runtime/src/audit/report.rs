//! What an audit found.

use serde::Serialize;
use serde_json::Value;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Token;
use vppflow_domain::refusal::Code;
use vppflow_domain::spelt_as_in_json;

/// How many findings and differences a report lists, and how many interrupted inputs.
const LISTED_MOST: usize = 100_000;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub pool: Token,
    /// Whether nothing was found.
    pub passed: bool,
    /// The hash of the last link, worked out from the first on.
    pub head: Digest,
    pub records: u64,
    pub events: u64,
    /// Inputs that no worker has decided yet.
    pub waiting: u64,
    pub kept_heads: Vec<KeptHead>,
    /// The inputs that no rule decided. That they were is the journal's word.
    pub interrupted: Vec<Interrupted>,
    /// The records that an earlier release decided otherwise than this one would. Their money agrees.
    pub earlier_rules: Vec<Place>,
    pub findings: Vec<Finding>,
    /// Findings, differences and interrupted inputs past the most that are listed.
    pub unlisted: u64,
    #[serde(skip)]
    listed: usize,
}

/// One of a pool's inputs, with its decision.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Place {
    /// Counts them from 1, as they were found.
    pub record: u64,
    /// The sequence that the input's publisher got in its ack.
    pub input_seq: Option<u64>,
    /// `<kind>/<id>` of the input.
    pub cause: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct KeptHead {
    pub head: Digest,
    /// `null` if the chain has no such link.
    pub at: Option<Place>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Interrupted {
    pub at: Place,
    /// `skipped` or `internal_error`.
    pub code: Code,
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub fault: Fault,
    /// `null` for one about the whole.
    pub at: Option<Place>,
    pub message: String,
    pub differences: Vec<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// A decision's hash is not that of its content.
    Changed,
    Dropped,
    Reordered,
    Unreadable,
    InputChanged,
    InputMissing,
    /// The input leads to another decision than the recorded one.
    DecisionDiffers,
    /// Subscribers were told something else than the journal has.
    EventsDiffer,
    HeadNotFound,
    ExportIncomplete,
}

spelt_as_in_json!(Fault);

/// One field. A side that lacks it is left out, which is not the same as `null`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The `seq` of the event, if the field is in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<u64>,
    /// The event's type or the fact's name, then field names and list positions, joined by dots.
    pub field: String,
    /// In the journal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recomputed: Option<Value>,
    /// In place of `recomputed`, where the fault is `events_differ`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published: Option<Value>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "record {}", self.record)?;
        match (&self.cause, self.input_seq) {
            (Some(cause), Some(seq)) => write!(formatter, " ({cause}, input {seq})"),
            (None, Some(seq)) => write!(formatter, " (input {seq})"),
            (_, None) => Ok(()),
        }
    }
}

impl Report {
    pub(super) fn new(pool: &Token, heads: &[Digest]) -> Self {
        Self {
            pool: pool.clone(),
            passed: true,
            head: Digest::default(),
            records: 0,
            events: 0,
            waiting: 0,
            kept_heads: heads.iter().map(|&head| KeptHead { head, at: None }).collect(),
            interrupted: Vec::new(),
            earlier_rules: Vec::new(),
            findings: Vec::new(),
            unlisted: 0,
            listed: 0,
        }
    }

    pub(super) fn find(&mut self, fault: Fault, at: Option<&Place>, message: impl Into<String>) {
        self.passed = false;
        if self.has_room() {
            let (at, message) = (at.cloned(), message.into());
            self.findings.push(Finding { fault, at, message, differences: Vec::new() });
        }
    }

    /// Adds to the latest finding.
    pub(super) fn detail(&mut self, difference: Difference) {
        if self.has_room()
            && let Some(finding) = self.findings.last_mut()
        {
            finding.differences.push(difference);
        }
    }

    pub(super) fn note(&mut self, interrupted: Interrupted) {
        self.unlisted += u64::from(!list(&mut self.interrupted, interrupted));
    }

    pub(super) fn note_earlier_rules(&mut self, at: &Place) {
        self.unlisted += u64::from(!list(&mut self.earlier_rules, at.clone()));
    }

    fn has_room(&mut self) -> bool {
        let has_room = self.listed < LISTED_MOST;
        self.listed += usize::from(has_room);
        self.unlisted += u64::from(!has_room);
        has_room
    }
}

/// Notes are no faults, so they have room of their own. False when that is full.
fn list<T>(notes: &mut Vec<T>, note: T) -> bool {
    let has_room = notes.len() < LISTED_MOST;
    notes.extend(has_room.then_some(note));
    has_room
}
