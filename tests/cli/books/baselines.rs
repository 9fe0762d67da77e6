//! A flexible load delivers what it draws below its baseline.

use super::*;

/// A Tuesday.
const EVENT: &str = "2026-03-17";

fn pool_with(baseline: Value) -> Pool {
    let kiln = json!({"id": "kiln", "unit_id": UNIT, "kind": "FLEXIBLE_LOAD", "max_mw": 2, "cost_per_mwh": 100});
    Setup::fleet(json!([kiln])).policy(json!({"baseline": baseline})).start()
}

fn in_kw(readings: Value) -> Value {
    json!({"market_date": readings["date"], "unit": "kW", "sites": [{"id": "kiln", "readings": readings}]})
}

fn read(pool: &mut Pool, days: &[(u8, &str)]) -> Vec<Events> {
    let send = |(day, kw): &(u8, &str)| {
        pool.send("site_readings", in_kw(flat(&format!("2026-03-{day:02}"), kw)))
    };
    days.iter().map(send).collect()
}

/// Awards 2 MW from 10:00 to 11:00, in which the site then draws 3.4 MW, and 6 at other times.
fn call(pool: &mut Pool, date: &str) {
    pool.send("award", award_of(runs(date, &[(40..44, "0.5")])));
    pool.send("site_readings", in_kw(runs(date, &[(40..44, "3400"), (0..96, "6000")])));
}

fn by_baselines(date: &str) -> Value {
    json!({"market_date": date, "actual_price_per_mwh": flat(date, "421")})
}

fn days_used(pool: &mut Pool, date: &str) -> Vec<String> {
    let baseline = &pool.items("baselines", json!({"market_date": date}))[0];
    baseline["days"]
        .as_array()
        .unwrap()
        .iter()
        .map(|day| day.as_str().unwrap()[8..].to_owned())
        .collect()
}

#[test]
fn it_is_the_mean_of_five_like_days_without_an_event() {
    let mut pool = pool_with(json!({"holidays": ["2026-03-12"]}));
    read(
        &mut pool,
        &[
            (3, "9999"),
            (4, "5400"),
            (5, "5300"),
            (6, "5200"),
            (12, "900"),
            (13, "5100"),
            (15, "100"),
            (16, "5000"),
        ],
    );
    call(&mut pool, "2026-03-10");
    let mut outage = in_kw(flat("2026-03-11", "0"));
    outage["sites"][0]["event"] = json!(true);
    pool.send("site_readings", outage);
    call(&mut pool, EVENT);

    // 5.2 − 3.4 MW for an hour: 2 × 418.3 − 0.2 × 421. What it drew at other times is no delivery.
    assert_eq!(pool.send("metering", by_baselines(EVENT))["LedgerEntryAdded"]["amount"], "752.40");
    assert_eq!(days_used(&mut pool, EVENT), ["04", "05", "06", "13", "16"]);
    assert_eq!(pool.view("baselines")[0]["baseline_mw"][40], "5.200");
    assert_eq!(pool.view("settlements")[0]["inputs"].as_array().unwrap().len(), 8);

    // A day that it rests on is put right, by 0.5 MW, and one that it does not changes nothing.
    let corrected = read(&mut pool, &[(13, "5600"), (3, "1")]);
    assert_eq!(
        fields(&corrected[0]["LedgerEntryAdded"], "kind market_date amount"),
        format!("CORRECTION {EVENT} 42.10")
    );
    assert_eq!(corrected[1].types(), ["InputHandled"]);
    // So is the day itself: 1 MW more was drawn.
    let again = pool.send("site_readings", in_kw(flat(EVENT, "4400")));
    assert_eq!(again["LedgerEntryAdded"]["amount"], "-421.00");
}

#[test]
fn the_count_and_the_calendar_are_settings() {
    let mut pool =
        pool_with(json!({"days": 2, "holidays": ["2026-03-12"], "working_days": ["2026-03-14"]}));
    read(&mut pool, &[(8, "1000"), (11, "5000"), (12, "1000"), (13, "5000"), (14, "5000")]);
    for (date, used) in [(DAY, ["08", "12"]), (EVENT, ["13", "14"])] {
        call(&mut pool, date);
        pool.send("metering", by_baselines(date));
        assert_eq!(days_used(&mut pool, date), used);
    }
    let both = json!({"baseline": {"holidays": [DAY], "working_days": [DAY]}});
    assert_eq!(
        pool.refuse("pool", with(setup().pool, json!({"revision": 2, "policy": both}))),
        "invalid_value"
    );
}

#[test]
fn a_site_with_too_little_history_is_not_called() {
    let mut pool = pool_with(json!({}));
    read(&mut pool, &[(11, "5000"), (12, "5000"), (13, "5000"), (16, "5000")]);
    let noon = || award_of(runs(EVENT, &[(40..44, "0.5")]));
    let short = |events: Events| events["ProposalCreated"]["payload"]["shortfall_mwh"].clone();
    assert_eq!(short(pool.send("award", noon())), "2.000");
    read(&mut pool, &[(10, "5000")]);
    call(&mut pool, EVENT);
    // 2 × 418.3 − 0.4 × 421
    assert_eq!(pool.send("metering", by_baselines(EVENT))["LedgerEntryAdded"]["amount"], "668.20");
}

#[test]
fn every_unit_and_form_reads_the_same() {
    let register = |step: i32, scale: &str| {
        series("2026-03-16", (1..=96).map(|at| format!("{}{scale}", 7_000 + at * step)))
    };
    for (unit, readings, opening) in [
        ("kW", flat("2026-03-16", "5000"), None),
        ("kWh", flat("2026-03-16", "1250"), None),
        ("MW", flat("2026-03-16", "5"), None),
        ("MWh", flat("2026-03-16", "1.25"), None),
        ("kWh", register(1250, ""), Some("7000")),
        ("MWh", register(1250, "e-3"), Some("7")),
    ] {
        let mut pool = pool_with(json!({"days": 1}));
        let sites = json!([{"id": "kiln", "readings": readings, "opening": opening}]);
        pool.send("site_readings", json!({"market_date": "2026-03-16", "unit": unit, "cumulative": opening.is_some(), "sites": sites}));
        call(&mut pool, EVENT);
        pool.send("metering", by_baselines(EVENT));
        assert_eq!(pool.view("baselines")[0]["baseline_mw"], json!(vec!["5.000"; 96]), "{unit}");
    }
}

#[test]
fn a_reading_that_cannot_be_right_is_refused() {
    let mut pool = pool_with(json!({}));
    let site = |readings: Value, opening: Option<&str>| json!([{"id": "kiln", "readings": readings, "opening": opening}]);
    let register = json!({"unit": "kWh", "cumulative": true});
    for (fault, code, path) in [
        (json!({"unit": null}), "invalid_value", "unit"),
        (json!({"unit": "kw"}), "invalid_value", "unit"),
        (json!({"unit": "MW"}), "implausible_reading", "sites[0].readings.values[0]"),
        (json!({"cumulative": true}), "invalid_value", "unit"),
        (register.clone(), "missing_field", "sites[0].opening"),
        (json!({"sites": site(flat(DAY, "1"), Some("0"))}), "invalid_value", "sites[0].opening"),
        (
            with(register, json!({"sites": site(runs(DAY, &[(0..9, "5")]), Some("5"))})),
            "invalid_value",
            "sites[0].readings.values[9]",
        ),
    ] {
        let refused = pool.offer("site_readings", with(in_kw(flat(DAY, "2000")), fault));
        let error = refused.error();
        assert!(error["code"] == code && error["field_errors"][path].is_array(), "{error}");
    }
    pool.send("site_readings", with(in_kw(flat(DAY, "1999.999")), json!({"unit": "MW"})));
}

#[test]
fn a_day_on_which_clocks_change_takes_its_baseline_by_the_wall_clock_and_gives_none() {
    let (mut pool, setup) = (Pool::by_run(), Setup::default());
    pool.send(
        "pool",
        with(setup.pool, json!({"market": "de-lu", "policy": {"baseline": {"days": 1}}})),
    );
    pool.send("resources", json!({"resources": [generator("kiln", UNIT, 2, 100)]}));
    pool.send("envelope", setup.plan_envelope);
    pool.send("site_readings", in_kw(series("2026-10-24", (0..96).map(|at| 1000 * (at / 4)))));
    for (date, count) in [("2026-10-25", 100), ("2026-10-31", 96)] {
        let all = |value| series(date, vec![value; count]);
        pool.send("site_readings", in_kw(all("0")));
        pool.send("award", json!({"market_date": date, "awarded_mwh": all("0.1"), "clearing_price_per_mwh": all("1")}));
        pool.send("metering", json!({"market_date": date}));
        assert_eq!(days_used(&mut pool, date), ["24"]);
    }
    let baseline = &pool.view("baselines")[0]["baseline_mw"];
    assert_eq!(
        [8, 12, 16, 99].map(|at| baseline[at].as_str().unwrap()),
        ["2.000", "2.000", "3.000", "23.000"]
    );
}

#[test]
fn awards_readings_and_metering_give_one_result_in_any_order() {
    let inputs = [
        ("award", award_of(runs(EVENT, &[(40..44, "0.5")]))),
        // This makes the Monday an event, so the baseline is the Friday's.
        ("award", award_of(runs("2026-03-16", &[(0..1, "0.5")]))),
        ("site_readings", in_kw(flat("2026-03-16", "9000"))),
        ("site_readings", in_kw(flat("2026-03-13", "5000"))),
        ("metering", by_baselines(EVENT)),
    ];
    for seed in 0..40 {
        let (mut pool, mut inputs) = (pool_with(json!({"days": 1})), inputs.clone());
        read(&mut pool, &[(12, "7000"), (17, "3400")]);
        fastrand::Rng::with_seed(seed).shuffle(&mut inputs);
        inputs.into_iter().for_each(|(kind, body)| drop(pool.send(kind, body)));
        // 2 × 418.3 − 0.4 × 421
        assert_eq!(
            lines(&mut pool, MONTH, "delivered_mwh income"),
            ["null 1.600 668.20"],
            "seed {seed}"
        );
    }
}

#[test]
fn a_day_that_loses_its_history_is_settled_without_the_site_and_alerts() {
    let mut pool = pool_with(json!({"days": 1}));
    read(&mut pool, &[(16, "9000")]);
    call(&mut pool, EVENT);
    pool.send("metering", by_baselines(EVENT));
    let mut outage = in_kw(flat("2026-03-16", "9000"));
    outage["sites"][0]["event"] = json!(true);
    let events = pool.send("site_readings", outage);
    assert_eq!(events["Alert"]["code"], "baseline_missing");
    // It had been paid for going from 9 MW to 3.4, for an hour at 421. Then it was from 5.
    assert_eq!(events["LedgerEntryAdded"]["amount"], "-2357.60");
    assert_eq!(read(&mut pool, &[(13, "5000")])[0]["LedgerEntryAdded"]["amount"], "673.60");
}

#[test]
fn a_settled_baseline_keeps_its_number_of_days_until_its_own_metering_comes_again() {
    let mut pool = pool_with(json!({"days": 2}));
    read(&mut pool, &[(12, "7000"), (13, "5000")]);
    for date in ["2026-03-16", EVENT] {
        call(&mut pool, date);
        pool.send("metering", by_baselines(date));
    }
    let policy = json!({"revision": 2, "policy": {"baseline": {"days": 1}}});
    pool.send("pool", with(setup().pool, policy));
    let again = pool.send("award", award_of(runs("2026-03-16", &[(40..44, "0.5")])));
    assert_eq!(again["LedgerEntryAdded"]["kind"], "AWARD");
    assert_eq!(days_used(&mut pool, EVENT), ["12", "13"]);
    // From 6 MW down to 5, for an hour.
    assert_eq!(pool.send("metering", by_baselines(EVENT))["LedgerEntryAdded"]["amount"], "-421.00");
}

#[test]
fn a_plan_that_is_approved_late_gives_a_day_back_to_the_sites_that_it_leaves_alone() {
    let mut pool = pool_with(json!({"days": 1}));
    let monday = "2026-03-16";
    read(&mut pool, &[(13, "5000"), (16, "9000")]);
    call(&mut pool, EVENT);
    pool.send("metering", by_baselines(EVENT));
    // An engine that is cheaper takes all of the Monday, which is past the envelope's 30 MW.
    pool.send("resources", json!({"resources": [generator("engine", "u2", 40, 1)]}));
    let plan = pool.send("award", award(monday, "10"))["ProposalCreated"].clone();
    assert_eq!(days_used(&mut pool, EVENT), ["13"]);
    let approver = json!({"id": LEAD, "role": "ops-lead"});
    let decision = json!({"proposal_id": plan["id"], "decision": "approve", "approver": approver});
    // From 5 MW up to 9, for an hour.
    assert_eq!(pool.send("decision", decision)["LedgerEntryAdded"]["amount"], "1684.00");
}
