//! Cases small enough to work out on paper.

use vppflow_test_support::checkout;

use crate::case::{BATTERY, Case, daily, prices, usual, usual_days};

#[test]
fn a_battery_earns_a_steady_spread() {
    // Each day it buys 2 MWh at 100 and sells them at 500, at a cost of 10 each.
    let report = Case::new(&usual_days(10), BATTERY).report(&[]);
    assert_eq!(report["days"], 3);
    for (field, value) in [
        ("from", "2026-03-08"),
        ("settlement", "2400.00"),
        ("cost", "60.00"),
        ("profit", "2340.00"),
        ("perfect_foresight_profit", "2340.00"),
        ("naive_profit", "2340.00"),
        ("awarded_mwh", "12.000"),
        ("shortfall_pct", "0.000"),
        ("forecast_mae", "0.000"),
        ("naive_mae", "0.000"),
    ] {
        assert_eq!(report[field], value, "{field}");
    }
}

#[test]
fn a_peak_that_moves_is_missed_by_yesterdays_prices_and_not_by_a_limit() {
    // On the eighth day the peak comes two hours early. The generator's offer at its cost finds
    // it: 2 MW × 2 h × (500 − 350). On yesterday's prices it runs at 300: 4 MWh × (300 − 350).
    let moved = |day, hour| [usual(if day == 8 && hour > 10 { hour + 2 } else { hour }); 2];
    let table = "id,unit_id,kind,max_mw,cost_per_mwh\nengine,site,GENERATOR,2,350\n";
    let report = Case::with_file(&prices(1..=8, moved), "fleet.csv", table).report(&[]);
    assert_eq!(report["profit"], "600.00");
    assert_eq!(report["perfect_foresight_profit"], "600.00");
    assert_eq!(report["naive_profit"], "-200.00");
    // Four of 24 hours are off by 200.
    assert_eq!(report["naive_mae"], "33.333");
    assert_eq!(report["forecast_mae"], "33.333");
}

/// On the eighth day the cheap hours cost 1,100, and real-time prices are 700.
fn dear_night() -> Case {
    let at = |day, hour| match (day, usual(hour)) {
        (8, 100) => [1100, 700],
        (8, price) => [price, 700],
        (_, price) => [price; 2],
    };
    Case::new(&prices(1..=8, at), BATTERY)
}

#[test]
fn what_an_empty_store_cannot_deliver_is_bought_back_in_real_time() {
    // No bid in Hubei may pass 1,000, so the purchase fails and the sale clears: 2 × (500 − 700).
    let report = dear_night().report(&["--market", "hubei"]);
    assert_eq!(report["shortfall_mwh"], "2.000");
    assert_eq!(report["shortfall_pct"], "100.000");
    assert_eq!(report["profit"], "-400.00");
}

#[test]
fn the_bid_limits_of_a_market_that_nobody_named_do_not_apply() {
    // 2 × (500 − 1,100 − 10).
    let report = dear_night().report(&[]);
    assert_eq!(report["shortfall_mwh"], "0.000");
    assert_eq!(report["profit"], "-1220.00");
    assert!(report["notes"].to_string().contains("names no market"), "{}", report["notes"]);
}

#[test]
fn a_store_is_full_for_free_only_once_even_across_a_gap() {
    // On the first day it also sells what it came with, before 02:00: 2 × (300 − 10).
    let full = BATTERY.replace(r#""initial_mwh": 0"#, r#""initial_mwh": 2"#);
    let gapped = prices((1..=9).chain(11..=12), |_, hour| [usual(hour); 2]);
    let report = Case::new(&gapped, &full).report(&[]);
    for field in ["profit", "perfect_foresight_profit", "naive_profit"] {
        assert_eq!(daily(&report, field), ["1360.00", "780.00", "780.00", "780.00"], "{field}");
    }
}

#[test]
fn an_envelope_widens_only_while_it_stops_something() {
    // It starts at 6 MWh. A load that runs for 7 hours needs the operator for its bids and plans
    // until 20 compliant days have widened that to 7.2, by when 21 days have been proposed.
    let limits: Vec<i64> = (0..96).map(|at| i64::from(at < 28)).collect();
    let load = format!(
        r#"{{"resources": [{{"id": "load", "unit_id": "site", "kind": "FLEXIBLE_LOAD",
            "max_mw": {limits:?}, "cost_per_mwh": 0}}]}}"#
    );
    let days = usual_days(31);
    let may = days.lines().skip(1).map(|row| row.replace("2026-03", "2026-05") + "\n");
    let case = Case::new(&(days.clone() + &may.collect::<String>()), &load);
    let report = case.report(&["--save-inputs", "inputs.jsonl"]);
    assert_eq!(report["released_by_people"], 2 * 21);
    assert_eq!(report["released_alone"], 2 * (55 - 21));
    assert_eq!(case.read("inputs.jsonl").matches(r#""decision":"reject""#).count(), 2);
}

#[test]
fn the_summary_gives_the_figures_and_the_assumption() {
    let battery = std::fs::read_to_string(checkout().join("examples/battery.toml")).unwrap();
    let finished = Case::with_file(&usual_days(8), "battery.toml", &battery).run(&[]);
    assert_eq!(finished.stderr, "", "a pipe gets no progress bar");
    let text = finished.success();
    // 19 MWh go in at 100 and the 20th at 300 ÷ 0.95, and 19 come out at 500 − 20.
    let perfect = text.lines().find(|line| line.starts_with("Perfect foresight")).unwrap();
    assert!(perfect.contains("6,804.21") && perfect.ends_with("100.0%"), "{text}");
    assert!(text.contains("1 day traded") && text.contains("assumes a price taker"), "{text}");
}
