//! Every amount breaks down to its intervals, and leads to its inputs.

use super::*;

fn revisions(pool: &mut Pool, date: &str) -> Vec<Value> {
    pool.items("settlements", json!({"market_date": date}))
}

#[test]
fn a_correction_of_a_correction_books_each_difference_and_keeps_each_revision() {
    let mut pool = setup().start();
    pool.send("award", with(award(DAY, "4"), json!({"id": "w"})));
    let total = |id: &str, mw: &[(std::ops::Range<usize>, &str)]| {
        let metered = runs(DAY, &[mw, &[(0..96, "16")]].concat());
        with(metering(DAY, "0"), json!({"id": id, "metered_mw": metered}))
    };
    pool.send("metering", total("m1", &[]));
    pool.send("metering", total("m2", &[(4..6, "12")]));
    pool.send("metering", total("m3", &[(5..6, "14")]));
    pool.send("prices", json!({"id": "p", "real_time": [series(DAY, (0..96).map(|at| (at == 5).then_some("-80")))]}));

    // 96 × (400 + 3 × 418.3); then 2 MWh less at 421; then 1.5 more; then −0.5 × (−80 − 421).
    let all = revisions(&mut pool, DAY);
    assert_eq!(
        all.iter().map(|it| fields(it, "revision amount total")).collect::<Vec<_>>(),
        [
            "1 158870.40 158870.40",
            "2 -842.00 158028.40",
            "3 631.50 158659.90",
            "4 250.50 158910.40"
        ]
    );
    let ledger: Vec<_> =
        pool.view("ledger").into_iter().filter(|it| it["amount"].is_string()).collect();
    assert_eq!(crate::pool::column(&ledger, "seq"), crate::pool::column(&all, "entry_seq"));
    assert_eq!(
        all[3]["intervals"][5],
        json!({
            "start": "2026-03-14T17:15:00Z", "contracted_mwh": "1.000", "awarded_mwh": "4.000", "metered_mwh": "3.500",
            "day_ahead_price_per_mwh": "418.300", "real_time_price_per_mwh": "-80.000", "contract_amount": "400.00",
            "day_ahead_amount": "1254.90", "real_time_amount": "40.00", "amount": "1694.90", "change": "250.50",
        })
    );
    assert_eq!(fields(&all[2]["intervals"][4], "amount change"), "1654.90 421.00");
    assert_eq!(all[0]["inputs"], json!(["award/w", "contract/contract-2026-03-15", "metering/m1"]));
    // The first metering still gives 95 of the prices, and the second nothing any more.
    assert_eq!(
        all[3]["inputs"],
        json!([
            "award/w",
            "contract/contract-2026-03-15",
            "metering/m1",
            "metering/m3",
            "prices/p"
        ])
    );
}

#[test]
fn a_correction_that_only_moves_energy_books_nothing_and_is_still_shown() {
    let mut pool = setup().start();
    pool.send("award", award(DAY, "0"));
    for hour in [0..4, 8..12] {
        pool.send(
            "metering",
            with(metering(DAY, "0"), json!({"metered_mw": runs(DAY, &[(hour, "4")])})),
        );
    }
    let latest = &revisions(&mut pool, DAY)[1];
    assert_eq!(fields(latest, "entry_seq amount"), "null 0.00");
    assert_eq!([0, 8].map(|at| fields(&latest["intervals"][at], "change")), ["-421.00", "421.00"]);
}

#[test]
fn hourly_settlement_takes_each_hours_energy_at_its_mean_price() {
    let (date, mut setup) = ("2026-04-01", setup());
    setup.pool["market"] = json!({"hourly_settlement": true});
    let document = setup.pool.clone();
    let mut pool = setup.start();
    let hour =
        |values: [&str; 4]| series(date, (0..96).map(|at| values.get(at).copied().unwrap_or("0")));
    let prices = hour(["100", "200", "300", "401"]);
    pool.send("award", json!({"market_date": date, "awarded_mwh": hour(["2", "0", "0", "0"]), "clearing_price_per_mwh": prices}));
    let meter = |mw| json!({"market_date": date, "metered_mw": hour([mw, "0", "0", "4"]), "actual_price_per_mwh": hour(["0", "0", "0", "600"])});
    // 2 × 250.25 + (3 − 2) × 150. By the quarter it would be 2 × 100 + 600.
    assert_eq!(pool.send("metering", meter("8"))["LedgerEntryAdded"]["amount"], "650.50");
    let settled = &revisions(&mut pool, date)[0];
    assert_eq!(
        (&settled["interval_minutes"], settled["intervals"].as_array().unwrap().len()),
        (&json!(60), 24)
    );

    // The day keeps its rule when the market's changes: 1 MWh more at 150, and not at 0.
    pool.send("pool", with(document, json!({"revision": 2, "market": "hubei"})));
    assert_eq!(pool.send("metering", meter("12"))["LedgerEntryAdded"]["amount"], "150.00");
}

#[test]
fn days_of_23_and_25_hours_settle_by_the_hour() {
    let (mut pool, setup) = (Pool::by_run(), setup());
    pool.send(
        "pool",
        with(setup.pool, json!({"market": {"profile": "de-lu", "hourly_settlement": true}})),
    );
    for (date, hours, amount) in [("2026-03-29", 23, "575.00"), ("2026-10-25", 25, "625.00")] {
        // 1 MWh in each hour's first quarter, at a mean of 25.
        let quarters =
            |first| series(date, (0..hours * 4).map(|at| if at % 4 == 0 { first } else { "0" }));
        let body = json!({"market_date": date, "metered_mw": quarters("4"), "actual_price_per_mwh": quarters("100")});
        assert_eq!(pool.send("metering", body)["LedgerEntryAdded"]["amount"], amount);
        assert_eq!(revisions(&mut pool, date)[0]["intervals"].as_array().unwrap().len(), hours);
    }
}

#[test]
fn without_a_total_the_day_waits_for_every_commanded_resource() {
    let mut pool = setup().start();
    pool.send("award", award(DAY, "4"));
    assert_eq!(pool.refuse("metering", json!({"market_date": DAY})), "missing_field");
    let part = |at: usize| {
        let whole = readings(DAY, "10", "4");
        with(whole.clone(), json!({"resources": [whole["resources"][at]]}))
    };
    assert_eq!(
        pool.send("metering", with(part(0), json!({"more_parts": true}))).types(),
        ["InputHandled"]
    );
    assert_eq!(
        pool.send("prices", json!({"real_time": [flat(DAY, "1")]})).types(),
        ["InputHandled"]
    );
    let waiting = pool.send("metering", part(0));
    assert!(
        waiting["Alert"]["summary"].as_str().unwrap().contains("no reading of b"),
        "{waiting:?}"
    );
    assert_eq!(pool.send("metering", part(1))["LedgerEntryAdded"]["amount"], "134870.40");
    assert!(!pool.firing().contains(&json!("metering_missing")));
    assert_eq!(pool.refuse("metering", readings(DAY, "10000", "4")), "implausible_reading");
}

#[test]
fn doubtful_readings_are_booked_and_a_person_is_told() {
    let mut pool = setup().start();
    pool.send("award", award(DAY, "4"));
    let total = |mw| json!({"metered_mw": flat(DAY, mw)});
    for (body, doubt) in [
        (metering(DAY, "16000"), "the pool is metered at 16000.000 MW, and rated at 20"),
        (with(readings(DAY, "10", "600"), total("16")), "b is metered at 600.000 MW"),
        (with(readings(DAY, "10", "0"), total("16")), "144.000 MWh apart"),
    ] {
        let alerts = pool.send("metering", body).all("Alert");
        let summary = alerts.iter().find(|it| it["code"] == "reading_doubtful").unwrap()["summary"]
            .to_string();
        assert!(summary.contains(doubt), "{summary}");
    }
    pool.send("metering", readings(DAY, "10", "5"));
    assert!(pool.firing().is_empty());
}

#[test]
fn a_day_that_is_not_settled_after_a_week_alerts() {
    let mut pool = setup().start();
    pool.send("metering", json!({"market_date": DAY, "metered_mw": flat(DAY, "4")}));
    let mut firing_at = |time: &str| {
        pool.send("tick", json!({"received_at": format!("2026-03-23T{time}:00+08:00")}));
        pool.firing().contains(&json!("settlement_missing"))
    };
    assert_eq!([firing_at("11:59"), firing_at("12:00")], [false, true]);
    pool.send("prices", json!({"day_ahead": [flat(DAY, "1")], "real_time": [flat(DAY, "1")]}));
    assert!(!pool.firing().contains(&json!("settlement_missing")));
}
