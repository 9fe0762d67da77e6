//! Cases small enough to work out on paper, and files that cannot be used.

use serde_json::json;

use super::*;
use crate::case::number;

/// Energy is at one price, and so earns nothing.
fn steady(product: &str, _: i64, _: i64) -> i64 {
    match product {
        "FCR" => 30,
        "AFRR_UP" => 10,
        "AFRR_DOWN" => 5,
        _ => 50,
    }
}

#[test]
fn afrr_is_paid_by_the_hour_and_a_short_night_has_one_less() {
    // 28 to 30 March have 71 hours.
    let report = german(21..=30, BATTERY, steady).report(&[MARKET, AFRR].concat());
    // 9 MW × 0.8 × 8, and 10 MW × 0.8 × 4.
    assert_eq!(
        report["rule_of_thumb_by_product"],
        json!({"AFRR_UP": "4089.60", "AFRR_DOWN": "2272.00"})
    );
    assert_eq!(report["rule_of_thumb_profit"], "6361.60");
    // 10 MW up need 10 ÷ 0.95 MWh, which leaves space for 9.9723 MW down.
    let foreseen = &report["perfect_foresight_by_product"];
    assert_eq!(foreseen["AFRR_UP"], "7100.00");
    assert!((number(&foreseen["AFRR_DOWN"]) - 71.0 * 5.0 * 9.9723).abs() < 0.02, "{foreseen}");
    assert_eq!(report["day_ahead_alone_profit"], "0.00");
    let profit = number(&report["profit"]);
    assert!(6361.6 < profit && profit < number(&report["perfect_foresight_profit"]), "{profit}");
    assert_eq!(report["reserve_not_held_mw_hours"], "0.000");
}

#[test]
fn fcr_is_paid_by_the_block_and_the_report_says_what_it_leaves_out() {
    // 8 MW × 30 in each of 18 blocks, of which one has 3 hours.
    let (case, flags) = (german(21..=30, BATTERY, steady), [MARKET, FCR].concat());
    let report = case.report(&flags);
    assert_eq!(report["profit_by_product"], json!({"DAY_AHEAD": "0.00", "FCR": "4320.00"}));
    assert_eq!(report["perfect_foresight_profit"], "4320.00");
    assert_eq!(report["resources"][0]["reserve_income"], "4320.00");
    assert_eq!(report["reserve_sold_mw_hours"], "568.000");
    assert!(report["rule_of_thumb_profit"].is_null() && report["intraday"].is_null());

    let text = case.run(&[&flags[..], &["--report", "report.html"]].concat()).success();
    let page = case.read("report.html");
    for words in
        ["Activation is not simulated", "price taker", "All of it was held", "Day-ahead alone"]
    {
        assert!(text.contains(words) && page.contains(words), "{words} is not in {text}");
    }
    assert!(
        page.contains("<tr><td>FCR</td><td>4,320.00</td><td></td><td></td><td>4,320.00</td></tr>")
    );
}

#[test]
fn perfect_foresight_trades_each_intraday_auction_against_the_last() {
    // IDA1 alone pays 150 at 18:00, so 1 MWh is bought for 50 and sold there, and traded back in IDA2.
    let battery = crate::case::BATTERY;
    let spike = |product: &str, _, hour| if (product, hour) == ("IDA1", 18) { 150 } else { 50 };
    let report = german(1..=8, battery, spike).report(&[MARKET, INTRADAY].concat());
    // Buying it day-ahead to sell it in IDA1 earns 100, and delivering it 90. In IDA2 it is bought
    // back, which saves the 10 that delivering costs.
    let foreseen = json!({"DAY_AHEAD": "0.00", "IDA1": "190.00", "IDA2": "10.00", "IDA3": "0.00"});
    assert_eq!(report["perfect_foresight_by_product"], foreseen);
    assert_eq!(report["intraday"]["days"], 1);
}

#[test]
fn a_fleet_that_is_not_qualified_trades_as_it_does_without_the_prices() {
    let case = german(1..=9, crate::case::BATTERY, uneven);
    let (with, without) = (case.report(&[MARKET, FCR, AFRR].concat()), case.report(&MARKET));
    assert!(with["notes"].to_string().contains("FCR is not bid for, as no resource is qualified"));
    assert_eq!(with["daily"], without["daily"]);
    assert_eq!(without["profit_by_product"], json!({"DAY_AHEAD": without["profit"]}));
}

#[test]
fn an_auction_that_lacks_a_price_is_not_bid_in() {
    let case = german(1..=9, BATTERY, steady);
    let gapped = case.read("intraday.csv").replace("03-08 13:00,50,50,50", "03-08 13:00,50,,50");
    // aFRR's first day has no earlier price to go by.
    let afrr = case.read("afrr.csv");
    let late = afrr.lines().enumerate().filter(|(at, row)| *at == 0 || *row >= "2026-03-08");
    let late = Vec::from_iter(late.map(|it| it.1)).join("\n");
    let case = case.and("intraday.csv", &gapped).and("afrr.csv", &late);
    let report = case.report(&[&every_product()[..], &["--save-inputs", "inputs.jsonl"]].concat());
    let inputs = case.read("inputs.jsonl");
    for product in ["IDA2", "AFRR_UP"] {
        let is_asked = |day| inputs.contains(&format!("bid_request-2026-03-{day}-{product}"));
        assert_eq!(["08", "09"].map(is_asked), [false, true], "{product}");
        let note = format!("no bid for {product}, for lack of prices: 1, from 2026-03-08");
        assert!(report["notes"].to_string().contains(&note), "{}", report["notes"]);
    }
}

#[test]
fn prices_that_are_given_twice_or_for_other_days_are_refused() {
    let case = german(1..=9, BATTERY, steady);
    let other_year = case.read("fcr.csv").replace("2026-", "2027-");
    let case = case.and("later.csv", &other_year);
    for (flags, words) in [
        (
            [MARKET, FCR, FCR].concat(),
            "fcr.csv: It has prices of FCR for 2026-03-01, and so has an earlier",
        ),
        (
            [MARKET, ["--reserve-prices", "later.csv"]].concat(),
            "The prices of FCR begin on 2027-03-01",
        ),
        ([MARKET, FCR, ["--report", "fcr.csv"]].concat(), "fcr.csv is one of the inputs"),
    ] {
        let finished = case.run(&flags);
        assert!(finished.code != Some(0) && finished.stderr.contains(words), "{finished:?}");
    }
}
