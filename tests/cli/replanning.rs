//! Planning again when the fleet changes, stored energy from day to day, and halts.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Events, Pool, column};

const NEXT: &str = "2026-03-16";

/// 12 MW all day: 10 from `cheap` and 2 from `dear`, which has `spare` in all.
fn running(spare: i32) -> Pool {
    let mut pool = Setup::fleet(json!([
        generator("cheap", "u1", 10, 100),
        generator("dear", "u2", spare, 500)
    ]))
    .start();
    pool.send("award", award(DAY, "3"));
    pool
}

fn notice(from: &str, resource: Value) -> Value {
    json!({"from": from, "received_at": from, "resources": [resource]})
}

fn trip(clock: &str) -> Value {
    notice(&at(clock), json!({"id": "cheap", "max_mw": 0}))
}

/// A day that has one value before the interval `change`, and another from it.
fn step(before: Option<&str>, change: usize, after: Option<&str>) -> Value {
    series(DAY, (0..96).map(|at| if at < change { before } else { after }))
}

fn commanded(events: &Events) -> Vec<Value> {
    column(&events.all("DispatchCommand"), "mw")
}

fn control(action: &str, clock: &str) -> Value {
    json!({"action": action, "by": LEAD, "reason": "drill", "received_at": at(clock)})
}

#[test]
fn a_trip_moves_only_the_intervals_ahead() {
    let events = running(20).send("availability", trip("10:05"));
    assert_eq!(events["ProposalCreated"]["timescale"], "INTRADAY");
    assert_eq!(
        commanded(&events),
        [step(Some("10.000"), 41, Some("0.000")), step(Some("2.000"), 41, Some("12.000"))]
    );
    let permit = &events.all("DispatchCommand")[0]["permit"];
    assert_eq!(
        (&permit["revision"], &permit["not_before"]),
        (&json!(2), &json!("2026-03-14T16:00:00Z"))
    );
}

#[test]
fn a_replan_during_the_day_needs_an_intraday_envelope() {
    let mut pool = Setup::default().start();
    pool.send("award", award(DAY, "3"));
    let derated = |from: &str| notice(from, json!({"id": "res-storage-01", "max_mw": 20}));
    assert_eq!(pool.send("availability", derated(&at("10:00"))).objections(), ["no_envelope"]);
    assert!(pool.send("availability", derated("2026-03-14T12:00:00Z")).has("ProposalReleased"));
}

#[test]
fn a_replan_that_makes_the_best_of_a_loss_is_released_and_alerts() {
    let events = running(5).send("availability", trip("12:00"));
    // 7 MW are missing for 12 hours, where the plan in force would miss 10.
    assert_eq!(events["ProposalCreated"]["payload"]["shortfall_mwh"], "84.000");
    assert!(events.has("ProposalReleased"));
    assert_eq!(events["Alert"]["code"], "shortfall");
}

#[test]
fn a_notice_plans_only_the_days_that_it_affects() {
    let mut pool = running(20);
    pool.send("award", award(NEXT, "3"));
    let events = pool.send("availability", with(trip("10:00"), json!({"until": at("11:00")})));
    assert_eq!(events["ProposalCreated"]["market_date"], DAY);
    assert_eq!(
        commanded(&events)[0],
        series(DAY, (0..96).map(|at| if (40..44).contains(&at) { "0.000" } else { "10.000" }))
    );
    let both = pool.send("availability", trip("20:00")).all("ProposalCreated");
    assert_eq!(column(&both, "timescale"), ["INTRADAY", "DAY_AHEAD"]);
    assert_eq!(pool.send("availability", trip("21:00")).types(), ["InputHandled"]);
}

#[test]
fn a_resource_comes_back_no_larger_than_it_was() {
    let mut pool = running(20);
    pool.send("availability", trip("06:00"));
    let events =
        pool.send("availability", notice(&at("12:00"), json!({"id": "cheap", "max_mw": 99})));
    assert_eq!(
        commanded(&events)[0],
        series(DAY, (0..96).map(|at| if (24..48).contains(&at) { "0.000" } else { "10.000" }))
    );
}

#[test]
fn a_retired_resource_is_let_go_and_keeps_its_past() {
    let events =
        running(20).send("resources", json!({"retire": ["cheap"], "received_at": at("12:00")}));
    assert_eq!(events["ProposalCreated"]["payload"]["shortfall_mwh"], "0.000");
    assert_eq!(
        commanded(&events),
        [step(Some("10.000"), 48, None), step(Some("2.000"), 48, Some("12.000"))]
    );
}

#[test]
fn a_resource_that_changes_units_is_commanded_through_one_at_a_time() {
    let moved =
        json!({"resources": [generator("cheap", "u2", 10, 100)], "received_at": at("12:00")});
    let events = running(20).send("resources", moved);
    assert_eq!(
        commanded(&events),
        [step(Some("10.000"), 48, None), step(Some("2.000"), 48, Some("12.000"))]
    );
}

fn store() -> Pool {
    Setup::fleet(json!([battery("b", UNIT, 4, 8)])).start()
}

fn short_by(events: &Events) -> Value {
    events.all("ProposalCreated").pop().unwrap()["payload"]["shortfall_mwh"].clone()
}

#[test]
fn a_day_starts_with_what_the_day_before_leaves() {
    let mut pool = store();
    let sell = |date| award_of(runs(date, &[(0..8, "1")]));
    pool.send("award", award_of(runs(DAY, &[(90..96, "-1")])));
    assert_eq!(short_by(&pool.send("award", sell(NEXT))), "2.000");
    // When the first day charges more, the second is planned again.
    assert_eq!(short_by(&pool.send("award", award_of(runs(DAY, &[(88..96, "-1")])))), "0.000");
    // A day with no plan before it starts from `initial_mwh`.
    pool.send("award", award_of(runs("2026-03-17", &[(0..8, "-1")])));
    assert_eq!(short_by(&pool.send("award", sell("2026-03-19"))), "8.000");
}

#[test]
fn a_reading_corrects_the_level_and_rolls_forward() {
    let mut pool = store();
    pool.send("award", award_of(runs(DAY, &[(0..8, "-1"), (72..76, "1")])));
    pool.send("award", award_of(runs(NEXT, &[(0..4, "1")])));
    // 5 MWh where the plan had 8: the evening takes 4, and tomorrow gets 1 of its 4.
    let events =
        pool.send("availability", notice(&at("12:00"), json!({"id": "b", "stored_mwh": 5})));
    let plans = column(&events.all("ProposalCreated"), "payload");
    assert_eq!(column(&plans, "shortfall_mwh"), ["0.000", "3.000"]);
}

#[test]
fn a_reading_in_the_middle_of_an_interval_counts_the_rest_of_it() {
    let mut pool = store();
    pool.send("award", award_of(runs(DAY, &[(0..1, "-0.75"), (72..73, "0.75")])));
    // 3 MW for the 5 minutes that are left add 0.25 MWh to the 0.1 that were read.
    let events =
        pool.send("availability", notice(&at("00:10"), json!({"id": "b", "stored_mwh": "0.1"})));
    assert_eq!(short_by(&events), "0.400");
}

#[test]
fn a_reading_outlasts_days_without_a_plan() {
    let mut pool = store();
    pool.send("availability", notice("2026-03-10T00:00:00Z", json!({"id": "b", "stored_mwh": 3})));
    assert_eq!(short_by(&pool.send("award", award_of(runs(DAY, &[(0..8, "1")])))), "5.000");
    let in_kwh = notice(&at("12:00"), json!({"id": "b", "stored_mwh": 3000}));
    assert_eq!(pool.refuse("availability", in_kwh), "out_of_range");
}

#[test]
fn a_halt_ends_every_permit_and_nothing_is_released_until_resume() {
    let mut pool = running(20);
    let halted = pool.send("control", control("halt", "06:05"));
    assert_eq!(commanded(&halted), [step(Some("10.000"), 24, None), step(Some("2.000"), 24, None)]);
    assert_eq!(halted.all("DispatchCommand")[0]["permit"]["not_after"], "2026-03-14T22:05:00Z");

    let next = pool.send("award", with(award(NEXT, "3"), json!({"received_at": at("07:00")})));
    assert_eq!(next.objections(), ["pool_halted"]);
    assert_eq!(
        pool.refuse("decision", decision(&next["ProposalCreated"]["id"], "approve", LEAD)),
        "pool_halted"
    );
    assert_eq!(
        pool.refuse("control", with(control("resume", "11:00"), json!({"by": "resource-agent"}))),
        "approver_not_human"
    );

    let resumed = pool.send("control", control("resume", "12:00"));
    assert_eq!(
        commanded(&resumed)[0],
        series(DAY, (0..96).map(|at| (!(24..48).contains(&at)).then_some("10.000")))
    );
    assert_eq!(column(&resumed.all("ProposalReleased"), "type").len(), 2);
    assert_eq!(pool.view("inbox"), [""; 0]);
}

#[test]
fn halted_intervals_count_toward_neither_fulfilment_nor_deviation() {
    let mut pool = running(20);
    pool.send("control", control("halt", "06:00"));
    let plan = pool.send("control", control("resume", "12:00"))["ProposalCreated"].clone();
    pool.send("simulate", json!({"proposal_digest": plan["digest"]}));
    let meter = with(
        metering(DAY, "0"),
        json!({"metered_mw": runs(DAY, &[(0..24, "12"), (48..96, "12")])}),
    );
    let events = pool.send("metering", meter);
    assert_eq!(events["ReviewCompleted"]["deviation_pct"], "0.000");
    assert_eq!(events["ReviewCompleted"]["findings"], json!([]));
    // Money knows no halt: 96 × (400 + 2 × 418.3) − 24 × 3 × 421.
    assert_eq!(events["LedgerEntryAdded"]["amount"], "88401.60");
}

#[test]
fn an_approval_without_a_time_keeps_the_past_of_a_replan() {
    let mut setup =
        Setup::fleet(json!([generator("cheap", "u1", 10, 100), generator("dear", "u2", 20, 500)]));
    setup.plan_envelope = Setup::default().plan_envelope;
    let mut pool = setup.start();
    pool.send("award", award(DAY, "3"));
    let id = pool.send("availability", trip("10:05"))["ProposalSuspended"]["proposal_id"].clone();
    let approved = pool.send("decision", decision(&id, "approve", LEAD));
    assert_eq!(commanded(&approved)[0], step(Some("10.000"), 41, Some("0.000")));
}

#[test]
fn a_shortfall_that_a_person_rejected_does_not_come_back_as_a_replan() {
    let mut pool = running(5);
    let id = pool.send("award", award(DAY, "5"))["ProposalSuspended"]["proposal_id"].clone();
    pool.send("decision", decision(&id, "reject", LEAD));
    let events =
        pool.send("availability", notice(&at("01:00"), json!({"id": "cheap", "max_mw": "9.999"})));
    assert_eq!(events.objections(), ["shortfall"]);
}

/// A full store that is to deliver all 8 MWh in the evening, and a dear engine that could.
fn store_and_engine() -> Pool {
    let mut full = battery("b", "store", 4, 8);
    full["energy"] = json!({"capacity_mwh": 8, "initial_mwh": 8, "final_mwh": 0});
    Setup::fleet(json!([full, generator("g", "unit", 4, 900)])).start()
}

fn evening() -> Value {
    award_of(runs(DAY, &[(72..80, "1")]))
}

fn store_rests(events: &Events) -> bool {
    commanded(events)[0] == flat(DAY, "0.000")
}

#[test]
fn no_later_plan_forgets_that_a_store_was_read_empty() {
    let empty = |clock| notice(&at(clock), json!({"id": "b", "stored_mwh": 0}));
    let mut pool = store_and_engine();
    assert!(!store_rests(&pool.send("award", evening())));
    assert!(store_rests(&pool.send("availability", empty("10:00"))));
    assert!(store_rests(
        &pool.send("resources", json!({"resources": [generator("g", "unit", 5, 900)]}))
    ));
    let ahead = with(
        notice(&at("23:00"), json!({"id": "b", "stored_mwh": 2})),
        json!({"received_at": at("10:05")}),
    );
    pool.send("availability", ahead);
    assert!(store_rests(
        &pool.send("availability", notice(&at("11:00"), json!({"id": "g", "max_mw": 4})))
    ));

    for clock in ["06:00", "17:00"] {
        let mut pool = store_and_engine();
        pool.send("availability", empty(clock));
        assert!(store_rests(&pool.send("award", evening())), "{clock}");
    }
}

#[test]
fn a_store_gains_nothing_while_it_is_out() {
    let mut pool = store();
    pool.send("award", award_of(runs(DAY, &[(0..8, "-1"), (72..80, "1")])));
    // Out for 45 of the 120 minutes in which it was to take 4 MW.
    let outage = json!({"until": at("00:55"), "received_at": at("04:00")});
    let events = pool
        .send("availability", with(notice(&at("00:10"), json!({"id": "b", "min_mw": 0})), outage));
    assert_eq!(short_by(&events), "3.000");
}

#[test]
fn a_reading_for_tomorrow_is_planned_day_ahead() {
    let mut pool = store_and_engine();
    pool.send("award", evening());
    let reading = with(
        notice(&at("00:00"), json!({"id": "b", "stored_mwh": 1})),
        json!({"received_at": "2026-03-14T12:00:00Z"}),
    );
    assert_eq!(pool.send("availability", reading)["ProposalCreated"]["timescale"], "DAY_AHEAD");
}

#[test]
fn a_new_resource_does_not_inherit_the_charge_of_a_retired_one() {
    let mut pool = store();
    pool.send("availability", notice("2026-03-10T00:00:00Z", json!({"id": "b", "stored_mwh": 8})));
    pool.send("resources", json!({"retire": ["b"]}));
    pool.send("resources", json!({"resources": [battery("b", UNIT, 4, 8)]}));
    assert_eq!(short_by(&pool.send("award", evening())), "8.000");
}

#[test]
fn a_halt_reaches_today_however_many_days_are_open() {
    let mut pool = running(20);
    for day in 1..=31 {
        pool.send("award", award(&format!("2026-05-{day:02}"), "3"));
    }
    assert_eq!(
        pool.send("control", control("halt", "06:00")).all("DispatchCommand")[0]["market_date"],
        DAY
    );
}

#[test]
fn a_halt_without_a_time_leaves_a_reported_day_as_it_was() {
    let mut pool = Setup::default().start();
    let plan = pool.send("award", award(DAY, "3"))["ProposalCreated"].clone();
    pool.send("simulate", simulate(&plan, "0.5"));
    pool.send("control", json!({"action": "halt", "by": LEAD}));
    assert_eq!(
        pool.send("metering", metering(DAY, "6"))["ReviewCompleted"]["deviation_pct"],
        "50.000"
    );
}
