//! A bid as a file.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::segment::Segment;
use vppflow_files::FileError;
use vppflow_files::export::{self, Format};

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
