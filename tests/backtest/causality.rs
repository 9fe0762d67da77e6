//! Nothing that is decided rests on a price that was not yet known.

use serde_json::Value;
use vppflow_test_support::run_lines;

use crate::case::{BATTERY, Case, daily, number, prices, usual};

const DAYS: i64 = 16;
/// The last day whose prices stay, and how many days have been traded by its end.
const LAST_KEPT: i64 = 12;
const TRADED: usize = 5;

fn uneven(day: i64, hour: i64) -> i64 {
    usual(hour) + (day * day * 37 + hour * hour * 11 + day * hour * 53) % 97
}

#[test]
fn later_prices_change_nothing_that_was_decided() {
    // The later prices pass every market's limits, which must not show in earlier bids either.
    let changed = |day, hour| match (day, uneven(day, hour)) {
        (..=LAST_KEPT, price) => [price; 2],
        (_, price) => [2600 - 6 * price, price],
    };
    let before = Case::new(&prices(1..=DAYS, |day, hour| [uneven(day, hour); 2]), BATTERY);
    let (before, after) =
        (before.report(&[]), Case::new(&prices(1..=DAYS, changed), BATTERY).report(&[]));

    let days = |report: &Value| report["daily"].as_array().unwrap()[..TRADED].to_vec();
    assert_eq!(days(&before), days(&after));
    // The first changed day was bid for before its prices were known, and the next one after.
    let (bids, other_bids) = (daily(&before, "bid_digest"), daily(&after, "bid_digest"));
    assert_eq!(bids[TRADED], other_bids[TRADED]);
    assert_ne!(bids[TRADED + 1], other_bids[TRADED + 1]);
}

#[test]
fn real_time_prices_arrive_after_the_next_day_is_bid_for() {
    let case = Case::new(&prices(1..=10, |day, hour| [uneven(day, hour); 2]), BATTERY);
    case.report(&["--save-inputs", "inputs.jsonl"]);
    let inputs = case.read("inputs.jsonl");
    let place = |id: &str| inputs.find(&format!(r#""{id}""#)).unwrap();
    let order = ["award-2026-03-08", "bid_request-2026-03-09", "metering-2026-03-08"];
    assert!(order.map(place).is_sorted());
    assert!(!inputs[..place(order[1])].contains("actual_price_per_mwh"));
    assert!(!inputs.contains(r#""real_time":[{"#));
}

#[test]
fn its_inputs_settle_alike_through_the_run_command() {
    let case = Case::new(&prices(1..=DAYS, |day, hour| [uneven(day, hour); 2]), BATTERY);
    let report = case.report(&["--save-inputs", "inputs.jsonl"]);
    let events = run_lines(&case.read("inputs.jsonl"));
    let events = events.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let booked = events.filter(|event| event["data"]["kind"] == "SETTLEMENT");
    let amounts: Vec<Value> = booked.map(|event| event["data"]["amount"].clone()).collect();
    assert_eq!(amounts, daily(&report, "settlement"));
    assert!(number(&report["profit"]) > 0.0);
}
