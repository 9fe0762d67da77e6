//! Tables of availability and of adjustments.

use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::input::{Adjustment, Availability};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Profile;
use vppflow_files::message::Stamp;
use vppflow_files::{FileError, Options, inputs};

use crate::support::*;

fn in_berlin(kind: Kind, text: &str) -> Result<Vec<Value>, FileError> {
    inputs::read(saved(text).path(), kind, &in_market(Profile::DeLu)).map(|read| read.bodies)
}

const OUTAGES: &str = "\
resource,from,until,max (kW),min_mw,stored_mwh
a,15.03.2026 08:00,16.03.2026,500,-1,
b,15.03.2026 08:00,16.03.2026,0,,
a,2026-07-01T12:00Z,,,,3.5
";

#[test]
fn rows_with_the_same_times_make_one_notice() {
    let bodies = in_berlin(Kind::Availability, OUTAGES).unwrap();
    let expected = json!([
        {
            "from": "2026-03-15T07:00:00Z", "until": "2026-03-15T23:00:00Z",
            "resources": [{"id": "a", "max_mw": "0.500", "min_mw": "-1"}, {"id": "b", "max_mw": "0.000"}],
        },
        {"from": "2026-07-01T12:00:00Z", "resources": [{"id": "a", "stored_mwh": "3.5"}]},
    ]);
    assert_eq!(json!(bodies), expected);
    Vec::<Availability>::deserialize(expected).unwrap();
}

#[test]
fn a_notice_that_is_in_doubt_is_refused() {
    for (from, to, cause) in [
        ("2026-07-01T12:00Z", "2026-10-25 02:30", "Add its offset"),
        ("2026-07-01T12:00Z", "12:00", "is not a time such as"),
        ("2026-07-01T12:00Z", "", "leaves from unknown"),
        ("16.03.2026,0", "14.03.2026,0", "not after"),
        (",3.5", ",", "no figure"),
        ("b,", "a,", "repeats row 2"),
        ("until", "untill", "Write until"),
        ("until", "back at", "Remove the column"),
    ] {
        assert_refused(in_berlin(Kind::Availability, &OUTAGES.replace(from, to)), &[cause]);
    }
}

const FEES: &str = "\
id;date;type;amount (EUR);reason;resource;by
;15.03.2026;Penalty;-1.500,50;Missed the test, \"B\";kiln;books
march-refund;31.03.2026;credit;20;Total refund;;books
";

#[test]
fn each_row_is_an_adjustment() {
    let bodies = in_berlin(Kind::Adjustment, FEES).unwrap();
    let expected = json!({
        "market_date": "2026-03-15", "type": "PENALTY", "amount": "-1500.50",
        "reason": "Missed the test, \"B\"", "resource_id": "kiln", "by": "books",
    });
    assert_eq!(bodies[0], expected);
    Adjustment::deserialize(expected).unwrap();
    let named = Stamp::default().on_parts(Kind::Adjustment, bodies);
    assert!(named[0].contains(r#""id":"adjustment-2026-03-15-"#), "{named:?}");
    assert!(named[1].contains(r#""id":"march-refund""#), "{named:?}");
}

#[test]
fn an_adjustment_that_would_be_booked_wrongly_is_refused() {
    let again = format!("{FEES}{}\n", FEES.lines().nth(1).unwrap());
    assert_refused(in_berlin(Kind::Adjustment, &again), &["row 4", "give each an id"]);
    let unsigned = FEES.replace("-1.500", "1.500").replace("EUR", "GBP");
    assert_refused(in_berlin(Kind::Adjustment, &unsigned), &["wrong sign", "GBP"]);
}

#[test]
fn a_notice_is_in_the_zone_that_its_table_states() {
    for text in [
        "id,from (UTC),until (UTC),max_mw\na,2026-04-18 08:00,2026-04-18 12:00,0",
        "id,from_utc,until_utc,max_mw\na,2026-04-18 08:00,2026-04-18 12:00,0",
        "id,from,until,max_mw,Time zone\na,2026-04-18 09:00,2026-04-18 13:00,0,UTC+1",
    ] {
        let body = &in_berlin(Kind::Availability, text).unwrap()[0];
        assert_eq!(
            [&body["from"], &body["until"]],
            ["2026-04-18T08:00:00Z", "2026-04-18T12:00:00Z"]
        );
    }
}

#[test]
fn a_notice_for_an_unknown_resource_has_its_row() {
    let options = Options { sites: vec!["a".parse().unwrap()], ..Options::default() };
    let read = inputs::read(saved(OUTAGES).path(), Kind::Availability, &options);
    assert_refused(read, &["row 3, column A", "not in the pool"]);
}

#[test]
fn tables_that_add_up_and_are_saved_again_make_the_same_inputs() {
    let hours = String::from_iter((0..24).map(|hour| format!("2026-03-15,{hour}:00,2#,80#\n")));
    let contract = format!("date,time,contracted_mwh,price_per_mwh\n{hours}");
    for (kind, text) in [
        (Kind::Adjustment, "date,type,amount,reason\n2026-03-15,FEE,-500#,007"),
        (Kind::Contract, &contract),
    ] {
        let [one, other] = ["", ".00"].map(|places| {
            Stamp::default().on_parts(kind, in_berlin(kind, &text.replace('#', places)).unwrap())
        });
        assert_eq!(one, other);
        assert_eq!(one[0].contains(r#""007""#), kind == Kind::Adjustment);
    }
    let twice = "date,type,amount,reason\n2026-03-15,FEE,-5,Late\n2026-03-15,FEE,-5.00,Late";
    assert_refused(in_berlin(Kind::Adjustment, twice), &["give each an id"]);
}
