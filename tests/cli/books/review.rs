//! What a review makes of a day, in money, and what is kept of it.

use super::*;

const GAP: &str = "perfect_foresight forecast capacity response earned";

fn gap(events: &Events) -> String {
    fields(&events["ReviewCompleted"]["gap"], GAP)
}

#[test]
fn the_gap_to_perfect_foresight_is_split_by_its_causes() {
    let mut pool = setup().start();
    // At 418.3 both could have run flat out: 240 × (318.3 + 118.3), less the contract's 1,756.80.
    // The award left 96 MWh of the south's unsold. It missed 48 more, at 500 less its cost of 300.
    assert_eq!(gap(&trade(&mut pool, DAY)), "103027.20 11356.80 0.00 9600.00 82070.40");

    let mut pool = setup().start();
    // 24 MW were sold and there are 20, so 96 MWh are bought back at 500 − 418.3.
    let date = "2026-03-16";
    let plan = pool.send("award", award(date, "6"))["ProposalCreated"].clone();
    pool.send("decision", decision(&plan["id"], "approve", LEAD));
    pool.send("simulate", json!({"proposal_digest": plan["digest"], "fulfilment": {"u2": "0.5"}}));
    assert_eq!(
        gap(&pool.send("metering", readings(date, "10", "5"))),
        "104784.00 0.00 7843.20 24000.00 72940.80"
    );

    // Now only half of the south can be counted on: 120 MWh at 118.3.
    let date = "2026-03-17";
    pool.send("award", award(date, "3.75"));
    assert_eq!(
        gap(&pool.send("metering", readings(date, "10", "5"))),
        "104784.00 0.00 14196.00 0.00 90588.00"
    );
}

#[test]
fn the_gap_waits_for_prices_and_keeps_to_the_fleet_of_its_day() {
    let mut pool = setup().start();
    pool.send("award", award(DAY, "4"));
    let unpriced = with(readings(DAY, "10", "4"), json!({"actual_price_per_mwh": null}));
    assert_eq!(pool.send("metering", unpriced)["ReviewCompleted"]["gap"], Value::Null);
    let priced = pool.send("prices", json!({"real_time": [flat(DAY, "500")]}));
    assert_eq!(gap(&priced), "103027.20 11356.80 0.00 9600.00 82070.40");
    pool.send("resources", json!({"resources": [generator("c", "u3", 99, 0)]}));
    assert_eq!(
        gap(&pool.send("metering", readings(DAY, "10", "6"))),
        "103027.20 11356.80 0.00 0.00 91670.40"
    );
}

#[test]
fn a_report_is_found_by_its_id_and_memory_gathers_each_units_lessons() {
    let mut pool =
        setup().policy(json!({"potential_window_days": 1, "suspend_after_deviations": 9})).start();
    let mut report_id = Value::Null;
    // The south is told 4 MW on each day, and misses 2 and then 1.
    for (date, share, mw) in [(DAY, "0.5", "2"), ("2026-03-16", "0.75", "3")] {
        let plan = pool.send("award", award(date, "3.5"))["ProposalCreated"].clone();
        pool.send(
            "simulate",
            json!({"proposal_digest": plan["digest"], "fulfilment": {"u2": share}}),
        );
        report_id =
            pool.send("metering", readings(date, "10", mw))["ReviewCompleted"]["report_id"].clone();
    }
    let report = &pool.items("reports", json!({"report_id": report_id}))[0];
    // 96 × (3.5 × 418.3 − 0.25 × 500)
    assert_eq!(fields(report, "market_date settled"), "2026-03-16 128548.80");
    let units = report["units"].as_array().unwrap().iter();
    assert_eq!(
        units
            .map(|unit| fields(unit, "unit_id commanded_mwh fulfilment response_cost"))
            .collect::<Vec<_>>(),
        ["u1 240.000 1.000 0.00", "u2 96.000 0.750 4800.00"]
    );
    let unknown = pool.ask("reports", json!({"report_id": "rep-bid_backtest-2026-03-16-2"}));
    assert_eq!(unknown["error"]["code"], "unknown_report");

    let gathered = |pool: &mut Pool| -> Vec<String> {
        pool.view("memory")
            .iter()
            .map(|it| fields(it, "topic unit_id count since market_date cost"))
            .collect()
    };
    assert_eq!(gathered(&mut pool), ["response:u2 u2 2 2026-03-15 2026-03-16 14400.00"]);
    // A lesson that a correction takes back is forgotten.
    let plan = pool.events().all("ProposalCreated")[0].clone();
    let reports = json!([{"unit_id": "u2", "delivered_mw": flat(DAY, "4")}]);
    pool.send(
        "execution",
        json!({"market_date": DAY, "proposal_digest": plan["digest"], "reports": reports}),
    );
    pool.send("metering", readings(DAY, "10", "4"));
    assert_eq!(gathered(&mut pool), ["response:u2 u2 1 2026-03-16 2026-03-16 4800.00"]);
}

#[test]
fn a_request_to_widen_says_which_proposals_the_wider_bound_would_have_released() {
    let mut setup = setup().policy(json!({"widen_after_compliant_days": 2}));
    setup.plan_envelope["bounds"] = json!({"max_total_mw": "10"});
    let mut pool = setup.start();
    let mut propose = |date: &str, mwh: &str, verdict: Option<&str>| {
        let id = pool.send("award", award(date, mwh))["ProposalCreated"]["id"].clone();
        verdict.map(|verdict| pool.send("decision", decision(&id, verdict, LEAD)));
        id
    };
    // 12 MW is the new bound itself. 12.004 is past it, and 24 falls short as well.
    let approved = propose("2026-03-20", "3", Some("approve"));
    let rejected = propose("2026-03-21", "2.75", Some("reject"));
    let waiting = propose("2026-03-22", "2.6", None);
    propose("2026-03-23", "3.001", None);
    propose("2026-03-24", "6", None);
    let mut comply = |date: &str| {
        pool.send("award", award(date, "2"));
        pool.send("metering", metering(date, "8"))
    };
    comply(DAY);
    let requests = comply("2026-03-16").all("EnvelopeRequested");

    let [of_bids, of_plans] = [0, 1].map(|at| &requests[at]["evidence"]);
    assert_eq!(fields(of_bids, "would_release would_still_wait"), "[] 0");
    let released = of_plans["would_release"].as_array().unwrap();
    assert_eq!(crate::pool::column(released, "proposal_id"), [approved, rejected, waiting]);
    assert_eq!(
        crate::pool::column(released, "decision"),
        [json!("approve"), json!("reject"), Value::Null]
    );
    assert_eq!(fields(&released[0]["checks"][0], "code value limit"), "max_total_mw 12.000 10");
    assert_eq!(of_plans["would_still_wait"], 2);
}
