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

#[test]
fn a_plan_is_confirmed_once_all_have_answered_and_the_first_failure_wins() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    assert_eq!(column(&pool.events().all("DispatchCommand"), "mode"), ["LIVE", "LIVE"]);
    pool.send("receipt", with(receipt(&plan, "u1", busy()), json!({"id": "first"})));
    pool.send("receipt", receipt(&plan, "u1", Some(json!("Still no."))));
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
    let mut pool = start(setup(json!({"keep_stack_traces": true})));
    let plan = pool.trade();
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
    let answer =
        |unit, revision: u32| with(receipt(&plan, unit, None), json!({"revision": revision}));
    pool.send("receipt", answer("u1", 1));
    pool.send("receipt", answer("u2", 1));
    pool.send_as(LEAD, "control", json!({"action": "halt", "by": LEAD}));
    pool.send("receipt", answer("u1", 2));
    pool.send("receipt", answer("u2", 1));
    let events = pool.tick(&eve("16:02"));
    assert_eq!(events.types(), ["Alert", "InputHandled"]);
    assert_eq!(events["Alert"]["key"], "pool-hubei-01/receipt_missing/u2/2026-03-15");
}

#[test]
fn a_receipt_without_a_revision_does_not_answer_a_halt() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    pool.send("receipt", receipt(&plan, "u1", None));
    pool.send_as(LEAD, "control", json!({"action": "halt", "by": LEAD}));
    pool.send("receipt", receipt(&plan, "u1", None));
    pool.send("receipt", with(receipt(&plan, "u2", None), json!({"revision": 2})));
    let missing = pool.tick(&eve("16:02"));
    assert_eq!(missing["Alert"]["key"], "pool-hubei-01/receipt_missing/u1/2026-03-15");
    assert!(!pool.send("receipt", receipt(&plan, "u1", None)).has("Alert"));

    let mut history = pool.items("trace", json!({"proposal_id": plan["id"]}));
    history.retain(|event| event["kind"] == "gap");
    assert_eq!(column(&history, "correlation_id"), ["u2/1", "u1/2"]);

    let resumed = pool.send_as(LEAD, "control", json!({"action": "resume", "by": LEAD}));
    pool.send("receipt", receipt(&resumed["ProposalCreated"], "u1", None));
    assert_eq!(pool.firing(), [""; 0]);
}

#[test]
fn a_failure_of_the_recheck_is_merged_with_those_of_gateways() {
    let fleet = json!([
        battery("b", "store", 4, 4),
        generator("g", "u1", 4, 900),
        generator("h", "u2", 1, 999)
    ]);
    let mut pool = start(Setup { resources: fleet, ..setup(json!({})) });
    let plan =
        pool.send("award", award_of(runs(DAY, &[(0..4, "-1"), (72..76, "2")])))["ProposalCreated"]
            .clone();
    pool.set_time(&at("12:00"));
    pool.send_as(LEAD, "decision", with(vote(&plan, "approve", LEAD), json!({"id": "late"})));
    pool.send("receipt", with(receipt(&plan, "u2", busy()), json!({"id": "no"})));
    let confirmed = pool.send("receipt", receipt(&plan, "u1", None))["ProposalConfirmed"].clone();
    assert_eq!(
        column(confirmed["failed_records"].as_array().unwrap(), "cause"),
        ["decision/late", "receipt/no"]
    );
}

#[test]
fn only_the_latest_command_of_its_own_day_clears_a_units_alert() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    pool.send("bid_request", json!({"market_date": "2026-03-16"}));
    let next = pool.send("award", award("2026-03-16", "3"))["ProposalCreated"].clone();
    let halted = pool.send_as(LEAD, "control", json!({"action": "halt", "by": LEAD}));
    assert_eq!(column(&halted.all("ProposalFailed"), "resolved_by"), ["halt", "halt"]);
    let answer = |plan, error, revision: u32| {
        with(receipt(plan, "u1", error), json!({"revision": revision}))
    };
    pool.send("receipt", answer(&plan, busy(), 2));
    pool.send("receipt", answer(&plan, None, 1));
    pool.send("receipt", answer(&next, None, 2));
    assert_eq!(pool.firing(), ["pool_halted", "command_refused"]);
    pool.send("receipt", answer(&plan, None, 2));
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
