//! Halts that must do nothing, and one that the gateway takes and the pool does not.

use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::time::timeout;
use vppflow_client::wire::Link;
use vppflow_client::wire::names::INPUTS;
use vppflow_test_support::PATIENCE;

use super::plant::*;
use crate::rig::Rig;
use crate::workload::Input;

with_and_without_users!(a_forged_halt_does_nothing, a_replayed_halt_does_nothing);

/// Sends a halt straight to the gateway, as `vppflow halt` does, and gives its reason for refusing.
fn refusal(plant: &Plant, halt: &Value) -> String {
    let asked = async {
        let link = Link::open(&plant.rig.connection("operator@live"), "test").await.unwrap();
        let mut answers = link.nats().subscribe("vpp.halt.live.answer").await.unwrap();
        link.nats().publish("vpp.halt.live.request", halt.to_string().into()).await.unwrap();
        loop {
            let answer = timeout(PATIENCE, answers.next()).await.unwrap().unwrap();
            let answer: Value = serde_json::from_slice(&answer.payload).unwrap();
            if answer["control_id"] == halt["id"] {
                return answer["reason"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned();
            }
        }
    };
    plant.rig.runtime.block_on(asked)
}

/// The gateway hears inputs in their order. So if a true halt is the next to reach the units, all
/// that was published before it did nothing.
fn assert_untouched_since(plant: &mut Plant, followed: usize) {
    plant.publish(&halt_by(LEAD, "true")).unwrap();
    plant.await_stopped(&UNITS);
    let since = plant.units.followed("u1").split_off(followed);
    assert!(since.iter().all(|it| it["cause"] == "control/true"), "{since:?}");
}

fn a_forged_halt_does_nothing(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    plant.send("pool", &plant.settings(2, &[LEAD]));
    // By the new plan, the gateway has read that too.
    plant.award(1, 12);
    plant.await_running(&UNITS);
    plant.rig.stop_workers();
    let followed = plant.units.followed("u1").len();

    let body = |by| json!({"id": "forged", "action": "halt", "by": by});
    let mut altered = halt_by(LEAD, "forged");
    altered["reason"] = json!("added afterwards");
    let mut turned = signed(json!({"id": "r", "action": "resume", "by": LEAD}), POOL, [LEAD; 2], 5);
    turned["action"] = json!("halt");
    for (forgery, reason) in [
        (body(LEAD), "it is not signed"),
        (signed(body(LEAD), POOL, [LEAD, "stranger"], 5), "not signed by the key of lead"),
        (signed(body(LEAD), "another-pool", [LEAD; 2], 5), "not signed by the key of lead"),
        (altered, "not signed by the key of lead"),
        (turned, "not signed by the key of lead"),
        (halt_by(CLERK, "forged"), "not among those who may halt"),
        (halt_by(DEPUTY, "forged"), "not among those who may halt"),
        (signed(body(CLERK), POOL, [LEAD; 2], 5), "in another's name"),
        (signed(body(LEAD), POOL, [LEAD; 2], -1), "its signature expires at"),
        (signed(body(LEAD), POOL, [LEAD; 2], 60), "its signature expires at"),
    ] {
        plant.publish(&forgery).unwrap();
        let said = refusal(&plant, &forgery);
        assert!(said.contains(reason), "{forgery}: {said}");
    }
    assert_untouched_since(&mut plant, followed);
}

fn a_replayed_halt_does_nothing(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    let halt = halt_by(DEPUTY, "once");
    plant.publish(&halt).unwrap();
    plant.await_stopped(&UNITS);
    plant.resume();
    let followed = plant.units.followed("u1").len();

    plant.rig.stop_workers();
    for is_restarted in [false, true] {
        if is_restarted {
            plant.gateway = None;
            plant.start_gateway();
        }
        plant.publish(&halt).unwrap();
        assert_eq!(refusal(&plant, &halt), "the pool has been resumed since");
    }
    assert_untouched_since(&mut plant, followed);
}

#[test]
fn a_halt_whose_signer_was_just_removed_holds_aloud_until_a_resume() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    plant.rig.stop_workers();
    let removal = signed(plant.settings(2, &[LEAD]), POOL, [LEAD; 2], 14);
    plant.rig.offer(&[Input::new(POOL, "pool", &removal)]);
    plant.rig.wait_for("the removal", |rig| rig.traffic().seen().acknowledged.len() == 1);
    plant.publish(&halt_by(DEPUTY, "too-late")).unwrap();
    plant.await_stopped(&UNITS);
    let is_told = |rig: &mut Rig| {
        rig.stored(INPUTS, "vpp.>").values().any(|it| it.subject.ends_with(".gateway_halt"))
    };
    plant.rig.wait_for("the gateway's word", is_told);

    plant.rig.start_worker("a", &[]);
    for unit in UNITS {
        plant.await_refusal(unit, "halted_at_gateway");
    }
    plant.await_event("alert", |alert| alert["code"] == "command_refused");
    plant.assert_stopped(&UNITS);
    plant.resume();
    assert_eq!(halts_in(&plant.rig), 0);
}
