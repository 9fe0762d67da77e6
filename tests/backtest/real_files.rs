//! Real markets' prices, against yardsticks that a linear programme worked out.

use serde_json::Value;
use vppflow_test_support::{checkout, finish, shared, vppflow};

use crate::case::number;

/// Where yesterday's prices tie, equally good schedules earn differently today. The best and the
/// worst of them are 3 to 10 points apart, so two solvers agree only to about this much.
const TIES: f64 = 1.0;

fn backtest(name: &str) -> Option<Value> {
    let mut command = vppflow();
    command.args(["backtest", "--json", "--prices"]).arg(shared(&format!("data/{name}"))?);
    command.arg("--resources").arg(checkout().join("examples/battery.toml"));
    let report: Value = serde_json::from_str(&finish(&mut command, "").success()).unwrap();
    assert!(number(&report["shortfall_pct"]) <= 1.0);
    assert!(number(&report["forecast_mae"]) < number(&report["naive_mae"]));
    assert!((75.0..=85.0).contains(&number(&report["coverage_pct"])));
    Some(report)
}

fn percent(report: &Value, field: &str) -> f64 {
    100.0 * number(&report[field]) / number(&report["perfect_foresight_profit"])
}

#[test]
fn a_month_in_which_yesterdays_prices_lose_money() {
    let Some(report) = backtest("china-2025-05.xlsx") else { return };
    assert_eq!(report["days"], 24);
    assert_eq!(number(&report["perfect_foresight_profit"]).round(), 23_682.0);
    assert_eq!(percent(&report, "naive_profit").round(), -40.0);
    assert!(number(&report["profit"]) > 0.0);
}

#[test]
fn half_a_year_of_thin_spreads() {
    let Some(report) = backtest("jiangsu-2026-wide.csv") else { return };
    assert_eq!(report["days"], 175);
    assert_eq!(number(&report["perfect_foresight_profit"]).round(), 211_977.0);
    assert!((percent(&report, "naive_profit") - 37.5).abs() < TIES);
    assert!(percent(&report, "profit") >= 62.0);
}

#[test]
fn half_a_year_of_hourly_prices() {
    let Some(report) = backtest("shandong-2026-hourly.json") else { return };
    assert_eq!(report["days"], 174);
    assert_eq!(number(&report["perfect_foresight_profit"]).round(), 1_452_587.0);
    assert!((percent(&report, "naive_profit") - 71.6).abs() < TIES);
    // What a schedule on the mean of the last seven days earns.
    assert!(percent(&report, "profit") > 85.1);
}
