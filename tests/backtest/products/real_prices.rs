//! Germany in 2024, against the targets.

use serde_json::Value;
use vppflow_test_support::shared;

use crate::case::{Case, number};

/// Every product, on the day-ahead prices of those dates. The first seven are learnt from.
fn backtest(from: &str, until: &str) -> Option<Value> {
    let read = |name: &str| Some(std::fs::read_to_string(shared(name)?).unwrap());
    let year = read("data/de-2024/day-ahead.csv")?;
    let rows =
        year.lines().enumerate().filter(|&(at, row)| at == 0 || (from..until).contains(&row));
    let prices = Vec::from_iter(rows.map(|it| it.1)).join("\n");
    let case = Case::new(&prices, &read("examples/battery-with-reserves.json")?);
    let path = |name: &str| Some(shared(&format!("data/de-2024/{name}"))?.display().to_string());
    let (fcr, afrr, intraday) =
        (path("fcr.csv")?, path("afrr.xlsx")?, path("intraday-auctions.csv")?);
    Some(case.report(&[
        "--reserve-prices",
        &fcr,
        "--reserve-prices",
        &afrr,
        "--intraday-prices",
        &intraday,
    ]))
}

fn check(report: &Value, times_the_rule_of_thumb: f64) {
    let (profit, rule) = (number(&report["profit"]), number(&report["rule_of_thumb_profit"]));
    assert!(profit >= times_the_rule_of_thumb * rule, "{}", profit / rule);
    assert!(profit < number(&report["perfect_foresight_profit"]));
    assert_eq!(report["reserve_not_held_mw_hours"], "0.000");
    assert!(number(&report["shortfall_pct"]) < 1.0, "{}", report["shortfall_pct"]);
    assert!(number(&report["intraday"]["gain_pct"]) >= 10.0, "{}", report["intraday"]);
    assert!(!report["notes"].to_string().contains("rejected"), "{}", report["notes"]);
}

/// A month varies more than the year, so it is held to the target for a year that was not studied.
#[test]
fn october_with_every_product() {
    let Some(report) = backtest("2024-09-24", "2024-11-01") else { return };
    assert_eq!(report["days"], 31);
    // A script worked this out from the workbook, with the five hours of the 27th's first block.
    assert_eq!(report["rule_of_thumb_profit"], "128902.53");
    check(&report, 1.05);
}

#[test]
#[ignore = "it takes two minutes unless it is optimised"]
fn the_year_with_every_product() {
    let Some(report) = backtest("2024", "2025") else { return };
    assert_eq!(report["days"], 359);
    // By the same script. It gives 1,443,691.10 if every block is taken to have four hours.
    assert_eq!(report["rule_of_thumb_profit"], "1443673.60");
    check(&report, 1.10);
}
