//! The pool's side of a halt that a gateway takes first, and of revisions that never go back.

use super::*;
use crate::pool::column;

fn handed_on(control: &Value, time: &str) -> Value {
    json!({"at": at(time), "control": control})
}

/// A pool at 06:05 of a day that is commanded, and a halt that was signed then.
fn halt_in_hand() -> (Pool, Value) {
    let mut pool = start(setup(json!({"auto_bid": false})));
    pool.trade();
    pool.tick(&at("06:05"));
    let halt = pool.signed(LEAD, "control", with(halt_by(LEAD), json!({"id": "h"})));
    (pool, halt)
}

#[test]
fn gateways_are_told_who_may_halt() {
    let mut pool = start(setup(json!({})));
    let keys = [LEAD, RISK].map(|id| json!({"id": id, "public_key": key(id).public_key()}));
    let told = json!({"halted": false, "keys": keys, "control_id": null});
    assert_eq!(pool.events()["ControlChanged"], told);
    let mut next = with(setup(json!({})).pool, json!({"revision": 2}));
    next["people"][0]["roles"] = json!([]);
    assert_eq!(pool.send_as(RISK, "pool", next)["ControlChanged"]["keys"], json!([keys[1]]));
}

#[test]
fn a_halt_that_a_gateway_took_is_journalled_as_of_then_and_only_once() {
    let (mut pool, halt) = halt_in_hand();
    pool.set_time(&at("09:00"));
    let events = pool.send("gateway_halt", handed_on(&halt, "06:05"));
    assert_eq!(events["PoolHalted"]["by"], LEAD);
    let command = &events.all("DispatchCommand")[0];
    assert_eq!(command["permit"]["not_after"], "2026-03-14T22:05:00Z");
    assert_eq!(command["mw"]["values"].as_array().unwrap()[23..25], [json!("10.000"), json!(null)]);
    assert!(events.types().ends_with(&["ControlChanged", "InputHandled"]));

    pool.send_as(LEAD, "control", json!({"action": "resume", "by": LEAD}));
    assert_eq!(pool.offer("control", halt.clone()).result()["outcome"], "DUPLICATE");
    let again = pool.send("gateway_halt", handed_on(&halt, "06:05"));
    assert_eq!(again.types(), ["ControlChanged", "InputHandled"]);
    assert_eq!(again["ControlChanged"]["control_id"], "h");
    assert_eq!(again["ControlChanged"]["halted"], false);
}

#[test]
fn a_gateways_halt_of_units_ends_their_permits_as_of_then_and_only_once() {
    let (mut pool, _) = halt_in_hand();
    let halt = with(halt_by(LEAD), json!({"id": "h", "unit_ids": ["u2", "misspelt"]}));
    let halt = pool.signed(LEAD, "control", halt);
    assert_eq!(pool.refuse("control", halt.clone()), "unknown_unit");
    pool.set_time(&at("09:00"));
    let events = pool.send("gateway_halt", handed_on(&halt, "06:05"));
    assert_eq!(events["UnitsHalted"]["unit_ids"], json!(["u2"]));
    assert_eq!(events["DispatchCommand"]["permit"]["not_after"], "2026-03-14T22:05:00Z");
    let told =
        |events: &Events| ["halted", "halted_units"].map(|it| events["ControlChanged"][it].clone());
    assert_eq!(told(&events), [json!(false), json!(["u2"])]);

    pool.send_as(LEAD, "control", json!({"action": "resume", "by": LEAD, "unit_ids": ["u2"]}));
    let again = pool.send("gateway_halt", handed_on(&halt, "06:05"));
    assert_eq!(again.types(), ["ControlChanged", "InputHandled"]);
    assert_eq!(told(&again), [json!(false), Value::Null]);
    assert_eq!(again["ControlChanged"]["unit_ids"], json!(["u2", "misspelt"]));
}

#[test]
fn a_gateway_can_hand_on_nothing_but_a_halt_that_was_good() {
    let (mut pool, halt) = halt_in_hand();
    let resume = pool.signed(LEAD, "control", json!({"action": "resume", "by": LEAD}));
    for (body, code) in [
        (handed_on(&halt, "06:11"), "signature_expired"),
        (handed_on(&with(halt, json!({"reason": "Mine."})), "06:05"), "signature_invalid"),
        (handed_on(&with(halt_by(LEAD), json!({"id": "h"})), "06:05"), "signature_missing"),
        (handed_on(&pool.signed(AGENT, "control", halt_by(AGENT)), "06:05"), "approver_not_human"),
        (handed_on(&resume, "06:05"), "invalid_value"),
    ] {
        assert_eq!(pool.refuse("gateway_halt", body), code);
    }
}

#[test]
fn a_pool_that_has_forgotten_its_later_commands_still_passes_their_revisions() {
    let [mut lost, mut restored] = [(); 2].map(|()| halt_in_hand().0);
    let forgotten = ["9", "8", "7"].map(|mw| {
        let derated = json!({"from": at("06:05"), "resources": [{"id": "a", "max_mw": mw}]});
        revision(&lost.send("availability", derated))
    });
    assert!(forgotten.is_sorted_by(|one, next| one < next));
    restored.set_time(&at("06:06"));
    assert!(revision(&restored.send_as(LEAD, "control", halt_by(LEAD))) > forgotten[2]);
}

#[test]
fn a_command_that_a_unit_has_outranked_is_issued_again_and_not_booked_as_accepted() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    let first = pool.events().all("DispatchCommand").remove(0);
    let (given, holds) = (revision(&pool.events()), revision(&pool.events()) + 5_000);
    let receipt = |unit, revision| json!({"proposal_digest": plan["digest"], "unit_id": unit, "revision": revision, "accepted": true});
    pool.send("receipt", receipt("u2", given));
    let outranked = |holds: u64| with(receipt("u1", given), json!({"holds_revision": holds}));
    assert_eq!(pool.refuse("receipt", outranked(u32::MAX.into())), "out_of_range");

    let events = pool.send("receipt", outranked(holds));
    assert_eq!(events.types(), ["GatewayReceipt", "DispatchCommand", "InputHandled"]);
    let permit = with(first["permit"].clone(), json!({"revision": holds + 1}));
    assert_eq!(events["DispatchCommand"], with(first, json!({"permit": permit})));
    let confirmed = pool.send("receipt", receipt("u1", holds + 1)).all("ProposalConfirmed");
    assert_eq!(column(&confirmed, "failed_records"), [json!([])]);
}
