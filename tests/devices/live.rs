//! The whole loop: a real pool, its gateway, and the simulated plant.

use std::path::Path;

use serde_json::{Value, json};
use vppflow_devices::{Fault, Kind, Layout, Machine};
use vppflow_sim::live::{LivePlant, Member, POOL, Protocol, Setup};
use vppflow_test_support::{Process, Server, finish, nats_server, vppflow};

use crate::rig::wait_for;

#[test]
fn a_battery_trips_and_a_load_on_mqtt_covers_for_it() {
    let Some((server, nats_server)) = Server::start().zip(nats_server()) else { return };
    let _worker = server.worker("worker", &["--shards", "1"]);
    let machine = Machine::new(Kind::Load, 2.0);
    let fleet = [
        Member::battery("cheap", 3.0, Layout::SunSpec, 10),
        Member::battery("dear", 3.0, Layout::Maker, 40),
        Member { id: "load".into(), machine, protocol: Protocol::Mqtt, cost_per_mwh: 200 },
    ];
    let (url, vppflow) = (server.url(), Path::new(env!("CARGO_BIN_EXE_vppflow")));
    let setup = Setup {
        nats_url: &url,
        nats_server: &nats_server,
        vppflow,
        poll_seconds: 1,
        report_seconds: None,
        seconds_to_noon: 20,
    };
    let plant = server.runtime.block_on(LivePlant::start(setup, &fleet)).unwrap();
    let powers = || fleet.each_ref().map(|it| it.machine.mw());

    server.runtime.block_on(plant.award(4.0)).unwrap();
    wait_for("the cheapest to deliver", || (powers() == [3.0, 1.0, 0.0]).then_some(()));
    fleet[0].machine.inject(Some(Fault::Trip));
    wait_for("the others to cover", || matches!(powers(), [0.0, 3.0, (1.0..)]).then_some(()));

    let run = |line: &str| finish(server.vppflow().args(line.split(' ')), "").success();
    let show = |view: &str| {
        serde_json::from_str::<Value>(&run(&format!("show {POOL} {view} --json"))).unwrap()["items"]
            .take()
    };
    let now = show("now");
    assert_eq!([&now[0]["state"], &now[0]["setpoint_mw"]], ["FAULTED", "0.000"], "{now}");
    assert_eq!([&now[1]["state"], &now[1]["stored_mwh"]], ["AVAILABLE", "9.000"], "{now}");
    let alerts = show("alerts");
    let codes = Vec::from_iter(alerts.as_array().unwrap().iter().map(|it| &it["code"]));
    assert!(codes.contains(&&json!("resource_fault")), "{alerts}");
    let is_false = |code: &&Value| {
        ["delivery_off", "reading_dropped", "input_rejected"].iter().any(|it| *code == it)
    };
    assert!(!codes.iter().any(is_false), "{alerts}");
    run(&format!("audit {POOL}"));
}

#[test]
fn the_live_demo_delivers_its_award_and_leaves_nothing_behind() {
    let Some(nats_server) = nats_server() else { return };
    let mut command = vppflow();
    command.args(["demo", "--live", "--json", "--listen", "127.0.0.1:0"]);
    let mut demo = Process::start(command.env("VPPFLOW_NATS_SERVER", nats_server));
    let mut next = || serde_json::from_str::<Value>(&demo.read_line()).unwrap();
    let file = next()["gateway_file"].as_str().unwrap().to_owned();
    let cheapest = json!({"solar": "2.000", "battery-1": "3.000", "battery-2": "1.000", "cold-store": "0.000"});
    while next()["mw"] != cheapest {}
    let checked = finish(vppflow().args(["gateway", "check", &file]), "").success();
    assert!(checked.contains("delivers 3 MW"), "{checked}");
    demo.stop();
    assert!(!Path::new(&file).exists());
}
