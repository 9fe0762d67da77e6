//! The backups that `docs/backup.md` describes: `vppflow backup`, and a copy of the server's store.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use vppflow_client::wire::names::{INPUTS, OUTPUTS, pool_and_kind};
use vppflow_sim::script::Line;
use vppflow_state::RawInput;
use vppflow_test_support::{Process, Server, finish};

use crate::archive_files::ARCHIVE;
use crate::audit::{Events, replay};
use crate::dice;
use crate::rig::Rig;
use crate::workload::{Input, fleet, full_award, trading_days};

/// Enough that the plan is an object, in a stream of its own.
const RESOURCES: usize = 1_500;
const BACKED_UP: usize = 200;
/// Half of the stream has room for the large plan's commit.
const ARCHIVING: &[&str] =
    &["--archive", ARCHIVE, "--input-bytes", "512KiB", "--output-bytes", "5MiB"];
const BUCKET: &str = "OBJ_VPP_DATA_large";

#[test]
fn a_copy_of_the_store_restores_the_pools_as_they_were() {
    let Some((mut lost, inputs)) = in_business(&[]) else { return };
    let before = lost.audit();
    lost.servers.kill_all();
    copy(&lost, "nats-0", &lost, "backup");
    lost.servers.revive();
    lost.start_worker("a", &[]);
    lost.play(&inputs[BACKED_UP..BACKED_UP + 50]);
    lost.stop_workers();

    let mut restored = Rig::start(1).unwrap();
    restored.servers.kill_all();
    fs::remove_dir_all(restored.path("nats-0")).unwrap();
    copy(&lost, "backup", &restored, "nats-0");
    restored.servers.revive();

    // This directory has folded decisions that the backup lacks.
    copy(&lost, "a", &restored, "ahead");
    let mut ahead = restored.vppflow(&["worker", "--attached", "--dir", "ahead"]);
    let mut ahead = Process::start(ahead.stderr(restored.log_file("ahead")));
    restored.wait_for("a refusal", |_| ahead.ended().is_some());
    assert!(restored.log("ahead").contains("If the streams were made anew or restored, empty"));
    carry_on(restored, &[], &before, &inputs);
}

#[test]
fn a_backup_taken_amid_traffic_restores_the_pools_and_their_archive_elsewhere() {
    let Some((mut lost, inputs)) = in_business(ARCHIVING) else { return };
    lost.wait_for("a trim", |rig| rig.trimmed() > 0);
    let before = lost.audit();
    lost.start_worker("a", ARCHIVING);
    lost.offer(&inputs[BACKED_UP..]);
    assert!(lost.run(&["backup", "backup"]).success().contains("and their archive"));
    assert!(lost.run(&["backup", "backup"]).stderr.contains("it is not empty"));

    let restored = Rig::start(3).unwrap();
    copy(&lost, "backup", &restored, "backup");
    drop(lost);
    let restore = ["restore", "backup", "--archive", ARCHIVE, "--replicas", "3"];
    let file = restored.path("backup/VPP_OUT.snapshot");
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[1..]).unwrap();
    assert!(restored.run(&restore).stderr.contains("its copy of VPP_OUT is damaged"));
    fs::write(&file, whole).unwrap();
    let folder = restored.path("backup/archive").read_dir().unwrap().next().unwrap().unwrap();
    let (files, away) = (folder.path().join(OUTPUTS), restored.path("away"));
    fs::rename(&files, &away).unwrap();
    assert!(restored.run(&restore).stderr.contains("is missing or damaged. Use another backup"));
    fs::rename(away, files).unwrap();
    restored.run(&restore).success();
    carry_on(restored, ARCHIVING, &before, &inputs);
}

#[test]
fn a_restore_takes_running_workers_back_to_the_backup() {
    let Some(server) = Server::start() else { return };
    let run = |command: &str, input: Value| {
        finish(server.vppflow().args(command.split(' ')), input.to_string())
    };
    let found = |pool: &str| {
        run(&format!("send {pool} pool - --json"), json!({"id": pool, "mode": "SIMULATION"}))
            .success()
    };
    let mut workers = ["a", "b"].map(|dir| server.worker(dir, &["--archive", ARCHIVE]));
    found("kept");
    run("backup backup --no-archive", Value::Null).success();
    found("forgotten");

    assert!(run("restore backup", Value::Null).stderr.contains("give --replace"));
    assert!(found("forgotten").contains("\"DUPLICATE\""));
    run("restore backup --replace", Value::Null).success();
    assert!(found("kept").contains("\"DUPLICATE\""));
    assert!(found("forgotten").contains("\"ACCEPTED\""));
    assert!(workers.iter_mut().all(|worker| worker.ended().is_none()));
    run("audit forgotten", Value::Null).success();
}

#[test]
fn a_durable_watch_that_outlives_a_restore_stops_rather_than_drop_events() {
    let Some(mut rig) = Rig::start(1) else { return };
    let found = |rig: &Rig, pool| {
        let mut send = rig.vppflow(&["send", pool, "pool", "-"]);
        finish(&mut send, json!({"id": pool, "mode": "SIMULATION"}).to_string()).success();
    };
    rig.start_worker("a", &[]);
    found(&rig, "kept");
    let arguments = ["watch", "--topic", "result", "--from-start", "--durable", "pager"];
    let mut watch = Process::start(rig.vppflow(&arguments).stderr(rig.log_file("watch")));
    assert!(watch.read_line().contains("kept"));
    rig.stop_workers();
    rig.servers.kill_all();
    copy(&rig, "nats-0", &rig, "backup");
    rig.servers.revive();
    rig.start_worker("a", &[]);
    found(&rig, "forgotten");
    assert!(watch.read_line().contains("forgotten"));

    rig.stop_workers();
    rig.servers.kill_all();
    fs::remove_dir_all(rig.path("nats-0")).unwrap();
    copy(&rig, "backup", &rig, "nats-0");
    rig.servers.revive();
    rig.start_worker("new", &[]);
    found(&rig, "later");
    rig.wait_for("the watch to stop", |_| watch.ended().is_some());
    assert!(rig.log("watch").contains("as after a restore"), "{}", rig.log("watch"));
}

/// A large pool has its plan, and the first inputs of other pools are decided.
fn in_business(flags: &[&str]) -> Option<(Rig, Vec<Input>)> {
    let (mut rig, inputs) = (Rig::start(1)?, trading_days(BACKED_UP + 100, &mut dice()));
    rig.start_worker("a", flags);
    rig.offer(&fleet("large", RESOURCES, 10));
    rig.play(&inputs[..BACKED_UP]);
    rig.play(&[full_award("large", RESOURCES, "2026-03-15")]);
    assert!(rig.bytes_in(BUCKET) > 0);
    Some((rig, inputs))
}

/// Sends again what the backup lacks. The pools must then be as if there had been no disaster.
fn carry_on(mut restored: Rig, flags: &[&str], before: &Events, inputs: &[Input]) {
    let line = |Input { pool, kind, body }: &Input| {
        Line::of_input(RawInput { pool: pool.as_str(), kind, body, at: None })
    };
    let (mut kept, mut missing) = (restored.stored(INPUTS, "vpp.>"), inputs.to_vec());
    kept.extend(restored.archived(INPUTS).into_iter().map(|(seq, (message, _))| (seq, message)));
    for (pool, _) in kept.values().map(|input| pool_and_kind(&input.subject)) {
        if let Some(at) = missing.iter().position(|it| it.pool.as_str() == pool) {
            missing.remove(at);
        }
    }
    restored.start_worker("new", flags);
    // The reader of results is durable, and so past these already.
    let archived = restored.archived(OUTPUTS).into_values().map(|(message, _)| message);
    let stored = restored.stored(OUTPUTS, "vpp.out.*.result").into_values();
    restored.traffic().count_results(archived.chain(stored));
    // The audit wants at least one that was acknowledged.
    restored.play(&[&missing[..], &fleet("later", 1, 1)].concat());

    let after = restored.audit();
    assert!(after["large"] == before["large"], "the large pool's history has changed");
    let lines: Vec<_> = inputs.iter().map(line).collect();
    for (pool, unbroken) in replay(lines.iter().map(String::as_str)) {
        assert!(after[&pool] == unbroken, "{pool} differs from one that had no disaster");
    }
}

pub fn copy(from: &Rig, name: &str, to: &Rig, new_name: &str) {
    finish(Command::new("cp").arg("-R").arg(from.path(name)).arg(to.path(new_name)), "").success();
}
