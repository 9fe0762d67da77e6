//! An award is a fact: it is booked and planned whatever it says.

use serde_json::{Value, json};
use vppflow_test_support::{finish, vppflow};

use crate::fixtures::*;
use crate::pool::{column, parse};

fn shortfalls(plan: &Value) -> Vec<Value> {
    let gist =
        |it: &Value| json!([it["first_interval"], it["last_interval"], it["mwh"], it["cause"]]);
    plan["shortfalls"].as_array().unwrap().iter().map(gist).collect()
}

#[test]
fn the_cheapest_resources_deliver_and_every_unit_gets_a_command() {
    let fleet = json!([
        generator("a", "u1", 10, 500),
        generator("b", "u2", 10, 100),
        generator("c", "u3", 10, 900)
    ]);
    let events = Setup::fleet(fleet).start().send("award", award(DAY, "3"));
    assert_eq!(
        column(&events.all("DispatchCommand"), "mw"),
        ["2.000", "10.000", "0.000"].map(|mw| flat(DAY, mw))
    );
    // 24 hours × (2 × 500 + 10 × 100)
    assert_eq!(events["ProposalCreated"]["payload"]["cost"], "48000.00");
    assert_eq!(events.all("GatewayReceipt").len(), 3);
}

#[test]
fn a_shortfall_says_when_how_much_and_why() {
    let mut pool = Setup::fleet(json!([battery("b", UNIT, 4, 2)])).start();
    // It can store 2 MWh of the 2 offered, give 1 of the 1.5 asked, and then has 1 left for 2.
    let events =
        pool.send("award", award_of(runs(DAY, &[(0..2, "-1"), (10..11, "1.5"), (20..21, "1")])));
    assert_eq!(
        shortfalls(&events["ProposalCreated"]["payload"]),
        [json!([10, 10, "0.500", "POWER"])]
    );
    let events = pool.send("award", award_of(runs(DAY, &[(20..22, "1")])));
    assert_eq!(
        shortfalls(&events["ProposalCreated"]["payload"]),
        [json!([20, 21, "2.000", "STORED_ENERGY"])]
    );
    assert_eq!(
        events["ProposalSuspended"]["reasons"][0],
        "The plan is 2.000 MWh short of the award, and the policy tolerates 0 MWh. From 05:00 (interval 20) \
         to 05:15 (interval 21) the stores are too empty or too full, for 2.000 MWh."
    );
}

#[test]
fn a_shortfall_within_the_tolerance_is_released() {
    let mut pool = Setup::default().policy(json!({"shortfall_tolerance_mwh": "0.5"})).start();
    assert!(pool.send("award", award_of(runs(DAY, &[(0..1, "6.5")]))).has("ProposalReleased"));
    assert_eq!(
        pool.send("award", award_of(runs(DAY, &[(0..1, "6.501")]))).objections(),
        ["shortfall"]
    );
}

#[test]
fn a_store_that_cannot_refill_is_named_and_gets_as_near_as_it_can() {
    let mut slow = battery("slow", UNIT, 1, 100);
    slow["energy"]["final_mwh"] = json!("30");
    let events = Setup::fleet(json!([slow])).start().send("award", award(DAY, "-0.25"));
    let missed = json!([{"resource_id": "slow", "final_mwh": "30", "reached_mwh": "24.000"}]);
    assert_eq!(events["ProposalCreated"]["payload"]["missed_levels"], missed);
    assert!(events.has("ProposalReleased"));
}

#[test]
fn an_award_that_does_not_follow_from_the_bid_goes_to_a_person() {
    let mut pool = Setup::default().start();
    let bid = |pool: &mut crate::pool::Pool| {
        pool.send("bid_request", json!({"market_date": DAY}))["ProposalReleased"]["digest"].clone()
    };
    let (first, second) = (bid(&mut pool), bid(&mut pool));
    assert_eq!(pool.column("proposals", "status"), ["SUPERSEDED", "RELEASED"]);
    let naming = |bid: &Value, mwh| with(award(DAY, mwh), json!({"bid_proposal_digest": bid}));
    assert_eq!(pool.send("award", naming(&first, "3")).objections(), ["other_bid"]);
    assert_eq!(
        pool.send("award", naming(&first, "-1")).objections(),
        ["shortfall", "other_bid", "award_exceeds_bid"]
    );
    assert!(pool.send("award", naming(&second, "6")).has("ProposalReleased"));
}

#[test]
fn a_released_plan_stays_in_force_until_its_successor_is_released() {
    let mut pool = Setup::default().start();
    let first = pool.send("award", award(DAY, "3"))["ProposalCreated"].clone();
    let waiting = pool.send("award", award(DAY, "7"));
    assert!(!waiting.has("ProposalSuperseded") && !waiting.has("DispatchCommand"));
    let approved =
        pool.send("decision", decision(&waiting["ProposalCreated"]["id"], "approve", LEAD));
    assert_eq!(approved["ProposalSuperseded"]["proposal_id"], first["id"]);
    assert_eq!(approved["DispatchCommand"]["permit"]["revision"], 2);
}

#[test]
fn a_price_past_the_markets_limit_alerts_and_is_booked() {
    let mut pool = Setup::default().start();
    let dear = with(award(DAY, "3"), json!({"clearing_price_yuan_per_mwh": flat(DAY, "1200.01")}));
    let events = pool.send("award", dear);
    assert_eq!(events["Alert"]["code"], "price_out_of_range");
    assert!(events.has("DispatchCommand"));
}

#[test]
fn daily_limits_follow_the_wall_clock_when_clocks_change() {
    let by_hour: Vec<_> = (0..24).collect();
    let resource = with(generator("g", UNIT, 0, 1), json!({"max_mw": by_hour}));
    for (date, hours) in [("2026-03-29", [0, 1, 3, 4]), ("2026-10-25", [0, 1, 2, 2])] {
        let count = if hours[2] == 3 { 23 } else { 25 };
        let target = json!({"interval_minutes": 60, "date": date, "values": vec![99; count]});
        let problem = json!({"target_mw": target, "resources": [resource]}).to_string();
        let plan = parse(&finish(vppflow().args(["plan", "-", "--json"]), problem).success());
        assert_eq!(
            plan["allocations"][0]["mw"]["values"].as_array().unwrap()[..4],
            hours.map(|mw| format!("{mw}.000"))
        );
    }
}
