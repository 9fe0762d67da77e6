//! Markets that are not built in.

use crate::case::{BATTERY, Case, usual_days};

fn in_dollars(prices: &str) -> String {
    prices.replacen("price,real-time price", "price (USD/MWh),real-time price (USD/MWh)", 1)
}

#[test]
fn a_file_in_another_currency_needs_no_flag() {
    let report = Case::new(&in_dollars(&usual_days(8)), BATTERY).report(&[]);
    assert_eq!(report["market"]["currency"], "USD");
    assert_eq!(report["profit"], "780.00");
}

#[test]
fn a_file_that_names_no_market_gets_no_currency_and_no_place() {
    let case = Case::new(&usual_days(8), BATTERY);
    let market = &case.report(&[])["market"];
    assert_eq!([&market["currency"], &market["time_zone"]], ["XXX", "UTC"]);
    let text = case.run(&[]).success();
    assert!(text.contains("780.00") && !text.contains("CNY") && !text.contains("XXX"), "{text}");

    let market = &case.report(&["--unit", "CNY/MWh"])["market"];
    assert_eq!([&market["currency"], &market["time_zone"]], ["CNY", "Asia/Shanghai"]);
}

#[test]
fn the_clocks_of_a_file_with_no_currency_are_kept() {
    let case = Case::new(&usual_days(9).replace("2026-03-08 02:00,100,100\n", ""), BATTERY);
    for (flags, zone) in
        [(&["--time-zone", "America/Chicago"][..], "America/Chicago"), (&[], "America/New_York")]
    {
        let report = case.report(flags);
        assert_eq!((&report["market"]["time_zone"], &report["days"]), (&zone.into(), &2.into()));
    }
}

#[test]
fn yesterdays_prices_follow_the_wall_clock_over_a_change() {
    // Chicago skips the first cheap hour on 8 March. With 1 MWh at 100 and one at 300 that day
    // earns 2 × 490 − 400. The next takes the skipped hour to be as cheap as the one after it.
    let prices = in_dollars(&usual_days(9)).replace("2026-03-08 02:00,100,100\n", "");
    let report = Case::new(&prices, BATTERY).report(&["--time-zone", "America/Chicago"]);
    assert_eq!(report["market"]["time_zone"], "America/Chicago");
    assert_eq!(report["naive_mae"], "0.000");
    assert_eq!(report["naive_profit"], "1360.00");
}

#[test]
fn a_pools_file_gives_the_market() {
    let case = Case::new(&usual_days(8), BATTERY);
    let run = |market: &str| {
        std::fs::write(case.path("pool.toml"), market).unwrap();
        case.run(&["--market", "pool.toml", "--json"])
    };
    // Lots of 5 MW are too large for a battery of 1.
    let report = run("[market]\nprofile = 'shanxi'\nmin_quantity_mw = 5").success();
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["market"]["profile"], "shanxi");
    assert_eq!(report["awarded_mwh"], "0.000");
    assert_eq!(report["perfect_foresight_profit"], "780.00");

    for (market, words) in [
        ("profile = 'shanxi'", "pool.toml: market is missing"),
        ("[market]\ninterval_minutes = 0", "15, 30 or 60"),
        ("[market]\nmax_segments = 0", "market.max_segments is 0"),
        ("[market]\nsegments = 3", "segments"),
    ] {
        let finished = run(market);
        assert!(finished.code == Some(1) && finished.stderr.contains(words), "{finished:?}");
    }
}

#[test]
fn a_misspelt_market_gets_the_list() {
    let finished = Case::new(&usual_days(8), BATTERY).run(&["--market", "hubai"]);
    assert_eq!(finished.code, Some(2));
    assert!(finished.stderr.contains("shandong"), "{}", finished.stderr);
}
