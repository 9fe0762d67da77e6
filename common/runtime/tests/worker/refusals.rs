//! A worker does not start, or stops, where going on would lose or repeat decisions.

use std::sync::Arc;

use serde_json::{Value, json};
use vppflow_runtime::{Error, Worker};

use crate::rig::{Rig, failure, stop};
use crate::toy::{Toy, wish};

#[track_caller]
fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{message}");
}

/// Leaves three decided inputs in the streams, and their fold in the directory `a`.
async fn work_a_little(rig: &Rig) {
    let worker = rig.worker("a").await;
    for id in 0..3 {
        rig.send("a", wish(id, 1, 1)).await;
    }
    stop(worker).await;
}

pub async fn edit(rig: &Rig, stream: &str, change: impl FnOnce(&mut Value)) {
    let mut config = rig.link.stream(stream, None).await.unwrap().config;
    change(&mut config);
    rig.api(&format!("STREAM.UPDATE.{stream}"), config).await;
}

#[tokio::test]
async fn a_directory_serves_one_worker_and_one_pair_of_streams() {
    let rig = rig!();
    let worker = rig.worker("a").await;
    assert_says(&rig.refusal("a").await, "is in use by another process");
    stop(worker).await;
    rig.api("STREAM.DELETE.VPP_OUT", Value::Null).await;
    assert_says(&rig.refusal("b").await, "the stream VPP_OUT is gone");
    rig.api("STREAM.DELETE.VPP_IN", Value::Null).await;
    assert_says(&rig.refusal("a").await, "belongs to other streams");
}

#[tokio::test]
async fn streams_that_would_break_a_promise_are_refused() {
    let rig = rig!();
    work_a_little(&rig).await;
    edit(&rig, "VPP_OUT", |config| config["allow_atomic"] = json!(false)).await;
    assert_says(&rig.refusal("a").await, "allow_atomic is");
    edit(&rig, "VPP_IN", |config| config["discard"] = json!("old")).await;
    assert_says(&rig.refusal("a").await, r#"discard is "old", and must be "new""#);
    edit(&rig, "VPP_IN", |config| config["metadata"]["vppflow.format"] = json!("3")).await;
    assert_says(&rig.refusal("a").await, "has format 3, and this release knows up to 2");
    rig.api("STREAM.DELETE.VPP_IN", Value::Null).await;
    assert_says(&rig.refusal("a").await, "the stream VPP_IN is gone");
}

#[tokio::test]
async fn settings_that_cannot_be_met_are_refused() {
    let rig = rig!("jetstream { sync_interval: always, max_file_store: 1GB }");
    assert_says(&rig.refusal("a").await, "no room for VPP_OUT with 4294967296 bytes");
    let mut config = rig.config("a");
    (config.input_bytes, config.output_bytes) = (Some(1 << 20), Some(1 << 20));
    let mut refusal = async |replicas, shards| {
        (config.replicas, config.shards) = (replicas, shards);
        Worker::start(config.clone(), Arc::new(Toy)).await.err().map(|error| error.to_string())
    };
    assert_says(&refusal(Some(3), None).await.unwrap(), "3 replicas");
    assert_says(&refusal(None, Some(0)).await.unwrap(), "shards must be from 1 to 256");
    assert_eq!(refusal(None, Some(4)).await, None);
    config.dir.set_file_name("b");
    config.shards = Some(8);
    let refused = Worker::start(config, Arc::new(Toy)).await.unwrap_err();
    assert_says(&refused.to_string(), "made with 4 shards, not 8");
}

#[tokio::test]
async fn a_server_without_jetstream_is_named_as_such() {
    let rig = rig!("accounts { A { users: [{ user: a, password: a }] } }\nno_auth_user: a");
    assert_says(&rig.refusal("a").await, "JetStream is not enabled");
}

#[tokio::test]
async fn a_purged_journal_stops_every_worker() {
    let rig = rig!();
    work_a_little(&rig).await;
    let worker = rig.worker("a").await;
    rig.api("STREAM.PURGE.VPP_OUT", json!({ "filter": "vpp.journal.*" })).await;
    assert_says(&failure(worker).await.to_string(), "has 0 of its 3 records");
    assert_says(&rig.refusal("b").await, "has inputs but no journal");
}

#[tokio::test]
async fn purged_inputs_are_refused_only_if_they_were_not_decided() {
    let rig = rig!();
    work_a_little(&rig).await;
    rig.api("STREAM.PURGE.VPP_IN", Value::Null).await;
    stop(rig.worker("a").await).await;
    rig.load(0..2).await;
    rig.api("STREAM.PURGE.VPP_IN", Value::Null).await;
    assert_says(&rig.refusal("a").await, "2 inputs were removed from VPP_IN");
    edit(&rig, "VPP_IN", |config| config["metadata"]["vppflow.inputs-lost"] = json!("2")).await;
    let _worker = rig.worker("a").await;
    assert_eq!(rig.send("a", wish("next", 0, 0)).await[0].seq, 7);
}

#[tokio::test]
async fn a_newer_journal_or_redb_is_refused() {
    let rig = rig!();
    work_a_little(&rig).await;
    let database = redb::Database::open(rig.dir.path().join("a/state.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    let labels = redb::TableDefinition::<&str, &str>::new("labels");
    transaction.open_table(labels).unwrap().insert("format", "3").unwrap();
    transaction.commit().unwrap();
    drop(database);
    assert_says(&rig.refusal("a").await, "state.redb has format 3");

    let worker = rig.worker("b").await;
    let record = r#"{"format":3,"unknown":true}"#;
    rig.link.nats().publish("vpp.commit.journal.0", record.into()).await.unwrap();
    assert!(matches!(failure(worker).await, Error::NewerFormat { found: 3, .. }));
    assert_says(&rig.refusal("c").await, "has format 3");
}
