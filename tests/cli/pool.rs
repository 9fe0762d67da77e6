//! One pool to talk to, through `vppflow run` or through a server.

use std::ops::Index;

use serde_json::{Value, json};
use vppflow_domain::time::Timestamp;
use vppflow_test_support::{PATIENCE, Process, Server, vppflow};

pub const POOL: &str = "pool-hubei-01";

enum Way {
    Run(Process),
    Nats { _worker: Process, server: Box<Server> },
}

pub struct Pool {
    way: Way,
    /// Every event and reply, as it came.
    pub transcript: Vec<String>,
    /// Every input, with its kind.
    pub inputs: Vec<(String, String)>,
    /// Every accepted input, with its kind.
    pub accepted: Vec<(String, Value)>,
    /// Every reply, with its view.
    pub replies: Vec<(String, Value)>,
    /// The stream's timestamp for the next inputs to `vppflow run`.
    pub now: Option<Timestamp>,
    sent: usize,
}

/// What one input led to.
#[derive(Debug)]
pub struct Events(pub Vec<Value>);

/// Plays a case both ways, and holds the two to the same bytes.
pub fn both_ways(case: impl Fn(&mut Pool)) {
    let mut by_run = Pool::by_run();
    case(&mut by_run);
    let Some(mut by_nats) = Pool::by_nats() else { return };
    case(&mut by_nats);
    assert_eq!(by_nats.transcript, by_run.transcript);
}

impl Pool {
    pub fn by_run() -> Self {
        Self::new(Way::Run(Process::start(vppflow().args(["run", "-"]))))
    }

    fn by_nats() -> Option<Self> {
        let server = Box::new(Server::start()?);
        Some(Self::new(Way::Nats { _worker: server.worker("w", &["--shards", "2"]), server }))
    }

    fn new(way: Way) -> Self {
        Self {
            way,
            transcript: Vec::new(),
            inputs: Vec::new(),
            accepted: Vec::new(),
            replies: Vec::new(),
            now: None,
            sent: 0,
        }
    }

    pub fn send_raw(&mut self, kind: &str, body: &str) -> Events {
        self.inputs.push((kind.to_owned(), body.to_owned()));
        let lines: Vec<String> = match &mut self.way {
            Way::Run(run) => {
                run.write_line(
                    &json!({"pool": POOL, "kind": kind, "at": self.now, "raw": body}).to_string(),
                );
                let mut lines = vec![run.read_line()];
                while parse(&lines[lines.len() - 1])["type"] != "InputHandled" {
                    lines.push(run.read_line());
                }
                lines
            }
            Way::Nats { server, .. } => {
                let pool = POOL.parse().unwrap();
                let events =
                    server.runtime.block_on(server.client.send(&pool, kind, body.into(), PATIENCE));
                events.unwrap().iter().map(|event| event.to_json()).collect()
            }
        };
        self.transcript.extend(lines.clone());
        Events(lines.iter().map(|line| parse(line)).collect())
    }

    /// Sends a body, under a new id if it has none.
    pub fn offer(&mut self, kind: &str, mut body: Value) -> Events {
        self.sent += 1;
        if body["id"].is_null() {
            body["id"] = json!(format!("{kind}-{}", self.sent));
        }
        let events = self.send_raw(kind, &body.to_string());
        if events.result()["outcome"] == "ACCEPTED" {
            self.accepted.push((kind.to_owned(), body));
        }
        events
    }

    #[track_caller]
    pub fn send(&mut self, kind: &str, body: Value) -> Events {
        let events = self.offer(kind, body);
        assert_eq!(events.result()["outcome"], "ACCEPTED", "{}", events.result());
        events
    }

    /// The code with which a body is rejected.
    #[track_caller]
    pub fn refuse(&mut self, kind: &str, body: Value) -> String {
        self.offer(kind, body).error()["code"].as_str().unwrap().to_owned()
    }

    pub fn ask(&mut self, view: &str, body: Value) -> Value {
        let reply = match &mut self.way {
            Way::Run(run) => {
                run.write_line(&json!({"pool": POOL, "query": view, "body": body}).to_string());
                run.read_line()
            }
            Way::Nats { server, .. } => {
                let (pool, body) = (POOL.parse().unwrap(), body.to_string().into());
                server.runtime.block_on(server.client.query(&pool, view, body, PATIENCE)).unwrap()
            }
        };
        self.replies.push((view.to_owned(), parse(&reply)));
        self.transcript.push(reply.clone());
        parse(&reply)
    }

    #[track_caller]
    pub fn items(&mut self, view: &str, body: Value) -> Vec<Value> {
        let reply = self.ask(view, body);
        reply["items"].as_array().unwrap_or_else(|| panic!("{reply}")).clone()
    }

    #[track_caller]
    pub fn view(&mut self, view: &str) -> Vec<Value> {
        self.items(view, json!({}))
    }

    /// One field of every item of a view.
    #[track_caller]
    pub fn column(&mut self, view: &str, field: &str) -> Vec<Value> {
        column(&self.view(view), field)
    }

    /// The codes of the alerts that are firing.
    pub fn firing(&mut self) -> Vec<Value> {
        let firing: Vec<_> =
            self.view("alerts").into_iter().filter(|it| it["state"] == "FIRING").collect();
        column(&firing, "code")
    }

    /// Every event so far.
    pub fn events(&self) -> Events {
        Events(
            self.transcript
                .iter()
                .map(|line| parse(line))
                .filter(|it| it["type"].is_string())
                .collect(),
        )
    }
}

impl Events {
    pub fn result(&self) -> &Value {
        &self.0[self.0.len() - 1]["data"]
    }

    #[track_caller]
    pub fn error(&self) -> &Value {
        assert_eq!(self.result()["outcome"], "REJECTED", "{}", self.result());
        &self.result()["error"]
    }

    pub fn types(&self) -> Vec<&str> {
        self.0.iter().map(|event| event["type"].as_str().unwrap()).collect()
    }

    /// The data of every event of a type.
    pub fn all(&self, name: &str) -> Vec<Value> {
        self.0
            .iter()
            .filter(|event| event["type"] == name)
            .map(|event| event["data"].clone())
            .collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.types().contains(&name)
    }

    /// The codes of the checks that suspended the proposal.
    #[track_caller]
    pub fn objections(&self) -> Vec<Value> {
        column(self["ProposalSuspended"]["checks"].as_array().unwrap(), "code")
    }
}

/// The data of the one event of a type.
impl Index<&str> for Events {
    type Output = Value;

    #[track_caller]
    fn index(&self, name: &str) -> &Value {
        let found: Vec<_> = self.0.iter().filter(|event| event["type"] == name).collect();
        assert_eq!(found.len(), 1, "{name} among {:?}, with {:?}", self.types(), self.all("Alert"));
        &found[0]["data"]
    }
}

pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

pub fn column(items: &[Value], field: &str) -> Vec<Value> {
    items.iter().map(|item| item[field].clone()).collect()
}
