//! The two kinds of backup that `docs/backup.md` describes.

use std::fs;
use std::process::Command;

use futures_util::StreamExt;
use serde_json::{Value, json};
use vppflow_client::wire::decode;
use vppflow_client::wire::names::{INPUTS, OUTPUTS, pool_and_kind};
use vppflow_sim::script::Line;
use vppflow_state::RawInput;
use vppflow_test_support::{PATIENCE, Process, finish};

use crate::audit::{Events, replay};
use crate::dice;
use crate::rig::Rig;
use crate::workload::{Input, fleet, full_award, trading_days};

/// Enough that the plan is an object, in a stream of its own.
const RESOURCES: usize = 1_500;
const BUCKET: &str = "OBJ_VPP_DATA_large";

#[test]
fn a_copy_of_the_store_restores_the_pools_as_they_were() {
    let Some((mut lost, inputs)) = in_business() else { return };
    let before = lost.audit();
    lost.servers.kill_all();
    copy(&lost, "nats-0", &lost, "backup");
    lost.servers.revive();
    lost.start_worker("a", &[]);
    lost.play(&inputs[100..150]);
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
    carry_on(restored, &before, &inputs);
}

#[test]
fn snapshots_of_the_streams_restore_the_pools_while_publishers_carry_on() {
    let Some((mut lost, inputs)) = in_business() else { return };
    let before = lost.audit();
    lost.offer(&inputs[100..150]);
    let snapshots = [OUTPUTS, BUCKET, INPUTS].map(|stream| Snapshot::take(&lost, stream));
    drop(lost);

    let restored = Rig::start(1).unwrap();
    snapshots.iter().for_each(|snapshot| snapshot.restore(&restored));
    carry_on(restored, &before, &inputs);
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

/// A large pool has its plan, and the first 100 of 200 inputs of other pools are decided.
fn in_business() -> Option<(Rig, Vec<Input>)> {
    let (mut rig, inputs) = (Rig::start(1)?, trading_days(200, &mut dice()));
    rig.start_worker("a", &[]);
    rig.offer(&fleet("large", RESOURCES, 10));
    rig.offer(&[full_award("large", RESOURCES, "2026-03-15")]);
    rig.play(&inputs[..100]);
    assert!(rig.bytes_in(BUCKET) > 0);
    Some((rig, inputs))
}

/// Sends again what the backup lacks. The pools must then be as if there had been no disaster.
fn carry_on(mut restored: Rig, before: &Events, inputs: &[Input]) {
    let line = |Input { pool, kind, body }: &Input| {
        Line::of_input(RawInput { pool: pool.as_str(), kind, body, at: None })
    };
    let (kept, mut missing) = (restored.stored(INPUTS, "vpp.>"), inputs.to_vec());
    for (pool, _) in kept.values().map(|input| pool_and_kind(&input.subject)) {
        if let Some(at) = missing.iter().position(|it| it.pool.as_str() == pool) {
            missing.remove(at);
        }
    }
    restored.start_worker("new", &[]);
    restored.play(&missing);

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

/// What JetStream's snapshot API gives for a stream.
struct Snapshot {
    stream: &'static str,
    /// Its settings and its state.
    head: Value,
    chunks: Vec<Vec<u8>>,
}

impl Snapshot {
    fn take(rig: &Rig, stream: &'static str) -> Self {
        let (nats, mut chunks) = (rig.link.nats(), Vec::new());
        let inbox = nats.new_inbox();
        let reply = rig.runtime.block_on(async {
            let mut deliveries = nats.subscribe(inbox.clone()).await.unwrap();
            let (call, request) =
                (format!("STREAM.SNAPSHOT.{stream}"), json!({"deliver_subject": inbox}));
            let reply: Value = rig.link.api(&call, &request).await.unwrap();
            loop {
                let chunk =
                    tokio::time::timeout(PATIENCE, deliveries.next()).await.unwrap().unwrap();
                if chunk.payload.is_empty() {
                    assert!(chunk.status.is_none_or(|it| it.is_success()), "{chunk:?}");
                    return reply;
                }
                chunks.push(chunk.payload.to_vec());
                if let Some(ack) = chunk.reply {
                    nats.publish(ack, "".into()).await.unwrap();
                }
            }
        });
        Self { stream, head: json!({"config": reply["config"], "state": reply["state"]}), chunks }
    }

    fn restore(&self, rig: &Rig) {
        let reply = rig.api(&format!("STREAM.RESTORE.{}", self.stream), &self.head);
        let (nats, subject) = (rig.link.nats(), reply["deliver_subject"].as_str().unwrap());
        let inbox = nats.new_inbox();
        rig.runtime.block_on(async {
            let mut acks = nats.subscribe(inbox.clone()).await.unwrap();
            // An empty chunk ends it, and its ack says how it went.
            for chunk in self.chunks.iter().cloned().chain([Vec::new()]) {
                let (subject, inbox) = (subject.to_owned(), inbox.clone());
                nats.publish_with_reply(subject, inbox, chunk.into()).await.unwrap();
                let ack = tokio::time::timeout(PATIENCE, acks.next()).await.unwrap().unwrap();
                if !ack.payload.is_empty() {
                    decode::<Value>(&ack.payload, self.stream).unwrap();
                }
            }
        });
    }
}
