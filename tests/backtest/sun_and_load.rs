//! Sun and load that the bids have not seen.

use serde_json::{Value, json};

use crate::case::{Case, daily, hourly, number, prices, usual_days};

fn park() -> Value {
    json!({"id": "park", "unit_id": "u", "kind": "PV", "max_mw": 4, "cost_per_mwh": 0})
}

/// 2 MW from 08:00 to 16:00, and `last` on the eighth day. Real-time prices are 700.
fn one_day_of(last: f64) -> Value {
    let sun = hourly("park (kW)", 1..=8, |day, hour| match (day, hour) {
        (8, 10..14) => 1_000.0 * last,
        (_, 8..16) => 2_000.0,
        _ => 0.0,
    });
    let fleet = json!({"resources": [park()]}).to_string();
    let case = Case::new(&prices(1..=8, |_, _| [300, 700]), &fleet).and("sun.csv", &sun);
    case.report(&["--measured-output", "sun.csv"])
}

#[test]
fn a_cloud_is_paid_for_and_extra_sun_is_lost() {
    let [usual, dull, bright] = [2.0, 0.5, 3.0].map(one_day_of);
    assert_eq!(daily(&dull, "bid_digest"), daily(&usual, "bid_digest"));
    assert_eq!(
        (&usual["shortfall_mwh"], &dull["shortfall_mwh"]),
        (&json!("0.000"), &json!("6.000"))
    );
    // 1.5 MW for 4 hours are bought back at 700.
    assert_eq!(number(&usual["profit"]) - number(&dull["profit"]), 4_200.0);
    assert_eq!(dull["resources"][0]["profit"], dull["profit"]);
    // The set-point holds the park to its forecast, and perfect foresight sells 20 MWh.
    assert_eq!(bright["profit"], usual["profit"]);
    let unused = |report: &Value| number(&report["resources"][0]["unused_mwh"]);
    assert!((unused(&bright) - unused(&usual) - 4.0).abs() < 1e-9);
    assert_eq!(bright["perfect_foresight_profit"], "6000.00");
}

#[test]
fn a_place_gives_a_modelled_sun_and_the_report_says_so() {
    let case = Case::new(&usual_days(12), &json!({"resources": [park()]}).to_string());
    let flags = ["--place", "-30,0", "--save-setpoints", "setpoints.csv"];
    let report = case.report(&flags);
    assert!(report["notes"].to_string().contains("park (1 such in all) has a modelled sun"));
    assert!(number(&report["shortfall_mwh"]) > 0.0, "the bids do not know the clouds");
    assert_eq!(case.report(&flags), report);
    let table = case.read("setpoints.csv");
    assert_eq!(table.lines().next(), Some("start,park set-point (MW),park delivered (MW)"));
    for row in table.lines().skip(1) {
        let mw: f64 = row.split(',').nth(1).unwrap().parse().unwrap();
        match &row[11..13] {
            "09" | "12" | "15" => assert!(mw > 0.0, "{row}"),
            hour if !("05".."19").contains(&hour) => assert_eq!(mw, 0.0, "{row}"),
            _ => {}
        }
    }
}

#[test]
fn a_battery_gives_way_to_load_that_nobody_expected() {
    let energy = json!({"capacity_mwh": 2, "initial_mwh": 0, "round_trip_efficiency": 1});
    let battery = json!({
        "id": "battery", "unit_id": "u", "kind": "STORAGE", "max_mw": 1, "min_mw": -1,
        "cost_per_mwh": 10, "energy": energy, "connection_id": "works",
    });
    let fleet = json!({"resources": [battery], "connections": [{"id": "works", "import_mw": 2}]});
    let load = hourly("works (MW)", 1..=9, |day, hour| match (day, hour) {
        (8, 2) => 1.5,
        (8, 3) => 2.25,
        _ => 1.0,
    });
    let case = Case::new(&usual_days(9), &fleet.to_string()).and("load.csv", &load);
    let report = case.report(&["--measured-load", "load.csv"]);
    // Of 2 MWh it can charge only 0.5 at 100, and so sells only those at 500 − 10.
    assert_eq!(daily(&report, "profit")[0], "195.00");
    assert_eq!(daily(&report, "shortfall_mwh")[0], "3.000");
    assert_eq!(report["overload_mwh"], "0.250");
}

#[test]
fn own_use_saves_the_tariff_on_the_load_that_really_came() {
    let shape = Vec::from_iter((0..96).map(|at| if (40..56).contains(&at) { 3 } else { 0 }));
    let roof = json!({"id": "roof", "unit_id": "u", "kind": "PV", "max_mw": shape, "cost_per_mwh": 0, "connection_id": "farm"});
    let fleet =
        json!({"resources": [roof], "connections": [{"id": "farm", "retail_price_per_mwh": 800}]});
    let load =
        hourly("farm (MW)", 1..=8, |day, hour| if (day, hour) == (8, 12) { 0.5 } else { 1.0 });
    let case = Case::new(&usual_days(8), &fleet.to_string()).and("load.csv", &load);
    let report = case.report(&["--measured-load", "load.csv"]);
    // For 4 hours, 2 MW are sold at 300 and 1 MW is set aside. The farm uses 3.5 MWh of that, and
    // the other 0.5 reach the grid unasked, at 300.
    assert_eq!([&report["settlement"], &report["own_use_saving"]], ["2550.00", "2800.00"]);
    assert_eq!([&report["profit"], &report["shortfall_mwh"]], ["5350.00", "0.500"]);
    assert_eq!(report["perfect_foresight_profit"], "5350.00");
    let text = case.run(&["--measured-load", "load.csv"]).success();
    assert!(text.contains("1,750.00") && !text.contains("not planned"), "{text}");
}
