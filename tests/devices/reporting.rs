//! Telemetry on and off NATS, readings over HTTP, and noticing a gateway that is not well.

use std::process::Command;

use serde_json::{Value, json};
use vppflow_devices::{Fault, Layout};
use vppflow_test_support::{WebClient, finish, program};

use crate::rig::{LONG, Rig, await_setpoint, wait_for};

const SECRET: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYX";

fn web(started: &Value, field: &str) -> WebClient {
    WebClient::to(&format!("http://{}", started[field].as_str().unwrap()))
}

#[track_caller]
fn await_metric(metrics: &WebClient, line: &str) {
    let line = format!("\nvppflow_gateway_{line}\n");
    wait_for(&line, || metrics.get("/metrics").body.contains(&line).then_some(()));
}

#[test]
fn off_nats_the_plan_goes_on_and_readings_outlast_a_crash_and_keep_their_order() {
    let Some(mut rig) = Rig::start() else { return };
    let (machine, _server, table) = rig.battery("b", Layout::Maker);
    let (gateway, started) =
        rig.gateway(&format!("metrics = '127.0.0.1:0'\n{table}watchdog_seconds = 4"));
    let metrics = web(&started, "metrics");
    rig.reading("b", |_| true);
    rig.accepted(rig.command(LONG, &[("b", "2")]));
    await_metric(&metrics, "telemetry_waiting 0");
    assert_eq!(metrics.get("/readyz").status, 200);

    rig.kill_nats();
    machine.inject(Some(Fault::Trip));
    await_metric(&metrics, "telemetry_waiting 1");
    await_metric(&metrics, "resources_faulted 1");
    machine.inject(None);
    await_metric(&metrics, "telemetry_waiting 2");
    assert_eq!(metrics.get("/healthz").status, 200);
    assert_eq!(metrics.get("/readyz").body, "it is not connected to NATS\n");
    drop(gateway);
    await_setpoint(&machine, Some(0.0));
    let _gateway = rig.launch();
    await_setpoint(&machine, Some(2.0));

    rig.restart_nats();
    let readings = wait_for("four readings", || Some(rig.readings("b")).filter(|it| it.len() >= 4));
    let faults = Vec::from_iter(readings[..4].iter().map(|it| it["fault"].as_str()));
    assert_eq!(faults, [None, Some("inverter tripped: register 103 is 1"), None, None]);
    let sent = rig.inputs("telemetry");
    assert!(
        sent.is_sorted_by_key(|it| it["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap())
    );
    assert!(sent.iter().all(|it| it["gateway"] == "gateway-u"));
}

#[test]
fn status_notices_a_gateway_that_hangs_or_is_dead() {
    let Some(rig) = Rig::start() else { return };
    let _worker = rig.worker();
    let (gateway, _) =
        rig.gateway(&format!("[units.u]\nurl = 'http://127.0.0.1:1'\nsecret = '{SECRET}'"));
    let sign_of_life = wait_for("telemetry", || rig.inputs("telemetry").pop());
    assert_eq!(sign_of_life["resources"], json!([]));
    let await_status = |words: &str| {
        wait_for(words, || Some(rig.run("status")).filter(|it| it.stdout.contains(words)))
    };
    let absent = "Problem: a gateway of p is not running";
    assert_eq!(await_status("All is well.").code, Some(0));
    gateway.signal("STOP");
    assert_eq!(await_status(absent).code, Some(1));
    gateway.signal("CONT");
    await_status("All is well.");
    drop(gateway);
    await_status(absent);
}

#[test]
fn a_unit_posts_signed_readings_for_its_own_resources_alone() {
    let Some((rig, python)) = Rig::start().zip(program(&["python3"])) else { return };
    let (_gateway, started) = rig.gateway(&format!(
        "name = 'north'\nlisten = '127.0.0.1:0'\n\
         [units.u]\nurl = 'http://127.0.0.1:1'\nsecret = '{SECRET}'\nresources = ['r']"
    ));
    let post = |id: &str, time: i64, signed: &Value, sent: &Value| {
        let script = "import sys, hmac, base64; key = base64.b64decode(sys.argv[1])\n\
                      print(base64.b64encode(hmac.digest(key, sys.stdin.buffer.read(), 'sha256')).decode())";
        let tag = finish(
            Command::new(&python).args(["-c", script, SECRET]),
            format!("{id}.{time}.{signed}"),
        );
        let client = web(&started, "listen")
            .with("webhook-id", id)
            .with("webhook-timestamp", &time.to_string());
        client
            .with("webhook-signature", &format!("v1,{}", tag.success().trim()))
            .post("/units/u/readings", sent)
            .status
    };
    let body = |id: &str, mw: &str| json!({"resources": [{"id": id, "mw": mw, "stored_mwh": 3}]});
    let (now, genuine, forged) =
        (jiff::Timestamp::now().as_second(), body("r", "1.25"), body("r", "9"));
    assert_eq!(post("a", now, &genuine, &forged), 401);
    assert_eq!(post("a", now - 301, &forged, &forged), 401);
    assert_eq!(post("a", now, &body("other", "1"), &body("other", "1")), 422);
    assert_eq!(post("b", now, &genuine, &genuine), 200);
    assert_eq!(post("b", now, &genuine, &genuine), 409);
    assert_eq!(post("c", now - 1, &forged, &forged), 409);
    assert_eq!(rig.reading("r", |_| true), json!({"id": "r", "mw": "1.25", "stored_mwh": "3"}));
    assert!(rig.readings("other").is_empty());
    assert_eq!(rig.inputs("telemetry")[0]["gateway"], "north");
}
