//! Makes the archive of this build's formats.

use std::collections::BTreeSet;
use std::io::Write;

use vppflow_domain::time::{TimeZone, Timestamp};
use vppflow_pipeline::views::View;
use vppflow_test_support::Request;
use zip::write::SimpleFileOptions;

use super::*;
use crate::schemas::every_kind;

/// Names the file to write. Without it the test checks only that an archive would be complete.
const TARGET: &str = "VPPFLOW_WRITE_FORMATS";

const KEPT: [&str; 6] =
    ["nats/jetstream", "worker", "gateway", "forwarder", "views.jsonl", "audit.jsonl"];

pub fn gateway(server: &Server, device: &Mock) -> Process {
    let secret = format!("whsec_{}", "A".repeat(32));
    let file = format!(
        "pool = '{LIVE_POOL}'\n[units.u1]\nurl = '{}'\nsecret = '{secret}'\n",
        device.url("/")
    );
    fs::write(server.path("gateway.toml"), file).unwrap();
    serve(server, &["gateway", "gateway.toml", "--dir", "gateway"])
}

pub fn forwarder(server: &Server, alertmanager: &Mock) -> Process {
    serve(server, &["alerts", "--alertmanager", &alertmanager.url(""), "--dir", "forwarder"])
}

fn serve(server: &Server, arguments: &[&str]) -> Process {
    let mut process =
        Process::start(server.vppflow().args(arguments).args(["--attached", "--log", "error"]));
    process.read_line();
    process
}

pub fn run(server: &Server, command: &str, input: &Value) -> String {
    finish(server.vppflow().args(command.split(' ')), input.to_string()).success()
}

/// Every kind of input, and then what leaves a record in each table that is still empty.
fn simulate_a_pool(server: &Server) {
    let mut inputs = every_kind().inputs;
    let sold = with(battery("b", "store", 4, 4), json!({"owner": "业主"}));
    let engine = with(
        generator("chp", "chp", 5, 1),
        json!({"connection_id": "yard", "min_run_minutes": 60}),
    );
    let yard = json!({"id": "yard", "resources": [engine], "connections": [{"id": "yard", "export_mw": 4}]});
    let sites = json!([{"id": "yard", "readings": flat("2026-03-15", "1")}]);
    let load = json!({"id": "load", "market_date": "2026-03-15", "unit": "MW", "sites": sites});
    inputs.extend([
        ("resources".into(), yard.to_string()),
        ("site_readings".into(), load.to_string()),
        ("award".into(), with(award("2026-04-01", "0.25"), json!({"id": "april"})).to_string()),
        ("resources".into(), json!({"id": "sale", "resources": [sold]}).to_string()),
        ("metering".into(), with(metering("2026-04-01", "1"), json!({"id": "april"})).to_string()),
    ]);
    for (kind, body) in inputs {
        let pool = POOL.parse().unwrap();
        server.runtime.block_on(server.client.send(&pool, &kind, body.into(), PATIENCE)).unwrap();
    }
}

/// A simulation and a live pool of their own, which leave what the plant has said.
fn follow_a_plant(server: &Server) {
    let send = |pool: &str, kind: &str, body: Value| {
        let (pool, body) = (pool.parse().unwrap(), body.to_string());
        server.runtime.block_on(server.client.send(&pool, kind, body.into(), PATIENCE)).unwrap();
    };
    let fleet = json!([
        battery("b", "u1", 4, 8),
        generator("g", "u2", 9, 100),
        generator("h", "u3", 9, 200),
        generator("i", "u4", 1, 900)
    ]);
    let mut setup = Setup::fleet(fleet.clone());
    (setup.pool["id"], setup.plan_envelope["scope"]["resource_set"]) =
        (json!("plant"), json!("plant"));
    send("plant", "pool", setup.pool);
    send("plant", "envelope", setup.plan_envelope);
    send("plant", "resources", json!({"id": "fleet", "resources": fleet}));
    send("plant", "control", json!({"id": "c", "action": "halt", "by": LEAD, "unit_ids": ["u4"]}));
    let sold = runs(DAY, &[(0..4, "-1"), (4..96, "1")]);
    send("plant", "award", with(award_of(sold), json!({"id": "a"})));
    let store = |mwh: &str| json!({"id": "b", "mw": "-3.6", "stored_mwh": mwh});
    for (clock, resources) in [
        ("00:15", json!([store("0.9"), {"id": "h"}])),
        ("00:30", json!([store("1.8")])),
        ("02:00", json!([{"id": "g", "mw": "0"}, {"id": "b", "fault": "hot"}])),
        ("02:01", json!([{"id": "b", "stored_mwh": "8", "fault": "hot"}])),
    ] {
        let body =
            json!({"id": clock, "received_at": at(clock), "gateway": "g", "resources": resources});
        send("plant", "telemetry@gateway", body);
    }

    let key = run(server, "key new plant.nk", &Value::Null);
    let lead = json!({"id": LEAD, "kind": "HUMAN", "roles": ["ops-lead", "admin"], "public_key": key.trim()});
    let date = Timestamp::new(jiff::Timestamp::now());
    let date = "Asia/Shanghai".parse::<TimeZone>().unwrap().date_at(date).plus_days(2).to_string();
    for (kind, body) in [
        ("pool", json!({"mode": "LIVE", "policy": {"auto_bid": false}, "people": [lead]})),
        ("resources", json!({"resources": [battery("b", "u1", 4, 8)]})),
        ("award", award_of(runs(&date, &[(0..4, "-1")]))),
    ] {
        run(server, &format!("send live-plant {kind} - --id first --key plant.nk"), &body);
    }
    let plan = ask(server, "live-plant", "proposals", &json!({}))["items"][0].take();
    run(
        server,
        &format!("approve live-plant {} --key plant.nk", plan["id"].as_str().unwrap()),
        &Value::Null,
    );
    let receipt =
        json!({"id": "r", "proposal_digest": plan["digest"], "unit_id": "u1", "accepted": true});
    send("live-plant", "receipt", receipt);
}

/// Releases a plan for two units, and leaves it waiting for their receipts.
pub fn command_a_live_pool(server: &Server) {
    let key = run(server, "key new lead.nk", &Value::Null);
    let people = json!([{"id": LEAD, "kind": "HUMAN", "roles": ["ops-lead", "admin"], "public_key": key.trim()}]);
    let policy = json!({"auto_bid": false, "receipt_timeout_seconds": 86_400});
    let resources = json!([generator("a", "u1", 10, 100), generator("b", "u2", 10, 300)]);
    let zone: TimeZone = "Asia/Shanghai".parse().unwrap();
    let date = zone.date_at(Timestamp::new(jiff::Timestamp::now())).plus_days(2).to_string();
    for (kind, body) in [
        ("pool", json!({"mode": "LIVE", "policy": policy, "people": people})),
        ("resources", json!({"resources": resources})),
        ("award", award(&date, "3")),
    ] {
        run(server, &format!("send {LIVE_POOL} {kind} - --id first --key lead.nk"), &body);
    }
    let waiting = ask(server, LIVE_POOL, "inbox", &json!({}));
    let plan = waiting["items"][0]["proposal_id"].as_str().unwrap();
    run(server, &format!("approve {LIVE_POOL} {plan} --key lead.nk"), &Value::Null);

    // A second approver comes, and is removed without a quorum.
    let other = run(server, "key new other.nk", &Value::Null);
    let other =
        json!({"id": RISK, "kind": "HUMAN", "roles": ["ops-lead"], "public_key": other.trim()});
    let policy = with(policy, json!({"approvals_required": 2}));
    for (revision, people) in [(2, json!([people[0], other])), (3, people)] {
        let body =
            json!({"revision": revision, "mode": "LIVE", "policy": policy, "people": people});
        run(server, &format!("send {LIVE_POOL} pool - --id first --key lead.nk"), &body);
    }
}

fn views(server: &Server) -> String {
    let of_pool = |pool: &'static str| {
        let proposal = ask(server, pool, "proposals", &json!({}))["items"][0].clone();
        View::ALL.map(|view| {
            let request = match view {
                View::Lineage | View::Trace => json!({"proposal_id": proposal["id"]}),
                View::Day | View::PowerForecasts => json!({"market_date": proposal["market_date"]}),
                View::ToolCalls => json!({"seq": 10}),
                View::Cards => json!({"audience": "TRADING_DESK"}),
                View::EnvelopeTrial => json!({"envelope": {
                    "proposal_type": "BID", "timescales": ["DAY_AHEAD"], "bounds": {"max_total_mw": "5"},
                }}),
                View::ResourceDay => json!({"resource_id": "b"}),
                _ => json!({}),
            };
            let mut reply = ask(server, pool, &view.to_string(), &request);
            assert!(reply["items"].is_array(), "{view}: {reply}");
            // A trace names the release that exports it.
            if view == View::Trace {
                reply["items"][0] = json!({});
            }
            format!("{}\n", json!({"pool": pool, "view": view, "request": request, "reply": reply}))
        })
    };
    [POOL, LIVE_POOL].into_iter().flat_map(of_pool).collect()
}

fn pack(archive: &mut zip::ZipWriter<File>, root: &Path, name: &str) {
    let path = root.join(name);
    let Ok(entries) = fs::read_dir(&path) else {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        return archive.write_all(&fs::read(path).unwrap()).unwrap();
    };
    archive.add_directory(name, SimpleFileOptions::default()).unwrap();
    for entry in entries {
        pack(archive, root, &format!("{name}/{}", entry.unwrap().file_name().display()));
    }
}

#[test]
fn an_archive_of_this_build_has_a_record_of_every_table() {
    let Some(server) = Server::start() else { return };
    let sizes = ["--shards", "2", "--input-bytes", "64MiB", "--output-bytes", "64MiB"];
    let worker = server.worker("worker", &sizes);
    simulate_a_pool(&server);
    follow_a_plant(&server);
    command_a_live_pool(&server);
    // Each has stored what it is sending by the time that its request comes.
    let (device, alertmanager) = (Mock::start(), Mock::start());
    let connectors = [gateway(&server, &device), forwarder(&server, &alertmanager)];
    let unanswered: [Request; 2] = [device.request(), alertmanager.request()];
    drop((connectors, unanswered));
    worker.stop();

    let worker = quiet_worker(&server, "worker");
    fs::write(server.path("views.jsonl"), views(&server)).unwrap();
    run(&server, &format!("audit {POOL} --export audit.jsonl"), &Value::Null);
    worker.stop();
    let records = records(&server, "worker");
    let tables = records.values().flat_map(|record| record.as_object().unwrap().keys());
    assert_eq!(
        tables.map(String::as_str).collect::<BTreeSet<_>>(),
        Record::TABLES.iter().copied().collect()
    );

    if let Some(target) = std::env::var_os(TARGET) {
        let dir = server.stop();
        let mut archive = zip::ZipWriter::new(File::create_new(checkout().join(target)).unwrap());
        KEPT.iter().for_each(|name| pack(&mut archive, dir.path(), name));
        archive.finish().unwrap();
    }
}
