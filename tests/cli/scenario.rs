//! `vppflow scenario` itself: what it refuses, what it fails, and what it leaves behind.

mod matching;
mod on_a_server;
mod reading;
mod running;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use vppflow_test_support::{Finished, finish, vppflow};

use crate::pool::parse;

/// One 10 MW engine with no envelope, so that every plan waits.
const PLANT: &str = "
routines:
  set up:
    defaults: {mode: SIMULATION, market: hubei}
    steps:
      - send: pool
        body: {mode: $mode, market: $market, people: [{id: lead, kind: HUMAN, roles: [ops-lead, admin]}]}
      - send: resources
        body: {resources: [{id: g, unit_id: u, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}]}
  award:
    defaults: {date: 2026-03-15, mwh: {all_day: 1}}
    steps:
      - send: award
        body: {market_date: $date, awarded_mwh: $mwh, clearing_price_per_mwh: {all_day: 400}}
";

/// A directory to run scenarios in.
pub struct Site(TempDir);

impl Site {
    pub fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write("plant.yaml", PLANT);
        site
    }

    /// With `s.yaml`, in which that text starts on line 3.
    fn with(scenario: &str) -> Self {
        let site = Self::new();
        site.write("s.yaml", format!("scenario: S\nuse: plant.yaml\n{scenario}\n"));
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = vppflow();
        command
            .current_dir(self.0.path())
            .args(["scenario", "--runs", "vppflow-runs"])
            .args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.command(arguments), "")
    }

    /// That of the only run so far.
    fn workspace(&self) -> PathBuf {
        let runs: Vec<_> = fs::read_dir(self.path("vppflow-runs")).unwrap().collect();
        assert_eq!(runs.len(), 1);
        runs[0].as_ref().unwrap().path()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.workspace().join(file)).unwrap()
    }

    fn log(&self) -> Value {
        parse(&self.read("run.json"))
    }

    /// Each step that ran, as its status and its name.
    fn timeline(&self) -> Vec<String> {
        let told = |step: Value| format!("{} {}", step["status"], step["name"]).replace('"', "");
        self.read("timeline.jsonl").lines().map(parse).map(told).collect()
    }
}

/// What a scenario prints as it fails.
#[track_caller]
fn failure(scenario: &str) -> String {
    let finished = Site::with(scenario).run(&["s.yaml"]);
    assert_eq!(
        (finished.code, &*finished.stderr),
        (Some(1), ""),
        "{scenario}\n{}",
        finished.stdout
    );
    finished.stdout
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[test]
fn only_a_failed_run_leaves_a_directory_by_default() {
    let dir = tempfile::tempdir().unwrap();
    let run = |mode: &str| {
        let text =
            format!("scenario: A pool\nsteps:\n  - send: pool\n    body: {{mode: {mode}}}\n");
        fs::write(dir.path().join("a.yaml"), text).unwrap();
        let code = finish(vppflow().current_dir(dir.path()).args(["scenario", "a.yaml"]), "").code;
        (code, dir.path().join("vppflow-runs").exists())
    };
    assert_eq!([run("SIMULATION"), run("DREAM")], [(Some(0), false), (Some(1), true)]);
}
