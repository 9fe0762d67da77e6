//! Runs with real workers: their logs, and every way in which a run can be cut short.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::Path;
use std::time::Instant;

use serde_json::json;
use vppflow_domain::kind::Role;
use vppflow_sim::link::{Disk, LocalPlant};
use vppflow_test_support::{PATIENCE, Process, nats_server};

use super::*;

/// Its last step waits for workers that are dead.
const STUCK: &str = "steps: [{do: set up}, {kill: all}, {do: award}]
finally: [{restart: all}, {query: resources, expect: {id: [g]}}]";

fn on_a_server(scenario: &str) -> Option<(Site, Command)> {
    let site = Site::with(scenario);
    let mut command = site.command(&["s.yaml", "--server", "--nats-server"]);
    command.arg(nats_server()?);
    Some((site, command))
}

/// Signals a run once it has killed its workers.
fn signalled(signal: &str) -> Option<(Site, Option<i32>)> {
    let (site, mut command) = on_a_server(STUCK)?;
    let mut run = Process::start(&mut command);
    while !run.read_line().contains("kill all") {}
    run.signal(signal);
    Some((site, run.wait().code()))
}

#[test]
fn it_never_calls_the_server_that_the_settings_name_and_leaves_only_logs() {
    let Some((site, mut command)) = on_a_server("steps: [{do: set up}]") else { return };
    let real = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("nats://{}", real.local_addr().unwrap());
    site.write("vppflow.toml", format!("nats = {url:?}"));
    assert_says(&finish(command.env("VPPFLOW_NATS", &url), "").success(), "on a local server");
    real.set_nonblocking(true).unwrap();
    assert_eq!(real.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(site.run(&["s.yaml", "--nats", &url]).code, Some(2));

    let logs = ["approval", "award", "bid", "execution", "metering", "nats-server"];
    assert_eq!(
        site.log()["artifacts"].as_array().unwrap()[1..7],
        logs.map(|it| format!("logs/{it}.log"))
    );
    assert_eq!(fs::read_dir(site.workspace().join("logs")).unwrap().count(), logs.len());
}

#[test]
fn an_error_that_was_not_expected_fails_the_run_and_so_does_one_that_does_not_come() {
    let scenario = "expected_errors: out of paper\nsteps: [{restart: bid, disk: damaged}]";
    let Some((site, mut command)) = on_a_server(scenario) else { return };
    let finished = finish(&mut command, "");
    assert_says(&finished.stdout, r#"No worker logged the expected error "out of paper"."#);
    assert_says(&finished.stdout, "The bid worker logged: ");
    assert_says(&finished.stdout, " ERROR the redb is damaged");
    assert_eq!(site.timeline(), ["passed restart bid"]);
    assert_eq!((finished.code, &site.log()["counts"]["errors"]), (Some(1), &json!(2)));
}

#[test]
fn a_restart_does_not_hide_that_a_worker_had_ended_by_itself() {
    let Some(server) = nats_server() else { return };
    // Like a worker, `echo` prints one line. Then it ends.
    let mut plant = LocalPlant::start(&server, Path::new("echo")).unwrap();
    let await_ended = |plant: &mut LocalPlant, count| {
        let until = Instant::now() + PATIENCE;
        while plant.ended_workers().len() < count {
            assert!(Instant::now() < until, "{:?}", plant.ended_workers());
            std::thread::yield_now();
        }
    };
    await_ended(&mut plant, Role::ALL.len());
    plant.restart(&[Role::Bid], Disk::Kept).unwrap();
    await_ended(&mut plant, Role::ALL.len() + 1);
    assert_eq!(plant.ended_workers().iter().filter(|(role, _)| *role == Role::Bid).count(), 2);
}

#[test]
fn the_deadline_ends_a_wait() {
    let scenario = "deadline: 1s\nsteps: [{kill: all}, {do: set up}]\nfinally: [{restart: bid}]";
    let Some((site, mut command)) = on_a_server(scenario) else { return };
    assert_says(&finish(&mut command, "").stdout, "The deadline passed");
    assert_eq!(site.timeline().last().unwrap(), "passed restart bid");
    assert_eq!(site.log()["status"], "failed");
}

#[test]
fn an_interrupted_run_still_takes_its_finally_steps() {
    let Some((site, code)) = signalled("INT") else { return };
    let timeline = site.timeline();
    assert_eq!(timeline[timeline.len() - 2..], ["passed restart all", "passed query resources"]);
    assert_says(&(site.read("timeline.jsonl") + &site.read("run.json")), "The run was interrupted");
    assert_eq!((code, &site.log()["status"]), (Some(1), &json!("failed")));
}

#[test]
fn a_run_whose_terminal_goes_away_takes_them_too() {
    let Some((site, _)) = signalled("HUP") else { return };
    assert_eq!(site.timeline().last().unwrap(), "passed query resources");
    assert_eq!(site.log()["status"], "failed");
}

#[test]
fn a_run_that_is_killed_leaves_its_log() {
    let Some((site, code)) = signalled("KILL") else { return };
    let log = site.log();
    assert_eq!(
        (code, &log["status"], &log["fixtures"][0]["source"]),
        (None, &json!("running"), &json!("s.yaml"))
    );
    assert_eq!(log["counts"]["passed"], 3);
    assert_eq!(site.timeline()[2..], ["passed kill all"]);
}

#[test]
fn a_live_pools_time_cannot_be_set_there_and_the_step_says_so() {
    let scenario = "steps: [{do: set up, with: {mode: LIVE}}]
finally: [{advance: 2030-01-01 00:00}, {advance: 1d}]";
    let Some((site, mut command)) = on_a_server(scenario) else { return };
    assert_says(&finish(&mut command, "").success(), "a live pool has the real time");
    assert_eq!(site.timeline()[2..], ["skipped advance 2030-01-01 00:00", "skipped advance 1d"]);
}
