//! The whole loop: a real pool, its gateway, and the simulated plant.

use std::path::Path;

use vppflow_devices::{Fault, Kind, Layout, Machine};
use vppflow_sim::live::{LivePlant, Member, Protocol, Setup};
use vppflow_test_support::{Server, nats_server};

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
    let setup = Setup { nats_url: &url, nats_server: &nats_server, vppflow, poll_seconds: 1 };
    let plant = server.runtime.block_on(LivePlant::start(setup, &fleet)).unwrap();
    let powers = || fleet.each_ref().map(|it| it.machine.mw());

    server.runtime.block_on(plant.award(4.0)).unwrap();
    wait_for("the cheapest to deliver", || (powers() == [3.0, 1.0, 0.0]).then_some(()));
    fleet[0].machine.inject(Some(Fault::Trip));
    wait_for("the others to cover", || matches!(powers(), [0.0, 3.0, (1.0..)]).then_some(()));
}
