//! Runs as JUnit XML: a suite for each file, and a case for each scenario.

use askama::Template;

use crate::Scenario;
use crate::node::Fault;
use crate::report::{Report, Status, StepReport};

#[derive(Template)]
#[template(path = "junit.xml")]
struct Suites<'a> {
    suites: Vec<&'a [Report]>,
    faults: &'a [Fault],
}

/// `faults` are those that kept the scenarios from running.
pub fn junit(reports: &[Report], faults: &[Fault]) -> String {
    let suites = reports.chunk_by(|a, b| a.place.file == b.place.file).collect();
    let xml = Suites { suites, faults }.render().expect("it only writes to a string");
    // XML has no way to write these, escaped or not.
    let is_unfit = |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}');
    xml.replace(is_unfit, "\u{fffd}") + "\n"
}

impl Suites<'_> {
    /// The element that says how a case ended, unless it passed.
    fn ending(&self, report: &Report) -> &'static str {
        match report.status {
            Status::Passed => "",
            Status::Skipped => "skipped",
            Status::Failed if report.counts.failed_assertions > 0 => "failure",
            Status::Failed | Status::Running => "error",
        }
    }

    fn count(&self, suite: &[Report], ending: &str) -> usize {
        suite.iter().filter(|report| self.ending(report) == ending).count()
    }

    fn seconds(&self, reports: &[Report]) -> String {
        let milliseconds: u128 = reports.iter().map(|report| report.milliseconds).sum();
        format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000)
    }

    fn message(&self, report: &Report) -> String {
        Vec::from_iter(report.reasons().iter().take(2).map(|line| line.trim())).join(": ")
    }

    fn timeline(&self, report: &Report) -> String {
        Vec::from_iter(report.timeline.iter().flat_map(StepReport::lines)).join("\n")
    }
}

impl Scenario {
    /// What a JUnit report says of it if the run is killed.
    pub fn unfinished(&self) -> Fault {
        Fault(format!("{}: the run was killed during {:?}.", self.place, self.name))
    }
}
