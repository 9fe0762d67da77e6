//! The connectors, on a real server. Most tests write the events in a worker's place.

mod alerts;
mod gateway;
mod narrator;

use std::cell::Cell;
use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};
use vppflow_client::Connection;
use vppflow_client::wire::Link;
use vppflow_test_support::{Process, Server};

struct Rig {
    link: Link,
    events: Cell<u64>,
    server: Server,
}

impl Rig {
    /// The streams, with no worker.
    fn start() -> Option<Self> {
        let server = Server::start()?;
        server.worker("worker", &["--shards", "1"]).stop();
        let connection = Connection::to(server.url());
        let link = server.runtime.block_on(Link::open(&connection, "test")).unwrap();
        Some(Self { link, events: Cell::new(0), server })
    }

    /// Stores an event of the pool `p`.
    fn publish(&self, topic: &str, kind: &str, time: jiff::Timestamp, data: Value) {
        let seq = self.events.replace(self.events.get() + 1) + 1;
        let event = json!({
            "specversion": "1.0", "id": format!("p-{seq}"), "source": "/vppflow/p", "type": kind,
            "time": time, "seq": seq, "cause": "tick/t", "data": data,
        });
        let (subject, body) = (format!("vpp.commit.out.p.{topic}"), event.to_string().into());
        let request = self.link.nats().request(subject, body);
        self.server.runtime.block_on(request).unwrap();
    }

    /// Starts a connector that logs everything to the file `log`, and waits until it serves.
    fn serve(&self, command: &mut Command) -> Process {
        let log = File::options().create(true).append(true).open(self.server.path("log")).unwrap();
        let flags = ["--attached", "--dir", "state", "--log", "trace,async_nats=warn"];
        let mut process = Process::start(command.args(flags).stderr(log));
        assert!(!process.read_line().contains("HUSH"));
        process
    }

    /// Every secret in these tests has this word in it.
    #[track_caller]
    fn assert_logged_without_secrets(&self, words: &str) {
        let log = std::fs::read_to_string(self.server.path("log")).unwrap();
        assert!(log.contains(words) && !log.contains("HUSH"), "{log}");
    }
}
