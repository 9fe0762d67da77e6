//! Files past the stated limits, and damaged ones.

use std::io::{Cursor, Write};

use rust_xlsxwriter::Workbook;
use vppflow_domain::kind::Kind;
use vppflow_files::{Options, inputs, prices};

use crate::support::*;

#[test]
fn a_file_past_its_size_cells_or_columns() {
    let file = saved("");
    file.as_file().set_len((64 << 20) + 1).unwrap();
    assert_refused(prices::read(file.path(), &Options::default()), &["64 MiB"]);
    assert_refused(read(format!("{}\n", ",".repeat(999)).repeat(4001)), &["4000000 cells"]);
    assert_refused(read(format!("[[{}0]]", "0,".repeat(4_000_000))), &["4000000 cells"]);
    assert_refused(read(",".repeat(2000)), &["2000 columns"]);
    assert_refused(read("1\n".repeat(1_048_577)), &["1048576 rows"]);
}

#[test]
fn a_workbook_with_a_cell_in_its_far_corner() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, 1).unwrap().write(1_048_575, 16_383, 1).unwrap();
    assert_refused(read(workbook.save_to_buffer().unwrap()), &["2000 columns"]);
}

#[test]
fn a_workbook_that_unpacks_to_too_much() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    archive.start_file("xl/sharedStrings.xml", options).unwrap();
    let mebibyte = vec![b' '; 1 << 20];
    (0..257).for_each(|_| archive.write_all(&mebibyte).unwrap());
    assert_refused(read(archive.finish().unwrap().into_inner()), &["256 MiB"]);
}

#[test]
fn a_file_cut_off_anywhere_is_refused_or_reads_as_far_as_it_goes() {
    let text =
        format!("日期,时刻,电价\n{}", lines(6, |at, value| format!("2026-03-15,{at}:00,{value}")));
    for end in 0..text.len() {
        let file = saved(&text.as_bytes()[..end]);
        if let Ok(read) = prices::read(file.path(), &Options::default()) {
            assert!(outline(&read.day_ahead).starts_with("2026-03-15/60 100"), "{end}");
        }
        for kind in [Kind::Award, Kind::Metering, Kind::Resources] {
            assert!(inputs::read(file.path(), kind, &Options::default()).is_err(), "{end}");
        }
    }
}
