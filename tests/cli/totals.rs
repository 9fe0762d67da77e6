//! The views that sum a proposal, a day or a track record up.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Pool, column};

fn day(pool: &mut Pool) -> Value {
    pool.items("day", json!({"market_date": DAY})).remove(0)
}

#[test]
fn a_briefing_prices_what_is_at_stake_and_keeps_to_its_own_award() {
    let mut pool = Setup::default().start();
    pool.send("award", award("2026-03-16", "9.0"));
    let plan = pool.send("award", award(DAY, "10.0"))["ProposalCreated"].clone();
    assert_eq!(pool.column("briefings", "market_date"), [DAY, "2026-03-16"]);

    // 40 MW are awarded and 24 can be had, for 24 hours at 418.30.
    let outline = pool.view("briefings")[0]["plan"].clone();
    let first = ["awarded_mw", "planned_mw", "potential_mw"].map(|list| &outline[list][0]);
    assert_eq!(first, ["40.000", "24.000", "24.000"]);
    let totals = ["awarded_mwh", "award_value", "shortfall_mwh", "shortfall_value"];
    assert_eq!(totals.map(|it| &outline[it]), ["960.000", "401568.00", "384.000", "160627.20"]);

    let successor = pool.send("award", award(DAY, "3.0"))["ProposalCreated"].clone();
    let replaced = pool.items("briefings", json!({"proposal_id": plan["id"]})).remove(0);
    assert_eq!(replaced["status"], "SUPERSEDED");
    // The prices of its own award are no longer known.
    let outline = with(outline, json!({"award_value": null, "shortfall_value": null}));
    assert_eq!((&replaced["plan"], &replaced["in_force"]), (&outline, &successor["id"]));
}

#[test]
fn a_plan_that_a_halt_recalled_is_not_in_force() {
    let mut pool = Setup::default().start();
    pool.send("award", award(DAY, "3.0"));
    for (action, clock) in [("halt", "10:00"), ("resume", "11:00")] {
        pool.send("control", json!({"action": action, "by": LEAD, "received_at": at(clock)}));
    }
    assert_eq!(pool.column("briefings", "in_force"), [Value::Null]);
}

#[test]
fn the_next_page_of_briefings_holds_though_the_first_was_decided() {
    let mut pool = Setup::default().start();
    for date in ["2026-03-17", "2026-03-16", DAY] {
        pool.send("award", award(date, "10.0"));
    }
    let first = pool.ask("briefings", json!({"limit": 1}));
    pool.send("award", award(DAY, "3.0"));
    let rest = pool.items("briefings", json!({"after": first["next"]}));
    assert_eq!(column(&rest, "market_date"), ["2026-03-16", "2026-03-17"]);
}

#[test]
fn a_topic_that_gains_a_lesson_between_two_pages_comes_once() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, DAY, 8);
    pool.send("award", award("2026-03-16", "3.0"));
    pool.send("metering", metering("2026-03-16", "12"));
    let first = pool.ask("memory", json!({"limit": 1}));
    assert_eq!(first["items"][0]["topic"], format!("reporting:{UNIT}"));
    pool.send("award", award("2026-03-17", "3.0"));
    pool.send("metering", metering("2026-03-17", "12"));
    let rest = pool.items("memory", json!({"after": first["next"]}));
    assert_eq!(column(&rest, "topic"), [format!("response:{UNIT}")]);
}

#[test]
fn the_trading_desk_passes_no_placeholder_off_as_a_forecast() {
    let mut pool = Pool::by_run();
    pool.send("pool", Setup::default().pool);
    pool.send("situation_request", json!({"market_date": DAY}));
    let card = pool.items("cards", json!({"audience": "TRADING_DESK"})).remove(0);
    assert_eq!(card["headline"], "No prices are known yet from which to forecast 2026-03-15.");
    assert_eq!(card["metrics"], json!([]));
}

#[test]
fn an_envelope_without_bounds_has_nothing_to_ask_for() {
    let mut setup = Setup::default();
    setup.plan_envelope["bounds"] = json!({});
    assert_eq!(setup.start().column("streaks", "request"), [json!("WIDEN"), Value::Null]);
}

#[test]
fn a_bid_is_valued_at_the_forecast() {
    let mut pool = Setup::default().start();
    let bid = pool.send("bid_request", json!({"market_date": DAY}))["ProposalCreated"].clone();
    let outline = &pool.items("briefings", json!({"proposal_id": bid["id"]}))[0]["bid"];
    // A week at 420 forecasts 420, at which all 24 MW clear.
    assert_eq!(outline["expected_mw"][0], "24.000");
    assert_eq!(outline["expected_value"], "241920.00");
}

#[test]
fn a_day_has_its_curves_and_its_totals() {
    let mut pool = Setup::default().start();
    assert_eq!(day(&mut pool)["awarded_mw"], json!([]));
    whole_day(&mut pool, DAY, 8);
    let day = day(&mut pool);
    let curves = ["awarded_mw", "commanded_mw", "delivered_mw", "metered_mw"];
    assert_eq!(curves.map(|it| &day[it][95]), ["12.000", "12.000", "9.600", "9.6"]);
    let totals = ["awarded_mwh", "metered_mwh", "deviation_pct", "standing", "booked"];
    let expected = ["288.000", "230.400", "20.000", "DEVIATING", "94464.00"];
    assert_eq!(totals.map(|it| &day[it]), expected);
    // 96 MWh at 400, the other 192 at 418.30, and 57.6 missed at 421.
    let parts = ["contract_amount", "day_ahead_amount", "real_time_amount"];
    assert_eq!(parts.map(|it| &day["settlement"][it]), ["38400.00", "80313.60", "-24249.60"]);
    assert_eq!(totals.map(|it| pool.column("days", it).remove(0)), expected);
}

#[test]
fn stored_energy_follows_the_commands_and_then_a_reading() {
    let mut pool = Setup::fleet(json!([battery("b", UNIT, 4, 4)])).start();
    pool.send("award", award_of(runs(DAY, &[(0..4, "-1"), (72..76, "1")])));
    let levels = |pool: &mut Pool| {
        let stored = day(pool)["stored_mwh"].clone();
        [0, 1, 4, 47, 48, 72, 73, 96].map(|at| stored[at].as_str().unwrap()[..1].to_owned())
    };
    assert_eq!(levels(&mut pool), ["0", "1", "4", "4", "4", "4", "3", "0"]);
    let reading = json!([{"id": "b", "stored_mwh": "2"}]);
    let noon = at("12:00");
    pool.send("availability", json!({"received_at": noon, "from": noon, "resources": reading}));
    assert_eq!(levels(&mut pool)[..6], ["0", "1", "4", "4", "2", "2"]);
}

#[test]
fn streaks_and_reliability_follow_the_reviews() {
    let mut pool = Setup::default().start();
    let streak = |pool: &mut Pool| {
        let first = pool.view("streaks").remove(0);
        json!([first["standing"], first["days"], first["needed"]])
    };
    assert_eq!(streak(&mut pool), json!([null, 0, 20]));
    whole_day(&mut pool, "2026-03-15", 10);
    assert_eq!(streak(&mut pool), json!(["COMPLIANT", 1, 20]));
    whole_day(&mut pool, "2026-03-16", 8);
    whole_day(&mut pool, "2026-03-17", 8);
    assert_eq!(streak(&mut pool), json!(["DEVIATING", 2, 3]));

    // 0.9 × 0.8 + 0.2 = 0.92, then × 0.8 + 0.16 twice.
    let record = pool.items("reliability", json!({"resource_id": "res-storage-01"})).remove(0);
    let days = record["days"].as_array().unwrap();
    assert_eq!(column(days, "previous_score"), ["0.9", "0.920", "0.896"]);
    assert_eq!(column(days, "fulfilment"), ["1.000", "0.800", "0.800"]);
    assert_eq!(record["resource"]["reliability_score"], "0.877");

    // The third suspends the envelopes, and the count starts again.
    whole_day(&mut pool, "2026-03-18", 8);
    assert_eq!(streak(&mut pool), json!([null, 0, 5]));
}

#[test]
fn an_event_leads_to_the_tool_call_that_made_it() {
    let mut pool = Setup::default().start();
    pool.send("situation_request", json!({"market_date": DAY}));
    let source = pool.items("cards", json!({"audience": "TRADING_DESK"}))[0]["metrics"][0].clone();
    let only = json!({"seq": source["ref"]["seq"]});
    assert_eq!(column(&pool.items("events", only.clone()), "type"), ["SituationForecast"]);
    pool.send("bid_request", json!({"market_date": DAY}));
    let first = pool.items("tool_calls", only.clone()).remove(0);
    assert_eq!((&first["tool"], &first["outputs_seq"]), (&json!("price-forecast"), &only["seq"]));
    for view in ["events", "tool_calls"] {
        assert!(pool.items(view, json!({"seq": 9999})).is_empty());
    }
}

#[test]
fn a_view_of_what_happened_can_be_paged_from_its_end() {
    let mut pool = Setup::default().start();
    let first = pool.ask("events", json!({"reversed": true, "limit": 2}));
    let second = pool.items("events", json!({"reversed": true, "after": first["next"]}));
    assert_eq!(column(first["items"].as_array().unwrap(), "seq"), [9, 8]);
    assert_eq!(column(&second, "seq"), [7, 6, 5, 4, 3, 2, 1]);
    assert_eq!(pool.ask("resources", json!({"reversed": true}))["error"]["code"], "invalid_value");
}

#[test]
fn alerts_that_are_firing_can_be_asked_for_alone() {
    let mut pool = Setup::default().start();
    let plan = pool.send("award", award(DAY, "10.0"))["ProposalCreated"].clone();
    pool.send("decision", decision(&plan["id"], "approve", LEAD));
    assert_eq!(pool.column("alerts", "code"), ["proposal_suspended", "shortfall"]);
    assert_eq!(column(&pool.items("alerts", json!({"firing": true})), "code"), ["shortfall"]);
    let nowhere = json!({"firing": true, "reversed": true, "after": ""});
    assert_eq!(pool.ask("alerts", nowhere)["error"]["code"], "invalid_value");
}
