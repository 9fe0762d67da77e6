//! Servers that die, streams that fill, backups, and inputs that kill.

use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use vppflow_runtime::local::LocalServer;
use vppflow_runtime::{Error, Worker, skip};
use vppflow_state::{History, Machine, RawInput, Transition};
use vppflow_test_support::nats_server;

use crate::rig::{Rig, eventually, failure, http, stop, token};
use crate::toy::{Toy, wish};

#[tokio::test]
async fn a_killed_server_loses_nothing_and_the_worker_carries_on() {
    let mut rig = rig!();
    let _worker = rig.worker("a").await;
    for first in [0, 100, 200] {
        rig.load(first..first + 100).await;
        rig.restart_server("nats").await;
    }
    rig.load(300..400).await;
    assert_eq!(rig.check().await, 400);
}

#[tokio::test]
async fn a_cluster_loses_nothing_with_its_leader() {
    let Some(program) = nats_server() else { return };
    let dir = TempDir::new().unwrap();
    let free = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let addresses = free.map(|listener| listener.local_addr().unwrap());
    let routes = addresses.map(|address| format!("\"nats://{address}\"")).join(", ");
    let mut servers = Vec::new();
    for (name, address) in addresses.iter().enumerate() {
        let cluster =
            format!("cluster {{ name: test, listen: \"{address}\", routes: [{routes}] }}");
        let (dir, config) =
            (dir.path().join(name.to_string()), format!("server_name: \"{name}\"\n{cluster}"));
        servers.push(LocalServer::start_with(&program, &dir, None, &config).await.unwrap());
    }
    let mut rig = Rig::on(servers, program, dir).await;
    let worker = |dir| rig.worker_with(dir, |config| config.replicas = Some(3));
    let _workers = tokio::join!(worker("a"), worker("b"));
    rig.send("big", wish("large", 1, 2 << 20)).await;
    rig.load(0..100).await;

    let outputs = rig.api("STREAM.INFO.VPP_OUT", Value::Null).await;
    drop(rig.servers.remove(outputs["cluster"]["leader"].as_str().unwrap().parse().unwrap()));
    rig.load(100..200).await;
    assert_eq!(rig.check().await, 201);

    // The last server answers for the stream too, but may be behind, and so is not believed.
    drop(rig.servers.remove(0));
    let answer = async || rig.link.api::<Value>("STREAM.INFO.VPP_OUT", &Value::Null).await.ok();
    eventually(async || answer().await.filter(|it| it["cluster"]["leader"].is_null())).await;
    assert!(rig.link.stream("VPP_OUT", None).await.unwrap_err().is_passing());
}

#[tokio::test]
async fn a_full_stream_is_loud_and_loses_nothing() {
    let rig = rig!();
    let worker = rig.worker_with("a", |config| config.output_bytes = Some(50_000)).await;
    rig.load(0..100).await;
    let unready = async || Some(http(&worker, "/readyz").await).filter(|it| it.contains("is full"));
    assert!(eventually(unready).await.starts_with("HTTP/1.1 503"));
    let is_loud = |problem: &String| problem.contains("cannot commit: the stream VPP_OUT is full");
    let status = rig.status_when(|status| status.problems.iter().any(is_loud)).await;
    assert!(status.shards.iter().any(|shard| shard.waiting > 0));

    stop(rig.worker_with("b", |config| config.output_bytes = Some(1 << 30)).await).await;
    assert_eq!(rig.check().await, 100);
    eventually(async || http(&worker, "/readyz").await.contains("200 OK").then_some(())).await;
}

#[tokio::test]
async fn a_full_input_stream_refuses_the_publisher() {
    let rig = rig!();
    let _worker = rig.worker_with("a", |config| config.input_bytes = Some(1_000)).await;
    let pool = token("a");
    rig.client.publish(&pool, "award", vec![b' '; 700]).await.unwrap();
    let refused = rig.client.publish(&pool, "award", vec![b' '; 700]).await.unwrap_err();
    assert!(refused.to_string().starts_with("the stream VPP_IN is full"), "{refused}");
    rig.status_when(|status| {
        status.problems.iter().any(|it| it.contains("% full: raise its max_bytes of 1000"))
    })
    .await;
    assert_eq!(rig.check().await, 1);
}

#[tokio::test]
async fn a_copy_of_the_server_s_directory_is_a_backup() {
    let mut rig = rig!();
    let worker = rig.worker("a").await;
    rig.send("big", wish("large", 1, 2 << 20)).await;
    rig.load(0..50).await;
    stop(worker).await;
    let copy = Command::new("cp").args(["-R", "nats", "backup"]).current_dir(&rig.dir).status();
    assert!(copy.unwrap().success());
    let worker = rig.worker("a").await;
    rig.load(50..100).await;
    rig.check().await;
    stop(worker).await;

    rig.restart_server("backup").await;
    let _rebuilt = rig.worker("b").await;
    rig.load(100..200).await;
    assert_eq!(rig.check().await, 151);
    // By now the restored journal is longer than the one that `a` folded.
    assert!(rig.refusal("a").await.contains("belongs to other streams"));
}

/// Dies of the body `poison`.
struct Frail;

impl Machine for Frail {
    fn step(&self, history: &dyn History, input: RawInput<'_>) -> Transition {
        assert!(input.body != b"poison", "poisoned");
        Toy.step(history, input)
    }

    fn skip(&self, history: &dyn History, input: RawInput<'_>, reason: &str) -> Transition {
        Toy.skip(history, input, reason)
    }

    fn query(&self, history: &dyn History, pool: &str, view: &str, body: &[u8]) -> String {
        Toy.query(history, pool, view, body)
    }
}

#[tokio::test]
async fn an_input_that_kills_workers_can_be_skipped() {
    let rig = rig!();
    stop(rig.worker("a").await).await;
    for body in [wish(1, 1, 1), wish(2, 1, 1), b"poison".into(), wish(4, 1, 1)] {
        rig.client.publish(&token("a"), "award", body).await.unwrap();
    }
    let start = |dir| Worker::start(rig.config(dir), Arc::new(Frail));
    assert!(matches!(failure(start("a").await.unwrap()).await, Error::Crashed { seq: 3, .. }));

    // With this reason, the rejection is the one that the replay gives for that body.
    let skip = async |seq| skip(&rig.connection, None, &Frail, seq, "\"poison\"").await;
    for (seq, why) in [(2, "has been decided"), (4, "input 3 comes before"), (5, "no such input")] {
        assert!(skip(seq).await.unwrap_err().to_string().contains(why), "{seq}");
    }
    assert_eq!(skip(3).await.unwrap().last().unwrap().id, "a-6");
    let _worker = start("b").await.unwrap();
    assert_eq!(rig.check().await, 4);
}
