//! What `vppflow halt` says, and when it fails.

use std::fs;

use serde_json::{Value, json};
use vppflow_test_support::Finished;

use super::plant::*;
use crate::workload::Input;

with_and_without_users!(it_fails_until_the_units_of_every_gateway_have_confirmed);

/// Halts until those are the units' answers, which a slow machine may not learn in one short wait.
#[track_caller]
fn halt_in_vain(plant: &mut Plant, expected: [&str; 2]) -> Finished {
    let started = std::time::Instant::now();
    loop {
        let halt = plant.operator("halt live --key lead.nk --by lead --timeout 1");
        assert_eq!(halt.code, Some(1), "{halt:?}");
        if UNITS.map(|unit| answer_of(unit, &halt.stdout)) == expected {
            return halt;
        }
        assert!(started.elapsed() < vppflow_test_support::PATIENCE, "{halt:?}");
    }
}

const ENDED: &str = "yes its permit has ended";

fn it_fails_until_the_units_of_every_gateway_have_confirmed(access: Access) {
    let Some(mut plant) = Plant::start_on(1, access, &["u1"]) else { return };
    fs::write(plant.rig.path("gateway-b.toml"), plant.units.gateway_file(POOL, &["u2"])).unwrap();
    let second = plant.launch_gateway("gateway-b");
    plant.await_running(&UNITS);
    plant.rig.stop_workers();
    drop(second);

    let halt = halt_in_vain(&mut plant, [ENDED, "NO no gateway answered for it"]);
    assert!(halt.stderr.contains("1 of 2 units did not confirm"), "{halt:?}");

    plant.units.set_broken("u2", true);
    let _second = plant.launch_gateway("gateway-b");
    halt_in_vain(&mut plant, [ENDED, "NO it answered 503 Service Unavailable"]);
    assert_eq!(plant.units.permits("u2"), DAYS);

    plant.units.set_broken("u2", false);
    plant.halt();
}

#[test]
fn a_gateway_of_ones_own_confirms_by_its_receipts() {
    let Some(mut plant) = Plant::start_on(1, Access::Restricted, &["u1"]) else { return };
    // Halting a pool that is halted already must not pass for a confirmation.
    for _ in 0..2 {
        halt_in_vain(&mut plant, [ENDED, "NO its gateway has sent no receipt"]);
    }

    plant.gateway = None;
    let halts = events(&plant.rig, "dispatch.u2").split_off(DAYS);
    let receipt = |command: &Value| {
        let permit = &command["data"]["permit"];
        let receipt = json!({
            "id": command["id"], "proposal_digest": permit["digest"], "unit_id": "u2",
            "revision": permit["revision"], "accepted": true,
        });
        Input::new(POOL, "receipt", &receipt)
    };
    plant.rig.play(&[receipt(&halts[0])]);
    plant.start_gateway();
    halt_in_vain(&mut plant, [ENDED, "NO its gateway has sent no receipt"]);
    plant.rig.play(&[receipt(&halts[1])]);
    let said = plant.operator("halt live --key lead.nk").success();
    assert_eq!(answer_of("u2", &said), ENDED);
}

#[test]
fn with_neither_a_gateway_nor_a_worker_it_fails() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    plant.gateway = None;
    plant.rig.stop_workers();
    let halt = halt_in_vain(&mut plant, ["", ""]);
    assert!(halt.stderr.contains("no unit is known to have stopped"), "{halt:?}");
}

#[test]
fn a_program_gets_each_units_answer_and_then_the_events() {
    let Some(plant) = Plant::start(Access::Open) else { return };
    let said = plant.operator("halt live --key lead.nk --json").success();
    let lines = Vec::from_iter(said.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
    let answer = |unit| json!({"type": "UnitAnswer", "data": {"unit_id": unit, "state": "ended", "confirmed": true}});
    assert_eq!(lines[..2], UNITS.map(answer));
    assert!(lines.iter().any(|line| line["type"] == "PoolHalted"));
    assert_eq!(lines.last().unwrap()["data"]["outcome"], "ACCEPTED");
}
