//! The books, from a meter's reading to an owner's statement.

mod baselines;
mod breakdown;
mod commands;
mod fleet_changes;
mod months;
mod properties;
mod review;
mod shares;

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Events, Pool};

const MONTH: &str = "2026-03";

/// Two generators of 10 MW: the north's at a cost of 100, and the south's at 300. The aggregator
/// keeps a tenth of every gain and loss.
fn setup() -> Setup {
    let north = with(generator("a", "u1", 10, 100), json!({"owner": "North"}));
    let south = with(generator("b", "u2", 10, 300), json!({"owner": "South"}));
    Setup::fleet(json!([north, south]))
        .policy(json!({"aggregator_share_pct": "10", "aggregator_share_of": "INCOME_OR_LOSS"}))
        .with_bookkeeper()
}

fn readings(date: &str, a: &str, b: &str) -> Value {
    json!({
        "market_date": date,
        "actual_price_per_mwh": flat(date, "500"),
        "resources": [{"id": "a", "metered_mw": flat(date, a)}, {"id": "b", "metered_mw": flat(date, b)}],
    })
}

/// Awards 16 MW, of which the south should give 6 and gives 4.
///
/// On [`DAY`], which has a contract, that is 96 × (400 + 3 × 418.3 − 0.5 × 500) = 134,870.40.
fn trade(pool: &mut Pool, date: &str) -> Events {
    pool.send("award", award(date, "4"));
    pool.send("metering", readings(date, "10", "4"))
}

fn close(pool: &mut Pool, month: &str) -> Value {
    pool.send("closing", json!({"month": month, "by": BOOKKEEPER}))["MonthClosed"].clone()
}

/// Those fields of an object, with spaces between.
fn fields(item: &Value, names: &str) -> String {
    let text = |name| item[name].as_str().map_or_else(|| item[name].to_string(), str::to_owned);
    names.split(' ').map(text).collect::<Vec<_>>().join(" ")
}

/// Each line of a month's statements, as its owner and those fields.
fn lines(pool: &mut Pool, month: &str, names: &str) -> Vec<String> {
    let of_owner = |owner: &Value| {
        let lines = owner["lines"].as_array().unwrap().iter();
        lines
            .map(|line| format!("{} {}", fields(owner, "owner"), fields(line, names)))
            .collect::<Vec<_>>()
    };
    pool.items("statements", json!({"month": month})).iter().flat_map(of_owner).collect()
}
