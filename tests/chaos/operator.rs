//! What an operator sees and does when something is wrong.

use std::process::Command;

use serde_json::{Value, json};
use vppflow_client::wire::names::{INPUTS, OUTPUTS};
use vppflow_test_support::{Process, skip};

use crate::dice;
use crate::rig::Rig;
use crate::workload::{fleet, full_award, trading_days};

/// Room for a worker and a large fleet, and not for the fleet's plan.
const MEMORY_KIB: usize = 120_000;

#[test]
fn full_streams_are_loud_and_go_on_once_they_are_raised() {
    let Some(mut rig) = Rig::start(1) else { return };
    let inputs = trading_days(300, &mut dice());
    rig.start_worker("a", &["--input-bytes", "150KiB", "--output-bytes", "150KiB"]);
    rig.offer(&inputs);
    rig.wait_for("a refusal", |rig| rig.traffic().seen().refusals > 0);
    let status = rig.await_status(1, "cannot commit: the stream VPP_OUT is full");
    let filling =
        |line: &str| line.contains(INPUTS) && line.contains("raise its max_bytes of 153600");
    assert!(status.lines().any(filling), "{status}");
    assert!(!status.contains("Inputs waiting: 0."), "{status}");
    let is_loud = |line: &str| line.contains("ERROR") && line.contains(OUTPUTS);
    assert!(rig.log("a").lines().any(is_loud));

    // Another worker raises the limits. The first needs no restart.
    rig.start_worker("b", &["--input-bytes", "1GiB", "--output-bytes", "1GiB"]);
    rig.kill_worker("b");
    rig.settle();
    assert!(rig.await_status(0, "All is well.").contains("Inputs decided: 300."));
    rig.audit();
}

#[test]
fn an_input_that_kills_every_worker_is_found_with_status_and_skipped() {
    if !cfg!(target_os = "linux") {
        return skip("only Linux limits a process's data").unwrap_or_default();
    }
    let Some(mut rig) = Rig::start(1) else { return };
    rig.start_worker("a", &[]);
    rig.play(&fleet("vast", 20_000, 20));
    rig.stop_workers();
    // The fourth input is the fatal one. The other pools fill every shard, its own among them.
    let behind = trading_days(60, &mut dice());
    rig.offer(&[full_award("vast", 20_000, "2026-03-15")]);
    rig.offer(&behind);
    rig.wait_for("every ack", |rig| rig.traffic().seen().acknowledged.len() == 64);

    for name in ["a", "b"] {
        let mut worker = short_of_memory(&rig, name);
        rig.wait_for("the worker's death", |_| worker.ended().is_some());
        assert!(rig.log(name).contains("memory allocation of"), "{}", rig.log(name));
    }
    let status = rig.run(&["status", "--json"]);
    assert_eq!(status.code, Some(1));
    let status: Value = serde_json::from_str(&status.stdout).unwrap();
    assert_eq!(status["problems"][0], "no worker is running: start `vppflow worker`");
    let next = status["shards"].as_array().unwrap().iter().map(|shard| &shard["next"]);
    let oldest = next.filter(|it| !it.is_null()).min_by_key(|it| it["seq"].as_u64()).unwrap();
    assert_eq!(json!([oldest["seq"], oldest["pool"], oldest["kind"]]), json!([4, "vast", "award"]));

    let skip = |seq| rig.run(&["skip", seq, "--reason", "Workers run out of memory on it"]);
    assert!(skip("4").success().contains("skipped"));
    for (seq, why) in [("4", "it has been decided"), ("65", "there is no such input")] {
        let refused = skip(seq);
        assert!(refused.code == Some(1) && refused.stderr.contains(why), "{refused:?}");
    }

    let worker = short_of_memory(&rig, "a");
    rig.workers.insert("a".into(), worker);
    rig.settle();
    assert!(rig.await_status(0, "All is well.").contains("Inputs decided: 64."));
    // The inputs do not say what was skipped, so a replay decides the award.
    let events = rig.audit_but_for(Some("vast"));
    let result: Value = serde_json::from_str(events["vast"].last().unwrap()).unwrap();
    assert_eq!(result["data"]["outcome"], "REJECTED");
    assert_eq!(result["data"]["error"]["code"], "skipped");
    assert!(result.to_string().contains("Workers run out of memory on it"));
}

fn short_of_memory(rig: &Rig, name: &str) -> Process {
    let worker = rig.vppflow(&["worker", "--attached", "--threads", "1", "--dir", name]);
    let script = format!(r#"ulimit -c 0; ulimit -d {MEMORY_KIB}; exec "$@""#);
    let mut limited = Command::new("/bin/sh");
    limited.args(["-c", &script, "sh"]).arg(worker.get_program()).args(worker.get_args());
    limited.env_clear().envs(worker.get_envs().filter_map(|(name, value)| Some((name, value?))));
    // Stacks count against the limit, so their number must not follow the machine's cores.
    limited.envs([("TOKIO_WORKER_THREADS", "2"), ("RAYON_NUM_THREADS", "1")]);
    Process::start(limited.current_dir(rig.path("")).stderr(rig.log_file(name)))
}
