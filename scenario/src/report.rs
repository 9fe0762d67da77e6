//! What a run's log holds.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;
use vppflow_domain::digest::Digest;
use vppflow_domain::time::Timestamp;

use crate::node::{Fault, Place};
use vppflow_sim::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A log that is left so is that of a run that was killed.
    Running,
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub scenario: String,
    #[serde(flatten)]
    pub place: Place,
    /// `nats` or `in_process`.
    pub ran_on: &'static str,
    pub status: Status,
    pub started_at: Timestamp,
    pub milliseconds: u128,
    /// The step under way.
    pub running: Option<String>,
    pub counts: Counts,
    /// What went wrong outside any step.
    pub errors: Vec<String>,
    /// Empty once it has been removed.
    pub workspace: PathBuf,
    /// The files that the run has written, within its workspace.
    pub artifacts: Vec<PathBuf>,
    pub fixtures: Vec<Fixture>,
    /// It has a file of its own, which is only added to.
    #[serde(skip)]
    pub timeline: Vec<StepReport>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    /// Those in the file, whether or not they ran.
    pub steps: usize,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub assertions: usize,
    pub failed_assertions: usize,
    /// The report's `errors`, and the steps that failed for another reason than an assertion.
    pub errors: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fixture {
    pub source: PathBuf,
    /// Within the workspace.
    pub copy: PathBuf,
    pub bytes: usize,
    pub sha256: Digest,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepReport {
    /// Counted from 1.
    pub step: usize,
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub finally: bool,
    pub status: Status,
    pub started_at: Timestamp,
    pub milliseconds: u128,
    pub assertions: usize,
    /// The types of the events that came while it ran.
    pub events: Vec<String>,
    pub details: Vec<String>,
    pub differences: Vec<Difference>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub path: String,
    /// Where the expected value is written.
    #[serde(flatten)]
    pub place: Place,
    pub expected: String,
    pub actual: String,
}

/// Why a step did not pass.
#[derive(Debug)]
pub enum Stop {
    Differs(Vec<Difference>),
    Skipped(String),
    Error(String),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Error(fault.to_string())
    }
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into().to_string())
    }
}

impl Report {
    /// Why it failed or was skipped, a line at a time, with the first cause first.
    pub fn reasons(&self) -> Vec<String> {
        let stopped = self.timeline.iter().filter(|step| step.status != Status::Passed);
        let lines = |finally| {
            stopped.clone().filter(move |it| it.finally == finally).flat_map(StepReport::lines)
        };
        lines(false).chain(self.errors.iter().cloned()).chain(lines(true)).collect()
    }
}

impl StepReport {
    /// Its status and name. Unless it passed, also its details, with expected above actual.
    pub fn lines(&self) -> Vec<String> {
        let Self { status, name, place, .. } = self;
        if *status == Status::Passed {
            return vec![format!("{status:7}  {name}")];
        }
        let mut lines = vec![format!("{status:7}  {name} ({place})")];
        lines.extend(self.details.iter().map(|detail| format!("    {detail}")));
        for Difference { path, place, expected, actual } in &self.differences {
            lines.push(format!("    {path} ({place})"));
            lines.push(format!("      expected  {expected}"));
            lines.push(format!("      actual    {actual}"));
        }
        lines
    }
}

impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
