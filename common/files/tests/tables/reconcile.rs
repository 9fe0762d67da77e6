//! An exchange's statement against books in which each quarter of an hour earned 1 MWh × 100.004.

use serde_json::{Value, json};
use vppflow_domain::by_product::ByProduct;
use vppflow_domain::event::{LedgerEntry, LedgerKind};
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;
use vppflow_domain::settlement::{Breakdown, Terms, Traded};
use vppflow_domain::units::{Money, Mwh};
use vppflow_files::reconcile::{self, Books};
use vppflow_files::{FileError, Options, Sign};

use crate::support::*;

fn settled(market: &Market, date: &str) -> Breakdown {
    let day = market.day(date.parse().unwrap());
    let count = day.intervals();
    let terms = Terms {
        interval_minutes: 15,
        contracted_mwh: vec![Mwh::ZERO; count],
        contract_amount: vec![Money::ZERO; count],
        awarded_mwh: vec![Mwh::ZERO; count],
        metered_mwh: vec![Mwh::whole(1); count],
        day_ahead: vec![None; count],
        real_time: vec!["100.004".parse().unwrap(); count],
        ..Terms::default()
    };
    Breakdown {
        market_date: day.date(),
        revision: 1,
        entry_seq: None,
        amount: terms.total(),
        total: terms.total(),
        by_product: terms.by_product(),
        reserve_income: ByProduct::EMPTY,
        inputs: [].into(),
        interval_minutes: 15,
        intervals: terms.intervals(&day, None),
    }
}

fn compare_in(
    profile: Profile,
    text: &str,
    set: impl FnOnce(&mut Options),
) -> Result<Value, FileError> {
    let (market, mut options) = (Market::from(profile), in_market(profile));
    set(&mut options);
    let dates = ["2026-03-14", "2026-03-15", "2026-03-16", "2026-03-17", "2026-10-25"];
    let fee =
        LedgerEntry::new(LedgerKind::Adjustment, dates[3].parse().unwrap(), "fee".parse().unwrap());
    let books = Books {
        market: &market,
        settlements: &dates.map(|date| settled(&market, date)),
        ledger: &[LedgerEntry { amount: Some(Money::whole(-600)), ..fee }],
    };
    Ok(json!(reconcile::read(saved(text).path(), &options)?.compare(books, Money::ZERO)?))
}

fn compare(text: &str) -> Value {
    compare_in(Profile::Hubei, text, |_| {}).unwrap()
}

fn days(result: &Value) -> Vec<String> {
    let outline = |day: &Value| {
        ["market_date", "finding", "difference"].map(|it| day[it].as_str().unwrap()).join(" ")
    };
    result["days"].as_array().unwrap().iter().map(outline).collect()
}

fn quarters(heading: &str, cells: impl Fn(usize) -> &'static str) -> String {
    format!(
        "date,time,{heading}\n{}",
        lines(96, |at, _| format!("2026-03-15,{},{}", clock(at * 15), cells(at)))
    )
}

#[test]
fn rounding_each_interval_is_no_mistake() {
    let result = compare(&quarters("amount", |_| "100.00"));
    // The books have 96 × 100.004 = 9,600.384.
    assert_eq!(
        (&result["agrees"], days(&result)),
        (&json!(true), vec!["2026-03-15 ROUNDING -0.38".into()])
    );
}

#[test]
fn each_interval_that_differs_is_listed_with_the_figure_behind_it() {
    let heading = "metered (kWh),real-time price (CNY/MWh),real-time amount,total amount (CNY)";
    let result = compare(&quarters(heading, |at| match at {
        4 => "900,100.004,1,90.00",
        5 => "1000,110.004,1,110.00",
        6 => "1000,100.004,1,100.02",
        7 => "1000,100.004,1,",
        _ => "1000,100.004,1,100.004",
    }));
    // 92 × 100.004 + 300.02 against 9,600.38. The first two cancel, and are listed all the same.
    assert_eq!(
        (&result["agrees"], days(&result)),
        (&json!(false), vec!["2026-03-15 DIFFERS -99.99".into()])
    );
    let intervals = result["days"][0]["intervals"].as_array().unwrap();
    assert_eq!(
        intervals[0],
        json!({
            "start": "2026-03-14T17:00:00Z", "interval_minutes": 15, "ours": "100.00", "theirs": "90.00",
            "difference": "-10.00", "figures": [{"name": "metered_mwh", "ours": "1.000", "theirs": "0.900"}],
        })
    );
    assert_eq!(intervals[1]["figures"][0]["name"], "real_time_price_per_mwh");
    assert_eq!(intervals[2]["difference"], "0.02");
    assert_eq!((intervals.len(), &intervals[3]["theirs"]), (4, &Value::Null));
}

#[test]
fn a_table_of_days_finds_those_that_either_side_lacks() {
    let result = compare(
        "日期,结算电费(元)\n2026-03-14,\"9,600.38\"\n2026-03-15,9600.39\n2026-03-17,9000.38\n2026-03-18,5\n合计,28206.15\n",
    );
    // The 17th has its fee counted in.
    assert_eq!(
        days(&result),
        [
            "2026-03-15 DIFFERS 0.01",
            "2026-03-16 NOT_STATED -9600.38",
            "2026-03-18 NOT_SETTLED 5.00"
        ]
    );
    assert_eq!(compare("日期,电费(万元)\n2026-03-15,0.960038\n")["days"], json!([]));
    let twice = "date,amount\n2026-03-15,1\n2026-03-15,2\n";
    assert_refused(compare_in(Profile::Hubei, twice, |_| {}), &["row 3", "second amount"]);
}

#[test]
fn hours_are_held_against_their_quarters_when_clocks_go_back() {
    let text = format!(
        "Datum;Stunde;Betrag (EUR)\n{}",
        lines(25, |at, _| format!(
            "25.10.2026;{};{}",
            at + 1,
            if at == 3 { "0,00" } else { "400,02" }
        ))
    );
    let result = compare_in(Profile::DeLu, &text, |_| {}).unwrap();
    let intervals = &result["days"][0]["intervals"];
    // The second 02:00.
    assert_eq!(
        (intervals.as_array().unwrap().len(), &intervals[0]["start"]),
        (1, &json!("2026-10-25T01:00:00Z"))
    );
    assert_refused(compare_in(Profile::Hubei, &text, |_| {}), &["EUR", "CNY"]);
}

#[test]
fn neither_the_column_nor_the_sign_is_guessed() {
    let parts = quarters("day-ahead amount,real-time amount", |_| "-60,-40.004");
    assert_refused(compare_in(Profile::Hubei, &parts, |_| {}), &["--amount-column", "add up"]);
    let both = |options: &mut Options| {
        options.amount_columns = vec!["day-ahead".into(), "real-time".into()]
    };
    let reversed = compare_in(Profile::Hubei, &parts, both).unwrap();
    assert!(reversed["notes"].to_string().contains("opposite signs"), "{reversed}");
    let as_costs = compare_in(Profile::Hubei, &parts, |options| {
        both(options);
        options.sign = Some(Sign::Cost);
    });
    assert_eq!(as_costs.unwrap()["days"], json!([]));
}

#[test]
fn the_days_own_amount_is_picked_and_what_is_passed_over_is_said() {
    for table in [
        "单位：万元\n日期,电费\n2026-03-17,0.960038",
        "date,Total energy,Amount\n2026-03-17,96,9600.38",
        "日期,当日电费,本月累计总电费\n2026-03-17,9600.38,38401.52",
        "日期,电费,考核费用\n2026-03-17,9600.38,-900",
    ] {
        let result = compare(table);
        let notes = result["notes"].to_string();
        assert_eq!(result["days"], json!([]), "{table}");
        assert!(notes.contains("adjustments of -600.00"), "{notes}");
        assert_eq!(notes.contains("NOT compared: \\\"考核费用"), table.contains("考核"), "{notes}");
    }
    for (table, remedy) in [
        ("Datum;Betrag netto;Gesamtbetrag\n17.03.2026;9600,38;11424,45", "--amount-column"),
        ("date,amount,Dr/Cr\n2026-03-17,9600.38,Dr", "--positive"),
    ] {
        assert_refused(compare_in(Profile::Hubei, table, |_| {}), &[remedy]);
    }
}

/// One day that sold 1 MWh a quarter in IDA1 at 90, had FCR called for 0.5 at 20, and sold FCR for 300.
fn compare_products(text: &str, only: &[&str]) -> Result<Value, FileError> {
    let (market, date) = (Market::from(Profile::DeLu), "2026-03-15");
    let product = |name: &str| name.parse::<Product>().unwrap();
    let traded =
        |mwh: &str, amount| Traded { mwh: mwh.parse().unwrap(), amount: Money::whole(amount) };
    let mut day = settled(&market, date);
    for interval in &mut day.intervals {
        interval.products =
            [(product("IDA1"), traded("1", 90)), (product("FCR"), traded("0.5", 10))].into();
        (interval.real_time_amount, interval.amount) = (Money::whole(-50), Money::whole(50));
    }
    day.total = Money::whole(4_800);
    let reserve = |date: &str| LedgerEntry {
        product: product("FCR"),
        amount: Some(Money::whole(300)),
        ..LedgerEntry::new(LedgerKind::Reserve, date.parse().unwrap(), "fcr".parse().unwrap())
    };
    let books =
        Books { market: &market, settlements: &[day], ledger: &[date, "2026-03-16"].map(reserve) };
    let statement = reconcile::read(saved(text).path(), &in_market(Profile::DeLu))?;
    let only = only.iter().map(|name| product(name)).collect();
    Ok(json!(statement.compare_products(books, &only, Money::ZERO)?))
}

#[test]
fn a_statement_of_some_products_is_held_against_those_alone() {
    let of_days = |rows: &str, only: &[&str]| {
        compare_products(&format!("date,amount\n{rows}"), only).unwrap()
    };
    assert_eq!(of_days("2026-03-15,8640\n", &["IDA1"])["agrees"], true);
    assert_eq!(of_days("2026-03-15,3840\n", &["IDA1", "IMBALANCE"])["agrees"], true);
    // A reserve has its activations and its capacity, which needs no settlement.
    assert_eq!(of_days("2026-03-15,1260\n2026-03-16,300\n", &["FCR"])["agrees"], true);
    assert_eq!(days(&of_days("2026-03-15,960\n", &["FCR"])), ["2026-03-15 DIFFERS -300.00"]);

    let by_interval = quarters("amount", |at| if at == 4 { "80" } else { "90" });
    let result = compare_products(&by_interval, &["IDA1"]).unwrap();
    assert_eq!(days(&result), ["2026-03-15 DIFFERS -10.00"]);
    assert_refused(compare_products(&by_interval, &["IDA9"]), &["IDA9", "--product", "IDA1"]);
}

#[test]
fn a_days_total_agrees_with_or_without_its_capacity_and_a_note_says_when_it_is_left_out() {
    for (total, is_left_out) in [(5_100, false), (4_800, true)] {
        let result = compare_products(&format!("date,amount\n2026-03-15,{total}\n"), &[]).unwrap();
        assert_eq!(result["agrees"], true);
        assert_eq!(
            result["notes"].to_string().contains("capacity payments of 300.00"),
            is_left_out
        );
    }
}
