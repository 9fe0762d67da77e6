//! What a release stored opens, whole, in every later one.
//!
//! `tests/formats/` has an archive for each version of the stored formats: a server's streams, the
//! redb of a worker, a gateway and a forwarder, and what every view said of them. None is ever
//! written again. `make formats` adds one for a new version.

pub mod writing;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use redb::{ReadableDatabase, ReadableTable, TableDefinition};
use serde_json::{Value, json};
use vppflow_client::Connection;
use vppflow_client::wire::Link;
use vppflow_state::Record;
use vppflow_test_support::{Mock, PATIENCE, Process, Server, checkout, finish};

use crate::fixtures::*;
use crate::pool::{POOL, parse};

pub const LIVE_POOL: &str = "live";

fn archives() -> Vec<PathBuf> {
    let files = fs::read_dir(checkout().join("tests/formats")).unwrap();
    let archives: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(!archives.is_empty());
    archives
}

fn unpack(archive: &Path) -> Option<Server> {
    let dir = tempfile::tempdir().unwrap();
    zip::ZipArchive::new(File::open(archive).unwrap()).unwrap().extract(dir.path()).unwrap();
    Server::start_in(dir)
}

/// A worker that publishes no ticks, so that the live pool stays as it was stored.
fn quiet_worker(server: &Server, dir: &str) -> Process {
    server.worker(dir, &["metering", "--no-cover"])
}

fn ask(server: &Server, pool: &str, view: &str, body: &Value) -> Value {
    let (pool, body) = (pool.parse().unwrap(), body.to_string().into());
    parse(&server.runtime.block_on(server.client.query(&pool, view, body, PATIENCE)).unwrap())
}

/// Every record in the redb of a worker that has stopped, as this build reads it.
fn records(server: &Server, dir: &str) -> BTreeMap<String, Value> {
    let database = redb::Database::open(server.path(dir).join("state.redb")).unwrap();
    let table = TableDefinition::<&[u8], &[u8]>::new("records");
    let table = database.begin_read().unwrap().open_table(table).unwrap();
    let records = table.iter().unwrap().map(Result::unwrap).map(|(key, value)| {
        let key = String::from_utf8_lossy(key.value()).into_owned();
        let stored: Value = serde_json::from_slice(&value.value()[8..]).unwrap();
        let record = json!(serde_json::from_value::<Record>(stored.clone()).unwrap());
        assert_keeps(&record, &stored, &key);
        (key, record)
    });
    records.collect()
}

fn format_of(dir: &Path) -> String {
    let database = redb::Database::open(dir.join("state.redb")).unwrap();
    let labels = TableDefinition::<&str, &str>::new("labels");
    let labels = database.begin_read().unwrap().open_table(labels).unwrap();
    labels.get("format").unwrap().unwrap().value().into()
}

/// A later release may add fields, and may change nothing else.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(name, it)| assert_keeps(&now[name], it, &format!("{path}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            (0..now.len())
                .for_each(|at| assert_keeps(&now[at], &then[at], &format!("{path}.{at}")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

fn assert_views_are_as_stored(server: &Server) {
    let stored = fs::read_to_string(server.path("views.jsonl")).unwrap();
    assert!(stored.lines().count() > 40);
    for line in stored.lines().map(parse) {
        let [pool, view] = ["pool", "view"].map(|name| line[name].as_str().unwrap());
        assert_keeps(
            &ask(server, pool, view, &line["request"]),
            &line["reply"],
            &format!("{pool}.{view}"),
        );
    }
}

#[test]
fn a_stored_redb_opens_whole_and_is_the_fold_of_its_stored_journal() {
    for archive in archives() {
        let Some(server) = unpack(&archive) else { return };
        let folds = ["worker", "newcomer"].map(|dir| {
            let worker = quiet_worker(&server, dir);
            assert_views_are_as_stored(&server);
            worker.stop();
            records(&server, dir)
        });
        assert_eq!(format_of(&server.path("worker")), "2", "so that release 0.1.0 refuses it");
        assert!(!server.path("worker/state.redb.damaged").exists());
        assert!(folds[0].len() > 100 && folds[0] == folds[1], "{}", archive.display());
    }
}

#[test]
fn a_stored_pool_passes_its_audit_and_goes_on_where_it_was() {
    for archive in archives() {
        let Some(server) = unpack(&archive) else { return };
        let run = |command: &str, input: Value| {
            finish(server.vppflow().args(command.split(' ')), input.to_string()).success()
        };
        let _worker = server.worker("worker", &[]);
        // The day was last metered at 6 MW, and its month is closed. 24 MWh more come at 421.
        run(&format!("send {POOL} metering - --id later"), metering(DAY, "7"));
        let april = ask(&server, POOL, "months", &json!({"month": "2026-04"}));
        assert_eq!(
            april["items"][0]["entries"].as_array().unwrap().last().unwrap()["amount"],
            "10104.00"
        );
        for audited in [POOL, LIVE_POOL, &format!("{POOL} --from audit.jsonl")] {
            run(&format!("audit {audited}"), Value::Null);
        }
    }
}

#[test]
fn a_gateway_and_a_forwarder_go_on_from_what_they_stored() {
    for archive in archives() {
        let Some(server) = unpack(&archive) else { return };
        let (device, alertmanager) = (Mock::start(), Mock::start());
        let _gateway = writing::gateway(&server, &device);
        let _forwarder = writing::forwarder(&server, &alertmanager);
        let firing = alertmanager.request().json();
        assert!(firing.to_string().contains("proposal_suspended"), "{firing}");
    }
}

#[test]
fn a_worker_does_not_start_beside_one_of_format_1_and_changes_nothing() {
    let Some(server) = unpack(&checkout().join("tests/formats/1.zip")) else { return };
    let link = server.runtime.block_on(Link::open(&Connection::to(server.url()), "test")).unwrap();
    let format = || {
        let stream = server.runtime.block_on(link.stream("VPP_OUT", None)).unwrap();
        stream.config["metadata"]["vppflow.format"].clone()
    };
    // This is how release 0.1.0 answers a roll call.
    let (nats, earlier) = (link.nats().clone(), json!({"id": "earlier", "version": "0.1.0"}));
    let mut calls = server.runtime.block_on(nats.subscribe("vpp.workers")).unwrap();
    let answering = server.runtime.spawn(async move {
        while let Some(call) = calls.next().await {
            if let Some(reply) = call.reply {
                nats.publish(reply, earlier.to_string().into()).await.unwrap();
            }
        }
    });
    assert_eq!(format(), "1");
    let refused = finish(server.vppflow().args(["worker", "--dir", "newcomer"]), "");
    assert!(
        refused.stderr.contains("workers of an earlier release are running (earlier)"),
        "{refused:?}"
    );
    assert_eq!(format(), "1");

    answering.abort();
    quiet_worker(&server, "newcomer").stop();
    assert_eq!(format(), "2", "so that release 0.1.0 refuses the streams");
}
