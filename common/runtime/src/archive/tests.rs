//! The archiver, killed after each of its steps.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};
use vppflow_client::wire::{PATIENCE, objects};
use vppflow_client::{Client, Connection};

use super::*;
use crate::local::LocalServer;
use crate::simulation::toy::{Toy, wish};
use crate::{Worker, WorkerConfig};

const SHARDS: u16 = 2;
const POOL: &str = "pool";

/// By stream and sequence: each message's subject, body and data.
type Messages = BTreeMap<(&'static str, u64), (String, Bytes, Option<Bytes>)>;

async fn replay(link: &Link, archive: Option<&Archive>) -> Messages {
    let mut all = Messages::new();
    for stream in [OUTPUTS, INPUTS] {
        let everything = vec!["vpp.>".into()];
        let mut replay = Replay::open(link, archive.cloned(), stream, everything, 0).await.unwrap();
        while let Some(chunk::Archived { message, data }) = replay.next().await.unwrap() {
            all.insert((stream, message.seq), (message.subject, message.body, data));
        }
    }
    all
}

/// What any step of the archiver changes: the messages in each stream, and the files.
async fn progress(link: &Link, dir: &Path) -> [u64; 5] {
    fn files(dir: &Path) -> u64 {
        let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
        entries.map(|it| 1 + files(&it.path())).sum()
    }
    let state = async |name: &str| link.stream(name, None).await.unwrap().state;
    let bucket = objects::stream_of(&objects::bucket_of(POOL));
    let (outputs, inputs, bucket) =
        (state(OUTPUTS).await, state(INPUTS).await, state(&bucket).await);
    [
        outputs.messages,
        inputs.messages,
        bucket.messages,
        state(CATALOGUE).await.last_seq,
        files(dir),
    ]
}

#[tokio::test]
async fn an_archiver_that_dies_at_any_step_loses_nothing_and_the_next_goes_on() {
    let Some(program) = vppflow_test_support::nats_server() else { return };
    let dir = tempfile::tempdir().unwrap();
    let (nats, place) = (dir.path().join("nats"), dir.path().join("archive"));
    let server =
        LocalServer::start_with(&program, &nats, None, "max_payload: 256KB").await.unwrap();
    let connection = Connection::to(server.url());

    // Nothing archives yet, and both streams get more than half full. Two events are objects.
    let mut config = WorkerConfig::new(connection.clone(), dir.path().join("worker"));
    (config.shards, config.input_bytes, config.output_bytes) =
        (Some(SHARDS), Some(2 << 10), Some(40 << 10));
    let worker = Worker::start(config, Arc::new(Toy)).await.unwrap();
    let (client, pool) = (Client::connect(&connection).await.unwrap(), POOL.parse().unwrap());
    for id in 0..14 {
        let bytes = if id == 1 || id == 12 { 300_000 } else { 500 };
        client.send(&pool, "award", wish(id, 1, bytes), PATIENCE).await.unwrap();
    }
    worker.run_until(async {}).await.unwrap();

    let link = Link::open(&connection, "test").await.unwrap();
    let stored = replay(&link, None).await;
    assert_eq!(stored.values().filter(|(.., data)| data.is_some()).count(), 2);
    let streams = Streams::open(&link).await.unwrap();
    Archive::provide(&link, &streams, place.to_str().unwrap()).await.unwrap();
    let archive = Archive::find(&link, None).await.unwrap().unwrap();

    // Each archiver is moved on one wait at a time, and dropped as soon as it has changed anything.
    let first = progress(&link, &place).await;
    let (mut before, mut steps) = (first, 0);
    'archivers: loop {
        let mut archiver = Archiver::default();
        let mut round = Box::pin(archiver.round(&archive, SHARDS));
        while progress(&link, &place).await == before {
            if let Some(outcome) = round.as_mut().now_or_never() {
                break 'archivers outcome.unwrap();
            }
        }
        drop(round);
        assert!(replay(&link, Some(&archive)).await == stored, "after the step from {before:?}");
        (before, steps) = (progress(&link, &place).await, steps + 1);
    }
    assert!(replay(&link, Some(&archive)).await == stored);
    let last = progress(&link, &place).await;
    assert!(
        (0..3).all(|at| last[at] < first[at]) && steps > 20,
        "{steps} steps led from {first:?} to {last:?}"
    );
}
