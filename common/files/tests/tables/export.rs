//! A bid and a statement as files.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use serde_json::json;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::segment::Segment;
use vppflow_domain::statement::Share;
use vppflow_files::FileError;
use vppflow_files::export::{self, Format, MonthStatement};

use crate::support::assert_refused;

/// A bid for a day of 100 intervals, whose period 13 is the second 02:00.
fn written(intervals: usize, format: Format) -> Result<Vec<u8>, FileError> {
    let segment = |mw: &str, price: &str| Segment {
        mw: mw.parse().unwrap(),
        price_per_mwh: price.parse().unwrap(),
    };
    let mut segments = vec![Vec::new(); intervals];
    segments[12] = vec![segment("2.5", "80"), segment("-1", "-0.01"), segment("0.125", "95.5")];
    segments[intervals - 1] = vec![segment("-10", "12")];
    export::bid(&Market::from(Profile::DeLu).day("2026-10-25".parse().unwrap()), &segments, format)
}

#[test]
fn csv_has_a_row_for_each_segment() {
    let expected = "\
date,period,start,end,segment,side,quantity_mw,price_per_mwh
2026-10-25,13,02:00,02:15,1,sell,2.500,80.000
2026-10-25,13,02:00,02:15,1,buy,1.000,-0.010
2026-10-25,13,02:00,02:15,2,sell,0.125,95.500
2026-10-25,100,23:45,24:00,1,buy,10.000,12.000
";
    assert_eq!(written(100, Format::Csv).map(String::from_utf8), Ok(Ok(expected.into())));
}

#[test]
fn xlsx_has_its_figures_as_numbers() {
    let mut workbook = Xlsx::new(Cursor::new(written(100, Format::Xlsx).unwrap())).unwrap();
    let sheet = workbook.worksheet_range("bid").unwrap();
    assert_eq!(sheet.get_size(), (5, 8));
    assert_eq!(sheet[2][5..], [Data::String("buy".into()), Data::Float(1.0), Data::Float(-0.01)]);
}

#[test]
fn a_bid_of_another_day_or_an_unknown_format_is_refused() {
    assert_refused(written(96, Format::Csv), &["96", "100 intervals"]);
    assert_eq!(Format::of("BID.XLSX".as_ref()), Ok(Format::Xlsx));
    assert_refused(Format::of("bid.pdf".as_ref()), &["bid.pdf", ".csv or .xlsx"]);
}

const NAME: &str = "=HYPERLINK(\"x\",\"业主\")";

/// A month of two owners, each with a penalty, whose texts would all be formulas.
fn statement(is_for_one_owner: bool, format: Format) -> Vec<u8> {
    let owner = |name: &str, resource: &str, amount: &str| {
        let mut share = json!(Share::default().rounded());
        for field in ["adjustment_amount", "income", "payable"] {
            share[field] = json!(amount);
        }
        let (mut owner, mut line) = (share.clone(), share);
        (line["resource_id"], line["for_month"]) = (json!(resource), json!("2026-03"));
        (owner["month"], owner["status"]) = (json!("2026-03"), json!("CLOSED"));
        (owner["owner"], owner["lines"]) = (json!(name), json!([line]));
        serde_json::from_value(owner).unwrap()
    };
    let entry = |owner: &str, resource: &str, amount: &str| {
        let note = json!({"type": "PENALTY", "reason": "+1", "resource_id": resource, "by": "@me"});
        json!({"seq": 1, "kind": "ADJUSTMENT", "market_date": "2026-03-15", "reference": "=A1", "amount": amount, "adjustment": note, "owner": owner})
    };
    let summary = json!({
        "month": "2026-03", "status": "CLOSED", "closed_by": "@me", "currency": "CNY", "income": "-3.50",
        "for_earlier_months": "0.00", "aggregator_share_pct": "0", "aggregator_share": "0.00", "payable": "-3.50", "without_owner": "0.00",
        "entries": [entry(NAME, "-r1", "-1.50"), entry("007", "r2", "-2.00")],
    });
    let owners = [owner(NAME, "-r1", "-1.50"), owner("007", "r2", "-2.00")];
    let (summary, owners) = (
        &serde_json::from_value(summary).unwrap(),
        &owners[..if is_for_one_owner { 1 } else { 2 }],
    );
    export::statement(
        MonthStatement { pool: "p", summary, owners, only_for: is_for_one_owner.then_some(NAME) },
        format,
    )
    .unwrap()
}

#[test]
fn a_statements_texts_stay_text_and_its_amounts_are_numbers() {
    let csv = String::from_utf8(statement(false, Format::Csv)).unwrap();
    assert!(csv.starts_with("\u{feff}month,status,owner,"));
    assert_eq!(
        csv.lines().nth(1).unwrap(),
        r#"2026-03,CLOSED,"'=HYPERLINK(""x"",""业主"")",'-r1,2026-03,CNY,0.000,0.000,0.000,0.00,0.00,-1.50,0.00,-1.50,0.00,-1.50"#
    );
    let mut workbook = Xlsx::new(Cursor::new(statement(false, Format::Xlsx))).unwrap();
    for name in workbook.sheet_names() {
        assert!(workbook.worksheet_formula(&name).unwrap().is_empty(), "{name}");
    }
    let owners = workbook.worksheet_range("owners").unwrap();
    assert_eq!([&owners[1][0], &owners[2][0]], [NAME, "007"]);
    assert_eq!(owners[1][10], Data::Float(-1.5));
}

#[test]
fn one_owners_statement_has_nothing_of_the_others() {
    let mut workbook = Xlsx::new(Cursor::new(statement(true, Format::Xlsx))).unwrap();
    assert_eq!(
        workbook.worksheet_range("summary").unwrap()[6],
        [Data::String("income".into()), Data::Float(-1.5)]
    );
    let entries = workbook.worksheet_range("entries").unwrap();
    assert_eq!((entries.height(), &entries[1][5]), (2, &Data::String("-r1".into())));
}
