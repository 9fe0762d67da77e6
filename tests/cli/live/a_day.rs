//! One live day from end to end: a server, a worker, a gateway, two devices and Alertmanager.

use vppflow_test_support::{Alertmanager, Mock, PATIENCE, Process, Request, Server};

use super::on_a_server::Site;
use super::*;
use crate::pool::{column, parse};

const SECRET: &str = "c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0";

fn names(firing: &[Value]) -> Vec<Value> {
    column(&column(firing, "labels"), "alertname")
}

#[test]
fn a_suspended_award_wakes_people_and_reaches_the_devices() {
    let Some((server, alertmanager)) = Server::start().zip(Alertmanager::start()) else { return };
    let _worker = server.worker("worker", &["--shards", "1"]);
    // A unit that has refused gets work again after `replan_seconds`.
    let policy =
        json!({"approvals_required": 2, "auto_bid": false, "telemetry": {"replan_seconds": 1}});
    let site = Site::set_up(server, policy, json!({}));
    let run = |command: String| site.run(&command, &Value::Null);
    let inbox = || {
        column(
            parse(&run(format!("show {POOL} inbox --json")))["items"].as_array().unwrap(),
            "proposal_id",
        )
    };
    let approve = |id: &Value, person: &str| {
        run(format!("approve {POOL} {} --key {person}.nk", id.as_str().unwrap()))
    };
    for envelope in inbox() {
        assert!(approve(&envelope, LEAD).contains("EnvelopeRegistered"));
    }

    let devices = [Mock::start(), Mock::start()];
    let units = ["u1", "u2"].iter().zip(&devices).map(|(unit, device)| {
        format!("[units.{unit}]\nurl = '{}'\nsecret = '{SECRET}'\n", device.url("/"))
    });
    std::fs::write(
        site.server.path("gateway.toml"),
        format!("pool = '{POOL}'\n{}", units.collect::<String>()),
    )
    .unwrap();
    let forward = format!("alerts --dir alerts --alertmanager {}", alertmanager.url());
    let _connectors = ["gateway gateway.toml --dir gateway", &forward].map(|command| {
        let mut process = Process::start(site.server.vppflow().args(command.split(' ')).args([
            "--attached",
            "--log",
            "error",
        ]));
        process.read_line();
        process
    });

    // 28 MW are awarded, to a fleet of 20.
    site.run(&format!("send {POOL} bid_request - --id b"), &json!({"market_date": site.tomorrow}));
    site.run(&format!("send {POOL} award - --id a"), &award(&site.tomorrow, "7"));
    alertmanager.firing_once(|firing| {
        names(firing).contains(&json!("shortfall"))
            && names(firing).contains(&json!("proposal_suspended"))
    });
    let plan = &inbox()[0];
    let first = approve(plan, LEAD);
    assert!(first.contains("192.000 MWh short") && !first.contains("DispatchCommand"), "{first}");
    assert!(approve(plan, RISK).contains("DispatchCommand"));

    assert_eq!(devices[0].request().answer(200, "")["data"]["mw"], flat(&site.tomorrow, "10.000"));
    // It refuses its plan, and the cut that takes it out.
    let is_cut =
        |it: Request| it.answer(409, "In maintenance")["data"]["mw"]["values"][0] == "0.000";
    while !is_cut(devices[1].request()) {}
    let failed = &site.first("ProposalConfirmed", |_| true)["data"]["failed_records"];
    assert_eq!(column(failed.as_array().unwrap(), "record_id"), ["u2"]);
    alertmanager.firing_once(|firing| names(firing).contains(&json!("command_refused")));

    // From here on both take whatever comes: an earlier revision again, or one halt twice.
    let accepted = devices.map(|device| {
        let (tell, accepted) = std::sync::mpsc::channel();
        device
            .serve(move |it| drop(tell.send(it.answer(200, "")["data"]["mw"]["values"][0].take())));
        accepted
    });
    let await_setpoints = |wanted: [Value; 2]| {
        for (accepted, mw) in accepted.iter().zip(wanted) {
            while accepted.recv_timeout(PATIENCE).unwrap() != mw {}
        }
    };
    let halt = format!("halt {POOL} --key {LEAD}.nk");
    let halting = Process::start(site.server.vppflow().args(halt.split(' ')));
    await_setpoints([Value::Null, Value::Null]);
    assert!(halting.wait().success());
    alertmanager.firing_once(|firing| names(firing).contains(&json!("pool_halted")));
    run(format!("resume {POOL} --key {RISK}.nk"));
    site.run(&format!("send {POOL} award - --id corrected"), &award(&site.tomorrow, "3"));
    await_setpoints([json!("10.000"), json!("2.000")]);
    alertmanager.firing_once(<[Value]>::is_empty);
    run(format!("audit {POOL}"));
}
