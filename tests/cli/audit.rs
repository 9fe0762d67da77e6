//! `vppflow audit`, on a real server and on its exports.

mod exports;
mod forgeries;
mod on_a_server;
mod sun;

use std::sync::OnceLock;

use serde_json::{Value, json};
use vppflow_test_support::{Finished, PATIENCE, Server, finish, vppflow};

use crate::fixtures::*;
use crate::pool::{POOL, parse};

/// Sends an input, and gives the data of its events.
fn send(server: &Server, pool: &str, kind: &str, body: impl Into<Vec<u8>>) -> Vec<Value> {
    let pool = pool.parse().unwrap();
    let events = server.runtime.block_on(server.client.send(&pool, kind, body.into(), PATIENCE));
    events.unwrap().iter().map(|event| parse(&event.to_json())["data"].take()).collect()
}

/// Six inputs set the pool up. Then come a bid, an award, a day at 0.8, and a body that is no text.
fn play_a_day(server: &Server) {
    let send_as = |kind: &str, id: &str, body| {
        send(server, "neighbour", "tick", r#"{"id": "their-secret"}"#);
        send(server, POOL, kind, with(body, json!({"id": id})).to_string())
    };
    let mut setup = Setup::default();
    setup.resources.as_array_mut().unwrap().push(generator("standby", UNIT, 24, 500));
    for (kind, body) in setup.inputs() {
        send(server, POOL, kind, body.to_string());
    }
    send_as("bid_request", "b", json!({"market_date": DAY}));
    let awarded = send_as("award", "a", award(DAY, "3"));
    let plan = awarded.iter().find(|data| data["payload"].is_object()).unwrap();
    send_as("simulate", "s", simulate(plan, "0.8"));
    send_as("metering", "m", metering(DAY, "9.6"));
    send(server, POOL, "prices", [0xff, b'\n']);
}

/// The export of that day, of which line *n* is record *n*. The server is gone by then.
fn export() -> Option<Vec<String>> {
    static EXPORT: OnceLock<Option<String>> = OnceLock::new();
    let text = EXPORT.get_or_init(|| {
        let server = Server::start()?;
        let _worker = server.worker("w", &["--shards", "1"]);
        play_a_day(&server);
        finish(server.vppflow().args(["audit", POOL, "--export", "export"]), "").success();
        Some(std::fs::read_to_string(server.path("export")).unwrap())
    });
    text.as_ref().map(|text| text.lines().map(str::to_owned).collect())
}

fn run_offline(lines: &[String], arguments: &[&str]) -> Finished {
    finish(vppflow().args(["audit", POOL, "--from", "-"]).args(arguments), lines.join("\n"))
}

fn offline(lines: &[String], arguments: &[&str]) -> Value {
    report(run_offline(lines, &[&["--json"], arguments].concat()))
}

#[track_caller]
fn report(finished: Finished) -> Value {
    assert!(!finished.stdout.is_empty(), "{finished:?}");
    let report = parse(&finished.stdout);
    assert_eq!(report["passed"], report["findings"] == json!([]));
    assert_eq!(finished.code, Some(i32::from(report["passed"] == false)));
    report
}

/// Each finding, as its fault and the input that it names.
fn faults(report: &Value) -> Vec<String> {
    let named = |it: &Value| {
        let words = [&it["fault"], &it["at"]["cause"]].map(Value::as_str);
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    };
    report["findings"].as_array().unwrap().iter().map(named).collect()
}

/// Each difference of a finding, as its field, the recorded value, and the other.
fn differences(finding: &Value) -> Vec<Value> {
    let row = |it: &Value| {
        json!([it["field"], it["recorded"], it.get("recomputed").unwrap_or(&it["published"])])
    };
    finding["differences"].as_array().unwrap().iter().map(row).collect()
}
