//! Reviews, and what later news does to them: a day counts once.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Events, Pool, column};

fn findings(events: &Events) -> Vec<Value> {
    column(events["ReviewCompleted"]["findings"].as_array().unwrap(), "kind")
}

fn report(pool: &mut Pool, delivered: Value) -> Events {
    let date = delivered["date"].clone();
    let plan = pool.view("proposals").into_iter().find(|it| it["market_date"] == date).unwrap();
    let reports = json!([{"unit_id": UNIT, "delivered_mw": delivered}]);
    pool.send(
        "execution",
        json!({"market_date": date, "proposal_digest": plan["digest"], "reports": reports}),
    )
}

#[test]
fn a_correction_of_a_correction_books_only_differences() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, DAY, 8);
    for mw in ["12", "10.8", "10.8"] {
        assert_eq!(pool.send("metering", metering(DAY, mw))["ReviewCompleted"]["corrected"], true);
    }
    // 2.4 MW more, then 1.2 less, for 24 hours at 421.
    assert_eq!(pool.column("ledger", "amount")[2..], ["94464.00", "24249.60", "-12124.80"]);
    assert_eq!(pool.column("reviews", "deviation_pct"), ["10.000"]);
    assert_eq!(pool.column("reviews", "standing"), ["COMPLIANT"]);
    assert_eq!(pool.column("resources", "reliability_score"), ["0.880"]);
}

#[test]
fn the_same_poor_day_metered_three_times_suspends_nothing() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, DAY, 8);
    pool.send("metering", metering(DAY, "9.5"));
    pool.send("metering", metering(DAY, "9.4"));
    assert_eq!(pool.column("envelopes", "status"), ["ACTIVE", "ACTIVE"]);
}

#[test]
fn a_corrected_report_works_the_scores_out_again_in_date_order() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, DAY, 8);
    whole_day(&mut pool, "2026-03-16", 5);
    // 0.9 → 0.880 → 0.804
    assert_eq!(pool.column("resources", "reliability_score"), ["0.804"]);
    report(&mut pool, flat(DAY, "12"));
    // 0.9 → 0.920 → 0.836
    assert_eq!(pool.column("resources", "reliability_score"), ["0.836"]);
    assert_eq!(pool.column("memory", "topic"), ["metering", "response:agg-unit-01"]);
}

#[test]
fn a_day_that_is_metered_late_takes_its_place_in_the_order() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, "2026-03-16", 5);
    whole_day(&mut pool, DAY, 8);
    assert_eq!(pool.column("resources", "reliability_score"), ["0.804"]);
    assert_eq!(pool.column("reviews", "market_date"), [DAY, "2026-03-16"]);
}

#[test]
fn a_score_that_a_person_set_outlasts_corrections_of_earlier_days() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, DAY, 8);
    let resource = with(Setup::default().resources[0].clone(), json!({"reliability_score": "0.5"}));
    pool.send("resources", json!({"resources": [resource]}));
    report(&mut pool, flat(DAY, "12"));
    assert_eq!(pool.column("resources", "reliability_score"), ["0.5"]);
}

#[test]
fn a_new_award_for_a_reviewed_day_is_booked_and_not_planned() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, DAY, 8);
    let events = pool.send("award", award(DAY, "2.4"));
    assert!(!events.has("ProposalCreated"));
    assert_eq!(events["ReviewCompleted"]["deviation_pct"], "0.000");
    // 0.6 MWh in each interval move from being bought back at 421 to never sold at 418.3.
    assert_eq!(events.all("LedgerEntryAdded")[1]["amount"], "155.52");
}

#[test]
fn fulfilment_is_capped_has_a_direction_and_skips_what_is_unknown() {
    let mut pool = Setup::default().start();
    pool.send("award", award(DAY, "3.0"));
    let delivered = |values: [Option<&'static str>; 4]| {
        series(DAY, (0..96).map(|at| values.get(at).copied().flatten()))
    };
    // Of 3 × 12 MW: 12 (not 30), 0 (not −12), and 6.
    let first = report(&mut pool, delivered([Some("30"), Some("-12"), Some("6"), None]));
    assert_eq!(first["ExecutionRecorded"]["fulfilment"][UNIT], "0.500");
    // Of 4 × 12 MW: 12, 12, 6 and 12.
    let second = report(&mut pool, delivered([None, Some("12"), None, Some("12")]));
    assert_eq!(second["ExecutionRecorded"]["fulfilment"][UNIT], "0.875");
}

#[test]
fn no_report_is_a_finding_and_moves_no_score() {
    let mut pool = Setup::default().start();
    pool.send("award", award(DAY, "3.0"));
    assert_eq!(findings(&pool.send("metering", metering(DAY, "12"))), ["MISSING_REPORT"]);
    assert_eq!(pool.column("resources", "reliability_score"), ["0.9"]);
}

#[test]
fn a_short_plan_and_a_missed_forecast_are_findings() {
    let mut pool = Setup::default().start();
    pool.send("situation_request", json!({"market_date": DAY}));
    let dear = with(award(DAY, "7.5"), json!({"clearing_price_yuan_per_mwh": flat(DAY, "600")}));
    let plan = pool.send("award", dear)["ProposalCreated"].clone();
    pool.send("decision", decision(&plan["id"], "approve", LEAD));
    pool.send("simulate", simulate(&plan, "1"));
    let events = pool.send("metering", metering(DAY, "24"));
    assert_eq!(findings(&events), ["CAPACITY", "FORECAST"]);
    // 24 of 30 MW; and 420 against 600.
    assert_eq!(events["ReviewCompleted"]["findings"][0]["shortfall_mwh"], "144.000");
    assert_eq!(events["ReviewCompleted"]["findings"][1]["error_pct"], "30.000");
}

#[test]
fn only_commanded_resources_are_scored() {
    let fleet = json!([generator("cheap", UNIT, 20, 100), generator("dear", UNIT, 20, 500)]);
    let mut pool = Setup::fleet(fleet).start();
    whole_day(&mut pool, DAY, 5);
    assert_eq!(pool.column("resources", "reliability_score"), ["0.900", "1"]);
}

#[test]
fn potential_forgets_what_has_left_its_window() {
    let mut pool = Setup::default().policy(json!({"potential_window_days": 2})).start();
    for (date, tenths) in [(DAY, 6), ("2026-03-16", 8), ("2026-03-17", 10)] {
        whole_day(&mut pool, date, tenths);
    }
    // 24 × (0.8 + 1) ÷ 2
    assert_eq!(
        pool.send("award", award("2026-03-18", "1"))["PotentialAssessed"]["units"][UNIT][0],
        "21.600"
    );
}

#[test]
fn a_corrected_award_withdraws_the_plan_that_waits() {
    let mut pool = Setup::default().start();
    pool.send("award", award(DAY, "7"));
    pool.send("metering", metering(DAY, "0"));
    assert!(pool.send("award", award(DAY, "0.5")).has("ProposalSuperseded"));
    assert_eq!(pool.view("inbox"), [""; 0]);
}

#[test]
fn a_correction_is_booked_in_the_middle_of_a_rehearsal() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, DAY, 10);
    let plan = pool.view("proposals").remove(0);
    pool.send("simulate", simulate(&plan, "1"));
    // 96 × (428.3 − 418.3)
    assert_eq!(
        pool.send("contract", contract(DAY, "1", "428.3")).all("LedgerEntryAdded")[1]["amount"],
        "960.00"
    );
}
