//! Whose a month's income is.

use super::*;

const AMOUNTS: &str = "energy_amount imbalance_amount adjustment_amount pooled_amount income aggregator_share payable";

#[test]
fn each_resource_gets_its_energy_bears_its_imbalance_and_shares_the_rest() {
    let mut pool = setup().start();
    trade(&mut pool, DAY);
    // The south's 48 MWh were bought back at 500 − 418.3. The contract lost 96 × 18.3, in parts of
    // 240 to 96.
    assert_eq!(
        lines(&mut pool, MONTH, &format!("delivered_mwh imbalance_mwh {AMOUNTS}")),
        [
            "North 240.000 0.000 100392.00 0.00 0.00 -1254.86 99137.14 9913.71 89223.43",
            "South 96.000 48.000 40156.80 -3921.60 0.00 -501.94 35733.26 3573.33 32159.93",
        ]
    );
    assert_eq!(
        fields(&close(&mut pool, MONTH), "income aggregator_share payable"),
        "134870.40 13487.04 121383.36"
    );
}

#[test]
fn without_meters_of_their_own_resources_share_their_units_report_and_then_the_pools_meter() {
    let owned = |id, unit, mw, cost| with(generator(id, unit, mw, cost), json!({"owner": id}));
    let fleet = json!([
        owned("a", "u1", 6, 10),
        owned("b", "u1", 2, 20),
        owned("c", "u1", 1, 30),
        owned("d", "u2", 4, 40)
    ]);
    let mut pool = Setup::fleet(fleet).start();
    let plan = pool.send("award", award(DAY, "3.25"))["ProposalCreated"].clone();
    let reports = json!([{"unit_id": "u1", "delivered_mw": flat(DAY, "6.5")}]);
    pool.send(
        "execution",
        json!({"market_date": DAY, "proposal_digest": plan["digest"], "reports": reports}),
    );
    let own = json!({"resources": [{"id": "c", "metered_mw": flat(DAY, "0.5")}]});
    pool.send("metering", with(metering(DAY, "9.5"), own));
    // The report leaves 6 MW to a and b, as 6 to 2. The meter leaves 3 MW to d.
    assert_eq!(
        lines(&mut pool, MONTH, "delivered_mwh"),
        ["a 108.000", "b 36.000", "c 12.000", "d 72.000"]
    );
}

#[test]
fn a_battery_pays_for_its_charging() {
    let store = with(battery("s", "u1", 4, 4), json!({"owner": "Store"}));
    let mut pool = Setup::fleet(json!([store])).start();
    let date = "2026-04-01";
    let prices = runs(date, &[(0..4, "-50"), (4..96, "300")]);
    let position = runs(date, &[(0..4, "-1"), (72..76, "1")]);
    pool.send(
        "award",
        json!({"market_date": date, "awarded_mwh": position, "clearing_price_per_mwh": prices}),
    );
    let metered = runs(date, &[(0..4, "-4"), (72..76, "3")]);
    pool.send("metering", with(metering(date, "0"), json!({"metered_mw": metered})));
    // 4 × 50 + 3 × 300, and 1 MWh bought back at 421 − 300.
    assert_eq!(
        lines(
            &mut pool,
            "2026-04",
            "delivered_mwh absorbed_mwh energy_amount imbalance_amount income"
        ),
        ["Store 3.000 4.000 1100.00 -121.00 979.00"]
    );
}

fn adjustment(of: &str, amount: &str) -> Value {
    json!({"market_date": DAY, "type": of, "amount": amount, "reason": "Missed test", "by": BOOKKEEPER})
}

#[test]
fn a_penalty_falls_on_the_resource_that_it_names_and_a_fee_on_all() {
    let mut pool = setup().start();
    trade(&mut pool, DAY);
    let entry = &pool
        .send("adjustment", with(adjustment("PENALTY", "-500"), json!({"resource_id": "b"})))["LedgerEntryAdded"];
    assert_eq!(
        (fields(entry, "kind amount"), fields(&entry["adjustment"], "type by")),
        ("ADJUSTMENT -500.00".into(), format!("PENALTY {BOOKKEEPER}"))
    );
    pool.send("adjustment", adjustment("FEE", "-343.20"));
    // 1,756.80 + 343.20, in parts of 5 to 2.
    assert_eq!(
        lines(&mut pool, MONTH, "adjustment_amount pooled_amount"),
        ["North 0.00 -1500.00", "South -500.00 -600.00"]
    );
    let entries = pool.view("months")[0]["entries"].as_array().unwrap().clone();
    assert_eq!(crate::pool::column(&entries, "owner"), [Value::Null, json!("South"), Value::Null]);
    // They are no part of the day's settlement, so a correction leaves them alone.
    assert_eq!(
        pool.send("metering", readings(DAY, "10", "6"))["LedgerEntryAdded"]["amount"],
        "24000.00"
    );
}

#[test]
fn an_adjustment_needs_a_bookkeeper_a_reason_and_the_right_sign() {
    let mut pool = setup().start();
    for (fault, code) in [
        (json!({"by": LEAD}), "approver_lacks_role"),
        (json!({"by": "resource-agent"}), "approver_not_human"),
        (json!({"amount": "500"}), "invalid_value"),
        (json!({"type": "CREDIT"}), "invalid_value"),
        (json!({"amount": "0"}), "invalid_value"),
        (json!({"amount": "-0.005"}), "invalid_value"),
        (json!({"reason": " "}), "invalid_value"),
        (json!({"resource_id": "ghost"}), "unknown_resource"),
    ] {
        assert_eq!(pool.refuse("adjustment", with(adjustment("FEE", "-500"), fault)), code);
    }
    // With nothing delivered, a fee falls to no resource.
    pool.send("adjustment", adjustment("FEE", "-500"));
    assert_eq!(lines(&mut pool, MONTH, "resource_id income"), ["null null -500.00"]);
    assert_eq!(pool.column("months", "without_owner"), ["-450.00"]);
}

fn owned_by(owner: &str) -> Value {
    json!({"resources": [with(generator("b", "u2", 10, 300), json!({"owner": owner}))]})
}

fn since(owner: &str, date: &str) -> Value {
    let mut change = owned_by(owner);
    change["resources"][0]["owner_since"] = json!(date);
    change
}

#[test]
fn a_blank_owner_is_refused() {
    let mut pool = setup().start();
    for blank in ["", " ", "\u{3000}"] {
        assert_eq!(pool.refuse("resources", owned_by(blank)), "invalid_value");
    }
}

#[test]
fn the_date_of_a_sale_can_be_moved_either_way_until_its_month_is_closed() {
    let mut pool = setup().start();
    trade(&mut pool, DAY);
    for (date, owner) in [("10", "East"), ("16", "South"), ("15", "East"), ("20", "South")] {
        pool.send("resources", since("East", &format!("2026-03-{date}")));
        let lines = lines(&mut pool, MONTH, "resource_id");
        assert!(lines.len() == 2 && lines.contains(&format!("{owner} b")), "{date}: {lines:?}");
    }
    close(&mut pool, MONTH);
    assert_eq!(pool.refuse("resources", since("East", "2026-04-02")), "month_closed");
}

#[test]
fn a_resource_that_is_sold_or_retired_leaves_its_days_with_their_owner() {
    let mut pool = setup().start();
    pool.send("award", award(DAY, "4"));
    pool.send("award", award("2026-03-16", "4"));
    pool.send(
        "resources",
        with(owned_by("East"), json!({"received_at": "2026-03-16T09:00:00+08:00"})),
    );
    pool.send("metering", readings(DAY, "10", "4"));
    pool.send("resources", json!({"retire": ["b"], "received_at": "2026-03-17T09:00:00+08:00"}));
    pool.send("metering", readings("2026-03-16", "10", "5"));
    assert_eq!(
        lines(&mut pool, MONTH, "delivered_mwh"),
        ["East 120.000", "North 480.000", "South 96.000"]
    );
}

#[test]
fn an_owner_can_be_named_late_or_put_right_while_the_month_is_open() {
    let mut setup = setup();
    setup.resources[1]["owner"] = Value::Null;
    let mut pool = setup.start();
    trade(&mut pool, DAY);
    let mut owners = |change: Value| {
        pool.send("resources", change);
        lines(&mut pool, MONTH, "resource_id")
    };
    assert_eq!(owners(owned_by("Suoth")), ["North a", "Suoth b"]);
    assert_eq!(owners(owned_by("South")), ["North a", "Suoth b"]);
    assert_eq!(owners(since("South", "2026-03-01")), ["North a", "South b"]);
    assert_eq!(
        owners(json!({"resources": [generator("b", "u2", 10, 300)]})),
        ["North a", "South b"]
    );
    close(&mut pool, MONTH);
    pool.send("resources", since("South", "2026-03-01"));
    assert_eq!(pool.refuse("resources", since("East", "2026-03-01")), "month_closed");
}

#[test]
fn a_day_without_commands_is_shared_by_ratings_and_blames_nobody() {
    let mut setup = setup();
    setup.resources[1]["max_mw"] = json!(30);
    let (mut pool, date) = (setup.start(), "2026-04-01");
    pool.send("metering", metering(date, "12"));
    pool.send("award", award(date, "4"));
    // 96 × (4 × 418.3 − 421), as 1 to 3.
    assert_eq!(
        lines(&mut pool, "2026-04", "delivered_mwh imbalance_amount income"),
        ["North 72.000 0.00 30052.80", "South 216.000 0.00 90158.40"]
    );
}

#[test]
fn a_pool_that_buys_shares_its_contracts_by_what_it_absorbs() {
    let charger = with(generator("c", "u1", 0, 0), json!({"min_mw": -10, "owner": "Cars"}));
    let mut pool =
        Setup::fleet(json!([charger, with(generator("p", "u2", 1, 0), json!({"owner": "Roof"}))]))
            .start();
    pool.send("award", award(DAY, "-2"));
    let own = json!([{"id": "c", "metered_mw": flat(DAY, "-9")}, {"id": "p", "metered_mw": flat(DAY, "1")}]);
    pool.send(
        "metering",
        json!({"market_date": DAY, "resources": own, "actual_price_per_mwh": flat(DAY, "418.3")}),
    );
    assert_eq!(lines(&mut pool, MONTH, "pooled_amount"), ["Cars -1581.12", "Roof -175.68"]);
}

#[test]
fn what_a_unit_reports_without_a_set_point_is_its_own() {
    let (mut pool, date) = (setup().start(), "2026-04-01");
    // The north alone is asked for 10 MW in the first hour, and both in the second.
    let position = award_of(runs(date, &[(0..4, "2.5"), (4..8, "5")]));
    let plan = pool.send("award", position)["ProposalCreated"].clone();
    let delivered_mw = runs(date, &[(0..4, "4"), (4..8, "10")]);
    let reports = json!([{"unit_id": "u2", "delivered_mw": delivered_mw}]);
    pool.send(
        "execution",
        json!({"market_date": date, "proposal_digest": plan["digest"], "reports": reports}),
    );
    let metered_mw = runs(date, &[(0..4, "14"), (4..8, "20")]);
    pool.send("metering", with(metering(date, "0"), json!({"metered_mw": metered_mw})));
    // 20 × 418.3, and 10 × 418.3 + 4 × 421.
    assert_eq!(
        lines(&mut pool, "2026-04", "delivered_mwh income"),
        ["North 20.000 8366.00", "South 14.000 5867.00"]
    );
}

#[test]
fn a_rehearsal_that_is_not_yet_metered_moves_no_share() {
    let (mut pool, date) = (setup().start(), "2026-04-01");
    let plan = pool.send("award", award(date, "5"))["ProposalCreated"].clone();
    pool.send("metering", metering(date, "20"));
    pool.send("simulate", json!({"proposal_digest": plan["digest"], "fulfilment": {"u1": 0}}));
    pool.send("prices", json!({"real_time": [flat(date, "500")]}));
    // 240 × 418.3 each.
    assert_eq!(lines(&mut pool, "2026-04", "income"), ["North 100392.00", "South 100392.00"]);
}

#[test]
fn an_owner_who_joins_between_two_pages_repeats_no_statement() {
    let mut pool = setup().start();
    trade(&mut pool, DAY);
    let first = pool.ask("statements", json!({"limit": 1}));
    pool.send("resources", since("Alpha", "2026-03-01"));
    pool.send(
        "resources",
        json!({"resources": [with(generator("z", "u3", 1, 1), json!({"owner": "Zed"}))]}),
    );
    pool.send("adjustment", with(adjustment("FEE", "-5"), json!({"resource_id": "z"})));
    let rest = pool.items("statements", json!({"after": first["next"]}));
    assert_eq!(
        (&first["items"][0]["owner"], crate::pool::column(&rest, "owner")),
        (&json!("North"), vec![json!("Zed")])
    );
}
