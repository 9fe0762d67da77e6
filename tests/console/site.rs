//! A server, a worker and a console, and pools whose people have keys.

use std::cell::Cell;
use std::process::Command;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use nkeys::{KeyPair, KeyPairType};
use serde_json::{Value, json};
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Event, InputHandled};
use vppflow_domain::kind::Kind;
use vppflow_domain::signature::Signable;
use vppflow_domain::time::{Date, TimeZone, Timestamp};
use vppflow_test_support::{PATIENCE, Process, Reply, Server, WebClient};

pub const ADMIN: &str = "admin";
pub const LEAD: &str = "ops-lead";
pub const AGENT: &str = "agent";
/// It would show, and would run but for the policy, if it were ever taken for markup.
pub const MARKUP: &str = "<img id=injected src=x onerror=alert(1)></td><script>alert(2)</script>";

pub fn key(person: &str) -> KeyPair {
    let seed = *Digest::of_bytes(person.as_bytes()).as_bytes();
    KeyPair::new_from_raw(KeyPairType::User, seed).unwrap()
}

pub fn now() -> Timestamp {
    Timestamp::new(jiff::Timestamp::now())
}

/// Starts a command that serves the console on a free port, and gives the console's address and
/// all that it printed.
pub fn serve(command: &mut Command) -> (Process, String, Value) {
    let mut process = Process::start(command.args(["--json", "--listen", "127.0.0.1:0"]));
    let printed: Value = serde_json::from_str(&process.read_line()).unwrap();
    (process, printed["console"].as_str().unwrap().to_owned(), printed)
}

/// A client that sends what the console's own pages would.
pub fn visitor(url: &str) -> WebClient {
    WebClient::to(url).with("origin", url)
}

pub fn named(url: &str, person: &str) -> WebClient {
    visitor(url).keeping(&visitor(url).post("/session/name", &json!({"name": person})))
}

/// The answer to a new challenge, as that person's browser at `origin` would give it.
pub fn proof(client: &WebClient, origin: &str, person: &str) -> Value {
    let challenge = client.post("/session/challenge", &json!({})).json()["challenge"].take();
    let message = format!("vppflow console sign-in\n{origin}\n{}", challenge.as_str().unwrap());
    let signature = BASE64_URL_SAFE_NO_PAD.encode(key(person).sign(message.as_bytes()).unwrap());
    json!({"public_key": key(person).public_key(), "challenge": challenge, "signature": signature})
}

/// Posts a form as a browser does. A field whose name has a `:` is a file, with its name after that.
pub fn submit(client: &WebClient, path: &str, fields: &[(&str, &str)]) -> Reply {
    let part = |(name, value): &(&str, &str)| {
        let name = name.replace(':', "\"; filename=\"");
        format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    let body = String::from_iter(fields.iter().map(part)) + "--edge--\r\n";
    client.with("content-type", "multipart/form-data; boundary=edge").call("POST", path, &body)
}

/// A table with a row for each hour of those days.
pub fn hourly(
    headings: &str,
    dates: impl IntoIterator<Item = Date>,
    cells: impl Fn(usize) -> String,
) -> String {
    let hours = dates.into_iter().flat_map(|date| (0..24).map(move |hour| (date, hour)));
    let rows = hours.map(|(date, hour)| format!("{date},{hour:02}:00,{}\n", cells(hour)));
    format!("date,time,{headings}\n{}", String::from_iter(rows))
}

pub struct Site {
    pub url: String,
    _console: Process,
    pub worker: Option<Process>,
    pub server: Option<Server>,
    sent: Cell<u64>,
}

impl Site {
    pub fn start() -> Option<Self> {
        let server = Server::start()?;
        let worker = Some(server.worker("worker", &["--shards", "1"]));
        let (console, url, _) =
            serve(server.vppflow().args(["console", "--attached", "--log", "error"]));
        Some(Self { url, _console: console, worker, server: Some(server), sent: Cell::new(0) })
    }

    pub fn server(&self) -> &Server {
        self.server.as_ref().unwrap()
    }

    /// Sends an input, with the admin's signature if it takes one, and demands that it is accepted.
    #[track_caller]
    pub fn send(&self, pool: &str, kind: Kind, mut body: Value) {
        self.sent.set(self.sent.get() + 1);
        if body["id"].is_null() {
            body["id"] = json!(format!("input-{}", self.sent.get()));
        }
        if kind.is_signed() {
            let (signable, end) =
                (Signable { pool, kind, body: &body }, now().plus_minutes(10).to_string());
            body["signature"] = json!(signable.sign(&key(ADMIN), ADMIN.parse().unwrap(), end));
        }
        let (Server { client, runtime, .. }, pool) = (self.server(), pool.parse().unwrap());
        let (kind, body) = (kind.to_string(), body.to_string().into());
        let events = runtime.block_on(client.send(&pool, &kind, body, PATIENCE)).unwrap();
        let result = events.last().unwrap().event().unwrap();
        assert!(
            matches!(result, Event::InputHandled(InputHandled { error: None, .. })),
            "{result:?}"
        );
    }

    pub fn view(&self, pool: &str, view: &str) -> Value {
        let (Server { client, runtime, .. }, pool) = (self.server(), pool.parse().unwrap());
        let reply = runtime.block_on(client.query(&pool, view, Vec::new(), PATIENCE)).unwrap();
        serde_json::from_str::<Value>(&reply).unwrap()["items"].take()
    }

    /// Lists the admin and those people.
    pub fn revise(&self, pool: &str, mode: &str, revision: u32, people: &[&str]) {
        let person = |&id: &&str| {
            let kind = if id == AGENT { "AGENT" } else { "HUMAN" };
            let roles = ["ops-lead", "admin", "finance"];
            json!({"id": id, "kind": kind, "roles": roles, "public_key": key(id).public_key()})
        };
        let body = json!({
            "id": pool, "revision": revision, "mode": mode,
            "market": {"profile": "hubei", "interval_minutes": 60},
            "policy": {"auto_bid": false},
            "people": Vec::from_iter([ADMIN].iter().chain(people).map(person)),
        });
        self.send(pool, Kind::Pool, body);
    }

    /// A pool with one generator of 10 MW, whose every text is markup.
    pub fn pool(&self, pool: &str, mode: &str, people: &[&str]) {
        self.revise(pool, mode, 1, people);
        let generator = json!({
            "id": MARKUP, "name": MARKUP, "owner": MARKUP, "labels": [MARKUP],
            "unit_id": "u", "kind": "GENERATOR", "max_mw": "10", "cost_per_mwh": "100",
        });
        self.send(pool, Kind::Resources, json!({"resources": [generator]}));
    }

    /// Awards that many MW at 400 for all of the day after tomorrow. No envelope allows it.
    pub fn award(&self, pool: &str, mw: u32) {
        let date = "Asia/Shanghai".parse::<TimeZone>().unwrap().date_at(now()).plus_days(2);
        let flat = |value| json!({"interval_minutes": 60, "date": date, "values": vec![value; 24]});
        let award = json!({"market_date": date, "awarded_mwh": flat(mw), "clearing_price_per_mwh": flat(400)});
        self.send(pool, Kind::Award, award);
    }

    pub fn signed_in(&self, person: &str) -> WebClient {
        let client = visitor(&self.url);
        client.keeping(&client.post("/session/key", &proof(&client, &self.url, person)))
    }
}
