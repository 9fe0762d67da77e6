//! Who decides, and what a decision does.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Pool, column};

/// A pool with a plan of 24 MW in its inbox, against an award of 28.
fn waiting(setup: Setup) -> (Pool, Value) {
    let mut pool = setup.start();
    let id = pool.send("award", award(DAY, "7"))["ProposalSuspended"]["proposal_id"].clone();
    (pool, id)
}

/// A pool whose envelopes and proposals take two people.
fn by_two() -> Setup {
    let mut setup = Setup::default().policy(json!({"approvals_required": 2}));
    setup.bid_envelope["approval"]["approved_by"] = json!([LEAD, RISK]);
    setup.plan_envelope["approval"]["approved_by"] = json!([LEAD, RISK]);
    setup.pool["people"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": "third", "kind": "HUMAN", "roles": ["ops-lead"]}));
    setup
}

#[test]
fn the_pool_says_who_decides_whatever_the_message_claims() {
    let mut setup = Setup::default();
    setup.pool["people"][0]["roles"] = json!(["trader"]);
    let (mut pool, id) = waiting(setup);
    assert_eq!(pool.refuse("decision", decision(&id, "approve", LEAD)), "approver_lacks_role");
    assert_eq!(pool.refuse("decision", decision(&id, "reject", "nobody")), "approver_unknown");
    let other = with(decision(&id, "approve", RISK), json!({"digest": "0".repeat(64)}));
    assert_eq!(pool.refuse("decision", other), "digest_mismatch");
    assert_eq!(
        pool.refuse("decision", decision(&json!("none"), "approve", RISK)),
        "unknown_proposal"
    );
    assert_eq!(pool.column("inbox", "proposal_id"), [id]);
}

#[test]
fn approving_twice_executes_once() {
    let (mut pool, id) = waiting(Setup::default());
    let first = pool.send("decision", decision(&id, "approve", LEAD));
    assert_eq!(first["ProposalReleased"]["authority"], json!({"approvers": [LEAD]}));
    assert_eq!(first["DispatchCommand"]["mw"], flat(DAY, "24.000"));
    assert_eq!(pool.send("decision", decision(&id, "approve", LEAD)).types(), ["InputHandled"]);
    assert_eq!(pool.refuse("decision", decision(&id, "reject", LEAD)), "invalid_status");
}

#[test]
fn it_takes_all_to_approve_and_one_to_reject() {
    let (mut pool, id) = waiting(by_two());
    for _ in 0..2 {
        assert_eq!(pool.send("decision", decision(&id, "approve", LEAD)).types(), ["InputHandled"]);
    }
    assert_eq!(
        pool.send("decision", decision(&id, "reject", RISK))["ProposalRejected"]["rejected_by"],
        RISK
    );
    assert!(!pool.events().has("DispatchCommand"));
    assert_eq!(pool.firing(), ["shortfall"]);
}

#[test]
fn a_person_who_leaves_loses_their_vote_even_if_they_return() {
    let (mut pool, id) = waiting(by_two());
    pool.send("decision", decision(&id, "approve", LEAD));
    let mut without = with(by_two().pool, json!({"revision": 2}));
    without["people"].as_array_mut().unwrap().remove(0);
    pool.send("pool", without);
    pool.send("pool", with(by_two().pool, json!({"revision": 3})));
    assert!(!pool.send("decision", decision(&id, "approve", RISK)).has("ProposalReleased"));
    let released = pool.send("decision", decision(&id, "approve", "third"));
    assert_eq!(released["ProposalReleased"]["authority"]["approvers"], json!([RISK, "third"]));
}

#[test]
fn a_later_plan_supersedes_the_one_that_waits() {
    let (mut pool, id) = waiting(Setup::default());
    assert_eq!(pool.send("award", award(DAY, "3"))["ProposalSuperseded"]["proposal_id"], id);
    assert_eq!(pool.firing(), [""; 0]);
    assert_eq!(pool.refuse("decision", decision(&id, "approve", LEAD)), "invalid_status");
}

#[test]
fn a_late_approval_releases_only_what_is_ahead() {
    let (mut pool, id) = waiting(Setup::default());
    let events = pool.send(
        "decision",
        with(decision(&id, "approve", LEAD), json!({"received_at": at("10:05")})),
    );
    let command = &events["DispatchCommand"];
    assert_eq!(command["mw"], series(DAY, (0..96).map(|at| (at > 40).then_some("24.000"))));
    assert_eq!(command["permit"]["not_before"], "2026-03-15T02:15:00Z");
    assert_eq!(command["permit"]["not_after"], "2026-03-15T16:00:00Z");
}

/// A battery that is to charge at night and deliver in the evening, approved at noon.
fn approved_after_the_night(fleet: Value, evening_mwh: &str) -> crate::pool::Events {
    let mut setup = Setup::fleet(fleet);
    setup.plan_envelope["bounds"] = json!({"max_total_mw": "1"});
    let mut pool = setup.start();
    let events = pool.send("award", award_of(runs(DAY, &[(0..4, "-1"), (72..76, evening_mwh)])));
    assert_eq!(events.objections(), ["max_total_mw"]);
    let approval = decision(&events["ProposalCreated"]["id"], "approve", LEAD);
    pool.send("decision", with(approval, json!({"received_at": at("12:00")})))
}

#[test]
fn a_unit_that_fails_the_recheck_is_left_out() {
    let fleet = json!([battery("b", "store", 4, 4), generator("g", "engine", 4, 900)]);
    let events = approved_after_the_night(fleet, "2");
    assert_eq!(column(&events.all("DispatchCommand"), "unit_id"), ["engine"]);
    let failed = &events["ProposalConfirmed"]["failed_records"][0];
    assert_eq!(
        (&failed["record_id"], &failed["error"]["code"]),
        (&json!("store"), &json!("energy_limit"))
    );
}

#[test]
fn a_plan_fails_when_no_unit_passes_the_recheck() {
    let events = approved_after_the_night(json!([battery("b", "store", 4, 4)]), "1");
    assert_eq!(events["ProposalFailed"]["failed_records"][0]["record_id"], "store");
    assert!(!events.has("DispatchCommand") && !events.has("ProposalReleased"));
}

#[test]
fn deadlines_act_on_a_tick() {
    let mut setup = Setup::default().policy(json!({"widen_after_compliant_days": 1}));
    setup.bid_envelope["bounds"]["max_energy_mwh"] = json!("1");
    let (mut pool, _) = waiting(setup);
    pool.send("bid_request", json!({"market_date": DAY}));
    pool.send("award", award("2026-03-01", "3"));
    pool.send(
        "metering",
        with(metering("2026-03-01", "12"), json!({"received_at": "2026-03-02T00:00:00Z"})),
    );
    let mut expired = |time: &str| {
        column(&pool.send("tick", json!({"received_at": time})).all("ProposalExpired"), "type")
    };
    assert_eq!(expired("2026-03-14T09:29:59+08:00"), [""; 0]);
    assert_eq!(expired("2026-03-14T09:30:00+08:00"), ["BID"]);
    assert_eq!(expired("2026-03-16T00:00:00+08:00"), ["DISPATCH_PLAN"]);
    assert_eq!(expired("2026-03-31T23:59:59Z"), [""; 0]);
    assert_eq!(expired("2026-04-01T00:00:00Z"), ["ENVELOPE_CHANGE", "ENVELOPE_CHANGE"]);
}

#[test]
fn a_gateway_speaks_only_of_released_plans_and_commanded_units() {
    let (mut pool, id) = waiting(Setup::default());
    let digest = pool.view("inbox")[0]["digest"].clone();
    let receipt = |unit: &str, accepted: bool| json!({"proposal_digest": digest, "unit_id": unit, "accepted": accepted, "error": (!accepted).then_some("offline")});
    assert_eq!(pool.refuse("simulate", json!({"proposal_digest": digest})), "invalid_status");
    pool.send("decision", decision(&id, "approve", LEAD));
    assert_eq!(pool.refuse("receipt", receipt("other", true)), "unknown_unit");
    assert_eq!(pool.send("receipt", receipt(UNIT, false))["Alert"]["code"], "command_refused");
    assert_eq!(pool.send("receipt", receipt(UNIT, true))["Alert"]["state"], "RESOLVED");
}
