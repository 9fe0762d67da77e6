//! Owners' shares where the fleet changes around a day.

use super::*;

const DATE: &str = "2026-04-01";

fn report(pool: &mut Pool, plan: &Value, delivered: &[(&str, Value)]) {
    let report = |(unit, mw): &(&str, Value)| json!({"unit_id": unit, "delivered_mw": mw});
    let reports: Vec<_> = delivered.iter().map(report).collect();
    pool.send(
        "execution",
        json!({"market_date": DATE, "proposal_digest": plan["digest"], "reports": reports}),
    );
}

/// Both generators are in the unit u1 when that award is planned.
fn in_one_unit(position: Value) -> (Pool, Value) {
    let mut setup = setup();
    setup.resources[1]["unit_id"] = json!("u1");
    let mut pool = setup.start();
    let plan = pool.send("award", award_of(position))["ProposalCreated"].clone();
    (pool, plan)
}

/// Moves the south's generator to u2, and gives the plan that follows.
fn move_south(pool: &mut Pool) -> Value {
    let moved = json!({"resources": [generator("b", "u2", 10, 300)]});
    pool.send("resources", moved)["ProposalCreated"].clone()
}

#[test]
fn a_metered_resource_that_changes_units_counts_only_in_its_new_one() {
    let (mut pool, _) = in_one_unit(flat(DATE, "4"));
    let plan = move_south(&mut pool);
    report(&mut pool, &plan, &[("u1", flat(DATE, "10")), ("u2", flat(DATE, "4"))]);
    let own = json!({"resources": [{"id": "b", "metered_mw": flat(DATE, "4")}]});
    pool.send("metering", with(metering(DATE, "14"), own));
    assert_eq!(
        lines(&mut pool, "2026-04", "delivered_mwh imbalance_mwh"),
        ["North 240.000 0.000", "South 96.000 48.000"]
    );
    // The south's 48 MWh were bought back at 421, and saved their cost of 300.
    let units = pool.view("reports")[0]["units"].as_array().unwrap().clone();
    assert_eq!(crate::pool::column(&units, "response_cost"), ["0.00", "5808.00"]);
}

#[test]
fn a_resource_has_no_part_in_what_its_former_unit_reports_unasked() {
    let (mut pool, _) = in_one_unit(runs(DATE, &[(0..4, "4")]));
    let plan = move_south(&mut pool);
    let north = runs(DATE, &[(0..4, "10"), (4..8, "4")]);
    report(&mut pool, &plan, &[("u1", north), ("u2", runs(DATE, &[(0..4, "6")]))]);
    let metered_mw = runs(DATE, &[(0..4, "16"), (4..8, "4")]);
    pool.send("metering", with(metering(DATE, "0"), json!({"metered_mw": metered_mw})));
    assert_eq!(lines(&mut pool, "2026-04", "delivered_mwh"), ["North 14.000", "South 6.000"]);
}

#[test]
fn a_late_report_is_shared_among_the_fleet_that_was_metered() {
    let (mut pool, plan) = in_one_unit(runs(DATE, &[(0..4, "5")]));
    let metered_mw = runs(DATE, &[(0..4, "20"), (4..8, "4")]);
    pool.send("metering", with(metering(DATE, "0"), json!({"metered_mw": metered_mw})));
    pool.send("resources", json!({"retire": ["b"]}));
    report(&mut pool, &plan, &[("u1", metered_mw)]);
    assert_eq!(lines(&mut pool, "2026-04", "delivered_mwh"), ["North 12.000", "South 12.000"]);
}

#[test]
fn late_prices_pay_the_fleet_that_each_day_was_metered_with() {
    let (mut pool, dates) = (setup().start(), [DATE, "2026-04-02", "2026-04-03"]);
    let meter = |date| json!({"market_date": date, "metered_mw": flat(date, "10")});
    pool.send("metering", meter(dates[0]));
    pool.send("metering", meter(dates[1]));
    let newcomer = with(generator("n", "u3", 10, 100), json!({"owner": "East"}));
    pool.send("resources", json!({"resources": [newcomer], "retire": ["a"]}));
    pool.send("metering", meter(dates[2]));
    pool.send("prices", json!({"real_time": dates.map(|date| flat(date, "500"))}));
    // Two resources share each day's 240 MWh.
    assert_eq!(
        lines(&mut pool, "2026-04", "delivered_mwh"),
        ["East 120.000", "North 240.000", "South 360.000"]
    );
}

#[test]
fn a_correction_shares_a_day_without_commands_among_the_fleet_of_that_time() {
    let (mut pool, date) = (setup().start(), "2026-04-01");
    pool.send("metering", metering(date, "12"));
    let newcomer = with(generator("n", "u3", 10, 100), json!({"owner": "East"}));
    pool.send(
        "resources",
        json!({"resources": [newcomer, generator("b", "u2", 90, 300)], "retire": ["a"]}),
    );
    pool.send("metering", metering(date, "10"));
    // 240 MWh at 421, between the two of 10 MW.
    assert_eq!(
        lines(&mut pool, "2026-04", "delivered_mwh income"),
        ["North 120.000 50520.00", "South 120.000 50520.00"]
    );
}
