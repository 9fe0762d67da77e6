//! A server, a client, and the check that the events are those of a replay.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{interval, timeout};
use vppflow_client::wire::{Link, persist};
use vppflow_client::{Client, Connection, Start, Watch};
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;
use vppflow_runtime::local::LocalServer;
use vppflow_runtime::{Status, Worker, WorkerConfig, status};

use crate::toy::{Events, Toy, replay, wish};

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub fn token(text: &str) -> Token {
    text.parse().unwrap()
}

/// Asks until there is an answer.
pub async fn eventually<T>(mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let mut pace = interval(POLL_INTERVAL);
    let answer = async {
        loop {
            pace.tick().await;
            if let Some(answer) = ask().await {
                return answer;
            }
        }
    };
    timeout(PATIENCE, answer).await.expect("it never came about")
}

pub async fn stop(worker: Worker) {
    worker.run_until(async {}).await.unwrap();
}

/// The error that stops a worker.
pub async fn failure(worker: Worker) -> vppflow_runtime::Error {
    timeout(PATIENCE, worker.run_until(std::future::pending())).await.unwrap().unwrap_err()
}

pub async fn http(worker: &Worker, path: &str) -> String {
    let mut socket = TcpStream::connect(worker.metrics_address().unwrap()).await.unwrap();
    socket.write_all(format!("GET {path} HTTP/1.1\r\nHost: x\r\n\r\n").as_bytes()).await.unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).await.unwrap();
    response
}

/// The sum of the worker's samples whose lines start with `prefix`.
pub async fn metric(worker: &Worker, prefix: &str) -> u64 {
    let text = http(worker, "/metrics").await;
    let samples = text.lines().filter(|line| line.starts_with(prefix));
    samples.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

pub struct Rig {
    pub client: Client,
    pub link: Link,
    pub connection: Connection,
    pub servers: Vec<LocalServer>,
    pub program: PathBuf,
    pub dir: TempDir,
}

impl Rig {
    pub async fn start(program: PathBuf, config: &str) -> Self {
        let (dir, config) = (TempDir::new().unwrap(), format!("max_payload: 1MB\n{config}"));
        let server =
            LocalServer::start_with(&program, &dir.path().join("nats"), None, &config).await;
        Self::on(vec![server.unwrap()], program, dir).await
    }

    pub async fn on(servers: Vec<LocalServer>, program: PathBuf, dir: TempDir) -> Self {
        let urls = servers.iter().map(LocalServer::url).collect();
        let connection = Connection { urls, ..Connection::default() };
        let client = Client::connect(&connection).await.unwrap();
        let link = Link::open(&connection, "test").await.unwrap();
        Self { client, link, connection, servers, program, dir }
    }

    /// Kills the server, and starts it on the same port with the data in `dir`.
    pub async fn restart_server(&mut self, dir: &str) {
        let (port, dir) = (self.servers.pop().unwrap().port(), self.dir.path().join(dir));
        let server = LocalServer::start_with(&self.program, &dir, Some(port), "max_payload: 1MB");
        self.servers.push(server.await.unwrap());
    }

    pub fn config(&self, dir: &str) -> WorkerConfig {
        let mut config = WorkerConfig::new(self.connection.clone(), self.dir.path().join(dir));
        config.metrics = Some(([127, 0, 0, 1], 0).into());
        config
    }

    pub async fn worker(&self, dir: &str) -> Worker {
        self.worker_with(dir, |_| {}).await
    }

    pub async fn worker_with(&self, dir: &str, change: impl FnOnce(&mut WorkerConfig)) -> Worker {
        let mut config = self.config(dir);
        change(&mut config);
        Worker::start(config, Arc::new(Toy)).await.unwrap()
    }

    /// Why a worker does not start.
    pub async fn refusal(&self, dir: &str) -> String {
        Worker::start(self.config(dir), Arc::new(Toy)).await.unwrap_err().to_string()
    }

    pub async fn api(&self, call: &str, body: Value) -> Value {
        persist(PATIENCE, || self.link.api(call, &body)).await.unwrap()
    }

    pub async fn send(&self, pool: &str, body: Vec<u8>) -> Vec<CloudEvent> {
        self.client.send(&token(pool), "award", body, PATIENCE).await.unwrap()
    }

    /// Publishes inputs of every role to many pools, with these ids.
    pub async fn load(&self, ids: std::ops::Range<usize>) {
        for id in ids {
            let kind = ["bid", "award", "receipt", "metering", "tick"][id % 5];
            let pool = token(&format!("pool-{}", id % 37));
            self.client.publish(&pool, kind, wish(id, id as u64 % 3, 20)).await.unwrap();
        }
    }

    pub async fn status_when(&self, holds: impl Fn(&Status) -> bool) -> Status {
        eventually(async || status(&self.connection).await.ok().filter(&holds)).await
    }

    /// Waits for every input's result, and checks that the stream holds exactly a replay's events.
    /// Gives the number of inputs.
    pub async fn check(&self) -> usize {
        let (mut stored, mut inputs) = (self.client.inputs().await.unwrap(), Vec::new());
        while let Some(input) = stored.next().await.unwrap() {
            inputs.push(input);
        }
        let expected = replay(&inputs);
        let count = expected.values().map(Vec::len).sum::<usize>();
        let watch = Watch { from: Start::Beginning, ..Watch::default() };
        let (mut watcher, mut events) = (self.client.watch(watch).await.unwrap(), Events::new());
        let mut results = Vec::new();
        for _ in 0..count {
            let received = timeout(PATIENCE, watcher.next()).await.expect("an event is missing");
            let received = received.unwrap();
            results.extend(received.input_seq);
            let pool = received.subject.split('.').nth(2).unwrap().to_owned();
            events.entry(pool).or_default().push((received.subject, received.event.to_json()));
        }
        assert!(events == expected, "the events differ from the replay's");
        results.sort_unstable();
        assert_eq!(results, Vec::from_iter(inputs.iter().map(|input| input.seq)));
        let stream = persist(PATIENCE, || self.link.stream("VPP_OUT", Some("vpp.out.>"))).await;
        assert_eq!(stream.unwrap().state.subjects.values().sum::<u64>(), count as u64);
        inputs.len()
    }
}
