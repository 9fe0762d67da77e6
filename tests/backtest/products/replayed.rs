//! A backtest's own inputs, played again, against arithmetic that shares nothing with it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use vppflow_test_support::run_lines;

use super::*;
use crate::case::number;

struct Played {
    report: Value,
    inputs: Vec<Value>,
    /// The data of each event.
    events: Vec<Value>,
}

impl Played {
    fn bids(&self) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(|it| it["type"] == "BID" && it["payload"].is_object())
    }

    fn input(&self, id: &str) -> &Value {
        let found = self.inputs.iter().find(|it| it["id"] == id);
        found.unwrap_or_else(|| panic!("{id} was not sent"))
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn the_inputs_keep_the_timetable_and_the_bids_are_on_the_steps_and_cleared_by_the_rules() {
    let case = german(1..=12, BATTERY, uneven);
    let report = case.report(&[&every_product()[..], &["--save-inputs", "inputs.jsonl"]].concat());
    let lines = case.read("inputs.jsonl");
    let part = |line: &str, field: &str| serde_json::from_str::<Value>(line).unwrap()[field].take();
    let inputs = lines.lines().map(|line| part(line, "body")).collect();
    let events = run_lines(&lines).iter().map(|line| part(line, "data")).collect();
    let played = Played { report, inputs, events };
    check_order(&played);
    check_steps(&played);
    check_reserve(&played);
    check_books(&played);
}

fn check_order(played: &Played) {
    let order = [
        "metering-2026-03-08",
        "bid_request-2026-03-10-FCR",
        "reserve_award-2026-03-10-FCR",
        "prices-2026-03-10-FCR",
        "bid_request-2026-03-10-AFRR_DOWN",
        "bid_request-2026-03-10-AFRR_UP",
        "reserve_award-2026-03-10-AFRR_UP",
        "prices-2026-03-10-AFRR_DOWN",
        "bid_request-2026-03-09-IDA3",
        "prices-2026-03-09-IDA3",
        "award-2026-03-10",
        "bid_request-2026-03-10-IDA1",
        "prices-2026-03-10-IDA1",
        "bid_request-2026-03-10-IDA2",
        "prices-2026-03-10-IDA2",
        "metering-2026-03-09",
    ];
    let ids = played.inputs.iter().filter_map(|it| it["id"].as_str());
    assert_eq!(Vec::from_iter(ids.filter(|id| order.contains(id))), order);
    // Berlin is an hour ahead of these.
    for (name, gate) in [
        ("2026-03-10-FCR", "2026-03-09T07:00"),
        ("2026-03-10-AFRR_UP", "2026-03-09T08:00"),
        ("2026-03-10-IDA1", "2026-03-09T14:00"),
        ("2026-03-10-IDA3", "2026-03-10T09:00"),
    ] {
        let time = |kind| played.input(&format!("{kind}-{name}"))["received_at"].as_str().unwrap();
        assert!(time("bid_request") < gate && gate < time("prices"), "{name}");
    }
}

fn check_steps(played: &Played) {
    let has_places = |figure: &Value, most: usize| {
        let (_, fraction) = figure.as_str().unwrap().split_once('.').unwrap_or_default();
        fraction.trim_end_matches('0').len() <= most
    };
    let payloads = || played.bids().map(|it| &it["payload"]);
    let segments = Vec::from_iter(payloads().flat_map(|it| list(&it["segments"])).flat_map(list));
    assert!(segments.len() > 100);
    for it in segments {
        assert!(has_places(&it["mw"], 1) && has_places(&it["price_per_mwh"], 2), "{it}");
    }
    for it in payloads().flat_map(|it| list(&it["blocks"])) {
        let price = it.get("price_per_mw").unwrap_or(&it["price_per_mw_hour"]);
        assert!(has_places(&it["mw"], 0) && has_places(price, 2), "{it}");
    }
}

/// Each offer against the marginal price of its block.
fn check_reserve(played: &Played) {
    let (mut earned, mut lost) = (BTreeMap::<&str, f64>::new(), 0);
    for bid in played.bids() {
        let day: i64 = bid["market_date"].as_str().unwrap()[8..].parse().unwrap();
        for offer in list(&bid["payload"]["blocks"]) {
            let product = bid["payload"]["product"].as_str().unwrap();
            let marginal = uneven(product, day, 4 * (offer["block"].as_i64().unwrap() - 1)) as f64;
            let (asked, paid) = match offer.get("price_per_mw_hour").map(number) {
                Some(asked) => (asked, 4.0 * asked),
                None => (number(&offer["price_per_mw"]), marginal),
            };
            lost += usize::from(asked > marginal);
            *earned.entry(product).or_default() +=
                f64::from(asked <= marginal) * paid * number(&offer["mw"]);
        }
    }
    assert!(
        lost > 0 && earned.len() == 3 && earned.values().all(|&it| it > 0.0),
        "{lost}, {earned:?}"
    );
    for (product, earned) in earned {
        assert_eq!(
            played.report["profit_by_product"][product],
            format!("{earned:.2}"),
            "{product}"
        );
    }
    assert_eq!(played.report["reserve_not_held_mw_hours"], "0.000");
    assert!(played.events.iter().all(|it| it["payload"]["reserve_shortfalls"].is_null()));
}

/// The ledger has the reserve, each award at its own price, and the rest at real-time prices.
fn check_books(Played { report, inputs, .. }: &Played) {
    let values = |series: &Value| Vec::from_iter(list(&series["values"]).iter().map(number));
    let mut settled: f64 = ["FCR", "AFRR_UP", "AFRR_DOWN"]
        .map(|it| number(&report["profit_by_product"][it]))
        .iter()
        .sum();
    for metering in inputs.iter().filter(|it| it["metered_mw"].is_object()) {
        let (metered, real_time) =
            (values(&metering["metered_mw"]), values(&metering["actual_price_per_mwh"]));
        settled += metered.iter().zip(&real_time).map(|(mw, price)| mw / 4.0 * price).sum::<f64>();
        let is_its = |it: &&Value| {
            it["market_date"] == metering["market_date"] && it["awarded_mwh"].is_object()
        };
        for award in inputs.iter().filter(is_its) {
            let (mwh, prices) =
                (values(&award["awarded_mwh"]), values(&award["clearing_price_per_mwh"]));
            settled += (0..96).map(|at| mwh[at] * (prices[at] - real_time[at])).sum::<f64>();
        }
    }
    // Each of five days is rounded to the cent.
    assert!(
        (settled - number(&report["settlement"])).abs() < 0.03,
        "{settled}, {}",
        report["settlement"]
    );
    let products = report["profit_by_product"].as_object().unwrap();
    assert_eq!(
        json!(format!("{:.2}", products.values().map(number).sum::<f64>())),
        report["profit"]
    );
    assert!(
        number(&products["IDA1"]) != 0.0 && number(&report["shortfall_pct"]) < 1.0,
        "{products:?}"
    );
}
