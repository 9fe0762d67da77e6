//! No bid for any product changes when later prices do.

use std::collections::BTreeMap;

use serde_json::Value;

use super::*;

const DAYS: RangeInclusive<i64> = 1..=11;
const PRODUCTS: [&str; 7] = ["FCR", "AFRR_UP", "AFRR_DOWN", "DAY_AHEAD", "IDA1", "IDA2", "IDA3"];

/// When bidding closes for that day of delivery, in hours.
fn gate(product: &str, day: i64) -> i64 {
    let after_the_day_before_begins = match product {
        "FCR" => 8,
        "AFRR_UP" | "AFRR_DOWN" => 9,
        "DAY_AHEAD" => 12,
        "IDA1" => 15,
        "IDA2" => 22,
        _ => 24 + 10,
    };
    24 * day + after_the_day_before_begins
}

/// The digest of each bid, which covers every byte of its payload, by its gate.
fn bids(changed_from: i64) -> BTreeMap<(i64, &'static str), Value> {
    let price = |product: &str, day, hour| match gate(product, day) < changed_from {
        true => uneven(product, day, hour),
        false => 3 * uneven(product, day, 23 - hour) + 7,
    };
    let report = german(DAYS, BATTERY, price).report(&every_product());
    let days = (8..).zip(report["daily"].as_array().unwrap());
    let bids = days.flat_map(|(day, it)| {
        PRODUCTS.map(|product| {
            let digest = if product == "DAY_AHEAD" {
                &it["bid_digest"]
            } else {
                &it["bid_digests"][product]
            };
            ((gate(product, day), product), digest.clone())
        })
    });
    bids.collect()
}

#[test]
fn prices_from_any_gate_on_change_no_bid_up_to_that_gate() {
    let unchanged = bids(i64::MAX);
    for product in PRODUCTS {
        let mut own = unchanged.iter().filter(|(key, _)| key.1 == product);
        assert!(own.all(|(_, digest)| digest.is_string()), "{product} has no bid in {unchanged:?}");
    }
    for product in PRODUCTS.into_iter().filter(|&it| it != "AFRR_DOWN") {
        let (from, changed) = (gate(product, 9), bids(gate(product, 9)));
        let differing = unchanged.iter().filter(|(key, digest)| changed[key] != **digest);
        let (first, other) =
            differing.map(|(key, _)| *key).next().expect("later bids learn from them");
        assert!(
            first > from,
            "prices from {product}'s gate at {from} changed {other}'s bid at {first}"
        );
    }
}
