//! Giving power takes the present quorum, and taking it away takes one person.

use super::*;

/// The pool's document, in which `RISK` is the admin and it takes both approvers.
fn by_two(revision: u32) -> Value {
    with(
        setup(json!({"approvals_required": 2, "auto_bid": false})).pool,
        json!({"revision": revision}),
    )
}

fn pool_of_two() -> Pool {
    let mut pool = Pool::by_run();
    pool.set_time(&eve("07:00"));
    pool.send_as(RISK, "pool", by_two(1));
    pool
}

/// The document with that value at a path such as `/policy/widen_factor`.
fn changed(mut document: Value, path: &str, value: Value) -> Value {
    let (parent, field) = path.rsplit_once('/').unwrap();
    match document.pointer_mut(parent).unwrap() {
        Value::Array(list) => list.push(value),
        object => object[field] = value,
    }
    document
}

fn without_the_lead(mut document: Value) -> Value {
    document["people"].as_array_mut().unwrap().remove(0);
    document
}

fn alone(revision: u32) -> Value {
    changed(without_the_lead(by_two(revision)), "/policy/approvals_required", json!(1))
}

fn in_effect(pool: &mut Pool) -> Value {
    pool.view("status")[0]["revision"].clone()
}

#[test]
fn whatever_gives_more_power_waits_for_the_quorum() {
    let newcomer = json!({"id": "x", "kind": "AGENT", "public_key": key("x").public_key()});
    for (path, value, grant) in [
        ("/policy/approvals_required", json!(1), "policy.approvals_required"),
        ("/policy/shortfall_tolerance_mwh", json!("5"), "policy.shortfall_tolerance_mwh"),
        ("/policy/deviation_threshold_pct", json!("50"), "policy.deviation_threshold_pct"),
        ("/policy/suspend_after_deviations", json!(9), "policy.suspend_after_deviations"),
        ("/policy/widen_after_compliant_days", json!(1), "policy.widen_after_compliant_days"),
        ("/policy/aggregator_share_pct", json!("90"), "policy.aggregator_share_pct"),
        ("/policy/auto_bid", json!(true), "policy.auto_bid"),
        ("/market", json!({"max_bid_price_per_mwh": "1001"}), "market.max_bid_price_per_mwh"),
        ("/people/-", newcomer, "people.x"),
        ("/people/0/public_key", json!(key("x").public_key()), "people.user-ops-lead"),
        ("/people/1/roles/-", json!("finance"), "people.user-risk-lead"),
        ("/people/2/kind", json!("HUMAN"), "people.resource-agent"),
    ] {
        let mut pool = pool_of_two();
        let request = pool.send_as(RISK, "pool", changed(by_two(2), path, value));
        let request = &request["ProposalCreated"];
        assert_eq!(request["payload"]["grants"], json!([grant]));
        pool.send_as(RISK, "decision", vote(request, "approve", RISK));
        assert_eq!(in_effect(&mut pool), 1, "{path}");
        pool.send_as(LEAD, "decision", vote(request, "approve", LEAD));
        assert_eq!(in_effect(&mut pool), 2, "{path}");
    }
}

#[test]
fn one_admin_cannot_lower_the_quorum_to_register_an_envelope_however_long_they_wait() {
    let mut pool = pool_of_two();
    pool.send_as(RISK, "pool", changed(by_two(2), "/policy/approvals_required", json!(1)));
    let wide = envelope("e", "DISPATCH_PLAN", json!({"max_total_mw": "1000"}));
    assert!(!pool.send_as(RISK, "envelope", wide).has("EnvelopeRegistered"));
    assert!(!pool.tick("2026-04-10T00:00:00Z").has("ProposalReleased"));
    assert_eq!(pool.tick("2026-04-20T00:00:00Z").all("ProposalExpired").len(), 2);
    assert_eq!(in_effect(&mut pool), 1);
}

#[test]
fn taking_power_away_is_at_once_and_withdraws_the_request_that_it_overtakes() {
    let mut pool = pool_of_two();
    pool.send_as(RISK, "pool", changed(by_two(2), "/policy/widen_factor", json!("3")));
    let stricter = changed(by_two(2), "/policy/suspend_after_deviations", json!(1));
    let events = pool.send_as(RISK, "pool", changed(stricter, "/people/2/public_key", json!(null)));
    assert!(events.has("ProposalSuperseded") && !events.has("ProposalCreated"));
    assert_eq!((in_effect(&mut pool), pool.view("inbox").len()), (json!(2), 0));
}

/// `RISK` has removed `LEAD` and, a year later, asks to decide alone.
fn recovering() -> (Pool, Value) {
    let mut pool = pool_of_two();
    pool.send_as(RISK, "pool", without_the_lead(by_two(2)));
    assert_eq!(pool.firing(), ["quorum_lost"]);
    assert_eq!(pool.refuse_as(LEAD, "control", halt_by(LEAD)), "approver_unknown");
    pool.set_time("2027-03-01T00:00:00Z");
    let request = pool.send_as(RISK, "pool", alone(3))["ProposalCreated"].clone();
    (pool, request)
}

#[test]
fn a_pool_whose_second_approver_has_gone_gets_out_after_a_loud_week() {
    let (mut pool, request) = recovering();
    let personal = format!("{POOL}/quorum_recovery/{}/{LEAD}", request["id"].as_str().unwrap());
    for day in 2..=7 {
        let alerts = pool.tick(&format!("2027-03-0{day}T23:59:59Z")).all("Alert");
        let is_raised = |it: &Value| it["key"] == personal && it["severity"] == "critical";
        assert!(alerts.iter().any(is_raised), "{alerts:?}");
    }
    assert_eq!(pool.view("status")[0]["next_deadline"], "2027-03-08T00:00:00Z");
    assert_eq!(in_effect(&mut pool), 2);
    let events = pool.tick("2027-03-08T00:00:00Z");
    assert_eq!(events["ProposalReleased"]["authority"]["approvers"], json!([RISK]));
    assert_eq!(events["ControlChanged"]["keys"].as_array().unwrap().len(), 1);
    assert_eq!((in_effect(&mut pool), pool.firing()), (json!(3), vec![json!("input_rejected")]));
}

#[test]
fn whoever_was_removed_can_halt_and_veto_meanwhile_and_nothing_else() {
    let (mut pool, request) = recovering();
    assert_eq!(pool.events().all("ControlChanged").pop().unwrap()["keys"][0]["id"], LEAD);
    assert!(pool.send_as(LEAD, "control", halt_by(LEAD)).has("PoolHalted"));
    let resume = json!({"action": "resume", "by": LEAD});
    assert_eq!(pool.refuse_as(LEAD, "control", resume), "approver_unknown");
    let approval = vote(&request, "approve", LEAD);
    assert_eq!(pool.refuse_as(LEAD, "decision", approval), "approver_unknown");
    let vetoed = pool.send_as(LEAD, "decision", vote(&request, "reject", LEAD));
    assert_eq!(vetoed["ProposalRejected"]["rejected_by"], LEAD);
    pool.tick("2027-03-09T00:00:00Z");
    assert_eq!(
        (in_effect(&mut pool), pool.firing()),
        (json!(2), vec![json!("quorum_lost"), json!("pool_halted"), json!("input_rejected")])
    );
}

#[test]
fn removing_an_approver_and_lowering_the_quorum_in_one_revision_is_the_slow_way_too() {
    let mut pool = pool_of_two();
    let request = pool.send_as(RISK, "pool", alone(2))["ProposalCreated"].clone();
    assert_eq!(request["payload"]["recovery"]["may_veto"][0]["id"], LEAD);
    assert_eq!(in_effect(&mut pool), 1);
    pool.tick("2026-03-21T07:00:00+08:00");
    assert_eq!(in_effect(&mut pool), 2);
}

#[test]
fn a_rejected_document_can_be_signed_again_but_not_replayed() {
    let mut pool = pool_of_two();
    for (kind, document) in [("pool", alone(2)), ("envelope", envelope("e", "BID", json!({})))] {
        let signed = pool.signed(RISK, kind, document.clone());
        let request = pool.send(kind, signed.clone())["ProposalCreated"].clone();
        pool.now = pool.now.map(|now| now.plus_minutes(1));
        let while_it_waits = pool.signed(RISK, kind, document.clone());
        assert_eq!(pool.offer(kind, while_it_waits).result()["outcome"], "DUPLICATE");
        pool.send_as(LEAD, "decision", vote(&request, "reject", LEAD));
        assert_eq!(pool.offer(kind, signed).result()["outcome"], "DUPLICATE");
        assert!(pool.send_as(RISK, kind, document).has("ProposalSuspended"));
    }
}
