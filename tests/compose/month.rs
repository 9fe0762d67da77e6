//! The demo's month, sent to a stack and compared with a replay.

use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::time::timeout;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::{Link, Reader, persist};
use vppflow_client::{Client, Connection, Start, Watch};
use vppflow_runtime::Status;
use vppflow_test_support::{PATIENCE, finish, run_lines, vppflow};

use crate::docker::run;
use crate::stack::{SUBSCRIBER, Stack, eventually};

const EVENTS: &str = "vpp.out.>";

pub struct Month<'a> {
    stack: &'a Stack,
    inputs: Vec<Value>,
    runtime: Runtime,
}

fn parsed(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl<'a> Month<'a> {
    pub fn on(stack: &'a Stack) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        run(vppflow().args(["demo", "--in-process", "--save-inputs"]).arg(file.path()));
        let inputs = parsed(&std::fs::read_to_string(file.path()).unwrap());
        Self { stack, inputs, runtime: Runtime::new().unwrap() }
    }

    fn connection(&self) -> Connection {
        Connection::to(self.stack.urls("admin"))
    }

    /// Sends one of the month's four quarters, and waits until it is decided.
    pub fn send(&self, quarter: usize) -> Status {
        self.send_during(quarter, || {})
    }

    /// The same, with a fault that begins once the first input is stored.
    pub fn send_during(&self, quarter: usize, fault: impl FnOnce() + Send) -> Status {
        let client = self.runtime.block_on(Client::connect(&self.connection())).unwrap();
        let publish = |input: &Value| {
            let pool = input["pool"].as_str().unwrap().parse().unwrap();
            let (kind, body) = (input["kind"].as_str().unwrap(), input["body"].to_string());
            let attempt = || client.publish(&pool, kind, body.clone().into());
            self.runtime.block_on(persist(PATIENCE, attempt)).unwrap();
        };
        let inputs = self.inputs.chunks(self.inputs.len().div_ceil(4)).nth(quarter).unwrap();
        publish(&inputs[0]);
        std::thread::scope(|scope| {
            scope.spawn(fault);
            inputs[1..].iter().for_each(publish);
        });
        self.until("every input is decided", |it| it.shards.iter().all(|shard| shard.waiting == 0))
    }

    pub fn until(&self, what: &str, holds: impl Fn(&Status) -> bool) -> Status {
        let connection = self.connection();
        eventually(what, || {
            let status = self.runtime.block_on(vppflow_runtime::status(&connection));
            status.inspect_err(|error| eprintln!("status: {error}")).ok().filter(&holds)
        })
    }

    /// The `seq` of the next three events of the subscriber's durable watch.
    pub fn watch_on(&self) -> Vec<u64> {
        let connection = Connection::to(self.stack.urls(SUBSCRIBER));
        let (pool, durable) = ("demo".parse().ok(), Some(SUBSCRIBER.into()));
        let watch = Watch { pool, topics: Vec::new(), from: Start::Beginning, durable };
        self.runtime.block_on(async {
            let client = Client::connect(&connection).await.unwrap();
            let (mut watcher, mut seen) = (client.watch(watch).await.unwrap(), Vec::new());
            for _ in 0..3 {
                seen.push(timeout(PATIENCE, watcher.next()).await.unwrap().unwrap().event.seq);
            }
            watcher.done().await.unwrap();
            seen
        })
    }

    /// The month is stored whole, and the events are those of `vppflow inputs | vppflow run -`.
    pub fn assert_equals_its_replay(&self) {
        let stored =
            finish(vppflow().args(["inputs", "--nats", &self.stack.urls("admin")]), "").success();
        let bodies = |lines: &[Value]| Vec::from_iter(lines.iter().map(|it| it["body"].clone()));
        let mut kept = bodies(&parsed(&stored));
        // An input is sent again when no server has answered for long.
        kept.dedup();
        assert!(kept == bodies(&self.inputs), "the stored inputs are not those that were sent");

        let connection = self.connection();
        let events = self.runtime.block_on(async { timeout(PATIENCE, events(&connection)).await });
        let (events, replayed) = (events.unwrap(), run_lines(&stored));
        for (number, (event, expected)) in events.iter().zip(&replayed).enumerate() {
            assert_eq!(event, expected, "event {number}");
        }
        assert_eq!(events.len(), replayed.len());
        let is_review = |event: &&String| event.contains(r#""type":"ReviewCompleted""#);
        assert_eq!(events.iter().filter(is_review).count(), 31, "one for each day of March");
    }
}

/// Every event, as the bytes that are in the stream.
async fn events(connection: &Connection) -> Vec<String> {
    let link = Link::open(connection, "test").await.unwrap();
    let stream = persist(PATIENCE, || link.stream(OUTPUTS, Some(EVENTS))).await.unwrap();
    let count: u64 = stream.state.subjects.values().sum();
    let (mut reader, mut events) = (Reader::new(&link, OUTPUTS, vec![EVENTS.into()], 0), vec![]);
    while (events.len() as u64) < count {
        let read = reader.read().await.unwrap();
        events.extend(read.iter().map(|it| str::from_utf8(&it.body).unwrap().to_owned()));
    }
    events
}
