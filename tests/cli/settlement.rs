//! Qc·Pc + (Qda − Qc)·Pda + (Qm − Qda)·Prt, summed exactly and rounded once a day.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::Pool;

const OTHER_DAY: &str = "2026-04-01";

/// Settles a day on which only the first interval trades. Each pair is MWh and price, but the
/// meter's is MW.
fn settle(contract: Option<(&str, &str)>, award: (&str, &str), meter: (&str, &str)) -> Value {
    let first = |value| runs(OTHER_DAY, &[(0..1, value)]);
    let body = |quantity: &str, price: &str, (q, p)| json!({"market_date": OTHER_DAY, quantity: first(q), price: flat(OTHER_DAY, p)});
    let mut pool = Setup::default().start();
    if let Some(contract) = contract {
        pool.send("contract", body("contracted_mwh", "price_per_mwh", contract));
    }
    pool.send("award", body("awarded_mwh", "clearing_price_per_mwh", award));
    pool.send("metering", body("metered_mw", "actual_price_per_mwh", meter))["LedgerEntryAdded"]["amount"].clone()
}

#[test]
fn the_worked_examples() {
    assert_eq!(settle(Some(("80", "350")), ("250", "300"), ("1040", "380")), "82800.00");
    assert_eq!(settle(Some(("80", "350")), ("240", "330"), ("1080", "410")), "93100.00");
    assert_eq!(settle(Some(("100", "360")), ("250", "300"), ("1040", "380")), "84800.00");
    assert_eq!(settle(None, ("120", "400"), ("440", "450")), "43500.00");
    assert_eq!(settle(None, ("120", "400"), ("400", "250")), "43000.00");
}

#[test]
fn charging_at_a_negative_price_earns() {
    // −2 × −50, and half a MWh less taken: 0.5 × −80.
    assert_eq!(settle(None, ("-2", "-50"), ("-6", "-80")), "60.00");
}

#[test]
fn half_a_fen_rounds_away_from_zero() {
    assert_eq!(settle(None, ("0.001", "5"), ("0.004", "0")), "0.01");
    assert_eq!(settle(None, ("-0.001", "5"), ("-0.004", "0")), "-0.01");
}

#[test]
fn a_day_is_rounded_once() {
    let mut pool = Setup::default().start();
    // 0.4183 in each interval: 40.1568, where rounding each would give 40.32.
    pool.send("award", award(OTHER_DAY, "0.001"));
    assert_eq!(
        pool.send("metering", metering(OTHER_DAY, "0.004"))["LedgerEntryAdded"]["amount"],
        "40.16"
    );
}

#[test]
fn the_largest_quantities_do_not_overflow() {
    let mut pool = Setup::default().start();
    let all = |value| flat(OTHER_DAY, value);
    pool.send(
        "award",
        with(award(OTHER_DAY, "1e9"), json!({"clearing_price_yuan_per_mwh": all("1e9")})),
    );
    let meter =
        with(metering(OTHER_DAY, "-1e9"), json!({"actual_price_yuan_per_mwh": all("-1e9")}));
    // 96 × (10¹⁸ + 1.25 × 10¹⁸)
    assert_eq!(
        pool.send("metering", meter)["LedgerEntryAdded"]["amount"],
        "216000000000000000000.00"
    );
}

#[test]
fn json_numbers_are_read_from_their_text() {
    let mut pool = Setup::default().start();
    // As a float this is 0.005 exactly as near as can be, and would round up.
    let body = award_of(runs(OTHER_DAY, &[(0..1, "1")])).to_string();
    pool.send_raw(
        "award",
        &body.replace("\"418.30\"", "0.004999999999999999999").replacen('{', r#"{"id":"a","#, 1),
    );
    let meter =
        with(metering(OTHER_DAY, "0"), json!({"metered_mw": runs(OTHER_DAY, &[(0..1, "4")])}));
    assert_eq!(pool.send("metering", meter)["LedgerEntryAdded"]["amount"], "0.00");
}

#[test]
fn contracts_add_up_and_one_can_be_replaced() {
    let mut pool = Setup::default().start();
    pool.send("contract", contract(DAY, "0.5", "500"));
    // 96 × (400 + 250 + 1.5 × 418.3)
    assert_eq!(whole_day(&mut pool, DAY, 10)["LedgerEntryAdded"]["amount"], "122635.20");
    let better = with(contract(DAY, "1.0", "410"), json!({"replaces": "contract-2026-03-15"}));
    assert_eq!(
        pool.send("contract", better.clone()).all("LedgerEntryAdded")[1]["amount"],
        "960.00"
    );
    assert_eq!(pool.refuse("contract", better), "unknown_contract");
}

#[test]
fn settlement_waits_for_every_real_time_price() {
    let mut pool = Setup::default().start();
    pool.send("award", award(DAY, "3.0"));
    let metered =
        pool.send("metering", json!({"market_date": DAY, "metered_mw": flat(DAY, "9.6")}));
    assert!(metered.has("ReviewCompleted") && !metered.has("LedgerEntryAdded"));
    let half =
        |morning: bool| series(DAY, (0..96).map(|at| ((at < 48) == morning).then_some("421")));
    assert!(!pool.send("prices", json!({"real_time": [half(true)]})).has("LedgerEntryAdded"));
    let entry = &pool.send("prices", json!({"real_time": [half(false)]}))["LedgerEntryAdded"];
    assert_eq!((&entry["kind"], &entry["amount"]), (&json!("SETTLEMENT"), &json!("94464.00")));
}

#[test]
fn days_of_92_and_100_intervals_settle_in_euros() {
    let mut pool = Pool::by_run();
    let setup = Setup::default();
    pool.send("pool", with(setup.pool, json!({"market": "de-lu"})));
    pool.send("resources", json!({"resources": setup.resources}));
    pool.send("envelope", setup.plan_envelope);
    for (date, count, amount) in [("2026-03-29", 92, "6900.00"), ("2026-10-25", 100, "7500.00")] {
        let all = |value| series(date, vec![value; count]);
        let body = json!({"market_date": date, "awarded_mwh": all("1"), "clearing_price_per_mwh": all("100")});
        assert_eq!(pool.send("award", body)["DispatchCommand"]["mw"], all("4.000"));
        // 100 − 0.5 × 50 in each interval.
        let body =
            json!({"market_date": date, "metered_mw": all("2"), "actual_price_per_mwh": all("50")});
        assert_eq!(pool.send("metering", body)["LedgerEntryAdded"]["amount"], amount);
    }
    assert_eq!(pool.refuse("award", award(DAY, "1")), "wrong_currency");
    let ordinary = flat("2026-03-29", "1");
    let body = json!({"market_date": "2026-03-29", "awarded_mwh": ordinary, "clearing_price_per_mwh": ordinary});
    assert_eq!(
        pool.offer("award", body).error()["message"],
        "awarded_mwh.values has 96 values, but 2026-03-29 has 92 intervals in Europe/Berlin: clocks \
         go forward. Send it again with 92 values."
    );
}
