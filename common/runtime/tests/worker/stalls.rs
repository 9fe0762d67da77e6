//! Servers on which commits do not advance: the worker says why, and then goes on without a repeat.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use vppflow_client::wire::Lookup;
use vppflow_runtime::Worker;
use vppflow_test_support::nats_server;

use crate::refusals::edit;
use crate::rig::{Rig, eventually, http, stop, token};
use crate::toy::wish;

async fn await_unready(worker: &Worker, why: &str) {
    let unready = async || Some(http(worker, "/readyz").await).filter(|it| it.contains(why));
    assert!(eventually(unready).await.starts_with("HTTP/1.1 503"));
}

async fn await_ready(worker: &Worker) {
    eventually(async || http(worker, "/readyz").await.contains("200 OK").then_some(())).await;
}

#[tokio::test]
async fn a_full_disk_is_named_and_a_restart_of_the_server_mends_it() {
    let (Some(program), dir) = (nats_server(), TempDir::new().unwrap()) else { return };
    // No file of this server's can grow past 512 KiB. A shell writes the script, because a file that
    // this process has open for writing cannot be run.
    let write =
        r#"printf '#!/bin/sh\nulimit -f 1024\nexec "%s" "$@"\n' "$0" >small && chmod +x small"#;
    let written = Command::new("sh").args(["-c", write]).arg(&program).current_dir(&dir).status();
    assert!(written.unwrap().success());
    let mut rig = Rig::start(dir.path().join("small"), "").await;
    let worker = rig.worker("a").await;
    for id in 0..10 {
        rig.client.publish(&token("a"), "award", wish(id, 10, 10_000)).await.unwrap();
    }
    await_unready(&worker, "free space and then restart the server").await;
    rig.status_when(|status| status.problems.iter().any(|it| it.contains("cannot commit"))).await;

    rig.program = program;
    rig.restart_server("nats").await;
    assert_eq!(rig.check().await, 10);
    await_ready(&worker).await;
}

#[tokio::test]
async fn a_lower_bound_on_batches_is_named() {
    let mut rig = rig!("jetstream { limits { batch { max_msgs: 20 } } }");
    let worker = rig.worker("a").await;
    rig.client.publish(&token("a"), "award", wish(1, 30, 1)).await.unwrap();
    await_unready(&worker, "Set its jetstream.limits.batch.max_msgs to 1000").await;
    rig.restart_server("nats").await;
    assert_eq!(rig.check().await, 1);
}

#[tokio::test]
async fn too_few_consumers_are_named() {
    for stream in ["VPP_IN", "VPP_OUT"] {
        let rig = rig!();
        stop(rig.worker("a").await).await;
        edit(&rig, stream, |config| config["max_consumers"] = json!(4)).await;
        let worker = rig.worker("a").await;
        await_unready(&worker, "Raise max_consumers").await;
        edit(&rig, stream, |config| config["max_consumers"] = json!(-1)).await;
        await_ready(&worker).await;
    }
}

#[tokio::test]
async fn a_worker_with_a_larger_size_raises_every_bucket_as_it_starts() {
    let rig = rig!();
    let small = rig.worker_with("a", |config| config.bucket_bytes = Some(1 << 20)).await;
    rig.client.publish(&token("big"), "award", wish(1, 1, 2 << 20)).await.unwrap();
    await_unready(&small, "OBJ_VPP_DATA_big is full").await;

    stop(rig.worker_with("b", |config| config.bucket_bytes = Some(1 << 30)).await).await;
    let bucket = rig.link.stream("OBJ_VPP_DATA_big", None).await.unwrap();
    assert_eq!(bucket.max_bytes(), Some(1 << 30));
    assert_eq!(rig.check().await, 1);
}

#[tokio::test]
async fn the_part_of_a_batch_that_a_server_out_of_storage_kept_is_not_published_again() {
    let rig = rig!("jetstream { sync_interval: always, max_file_store: 3MB }");
    let start = |dir| {
        rig.worker_with(dir, |config| {
            (config.input_bytes, config.output_bytes) = (Some(100_000), Some(2_000_000));
        })
    };
    let worker = start("a").await;
    rig.send("a", wish("before", 1, 1)).await;
    // Another stream, with no limit of its own, leaves room for about half of the next batch.
    rig.api("STREAM.CREATE.OTHER", json!({"name": "OTHER", "subjects": ["other"]})).await;
    for _ in 0..3 {
        rig.link.request("other", vec![0; 1_000_000].into()).await.unwrap();
    }
    rig.client.publish(&token("a"), "award", wish("cut", 30, 10_000)).await.unwrap();
    await_unready(&worker, "out of storage").await;
    let last = rig.link.get("VPP_OUT", Lookup::Last("vpp.>")).await.unwrap().unwrap();
    assert_eq!(last.subject, "vpp.out.a.alert", "the batch was cut");

    // The worker that goes on has never seen the fault.
    drop(worker);
    rig.api("STREAM.DELETE.OTHER", Value::Null).await;
    let _worker = start("b").await;
    rig.send("a", wish("after", 1, 1)).await;
    assert_eq!(rig.check().await, 3);
}
