//! Each resource's result, what each limit cost, and contracts, worked out on paper.

use serde_json::json;

use crate::case::{BATTERY, Case, hourly, usual_days};

#[test]
fn each_limit_is_priced_by_lifting_it() {
    let limited = BATTERY
        .replace(r#""final_mwh": 0"#, r#""max_cycles_per_day": 0.5"#)
        .replace(r#""cost_per_mwh": 10"#, r#""cost_per_mwh": 10, "charge_cost_per_mwh": 30"#);
    let case = Case::new(&usual_days(8), &limited);
    let report = case.report(&[]);
    // 1 MWh earns 500 − 100 − 10 − 30. Without the cap there would be two.
    assert_eq!(report["perfect_foresight_profit"], "360.00");
    let limits = json!([
        {"limit": "CYCLES", "ids": ["battery"], "cost": "360.00"},
        {"limit": "CHARGE_COST", "ids": ["battery"], "cost": "30.00"},
    ]);
    assert_eq!(report["limits"], limits);
    let text = case.run(&[]).success();
    assert!(text.contains("Cycles a day") && text.contains("with that one limit lifted"), "{text}");
}

#[test]
fn a_generator_pays_for_its_starts_and_loses_what_its_connection_cannot_take() {
    let engine = json!({
        "id": "engine", "unit_id": "u", "kind": "GENERATOR", "max_mw": 3, "cost_per_mwh": 400,
        "start_cost": 50, "connection_id": "line",
    });
    let fleet = json!({"resources": [engine], "connections": [{"id": "line", "export_mw": 2}]});
    let report = Case::new(&usual_days(10), &fleet.to_string()).report(&[]);
    // On each of 3 days, 2 MW run for 2 hours at 500 − 400, and start once.
    let engine = &report["resources"][0];
    assert_eq!((&engine["profit"], &engine["starts"]), (&json!("1050.00"), &json!(3)));
    assert_eq!(report["profit"], "1050.00");
    let limits = json!([
        {"limit": "CONNECTION", "ids": ["line"], "cost": "600.00"},
        {"limit": "RUNS", "ids": ["engine"], "cost": "150.00"},
    ]);
    assert_eq!(report["limits"], limits);
}

#[test]
fn a_contract_counts_against_the_day_ahead_price() {
    // 1 MW all day at 350, where the mean price is 300, on the one traded day of the two.
    let table = hourly("contracted (MW),price", 7..=8, |_, _| 1.0).replace(",1\n", ",1,350\n");
    let case = Case::new(&usual_days(8), BATTERY).and("contracts.csv", &table);
    let report = case.report(&["--contracts", "contracts.csv"]);
    assert_eq!(report["contract_profit"], "1200.00");
    assert_eq!([&report["profit"], &report["perfect_foresight_profit"]], ["1980.00"; 2]);
    assert_eq!(report["resources"][0]["profit"], "780.00");
    assert!(report["notes"].to_string().contains("not traded: 1, from 2026-03-07"));
}

#[test]
fn a_contract_that_names_a_resource_counts_for_it() {
    let all_day = |value: &str| json!({"date": "2026-03-08", "interval_minutes": 15, "values": vec![value; 96]});
    let contract = json!({
        "market_date": "2026-03-08", "resource_id": "battery",
        "contracted_mwh": all_day("0.25"), "price_per_mwh": all_day("350"),
    });
    let case = Case::new(&usual_days(8), BATTERY).and("contract.json", &contract.to_string());
    let battery = &case.report(&["--contracts", "contract.json"])["resources"][0];
    assert_eq!([&battery["profit"], &battery["contract_profit"]], ["1980.00", "1200.00"]);
}
