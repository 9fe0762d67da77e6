//! A backtest, from its files to its report.

use std::time::Instant;

use serde_json::Value;
use vppflow_domain::figure::grouped;
use vppflow_domain::time::Date;
use vppflow_test_support::{PATIENCE, WebClient, finish};

use crate::browser::Browser;
use crate::site::*;

fn prices(days: i16) -> String {
    let first: Date = "2026-03-01".parse().unwrap();
    hourly("price (CNY/MWh)", (0..days).map(|it| first.plus_days(it)), |hour| {
        (50 + 10 * hour).to_string()
    })
}

/// The page of that run in the pool `trial`, once it has that text.
fn until(lead: &WebClient, run: u32, text: &str) -> String {
    let (started, path) = (Instant::now(), format!("/pools/trial/backtests/{run}"));
    loop {
        let page = lead.get(&path).body;
        if page.contains(text) {
            return page;
        }
        assert!(started.elapsed() < PATIENCE, "{page}");
    }
}

#[test]
fn it_runs_on_the_pools_own_fleet_and_gives_what_the_command_gives() {
    let (Some(site), Some(browser)) = (Site::start(), Browser::start()) else { return };
    site.pool("north", "LIVE", &[LEAD]);
    let (file, fleet) = (site.server().path("march.csv"), site.server().path("fleet.csv"));
    std::fs::write(&file, prices(10)).unwrap();
    std::fs::write(fleet, "id,unit_id,kind,max_mw,cost_per_mwh\ng,u,GENERATOR,10,100\n").unwrap();
    browser.sign_in(&site.url, LEAD);
    browser.sees("Next");
    browser.open(&format!("{}/pools/north/backtests", site.url));
    browser.fill("//input[@name='prices']", file.to_str().unwrap());
    browser.press("Start the backtest");
    browser.sees("It is done.");
    browser.check_page("backtest");
    browser.press("Read the report");
    // From 06:00 it earns 10, 20, … 180 on each of 10 MWh, and it trades on 3 days.
    browser.sees(&grouped(3 * 10 * (10 + 180) * 18 / 2));
    let arguments = ["backtest", "--json", "--prices", "march.csv", "--resources", "fleet.csv"];
    let printed: Value =
        serde_json::from_str(&finish(site.server().vppflow().args(arguments), "").success())
            .unwrap();
    assert_eq!(printed["profit"], "51300.00");

    let path = "/pools/north/backtests/1/report";
    let (own, other) = (site.signed_in(LEAD).get(path), site.signed_in(ADMIN).get(path));
    assert!(
        own.headers["content-security-policy"].starts_with("sandbox;")
            && !own.body.contains("<img id")
    );
    assert_eq!(other.status, 404);
}

#[test]
fn it_takes_the_prices_of_reserve() {
    let Some(site) = Site::start() else { return };
    site.pool("trial", "SIMULATION", &[LEAD]);
    let lead = named(&site.url, LEAD);
    let first: Date = "2026-03-01".parse().unwrap();
    let days = || (0..8).map(|it| first.plus_days(it));
    let blocks =
        days().flat_map(|date| (1..=6).map(move |block| format!("{date},FCR,{block},30\n")));
    let fcr = format!("date,product,block,marginal (EUR/MW)\n{}", String::from_iter(blocks));
    let fleet = r#"{"resources": [{
        "id": "b", "unit_id": "u", "kind": "STORAGE", "max_mw": 10, "min_mw": -10, "cost_per_mwh": 20,
        "energy": {"capacity_mwh": 20, "initial_mwh": 10, "round_trip_efficiency": 1}, "reserves": {"FCR": 8}
    }]}"#;
    let prices = hourly("price (EUR/MWh)", days(), |_| "50".into());
    let fields =
        [("prices:a.csv", &prices[..]), ("resources:b.json", fleet), ("fcr_prices:c.csv", &fcr)];
    submit(&lead, "/pools/trial/backtests", &fields);
    until(&lead, 1, "It is done.");
    // 8 MW at 30, in the six blocks of one day.
    let report = lead.get("/pools/trial/backtests/1/report").body;
    assert!(report.contains("<tr><td>FCR</td><td>1,440.00</td>"), "{report}");
}

#[test]
fn one_runs_at_a_time_and_can_be_stopped_and_a_bad_file_says_why() {
    let Some(site) = Site::start() else { return };
    site.pool("trial", "SIMULATION", &[LEAD]);
    let lead = named(&site.url, LEAD);
    let start = |fields: &[(&str, &str)]| submit(&lead, "/pools/trial/backtests", fields);
    let (years, days) = (prices(1_400), prices(10));
    assert_eq!(start(&[("prices:a.csv", &days), ("market", "/etc/passwd")]).status, 422);
    assert_eq!(start(&[("prices:a.csv", &years)]).json()["then"], "/pools/trial/backtests/1");
    until(&lead, 1, " / 1393 days");
    assert_eq!(start(&[("prices:a.csv", &days)]).status, 409);
    submit(&lead, "/pools/trial/backtests/1", &[]);
    until(&lead, 1, "It was stopped");

    start(&[("prices:bad.csv", &days.replace("03:00,80", "03:00,eighty"))]);
    let page = until(&lead, 2, "It failed.");
    assert!(
        page.contains("bad.csv") && page.contains("eighty") && !page.contains("vppflow-console-"),
        "{page}"
    );
}
