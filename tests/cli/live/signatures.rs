//! What a person does is signed.

use vppflow_test_support::checkout;

use super::*;
use crate::pool::parse;

/// A pool with a plan in its inbox, since it was awarded without a bid.
fn waiting() -> (Pool, Value) {
    let mut pool = start(setup(json!({})));
    let events = pool.send("award", award(DAY, "3"));
    assert_eq!(events.objections(), ["no_bid"]);
    let plan = events["ProposalCreated"].clone();
    (pool, plan)
}

#[test]
fn the_published_vectors_are_what_vppflow_signs() {
    let file = parse(
        &std::fs::read_to_string(checkout().join("examples/signature-vectors.json")).unwrap(),
    );
    let key = KeyPair::from_seed(file["seed"].as_str().unwrap()).unwrap();
    assert_eq!(key.public_key(), file["public_key"]);
    for vector in file["vectors"].as_array().unwrap() {
        let text = |field: &str| vector[field].as_str().unwrap();
        let signable = Signable {
            pool: text("pool"),
            kind: text("kind").parse().unwrap(),
            body: &vector["body"],
        };
        assert_eq!(signable.message(text("expires_at")), text("message").as_bytes());
        let signature =
            signable.sign(&key, "anyone".parse().unwrap(), text("expires_at").into()).unwrap();
        assert_eq!(signature.value, text("value"));
    }
}

#[test]
fn each_flaw_is_rejected_with_its_cause_and_changes_nothing() {
    let (mut pool, plan) = waiting();
    let approval = with(vote(&plan, "approve", LEAD), json!({"id": "d"}));
    let signed = |person, body: &Value| pool.signed(person, "decision", body.clone());
    let mut by_another_key = signed(RISK, &approval);
    by_another_key["signature"]["by"] = json!(LEAD);
    let mut prolonged = pool.signed_for(POOL, -1, LEAD, "decision", approval.clone());
    prolonged["signature"]["expires_at"] =
        signed(LEAD, &approval)["signature"]["expires_at"].clone();
    let flawed = [
        (approval.clone(), "signature_missing"),
        (by_another_key, "signature_invalid"),
        (prolonged, "signature_invalid"),
        (
            with(signed(LEAD, &vote(&plan, "reject", LEAD)), json!({"decision": "approve"})),
            "signature_invalid",
        ),
        (pool.signed_for("other-pool", 5, LEAD, "decision", approval.clone()), "signature_invalid"),
        (pool.signed(LEAD, "control", approval.clone()), "signature_invalid"),
        (signed(RISK, &approval), "signature_invalid"),
        (signed(AGENT, &approval), "signature_invalid"),
        (pool.signed_for(POOL, -1, LEAD, "decision", approval.clone()), "signature_expired"),
        (pool.signed_for(POOL, 16, LEAD, "decision", approval.clone()), "signature_expired"),
        (signed("stranger", &vote(&plan, "approve", "stranger")), "approver_unknown"),
        (signed(AGENT, &vote(&plan, "approve", AGENT)), "approver_not_human"),
        (
            signed(LEAD, &with(approval.clone(), json!({"digest": "0".repeat(64)}))),
            "digest_mismatch",
        ),
        (signed(LEAD, &with(approval.clone(), json!({"digest": null}))), "missing_field"),
    ];
    for (body, code) in flawed {
        let events = pool.offer("decision", body.clone());
        assert_eq!(events.error()["code"], code, "{body}");
        assert_eq!(events.types(), ["Alert", "InputHandled"]);
    }
    let good = pool.signed_for(POOL, 15, LEAD, "decision", approval);
    assert_eq!(pool.send("decision", good.clone()).all("DispatchCommand").len(), 2);
    pool.set_time(&eve("12:00"));
    let replayed = pool.offer("decision", good);
    assert_eq!((replayed.types().len(), &replayed.result()["outcome"]), (1, &json!("DUPLICATE")));
}

#[test]
fn a_fractional_number_cannot_be_signed() {
    let fleet = json!({"resources": [with(generator("c", "u3", 0, 1), json!({"max_mw": 1.5}))]});
    assert_eq!(start(setup(json!({}))).refuse_as(RISK, "resources", fleet), "signature_invalid");
}

#[test]
fn only_an_admin_of_the_current_revision_changes_the_pool() {
    let mut pool = start(setup(json!({})));
    let mut next = with(setup(json!({})).pool, json!({"revision": 2}));
    next["people"][0]["roles"] = json!(["ops-lead", "admin"]);
    assert_eq!(pool.refuse_as(LEAD, "pool", next.clone()), "approver_lacks_role");
    assert_eq!(pool.refuse_as(LEAD, "resources", json!({"retire": ["a"]})), "approver_lacks_role");
    assert_eq!(
        pool.refuse("pool", with(next.clone(), json!({"mode": "SIMULATION"}))),
        "signature_missing"
    );
    assert_eq!(
        pool.refuse_as(RISK, "pool", with(next.clone(), json!({"mode": "SIMULATION"}))),
        "immutable_field"
    );
    next["people"].as_array_mut().unwrap().remove(1);
    pool.send_as(RISK, "pool", next);
    assert_eq!(
        pool.refuse_as(RISK, "control", json!({"action": "halt", "by": RISK})),
        "approver_unknown"
    );
}

#[test]
fn a_pool_keeps_its_keys_apart_and_an_admin_who_can_sign() {
    let mut pool = start(setup(json!({})));
    let seed = key(LEAD).seed().unwrap();
    for (person, key) in [
        (0, json!(key(RISK).public_key())),
        (0, json!("UNOTAKEY")),
        (0, json!(seed)),
        (1, json!(null)),
    ] {
        let mut next = with(setup(json!({})).pool, json!({"revision": 2}));
        next["people"][person]["public_key"] = key;
        assert_eq!(pool.refuse_as(RISK, "pool", next), "invalid_value");
    }
    assert!(pool.transcript.iter().all(|line| !line.contains(&seed[..20])));
}

#[test]
fn an_envelope_has_only_its_signers_approval_whatever_it_claims() {
    let mut setup = setup(json!({"approvals_required": 2}));
    setup.bid_envelope["approval"]["approved_by"] = json!([LEAD, RISK]);
    let mut pool = start(setup);
    assert_eq!(pool.view("envelopes"), [""; 0]);
    let request = pool.view("proposals").remove(0);
    let registered = pool.send_as(LEAD, "decision", vote(&request, "approve", LEAD));
    assert_eq!(registered["EnvelopeRegistered"]["approval"]["approved_by"], json!([RISK, LEAD]));
}

#[test]
fn an_agent_may_bid_and_nothing_is_simulated() {
    let (mut pool, plan) = waiting();
    let bid = json!({"market_date": DAY, "segments": vec![json!([]); 96], "by": AGENT});
    assert!(pool.send_as(AGENT, "bid", bid.clone()).has("ProposalReleased"));
    assert_eq!(pool.refuse_as(LEAD, "bid", bid), "signature_invalid");
    assert_eq!(
        pool.refuse("simulate", json!({"proposal_digest": plan["digest"]})),
        "simulation_only"
    );
    assert_eq!(
        pool.refuse_as(RISK, "resources", json!({"resources": Setup::default().resources})),
        "missing_field"
    );
}

#[test]
fn a_shadow_pools_scores_come_along() {
    let mut shadow = Setup::fleet(json!([generator("g", UNIT, 20, 100)])).start();
    whole_day(&mut shadow, DAY, 5);
    let mut live = start(Setup { resources: json!(shadow.view("resources")), ..setup(json!({})) });
    assert_eq!(live.column("resources", "reliability_score"), ["0.900"]);
}

#[test]
fn a_vote_goes_with_the_key_that_cast_it() {
    let by_two = || setup(json!({"approvals_required": 2}));
    let mut pool = start(by_two());
    assert_eq!(pool.column("inbox", "approved_by")[0], json!([RISK]));
    let mut next = with(by_two().pool, json!({"revision": 2}));
    next["people"][1]["public_key"] = json!(key("a new one").public_key());
    let request = pool.send_as(RISK, "pool", next)["ProposalCreated"].clone();
    pool.send_as(LEAD, "decision", vote(&request, "approve", LEAD));
    assert_eq!(pool.column("inbox", "approved_by")[0], json!([]));
}
