//! Where the dates, the times and the figures stand.

use vppflow_files::{DateOrder, Labels};

use crate::support::*;

#[test]
fn a_row_for_each_interval() {
    type Time = fn(usize) -> String;
    let rows: [(&str, Time); 12] = [
        ("timestamp,price", |at| format!("2026-03-15 {}", clock(at * 60))),
        ("日期,时刻,日前电价", |at| format!("2026年3月15日,{}", clock(at * 60 + 60))),
        ("Datum,von,bis,Preis", |at| {
            format!("15.03.2026,{},{}", clock(at * 60), clock((at + 1) % 24 * 60))
        }),
        ("Date,Hour Ending,LMP", |at| format!("3/15/2026,{}", at + 1)),
        ("date,hour,price", |at| format!("20260315,{at}")),
        ("日期,时段,电价", |at| {
            format!("2026/3/15,{}-{}", clock(at * 60), clock(at * 60 + 60))
        }),
        ("year,month,day,hour,price", |at| format!("2026,3,15,{}", at + 1)),
        ("time,price", |at| format!("{}", 46096.0 + at as f64 / 24.0)),
        ("date,time,price", |at| format!("46096,{:.6}", at as f64 / 24.0)),
        (",price", |at| {
            format!("15-Mar-26 {}:00 {}", (at + 11) % 12 + 1, if at < 12 { "AM" } else { "PM" })
        }),
        ("auction date,delivery date,period,price", |at| {
            format!("2026-03-14,2026-03-15,{}", at + 1)
        }),
        ("updated,date,time,price", |at| {
            format!("2026-04-01 10:{at:02},2026-03-15,{}", clock(at * 60))
        }),
    ];
    for (headings, time) in rows {
        assert_reads(
            format!("{headings}\n{}", lines(24, |at, value| format!("{},{value}", time(at)))),
            HOURS,
        );
    }
    assert_reads(hours(), HOURS);
}

#[test]
fn a_row_for_each_day() {
    let headings: [fn(usize, usize) -> String; 4] = [
        |at, _| clock(at * 60),
        |at, _| clock((at + 1) % 24 * 60),
        |at, _| format!("Hour {}", at + 1),
        |at, _| (at + 1).to_string(),
    ];
    let values = cells(24, |_, value| value.to_string());
    for heading in headings {
        assert_reads(
            format!("Prices\ndate,{},mean\n2026-03-15,{values},111.5\n", cells(24, heading)),
            HOURS,
        );
    }
}

#[test]
fn rows_of_a_day_that_say_what_they_are() {
    let (times, values) = (cells(24, |at, _| clock(at * 60)), |more: usize| {
        cells(24, move |_, value| (value + more).to_string())
    });
    let text = format!(
        "日期,类型,{times}\n2026-03-15,日前电价,{}\n,实时电价,{}\n,负荷预测,{}\n",
        values(0),
        values(100),
        values(900)
    );
    let file = assert_reads(text, HOURS);
    assert_eq!(outline(&file.real_time), "2026-03-15/60 200..223");
    assert_eq!(file.drivers["负荷预测"][0].values[0], "1000".parse().ok());
}

#[test]
fn a_column_for_each_day() {
    let rows =
        lines(24, |at, value| format!("{:02} - {:02},{},{value}", at, (at + 1) % 24, value + 100));
    let text = format!("EUR/MWh,16.03.2026,15.03.2026\n{rows}Average,211.5,111.5\n");
    let file = assert_reads(text, "2026-03-15/60 100..123; 2026-03-16/60 200..223");
    assert_eq!(file.currency, Some("EUR"));
}

#[test]
fn titles_units_empty_rows_and_footers() {
    let rows = hours().replace("2026-03-15,05:00", ",,\ndate,time,value\n2026-03-15,05:00");
    let text = format!(
        "Day-ahead auction\nExported,2026-04-01 10:00\nRows,24\n\ndate,time,value\n,,EUR/MWh\n{rows}\nTotal,,2676\nSource: the exchange\n"
    );
    let file = assert_reads(text, HOURS);
    assert_eq!(file.currency, Some("EUR"));
    assert_noted(&file.notes, "as totals or remarks: 34, 35");
}

#[test]
fn groups_above_the_headings() {
    let rows =
        lines(24, |at, value| format!("2026-03-15,{},7,{},8,{value}", clock(at * 60), value + 100));
    let file = assert_reads(format!("日期,时刻,实时,,日前,\n,,电量,电价,电量,电价\n{rows}"), HOURS);
    assert_eq!(outline(&file.real_time), "2026-03-15/60 200..223");
}

#[test]
fn a_date_that_is_written_once() {
    let times = hours().replace("2026-03-15,", "");
    assert_reads(
        format!("date,time,price\n2026-03-15{}", hours().replace("2026-03-15", "")),
        HOURS,
    );
    assert_reads(format!("2026年3月15日日前出清结果\n时刻,电价\n{times}"), HOURS);
    let undated = format!("time,price\n{times}");
    assert_refused(read(&undated), &["--date"]);
    assert_reads_with(&undated, &with(|it| it.date = "2026-03-15".parse().ok()), HOURS);
}

#[test]
fn day_and_month_are_never_guessed() {
    let on = |date: &str| hours().replace("2026-03-15", date);
    let text = format!("date,time,price\n{}", on("03/04/2026"));
    assert_refused(read(&text), &["row 2, column A", "2026-04-03 or 2026-03-04", "--date-order"]);
    assert_reads_with(
        &text,
        &with(|it| it.date_order = Some(DateOrder::MonthFirst)),
        "2026-03-04/60 100..123",
    );
    assert_reads(text + &on("13/04/2026"), "2026-04-03/60 100..123; 2026-04-13/60 100..123");
    assert_reads(on("03.04.2026"), "2026-04-03/60 100..123");
    assert_reads(
        on("26/03/15") + &on("26/03/16"),
        "2026-03-15/60 100..123; 2026-03-16/60 100..123",
    );
}

#[test]
fn a_time_starts_or_ends_its_interval() {
    let ends = lines(23, |at, value| format!("2026-03-15 {},{value}", clock(at * 60 + 60)));
    assert_noted(
        &assert_reads(format!("time,price\n{ends}2026-03-16 00:00,123"), HOURS).notes,
        "Times end",
    );
    assert_reads(format!("time,price\n{ends}2026-03-15 00:00,123"), HOURS);
    assert_reads(format!("interval end,price\n{ends}"), "2026-03-15/60 100..122 ?x1");
    assert_noted(
        &assert_reads(format!("time,price\n{ends}"), "2026-03-15/60 ?x1 100..122").notes,
        "--labels end",
    );

    let both = format!("time,price\n2026-03-15 00:00,99\n{ends}2026-03-15 24:00,123");
    assert_refused(read(&both), &["00:00 and 24:00", "--labels"]);
    let options = with(|it| it.labels = Some(Labels::End));
    assert_reads_with(&both, &options, "2026-03-14/60 ?x23 99; 2026-03-15/60 100..123");
}

#[test]
fn intervals_differ_from_day_to_day() {
    let day = |day, minutes| {
        lines(1440 / minutes, |at, value| {
            format!("2026-03-{day},{},{value}", clock(at * minutes + minutes))
        })
    };
    assert_reads(
        format!("date,time,price\n{}{}{}{}", day(18, 5), day(15, 60), day(16, 30), day(17, 15)),
        "2026-03-15/60 100..123; 2026-03-16/30 100..147; 2026-03-17/15 100..195; 2026-03-18/5 100..387",
    );
    let day = |day, count| lines(count, |at, value| format!("2026-03-{day},{},{value}", at + 1));
    assert_reads(
        format!("date,period,price\n{}{}{}", day(15, 24), day(16, 96), day(17, 24)),
        "2026-03-15/60 100..123; 2026-03-16/15 100..195; 2026-03-17/15 100..123 ?x72",
    );
}

#[test]
fn an_interval_that_cannot_be_told_is_asked_for() {
    let text = "date,period,price\n2026-03-15,1,100\n2026-03-15,2,101\n";
    assert_refused(read(text), &["--interval"]);
    assert_reads_with(
        text,
        &with(|it| it.interval_minutes = Some(30)),
        "2026-03-15/30 100..101 ?x46",
    );
    assert_refused(read("date,price\n2026-03-15,100\n2026-03-16,101\n"), &["times of day"]);
    let every_ten = lines(144, |at, value| format!("2026-03-15 {},{value}", clock(at * 10)));
    assert_refused(read(every_ten), &["5, 15, 30 or 60"]);
}

#[test]
fn repeated_rows_must_agree() {
    let text = format!("date,time,price\n{}2026-03-15,03:00,103.0\n", hours());
    assert_noted(&assert_reads(&text, HOURS).notes, "1 repeated value on 2026-03-15");
    assert_refused(
        read(text.replace("103.0", "7")),
        &["row 26, column C", "\"103\" in row 5, column C"],
    );
}

#[test]
fn a_broken_row_is_refused_where_it_is() {
    let broken = |from, to| read(format!("date,time,price\n\n{}", hours().replace(from, to)));
    assert_refused(broken("03-15,03:00", "02-30,03:00"), &["row 6, column A", "2026-02-30"]);
    assert_refused(broken("03:00", "3 o'clock"), &["row 6, column B"]);
    assert_refused(broken("03:00", "03:07"), &["row 6", "60-minute steps"]);
    assert_refused(broken(",103", ",about 103"), &["row 6, column C", "not a number"]);
    assert_refused(broken(",103", ",#DIV/0!"), &["row 6, column C", "not a number"]);
    assert_refused(broken(",103", ",103,5"), &["row 6, column D", "quotes"]);
    assert_refused(broken(",103", ",\"103"), &["row 6", "quotation mark"]);
    assert_refused(broken(",103", ",1e12"), &["row 6, column C", "beyond"]);
}

#[test]
fn an_unknown_is_not_zero_and_a_day_of_zeros_is_flagged() {
    let day = |day, value| lines(24, |at, _| format!("2026-03-{day},{},{value}", clock(at * 60)));
    let text = format!(
        "date,time,price\n{}{}{}",
        hours().replace(",101", ",n/a"),
        day(16, ""),
        day(18, "0")
    );
    let file = read(text).unwrap();
    assert_eq!(
        (outline(&file.day_ahead[..1]), file.day_ahead.len()),
        ("2026-03-15/60 100 ?x1 102..123".into(), 2)
    );
    assert_noted(&file.notes, "missing on 2 days: 2026-03-16 to 2026-03-17");
    assert_noted(&file.notes, "missing in 1 interval of 2026-03-15");
    assert_noted(&file.notes, "zero all day on 2026-03-18");
}

#[test]
fn a_column_for_each_day_that_closes_with_midnight() {
    let rows =
        lines(24, |at, value| format!("{},{},{value}", clock((at + 1) % 24 * 60), value + 100));
    assert_reads(
        format!("时刻,2026-03-16,2026-03-15\n{rows}"),
        "2026-03-15/60 100..123; 2026-03-16/60 200..223",
    );
}

#[test]
fn columns_that_only_look_like_a_choice() {
    let twice = lines(48, |at, _| format!("row-{at},2026-03-15,{},{}", at % 24, 100 + at % 24));
    assert_reads(format!("id,date,hour,price\n{twice}"), HOURS);
    assert_reads(format!("date,time,price,area\n{}", hours().replacen('\n', ",DK1\n", 1)), HOURS);
    let rows = lines(96, |at, value| format!("2026-03-15,{},{},{value}", at / 4 + 1, at + 1));
    assert_reads(format!("date,hour,period,price\n{rows}"), "2026-03-15/15 100..195");
}
