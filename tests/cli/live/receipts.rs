//! A plan is confirmed or fails by its receipts.

use super::*;
use crate::pool::column;

fn receipt(plan: &Value, unit: &str, error: Option<Value>) -> Value {
    json!({"proposal_digest": plan["digest"], "unit_id": unit, "accepted": error.is_none(), "error": error})
}

fn busy() -> Option<Value> {
    Some(
        json!({"code": "busy", "message": "No.", "field_errors": {"mw": ["too high"]}, "stack_trace": "at main"}),
    )
}

/// An award of all 20 MW, so that no other plan can take the place of one that is refused.
fn with_no_unit_to_spare(policy: Value) -> (Pool, Value) {
    let mut pool = start(setup(policy));
    pool.send("bid_request", json!({"market_date": DAY}));
    pool.set_time(&eve("16:00"));
    let plan = pool.send("award", award(DAY, "5"))["ProposalCreated"].clone();
    (pool, plan)
}

#[test]
fn a_plan_is_confirmed_once_all_have_answered_and_the_first_failure_wins() {
    let (mut pool, plan) = with_no_unit_to_spare(json!({}));
    assert_eq!(column(&pool.events().all("DispatchCommand"), "mode"), ["LIVE", "LIVE"]);
    let cut = pool.send("receipt", with(receipt(&plan, "u1", busy()), json!({"id": "first"})));
    let again = receipt(&plan, "u1", Some(json!("Still no.")));
    pool.send("receipt", with(again, json!({"revision": revision(&cut)})));
    assert_eq!(pool.column("proposals", "status")[1], "RELEASED");
    let confirmed = &pool.send("receipt", receipt(&plan, "u2", None))["ProposalConfirmed"];
    let error = json!({"code": "busy", "message": "No.", "field_errors": {"mw": ["too high"]}});
    assert_eq!(
        confirmed["failed_records"],
        json!([{"record_id": "u1", "error": error, "cause": "receipt/first"}])
    );
    assert_eq!(confirmed["resolved_by"], "gateways");
    assert!(!pool.tick(&eve("17:00")).has("Alert"));
}

#[test]
fn a_plan_fails_when_nobody_accepts_in_time() {
    let (mut pool, plan) = with_no_unit_to_spare(json!({"keep_stack_traces": true}));
    pool.send("receipt", receipt(&plan, "u1", busy()));
    assert!(!pool.tick(&eve("16:01")).has("ProposalFailed"));
    let failed = pool.tick(&eve("16:02"))["ProposalFailed"].clone();
    let errors = column(failed["failed_records"].as_array().unwrap(), "error");
    assert_eq!(column(&errors, "code"), ["busy", "receipt_missing"]);
    assert_eq!(errors[0]["stack_trace"], "at main");
    assert_eq!(
        pool.send("receipt", receipt(&plan, "u2", None)).types(),
        ["GatewayReceipt", "Alert", "InputHandled"]
    );
}

#[test]
fn a_unit_that_does_not_answer_a_halt_is_noticed() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    let answer = |unit, revision| with(receipt(&plan, unit, None), json!({"revision": revision}));
    let of_the_plan = revision(&pool.events());
    pool.send("receipt", answer("u1", of_the_plan));
    pool.send("receipt", answer("u2", of_the_plan));
    let of_the_halt = revision(&pool.send_as(LEAD, "control", halt_by(LEAD)));
    pool.send("receipt", answer("u1", of_the_halt));
    pool.send("receipt", answer("u2", of_the_plan));
    let events = pool.tick(&eve("16:02"));
    assert_eq!(events.types(), ["Alert", "InputHandled"]);
    assert_eq!(events["Alert"]["key"], "pool-hubei-01/receipt_missing/u2/2026-03-15");
}

#[test]
fn a_receipt_without_a_revision_does_not_answer_a_halt() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    pool.send("receipt", receipt(&plan, "u1", None));
    let of_the_plan = revision(&pool.events());
    let of_the_halt = revision(&pool.send_as(LEAD, "control", halt_by(LEAD)));
    pool.send("receipt", receipt(&plan, "u1", None));
    pool.send("receipt", with(receipt(&plan, "u2", None), json!({"revision": of_the_halt})));
    let missing = pool.tick(&eve("16:02"));
    assert_eq!(missing["Alert"]["key"], "pool-hubei-01/receipt_missing/u1/2026-03-15");
    assert!(!pool.send("receipt", receipt(&plan, "u1", None)).has("Alert"));

    let mut history = pool.items("trace", json!({"proposal_id": plan["id"]}));
    history.retain(|event| event["kind"] == "gap");
    assert_eq!(
        column(&history, "correlation_id"),
        [format!("u2/{of_the_plan}"), format!("u1/{of_the_halt}")]
    );

    let resumed = pool.send_as(LEAD, "control", json!({"action": "resume", "by": LEAD}));
    pool.send("receipt", receipt(&resumed["ProposalCreated"], "u1", None));
    assert_eq!(pool.firing(), [""; 0]);
}

/// An award of 8 MW, which leaves the dearer `u2` idle.
fn with_an_idle_unit() -> (Pool, Value) {
    let mut pool = start(setup(json!({})));
    pool.send("bid_request", json!({"market_date": DAY}));
    pool.set_time(&eve("16:00"));
    let plan = pool.send("award", award(DAY, "2"))["ProposalCreated"].clone();
    pool.send("receipt", receipt(&plan, "u2", None));
    (pool, plan)
}

#[test]
fn a_plan_has_failed_when_only_an_idle_unit_accepts_and_that_one_gets_the_work() {
    let (mut pool, plan) = with_an_idle_unit();
    let refused = pool.send("receipt", receipt(&plan, "u1", busy()));
    assert_eq!(refused["ProposalFailed"]["failed_records"][0]["record_id"], "u1");
    let commands = column(&refused.all("DispatchCommand"), "mw");
    assert_eq!(commands, [flat(DAY, "0.000"), flat(DAY, "8.000")]);
    assert_eq!(pool.firing(), ["command_refused"]);
    pool.send("receipt", receipt(&refused["ProposalCreated"], "u1", None));
    assert_eq!(pool.firing(), [""; 0]);
}

#[test]
fn the_award_is_short_by_what_a_unit_refuses_and_no_other_can_take() {
    let (mut pool, plan) = with_no_unit_to_spare(json!({}));
    let short = pool.send("receipt", receipt(&plan, "u1", busy())).all("Alert").pop().unwrap();
    assert!(short["summary"].as_str().unwrap().contains("240.000 MWh short"), "{short}");
    assert_eq!(pool.firing(), ["command_refused", "shortfall"]);
}

#[test]
fn a_unit_that_cannot_be_reached_has_not_refused() {
    let (mut pool, plan) = with_an_idle_unit();
    let silence = json!({"code": "unit_unreachable", "message": "No route."});
    let events = pool.send("receipt", receipt(&plan, "u1", Some(silence)));
    assert!(!events.has("ProposalConfirmed"));
    assert!(!events["Alert"]["summary"].as_str().unwrap().contains("refused"));
    assert_eq!(pool.firing(), ["receipt_missing"]);
}

#[test]
fn a_refused_command_is_cut_and_the_cut_must_be_answered() {
    let mut setup = setup(json!({"auto_bid": false}));
    setup.plan_envelope["scope"]["timescales"] = json!(["DAY_AHEAD"]);
    let mut pool = start(setup);
    let plan = pool.trade();
    let of_the_plan = revision(&pool.events());
    pool.send("receipt", receipt(&plan, "u2", None));
    pool.send("receipt", receipt(&plan, "u1", None));
    pool.set_time(&at("06:05"));
    let cut = pool.send("receipt", receipt(&plan, "u1", busy()));
    assert!(cut.has("ProposalSuspended") && revision(&cut) > of_the_plan);
    assert_eq!(cut["DispatchCommand"]["mw"]["values"][24], "0.000");

    let answer = |revision| with(receipt(&plan, "u1", None), json!({"revision": revision}));
    pool.send("receipt", answer(of_the_plan));
    assert_eq!(
        pool.tick(&at("06:07")).all("Alert")[0]["key"],
        format!("{POOL}/receipt_missing/u1/{DAY}")
    );
    pool.send("receipt", answer(revision(&cut)));
    assert_eq!(pool.firing(), ["proposal_suspended", "shortfall"]);
}

#[test]
fn a_report_on_an_interval_that_has_not_begun_is_rejected() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    let report = |intervals: usize| {
        let values = (0..96).map(|at| (at < intervals).then_some("10"));
        let reports = json!([{"unit_id": "u1", "delivered_mw": series(DAY, values)}]);
        json!({"market_date": DAY, "proposal_digest": plan["digest"], "reports": reports})
    };
    pool.set_time(&at("01:05"));
    assert_eq!(pool.refuse("execution", report(6)), "day_not_over");
    pool.send("execution", report(5));
}

#[test]
fn only_the_latest_command_of_its_own_day_clears_a_units_alert() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    pool.send("bid_request", json!({"market_date": "2026-03-16"}));
    let next = pool.send("award", award("2026-03-16", "3"))["ProposalCreated"].clone();
    let of_the_plan = revision(&pool.events());
    let halted = pool.send_as(LEAD, "control", halt_by(LEAD));
    assert_eq!(column(&halted.all("ProposalFailed"), "resolved_by"), ["halt", "halt"]);
    let answer =
        |plan, error, revision| with(receipt(plan, "u1", error), json!({"revision": revision}));
    pool.send("receipt", answer(&plan, busy(), revision(&halted)));
    pool.send("receipt", answer(&plan, None, of_the_plan));
    pool.send("receipt", answer(&next, None, revision(&halted)));
    assert_eq!(pool.firing(), ["pool_halted", "command_refused"]);
    pool.send("receipt", answer(&plan, None, revision(&halted)));
    assert_eq!(pool.firing(), ["pool_halted"]);
}

#[test]
fn a_run_of_new_plans_does_not_hide_a_silent_unit() {
    let mut pool = start(setup(json!({})));
    let mut plan = pool.trade();
    for clock in ["16:01", "16:02"] {
        assert_eq!(pool.firing(), [""; 0]);
        pool.send("receipt", receipt(&plan, "u1", None));
        pool.set_time(&eve(clock));
        plan = pool.send("award", award(DAY, "2"))["ProposalCreated"].clone();
    }
    assert_eq!(pool.firing(), ["receipt_missing"]);
}
