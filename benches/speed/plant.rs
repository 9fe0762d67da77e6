//! The pools that trade in the benchmarks, and the prices that they trade on.

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::units::{Mw, Mwh, Price};
use vppflow_sim::history::{PriceDay, PriceHistory};

pub const OPERATOR: &str = "ops-lead";
/// The unit that delivers a little less than it is told to.
pub const LOADS: &str = "loads";

/// What makes a simulated pool whose bids and plans are released unattended.
pub fn documents(pool: &str, policy: Value) -> [(Kind, &str, Value); 3] {
    let roles = ["ops-lead", "finance", "admin"];
    let people = json!([{"id": OPERATOR, "kind": "HUMAN", "roles": roles}]);
    let envelope = |proposal_type| {
        let scope = json!({"proposal_type": proposal_type, "timescales": ["DAY_AHEAD", "INTRADAY"], "resource_set": pool});
        let (bounds, approval) =
            (json!({"max_total_mw": "100000"}), json!({"approved_by": [OPERATOR]}));
        json!({"scope": scope, "bounds": bounds, "approval": approval})
    };
    [
        (Kind::Pool, pool, json!({"mode": "SIMULATION", "policy": policy, "people": people})),
        (Kind::Envelope, "bids", envelope("BID")),
        (Kind::Envelope, "plans", envelope("DISPATCH_PLAN")),
    ]
}

/// Six batteries, three flexible loads and a solar park in every ten, and no two of one size.
pub fn fleet(resources: usize, variant: usize) -> Vec<Value> {
    let resource = |number: usize| {
        let spread = ((number + 1) * 7_919 + variant * 104_729) as i64;
        let (id, kw) = (format!("resource-{number:03}"), 500 + spread % 4_500);
        let daily = |share: fn(i64) -> i64| -> Vec<Mw> {
            (0..96).map(|at| Mw::thousandths(kw * share(at) / 100)).collect()
        };
        match number % 10 {
            0..6 => json!({
                "id": id, "unit_id": format!("batteries-{}", number % 2), "kind": "STORAGE",
                "max_mw": Mw::thousandths(kw), "min_mw": Mw::thousandths(-kw),
                "cost_per_mwh": 20 + spread % 60,
                "energy": {
                    "capacity_mwh": Mwh::thousandths(kw * (2 + spread % 3)),
                    "initial_mwh": Mwh::thousandths(kw / 2),
                    "charge_efficiency": format!("0.9{}", spread % 7),
                    "discharge_efficiency": format!("0.9{}", spread % 8),
                },
            }),
            6..9 => json!({
                "id": id, "unit_id": LOADS, "kind": "FLEXIBLE_LOAD",
                "max_mw": daily(|at| if (32..88).contains(&at) { 100 } else { 30 }),
                "cost_per_mwh": 350 + spread % 300,
            }),
            _ => json!({
                "id": id, "unit_id": "solar", "kind": "PV", "cost_per_mwh": 0,
                "max_mw": daily(|at| (400 - 400 * (at - 50).pow(2) / 24_i64.pow(2)).max(0)),
            }),
        }
    };
    (0..resources).map(resource).collect()
}

/// The made-up month, over and over for that many days. No two variants have a day in common.
pub fn prices(days: usize, variant: usize) -> PriceHistory {
    let month = PriceHistory::synthetic();
    let first = month.days[0].date();
    let moved = |(number, prices): (i16, &PriceDay)| {
        let mut prices = prices.clone();
        prices.day_ahead.date = first.plus_days(number);
        prices
            .day_ahead
            .values
            .iter_mut()
            .for_each(|price| *price += Price::thousandths(10 * variant as i64));
        prices.real_time.date = first.plus_days(number);
        prices
    };
    let days = (0..).zip(month.days.iter().cycle().skip(variant)).take(days).map(moved).collect();
    PriceHistory { days, ..month }
}
