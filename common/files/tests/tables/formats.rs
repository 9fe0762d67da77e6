//! Encodings, delimiters, workbooks and JSON.

use encoding_rs::{GBK, WINDOWS_1252};
use rust_xlsxwriter::{Format, Workbook, Worksheet};
use vppflow_files::{decode, read_text};

use crate::support::*;

#[test]
fn every_ordinary_encoding() {
    let (chinese, german) = (
        format!("日期,时刻,日前电价（元/兆瓦时）\n{}", hours()),
        format!("Datum,Zeit,Börsenpreis (€/MWh)\n{}", hours()),
    );
    let british = format!("date,time,price £/MWh\n{}", hours());
    let marked = format!("\u{feff}{chinese}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    for (bytes, text) in [
        (marked.clone().into_bytes(), &chinese),
        (utf16(&marked, u16::to_le_bytes), &chinese),
        (utf16(&marked, u16::to_be_bytes), &chinese),
        (GBK.encode(&chinese).0.into(), &chinese),
        (WINDOWS_1252.encode(&german).0.into(), &german),
        (WINDOWS_1252.encode(&british).0.into(), &british),
    ] {
        assert_eq!(read_text(saved(&bytes).path()).as_ref(), Ok(text));
        assert_reads(bytes, HOURS);
    }
    assert_refused(decode(b"\xef\xbb\xbfa\nb\xff"), &["line 2", "UTF-8"]);

    let named = |name: &str| with(|it| it.encoding = name.parse().ok());
    for (bytes, name) in [
        (utf16(&chinese, u16::to_le_bytes), "utf-16le"),
        (utf16(&chinese, u16::to_be_bytes), "utf-16be"),
    ] {
        assert_refused(read(&bytes), &["--encoding"]);
        assert_reads_with(&bytes, &named(name), HOURS);
    }
    assert_noted(&assert_reads(GBK.encode(&chinese).0, HOURS).notes, "read as GBK");
}

/// In GBK, 实时 and 元 happen to be letters of UTF-8.
#[test]
fn gbk_that_passes_for_utf_8_asks_for_its_encoding() {
    let gbk = with(|it| it.encoding = "gbk".parse().ok());
    let saved_with = |heading| GBK.encode(&format!("date,time,{heading}\n{}", hours())).0.to_vec();
    for heading in ["实时", "price(元/MWh)"] {
        assert_refused(read(saved_with(heading)), &["--encoding"]);
    }
    assert_eq!(outline(&read_with(saved_with("实时"), &gbk).unwrap().real_time), HOURS);
    assert_eq!(assert_reads_with(saved_with("price(元/MWh)"), &gbk, HOURS).currency, Some("CNY"));
}

#[test]
fn a_few_chinese_words_are_enough_to_tell_gbk() {
    for headings in ["日期,时间,电价", "日期,时刻,价格", "date,time,电价"] {
        let text = format!("{headings}\n{}", hours());
        assert_eq!(decode(&GBK.encode(&text).0).unwrap().lines().next(), Some(headings));
    }
    let rows = lines(96, |at, _| format!("2026/5/12,{},卖,0,400", clock(at * 15)));
    let repetitive = format!("日期,时刻,方向,中标电力(MW),出清价格(元/MWh)\n{rows}");
    assert_eq!(decode(&GBK.encode(&repetitive).0), Ok(repetitive));
    let german = "Datum;Größe;Preis\n";
    assert_eq!(decode(&WINDOWS_1252.encode(german).0).as_deref(), Ok(german));
}

#[test]
fn every_delimiter_and_line_end() {
    let text = format!("date,time,price\n{}", hours());
    for text in [
        text.replace(',', "\t"),
        text.replace(',', "|"),
        text.replace(',', "\t,"),
        text.replace('\n', "\r"),
        text.replace('\n', ",a;b;c|d\r\n"),
        format!("sep=;\n{}", text.replace(',', ";").replace('\n', ",00\n").replacen(",00", "", 1)),
        format!("\"{}\"", text.trim_end().replace(',', "\", \"").replace('\n', "\"\n\"")),
    ] {
        assert_reads(text, HOURS);
    }
}

/// A day with real dates and times, the last of which is a whole day.
fn sheet(name: &str, serial: u32, first: u32) -> Worksheet {
    let mut sheet = Worksheet::new();
    sheet.set_name(name).unwrap().write_row(2, 1, ["date", "time", "price"]).unwrap();
    for at in 0..24 {
        sheet
            .write_with_format(3 + at, 1, serial, &Format::new().set_num_format("m/d/yy"))
            .unwrap();
        sheet
            .write_with_format(
                3 + at,
                2,
                f64::from(at + 1) / 24.0,
                &Format::new().set_num_format("h:mm"),
            )
            .unwrap();
        sheet.write(3 + at, 3, f64::from(first + at) * 0.1 * 10.0).unwrap();
    }
    sheet
}

fn workbook(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("About").unwrap().write(0, 0, "Prices of March").unwrap();
    sheets.into_iter().for_each(|sheet| workbook.push_worksheet(sheet));
    workbook.save_to_buffer().unwrap()
}

#[test]
fn sheets_go_on_from_each_other_or_name_their_stage() {
    let file = assert_reads(
        workbook([sheet("two", 46097, 300), sheet("one", 46096, 100), sheet("实时", 46096, 200)]),
        "2026-03-15/60 100..123; 2026-03-16/60 300..323",
    );
    assert_eq!(outline(&file.real_time), "2026-03-15/60 200..223");
    assert_noted(&file.notes, "left out: \"About\"");
}

#[test]
fn sheets_that_disagree_need_a_choice() {
    let bytes = workbook([sheet("north", 46096, 200), sheet("south", 46096, 100)]);
    assert_refused(read(&bytes), &["sheet \"south\", row 4, column D", "--sheet"]);
    assert_reads_with(&bytes, &with(|it| it.sheet = Some("South".into())), HOURS);
    assert_refused(
        read_with(&bytes, &with(|it| it.sheet = Some("east".into()))),
        &["\"north\", \"south\""],
    );
    assert_refused(read(&bytes[..bytes.len() / 2]), &["damaged"]);
}

#[test]
fn times_that_a_formula_adds_up_are_rounded() {
    let (mut sheet, format) = (Worksheet::new(), Format::new().set_num_format("yyyy-mm-dd hh:mm"));
    sheet.write_row(0, 0, ["time", "price"]).unwrap();
    for at in 0..192 {
        // A millisecond early, as a long run of `=A2+1/96` comes to be.
        let time = 46096.0 + f64::from(at) / 96.0 - 1.2e-8;
        sheet.write_with_format(at + 1, 0, time, &format).unwrap().write(at + 1, 1, at).unwrap();
    }
    assert_reads(workbook([sheet]), "2026-03-15/15 0..95; 2026-03-16/15 96..191");
}

#[test]
fn the_one_node_of_a_sheet_is_picked_by_its_name() {
    let sheet = |name: &str, nodes: &[(&str, u32)]| {
        let mut sheet = Worksheet::new();
        sheet.set_name(format!("{name}日前电价(2026-03-15)")).unwrap();
        sheet.write_row(0, 0, ["节点名称", "数据项"]).unwrap();
        sheet.write_row(0, 2, (0..24).map(|at| clock(at * 60))).unwrap();
        for (row, &(node, first)) in (1..).zip(nodes) {
            sheet.write_row(row, 0, [node, "电价(元/MWh)"]).unwrap();
            sheet.write_row(row, 2, first..first + 24).unwrap();
        }
        sheet
    };
    let bytes =
        workbook([sheet("节点", &[("东站", 300), ("西站", 400)]), sheet("统一", &[("全省", 100)])]);
    let file = assert_reads_with(bytes, &column("全省"), HOURS);
    assert_eq!(file.currency, Some("CNY"));
}

/// The file holds the rows of [`hours`], with dates and times in one column.
#[test]
fn an_excel_97_workbook() {
    assert_reads(include_bytes!("hours.xls"), HOURS);
}

#[test]
fn json_in_its_usual_shapes() {
    // 2026-03-15 starts at this Unix time in Berlin.
    let unix = |at: usize| 1_773_529_200 + at * 3600;
    let values = cells(24, |_, value| value.to_string());
    let record = |at, value| {
        format!(r#"{{"time": "2026-03-15T{}", "price": {{"value": "{value}"}}}}"#, clock(at * 60))
    };
    for text in [
        format!("[{}]", cells(24, record)),
        lines(24, record),
        format!(
            r#"{{"unit": "EUR/MWh", "unix_seconds": [{}], "price": [{values}]}}"#,
            cells(24, |at, _| unix(at).to_string())
        ),
        format!(
            r#"{{"unit": "EUR/MWh", "series": [{}]}}"#,
            cells(24, |at, value| format!("[{}000, {value}]", unix(at)))
        ),
        format!(
            r#"{{"price": {{{}}}}}"#,
            cells(24, |at, value| format!(r#""2026-03-15 {}": {value}"#, clock(at * 60)))
        ),
        format!(r#"{{"2026-03-15": [{values}]}}"#),
        format!(r#"{{"code": 0, "data": [{{"date": "2026-03-15", "prices": [{values}]}}]}}"#),
    ] {
        assert_reads(text, HOURS);
    }
    let broken = format!("[{}]", cells(24, record)).replace("\"103\"", "\"soon\"");
    assert_refused(read(broken), &["record 4, field \"price.value\""]);
    assert_refused(read("[{\"time\": "), &["not valid JSON", "line 1"]);
}

#[test]
fn what_was_read_reads_again_from_its_json() {
    let rows = lines(24, |at, value| format!("2026-03-15,{at},{value},{},9000", value + 100));
    let file =
        read(format!("date,hour,day-ahead price,real-time price,load forecast\n{rows}")).unwrap();
    let again = assert_reads(serde_json::to_string(&file).unwrap(), HOURS);
    assert_eq!((again.real_time, again.drivers), (file.real_time, file.drivers));
}

#[test]
fn what_is_no_table_is_named() {
    assert_refused(read(""), &["empty"]);
    assert_refused(read(b"%PDF-1.7\0\xff"), &["PDF"]);
    assert_refused(read("date,time,price\n"), &["no rows"]);
    assert_refused(read("<html><table></table></html>"), &["web page"]);
    assert_refused(read_text("absent.csv".as_ref()), &["absent.csv", "cannot be read"]);
}
