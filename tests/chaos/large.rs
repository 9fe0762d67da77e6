//! Decisions that outgrow a batch or a message.

use serde_json::Value;
use vppflow_client::wire::names::OUTPUTS;

use crate::audit::count;
use crate::rig::Rig;
use crate::workload::{fleet, full_award};

#[test]
fn a_plan_for_1_500_units_arrives_whole_though_its_worker_is_killed_between_batches() {
    const UNITS: usize = 1_500;
    let Some(mut rig) = Rig::start(1) else { return };
    rig.start_worker("first", &[]);
    rig.play(&fleet("wide", UNITS, UNITS));

    // No signal can be aimed between two batches. So one day shows how much room a plan takes, and
    // the next gets too little for its last commands, which holds the worker just there.
    let before = rig.bytes_in(OUTPUTS);
    rig.play(&[full_award("wide", UNITS, "2026-03-15")]);
    let plan_bytes = rig.bytes_in(OUTPUTS) - before;
    let events = rig.stored(OUTPUTS, "vpp.out.>");
    let commands = events.values().filter(|it| it.subject.contains(".simulated."));
    let late = commands.map(|it| it.seq).nth(UNITS - 100).unwrap();
    let late_bytes: u64 = events.range(late..).map(|(_, it)| it.body.len() as u64).sum();
    rig.leave_room(OUTPUTS, plan_bytes - late_bytes);

    rig.offer(&[full_award("wide", UNITS, "2026-03-16")]);
    rig.await_status(1, "cannot commit: the stream VPP_OUT is full");
    rig.kill_worker("first");
    let out = rig.stored(OUTPUTS, "vpp.out.wide.simulated.*").len() - UNITS;
    assert!(0 < out && out < UNITS, "it was killed with {out} commands out");

    rig.start_worker("second", &["--output-bytes", "1GiB"]);
    let events = &rig.audit()["wide"];
    assert_eq!(count(events, r#""type":"DispatchCommand""#), 2 * UNITS);
    assert_eq!(count(events, r#""type":"ProposalConfirmed""#), 2);
}

#[test]
fn a_plan_for_10_000_resources_goes_through_the_object_store_and_reads_back_identical() {
    const RESOURCES: usize = 10_000;
    let Some(mut rig) = Rig::start(1) else { return };
    rig.start_worker("a", &[]);
    rig.play(&fleet("vast", RESOURCES, 20));
    rig.play(&[full_award("vast", RESOURCES, "2026-03-15")]);
    rig.stop_workers();
    rig.servers.kill_all();
    rig.servers.revive();

    let stored = rig.stored(OUTPUTS, "vpp.out.vast.proposal").pop_first().unwrap().1;
    let stored: Value = serde_json::from_slice(&stored.body).unwrap();
    assert!(stored["dataref"].as_str().unwrap().starts_with("nats-object://VPP_DATA_vast/"));
    assert_eq!(stored["data"], Value::Null);

    let events = &rig.audit()["vast"];
    let plan = &events[stored["seq"].as_u64().unwrap() as usize - 1];
    assert_eq!(plan.matches(r#""resource_id":"#).count(), RESOURCES);
    assert_eq!(plan.matches(r#""0.010""#).count(), RESOURCES * 96);
    let watch = ["watch", "vast", "--json", "--topic", "proposal", "--from-start", "--limit", "1"];
    assert!(rig.run(&watch).success().trim_end() == plan, "`vppflow watch` prints another plan");
}
