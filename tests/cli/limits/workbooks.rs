//! Small workbooks that would take a great deal to read.

use vppflow_parser_checks::workbooks::{PARTS, xls, xlsx};

use super::{assert_table_refused, capped};

/// The sample workbook, with that put after the first `place`.
fn xlsx_with(place: &str, xml: &str) -> Vec<u8> {
    assert!(PARTS.contains(place), "{place}");
    xlsx(PARTS.replacen(place, &format!("{place}{xml}"), 1).as_bytes())
}

#[test]
fn a_zip_bomb_whether_or_not_it_states_its_size() {
    let filler = format!("<!--{}-->", " ".repeat(1 << 20)).repeat(257);
    let mut bomb = xlsx(format!("bomb.xml {filler}").as_bytes());
    assert_table_refused(&bomb, "256 MiB");

    let stated = u32::try_from(filler.len()).unwrap().to_le_bytes();
    for at in 0..bomb.len() - stated.len() {
        if bomb[at..].starts_with(&stated) {
            bomb[at + 3] = 0;
        }
    }
    assert_table_refused(&bomb, "table: The");
}

#[test]
fn an_xlsx_that_has_too_much_of_anything() {
    let long_font = format!("<font><name val=\"{}\"/></font>", "x".repeat(1 << 20));
    for (place, xml, limit) in [
        (
            "<sheetData>",
            r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#.into(),
            "2000 columns",
        ),
        ("<sheetData>", "<a>".repeat(1_000_000), "64 levels"),
        ("<si><t>", "x".repeat(17 << 20), "16 MiB in one text"),
        ("</si>", "<si/>".repeat(4_000_000), "4000000 shared texts"),
        ("<cellXfs>", "<xf/>".repeat(4_000_000), "200000 formats"),
        ("<fonts>", long_font, "1024 bytes"),
        ("<sheets>", r#"<sheet name="a" r:id="s"/>"#.repeat(1_000), "1000 sheets"),
    ] {
        assert_table_refused(xlsx_with(place, &xml), limit);
    }
    let long_text = PARTS.replace("time", &"x".repeat(32_000));
    let cells = r#"<row><c t="s"><v>0</v></c></row>"#.repeat(100_000) + "</sheetData>";
    assert_table_refused(
        xlsx(long_text.replace("</sheetData>", &cells).as_bytes()),
        "4000000 cells",
    );
}

#[test]
fn what_an_xlsx_only_claims_is_not_believed() {
    let claims = PARTS.replace("A1:B4", "A1:XFD1048576").replace("Count=\"2", "Count=\"4000000000");
    let read =
        |parts: &str| capped("vppflow prices $FILE", "table", &xlsx(parts.as_bytes())).success();
    assert_eq!(read(&claims), read(PARTS));
}

fn record(kind: u16, data: &[&[u8]]) -> Vec<u8> {
    let data = data.concat();
    [&kind.to_le_bytes()[..], &u16::try_from(data.len()).unwrap().to_le_bytes(), &data].concat()
}

/// A workbook whose list of sheets names the one sheet that many times.
fn xls_with(globals: &[u8], sheets: usize, cells: &[u8]) -> Vec<u8> {
    let (begin, end) = (record(0x809, &[&[0, 6, 5, 0]]), record(0x0a, &[]));
    let sheet_at = |start: usize| {
        record(0x85, &[&(start as u32).to_le_bytes(), b"\0\0\x01\0s"]).repeat(sheets)
    };
    let head = |start| [&begin[..], &sheet_at(start), globals, &end].concat();
    xls(&[&head(head(0).len())[..], &begin, cells, &end].concat())
}

fn number_at(row: u16, column: u16) -> Vec<u8> {
    record(0x203, &[&row.to_le_bytes(), &column.to_le_bytes(), &[0; 10]])
}

#[test]
fn an_xls_that_has_too_much_of_anything() {
    let corners = [number_at(0, 0), number_at(65_535, 1_400)].concat();
    assert_table_refused(xls_with(&[], 1, &corners), "4000000 cells");
    assert_table_refused(xls_with(&[], 1_001, &number_at(0, 0)), "1000 sheets");
    assert_table_refused(xls_with(&[], 1_000, &number_at(0, 0).repeat(100_000)), "sheets overlap");

    // One text of 32,000 characters, in four records, claims to be one of four billion.
    let letters = [b'x'; 8_000];
    let first = record(0xfc, &[&[0xff; 8], &32_000_u16.to_le_bytes(), &[0], &letters]);
    let texts = [first, record(0x3c, &[&[0], &letters]).repeat(3)].concat();
    let cells = record(0xfd, &[&[0; 10]]).repeat(100_000);
    assert_table_refused(xls_with(&texts, 1, &cells), "4000000 cells");

    let broken_off = record(0xfc, &[&[0; 8], &[1, 0, 8]]);
    assert_table_refused(xls_with(&broken_off, 1, &[]), "a shared text breaks off");
}

#[test]
fn a_row_of_an_xls_that_ends_before_it_starts() {
    let from_column_9_to_0 = record(0xbd, &[&[0, 0, 9, 0], &[0; 8]]);
    assert_table_refused(xls_with(&[], 1, &from_column_9_to_0), "The file is damaged");
}

#[test]
fn the_formulas_of_an_xls_are_not_written_out() {
    // A name of 255 letters, 1,600 times in each of 4,000 formulas.
    let name = record(0x18, &[&[0, 0, 0, 255], &[0; 11], &[b'n'; 255]]);
    let sum = [&[0x23_u8, 1, 0, 0, 0][..], &[0x23_u8, 1, 0, 0, 0, 0x03].repeat(1_599)].concat();
    let formula = record(0x06, &[&[0; 20], &(sum.len() as u16).to_le_bytes(), &sum]);
    assert_table_refused(xls_with(&name, 1, &formula.repeat(4_000)), "no rows of figures");
}
