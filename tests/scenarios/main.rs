//! Every scenario here and every drill in `examples`, each as a test of its own.
//!
//! All run in process, and are audited. The founding cases, the drills and those in `on-a-server`
//! also run through a server, where they must give the very bytes that `vppflow run` gives for their inputs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use vppflow_domain::time::Timestamp;
use vppflow_pipeline::Pipeline;
use vppflow_scenario::{Scenario, load};
use vppflow_state::{InMemory, Machine, RawInput};
use vppflow_test_support::{checkout, finish, nats_server, vppflow};

const DIRECTORIES: [&str; 2] = ["tests/scenarios", "examples/drills"];
const ALSO_ON_A_SERVER: [&str; 3] = ["founding", "on-a-server", "drills"];

fn main() -> ExitCode {
    let trials = match load(&DIRECTORIES.map(PathBuf::from)) {
        Ok(scenarios) => scenarios.iter().flat_map(trials).collect(),
        Err(faults) => {
            let fail = |fault: String| Trial::test(fault.clone(), || Err(fault.into()));
            faults.iter().map(ToString::to_string).map(fail).collect()
        }
    };
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trials(scenario: &Scenario) -> Vec<Trial> {
    let (file, name) = (scenario.place.file.to_string(), scenario.name.clone());
    let stem = file.trim_start_matches("tests/scenarios/").trim_end_matches(".yaml");
    let title = |way| format!("{way}::{}::{name}", stem.replace('/', "::"));
    let (in_process, on_a_server) = (title("in_process"), title("server"));
    let kills = scenario.kills_workers();
    let needs_a_server = kills || ALSO_ON_A_SERVER.iter().any(|part| file.contains(part));

    let case = (file.clone(), name.clone());
    let mut trials = vec![Trial::test(in_process, move || {
        // With no workers to kill, it must get as far as that step and say so.
        play(&case.0, &case.1, None, if kills { "skipped" } else { "passed" })
    })];
    trials.extend(needs_a_server.then(|| {
        Trial::ignorable_test(on_a_server, move || match nats_server() {
            Some(program) => {
                play(&file, &name, Some(&program), "passed").map(|()| Completion::Completed)
            }
            None => Ok(Completion::ignored_with("there is no nats-server")),
        })
    }));
    trials
}

fn play(file: &str, name: &str, server: Option<&Path>, status: &str) -> Result<(), Failed> {
    let (runs, mut command) = (tempfile::tempdir()?, vppflow());
    command.current_dir(checkout()).args(["scenario", file, "--only", name, "--runs"]);
    command.arg(runs.path());
    if let Some(program) = server {
        command.args(["--server", "--nats-server"]).arg(program);
    }
    let finished = finish(&mut command, "");
    let printed = format!("{}{}", finished.stdout, finished.stderr);
    let workspace = fs::read_dir(runs.path())?.next().ok_or_else(|| printed.clone())??.path();
    let read = |name| fs::read_to_string(workspace.join(name));
    let log: Value = serde_json::from_str(&read("run.json")?)?;
    if log["status"] != status || finished.code != Some(0) {
        drop(runs.keep());
        return Err(printed.into());
    }
    // A live pool's events have the server's time, which no replay of the scenario's inputs has.
    let inputs = read("inputs.jsonl")?;
    if server.is_none() {
        audit(&inputs)?;
    } else if !inputs.contains(r#""mode":"LIVE""#) {
        assert_eq!(read("outputs.jsonl")?, finish(vppflow().args(["run", "-"]), inputs).success());
    }
    Ok(())
}

/// An audit takes the planner's answers from the record, and must arrive at each decision again.
fn audit(inputs: &str) -> Result<(), Failed> {
    #[derive(Deserialize)]
    struct Line {
        pool: String,
        kind: Option<String>,
        at: Option<Timestamp>,
        body: Option<Box<RawValue>>,
        raw: Option<String>,
    }
    let mut history = InMemory::default();
    for line in inputs.lines() {
        let Line { pool, kind: Some(kind), at, body, raw } = serde_json::from_str(line)? else {
            continue;
        };
        let body = raw.or(body.map(|it| it.get().into())).unwrap_or_default();
        let input = RawInput { pool: &pool, kind: &kind, body: body.as_bytes(), at };
        let step = Pipeline.step(&history, input);
        if Pipeline.replay(&history, input, &step.decision).decision.hash != step.decision.hash {
            return Err(format!("An audit decides this otherwise: {line}").into());
        }
        history.commit(step.changes);
    }
    Ok(())
}
