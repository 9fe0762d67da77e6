//! The Grafana dashboard, against Prometheus's parser and against what the programs export.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};
use vppflow_client::Connection;
use vppflow_client::wire::RETRY_PAUSE;
use vppflow_domain::kind::Role;
use vppflow_pipeline::Pipeline;
use vppflow_runtime::{Worker, WorkerConfig};
use vppflow_test_support::{Mock, PATIENCE, Process, Server, WebClient, checkout, finish, program};

use crate::fixtures::Setup;
use crate::pool::{POOL, parse};

/// Those of PromQL's that the dashboard uses. A function is known by its bracket.
const KEYWORDS: [&str; 6] = ["bool", "by", "max", "min", "or", "sum"];
/// Prometheus adds it.
const TARGET_LABEL: &str = "instance";

fn targets() -> Vec<Value> {
    let dashboard = fs::read_to_string(checkout().join("deploy/grafana/vppflow.json")).unwrap();
    let dashboard = parse(&dashboard);
    let panels = dashboard["panels"].as_array().unwrap().iter().filter(|it| it["type"] != "row");
    let targets = Vec::from_iter(panels.flat_map(|it| it["targets"].as_array().unwrap().clone()));
    assert!(targets.len() > 20);
    targets
}

/// As Grafana sends it.
fn query(target: &Value) -> String {
    target["expr"].as_str().unwrap().replace("$__rate_interval", "1m")
}

/// The names of metrics and labels in a query, or in a line of metrics.
fn names(text: &str) -> Vec<&str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let unquoted = text.split('"').step_by(2);
    let pieces = unquoted.flat_map(|it| it.split_inclusive(move |c| !is_part(c)));
    let words =
        pieces.filter(|it| !it.ends_with('(')).map(|it| it.trim_end_matches(|c| !is_part(c)));
    words.filter(|it| it.starts_with(|c: char| c.is_ascii_alphabetic())).collect()
}

#[test]
fn every_query_is_promql() {
    let Some(promtool) = program(&["promtool"]) else { return };
    let rule = |(at, it)| json!({"record": format!("query_{at}"), "expr": query(it)});
    let rules = Vec::from_iter(targets().iter().enumerate().map(rule));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, json!({"groups": [{"name": "all", "rules": rules}]}).to_string()).unwrap();
    let checked = finish(Command::new(promtool).args(["check", "rules"]).arg(file.path()), "");
    assert!(checked.success().contains(&format!("{} rules found", rules.len())));
}

#[test]
fn every_query_and_legend_names_only_what_is_exported() {
    let Some(server) = Server::start() else { return };
    let start = |command: &str| {
        let flags = "--json --attached --log error --metrics 127.0.0.1:0".split(' ');
        let mut process = Process::start(server.vppflow().args(command.split(' ').chain(flags)));
        let address = parse(&process.read_line())["metrics"].as_str().unwrap().to_owned();
        (process, WebClient::to(&address))
    };
    // With one role it covers for the others, so that those counters have their labels too.
    let mut config = WorkerConfig::new(Connection::to(server.url()), server.path("worker"));
    (config.roles, config.shards) = (vec![Role::Metering], Some(1));
    config.metrics = "127.0.0.1:0".parse().ok();
    let running = server.runtime.block_on(Worker::start(config, Arc::new(Pipeline))).unwrap();
    let worker = WebClient::to(&running.metrics_address().unwrap().to_string());
    for (kind, body) in Setup::default().inputs() {
        finish(server.vppflow().args(["send", POOL, kind, "-"]), body.to_string()).success();
    }
    let (peer, secret) = (Mock::start(), "A".repeat(32));
    let site =
        format!("pool = '{POOL}'\n[units.u]\nurl = '{}'\nsecret = '{secret}'", peer.url("/"));
    fs::write(server.path("gateway.toml"), site).unwrap();
    let (_gateway, gateway) = start("gateway gateway.toml --dir gateway");
    let (_forwarder, forwarder) =
        start(&format!("alerts --dir alerts --alertmanager {}", peer.url("")));

    let scrape = |client: &WebClient| client.get("/metrics").body;
    // A worker measures the streams in its own time.
    let started = Instant::now();
    while !scrape(&worker).contains("vppflow_stream_max_bytes{") {
        assert!(started.elapsed() < PATIENCE);
        std::thread::sleep(RETRY_PAUSE);
    }
    let pages = [&worker, &gateway, &forwarder].map(scrape).concat();
    let samples = Vec::from_iter(pages.lines().filter(|it| !it.starts_with('#')).map(names));
    for target in targets() {
        let query = query(&target);
        let mut asked = BTreeSet::from_iter(names(&query));
        let legend = target["legendFormat"].as_str().unwrap_or_default().split("{{").skip(1);
        asked.extend(legend.map(|it| it.split_once("}}").unwrap().0));
        let of_its_metrics = samples.iter().filter(|sample| asked.contains(sample[0]));
        let mut known = BTreeSet::from_iter(of_its_metrics.flatten().copied());
        assert!(!known.is_empty(), "{query}");
        known.extend(KEYWORDS.into_iter().chain([TARGET_LABEL]));
        assert_eq!(Vec::from_iter(asked.difference(&known)), [&""; 0], "{query}");
    }
}
