//! The six founding cases. Each runs through `vppflow run` and through a real server.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Events, POOL, Pool, both_ways, column, parse};

/// Sets the pool up, and gives the digest of the day's released bid.
fn start(pool: &mut Pool, setup: Setup) -> Value {
    setup.apply(pool);
    pool.send("bid_request", json!({"market_date": DAY}))["ProposalReleased"]["digest"].clone()
}

fn awarded(pool: &mut Pool, bid: &Value, mwh: &str) -> Events {
    let named = json!({"id": "award-2026-03-15", "bid_proposal_digest": bid, "received_at": "2026-03-14T08:00:00Z"});
    pool.send("award", with(award(DAY, mwh), named))
}

/// Gives the events of the review.
fn a_day_at(pool: &mut Pool, awarded: &Events, (fulfilment, mw): (&str, &str)) -> Events {
    let run = simulate(&awarded["ProposalCreated"], fulfilment);
    pool.send("simulate", with(run, json!({"received_at": "2026-03-16T01:00:00Z"})));
    pool.send("metering", with(metering(DAY, mw), json!({"received_at": "2026-03-16T02:00:00Z"})))
}

const POOR: (&str, &str) = ("0.8", "9.6");
const FULL: (&str, &str) = ("1.0", "12.0");

/// The very bytes at a path in JSON.
fn bytes_at<'a>(json: &'a str, path: &[&str]) -> &'a str {
    path.iter().fold(json, |json, step| match step.parse::<usize>() {
        Ok(at) => serde_json::from_str::<Vec<&RawValue>>(json).unwrap()[at].get(),
        Err(_) => serde_json::from_str::<BTreeMap<String, &RawValue>>(json).unwrap()[*step].get(),
    })
}

#[test]
fn an_award_inside_the_envelope_is_dispatched() {
    both_ways(|pool| {
        let bid = start(pool, Setup::default());
        assert!(!pool.events().has("PotentialAssessed"));
        let events = awarded(pool, &bid, "3.0");
        let plan = &events["ProposalCreated"];
        assert_eq!(plan["type"], "DISPATCH_PLAN");
        assert_eq!(plan["payload"]["shortfall_mwh"], "0.000");
        assert_eq!(events["ProposalReleased"]["proposal_id"], plan["id"]);
        assert_eq!(events["DispatchCommand"]["mw"], flat(DAY, "12.000"));
        assert_eq!(pool.column("ledger", "kind"), ["CONTRACT", "BID_SUBMITTED", "AWARD"]);
        assert_eq!(pool.column("receipts", "unit_id"), [UNIT]);

        let lineage = pool.items("lineage", json!({"proposal_id": plan["id"]}));
        assert_eq!(column(&lineage, "tool"), ["potential-assessment", "dispatch-optimization"]);
        let created = pool.transcript.iter().rfind(|line| parse(line)["type"] == "ProposalCreated");
        assert_eq!(
            bytes_at(pool.transcript.last().unwrap(), &["items", "1", "outputs", "allocations"]),
            bytes_at(created.unwrap(), &["data", "payload", "allocations"]),
        );
    });
}

#[test]
fn an_award_beyond_the_fleet_goes_to_a_person() {
    both_ways(|pool| {
        let mut setup = Setup::default();
        setup.plan_envelope["bounds"]["max_total_mw"] = json!("100.0");
        let bid = start(pool, setup);
        let events = awarded(pool, &bid, "10.0");
        // (40 − 24) MW for 24 hours.
        assert_eq!(events["ProposalCreated"]["payload"]["shortfall_mwh"], "384.000");
        assert_eq!(events.objections(), ["shortfall", "award_exceeds_bid"]);
        assert!(pool.view("inbox")[0]["reasons"][0].as_str().unwrap().contains("short"));
        assert!(!pool.events().has("DispatchCommand"));
    });
}

#[test]
fn a_poor_day_lowers_reliability_and_potential() {
    both_ways(|pool| {
        let bid = start(pool, Setup::default());
        let plan = awarded(pool, &bid, "3.0");
        let events = a_day_at(pool, &plan, POOR);
        let review = &events["ReviewCompleted"];
        assert_eq!(column(review["findings"].as_array().unwrap(), "kind"), ["RESPONSE"]);
        // 0.8 × 0.9 + 0.2 × 0.8
        assert_eq!(review["updated_profiles"][0]["reliability_score"], "0.880");
        assert_eq!(events["ResourceProfileUpdated"]["profiles"][0]["reliability_score"], "0.880");
        assert_eq!(pool.column("resources", "reliability_score"), ["0.880"]);
        assert_eq!(review["memory_entries"], 1);
        assert_eq!(pool.column("memory", "topic"), ["response:agg-unit-01"]);
        assert!(review["report_id"].as_str().unwrap().starts_with("rep-bid_backtest"));
        assert_eq!(review["llm_used"], false);
        // 96 × (1 × 400 + 2 × 418.3 − 0.6 × 421)
        assert_eq!(events["LedgerEntryAdded"]["amount"], "94464.00");

        let next =
            with(award("2026-03-16", "2.0"), json!({"id": "award-2", "bid_proposal_digest": bid}));
        assert_eq!(pool.send("award", next)["PotentialAssessed"]["units"][UNIT][0], "19.200");
    });
}

#[test]
fn three_poor_days_suspend_both_envelopes() {
    both_ways(|pool| {
        let bid = start(pool, Setup::default());
        let plan = awarded(pool, &bid, "3.0");
        let suspensions =
            [(); 3].map(|()| a_day_at(pool, &plan, POOR).all("EnvelopeSuspended").len());
        assert_eq!(suspensions, [0, 0, 2]);
        assert_eq!(pool.column("envelopes", "status"), ["SUSPENDED", "SUSPENDED"]);
        let next = pool.send("bid_request", json!({"market_date": "2026-03-16"}));
        assert_eq!(next.objections(), ["envelope_suspended"]);
        // Three rehearsals of one day are paid once.
        assert_eq!(
            pool.column("ledger", "kind"),
            ["CONTRACT", "BID_SUBMITTED", "AWARD", "SETTLEMENT"]
        );
    });
}

#[test]
fn only_a_person_widens_an_envelope() {
    both_ways(|pool| {
        let bid = start(pool, Setup::default().policy(json!({"widen_after_compliant_days": 2})));
        let plan = awarded(pool, &bid, "3.0");
        assert_eq!(a_day_at(pool, &plan, FULL)["ReviewCompleted"]["envelope_requests"], json!([]));
        let second = a_day_at(pool, &plan, FULL);
        let requests = second["ReviewCompleted"]["envelope_requests"].as_array().unwrap();
        assert_eq!(column(requests, "envelope_id"), ["env-bid-001", "env-dispatch-001"]);
        assert_eq!(pool.column("inbox", "workflow"), ["envelopeReview", "envelopeReview"]);
        assert_eq!(
            second.all("EnvelopeRequested")[0]["bounds"],
            json!({"max_energy_mwh": "1800.00"})
        );

        let request = &requests[1]["id"];
        assert_eq!(
            pool.refuse("decision", decision(request, "approve", "resource-agent")),
            "approver_not_human"
        );
        assert_eq!(pool.view("inbox").len(), 2);
        pool.send("decision", decision(request, "approve", LEAD));
        let widened = &pool.view("envelopes")[1];
        assert_eq!(widened["bounds"], json!({"max_total_mw": "36.00"}));
        assert_eq!(widened["approval"]["approved_by"], json!([LEAD]));
        assert_eq!(pool.events()["EnvelopeChanged"], *widened);
    });
}

#[test]
fn cards_lead_to_the_events_behind_them() {
    both_ways(|pool| {
        let bid = start(pool, Setup::default());
        pool.send("situation_request", json!({"market_date": DAY}));
        let plan = awarded(pool, &bid, "3.0");
        a_day_at(pool, &plan, POOR);
        pool.send("award", award("2026-03-16", "9.0"));
        let [desk, fleet, operations] = ["TRADING_DESK", "RESOURCE_POOL", "OPERATIONS_DASHBOARD"]
            .map(|audience| pool.items("cards", json!({"audience": audience})));
        assert_eq!(column(&desk, "title"), ["Day-ahead situation", "D+1 review"]);
        assert_eq!(desk[0]["metrics"][0]["ref"]["path"], "quantiles.p50.values.0");
        assert!(fleet[0]["headline"].as_str().unwrap().contains("Reliability 0.900 → 0.880"));
        assert_eq!(operations[0]["id"], "card-ops-cases");

        let events = pool.events().0;
        for card in [desk, fleet, operations].concat() {
            assert_ne!(card["metrics"], json!([]));
            for metric in card["metrics"].as_array().unwrap() {
                let event = &events[metric["ref"]["seq"].as_u64().unwrap() as usize - 1];
                let path =
                    format!("/data/{}", metric["ref"]["path"].as_str().unwrap().replace('.', "/"));
                assert_eq!(event.pointer(&path), Some(&metric["value"]), "{metric}");
            }
        }
    });
}

#[test]
fn the_cases_start_from_the_set_up_that_was_asked_for() {
    let Some(path) = vppflow_test_support::shared("examples/hubei-setup.jsonl") else { return };
    let asked: Vec<_> = std::fs::read_to_string(path).unwrap().lines().map(parse).collect();
    let ours = Setup::default()
        .inputs()
        .map(|(kind, body)| json!({"pool": POOL, "kind": kind, "body": body}));
    assert_eq!(asked, ours);
}
