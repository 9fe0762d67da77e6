//! Zones, clock changes, and a market's own days. In 2026 Europe's clocks go from 02:00 to 03:00
//! on 29 March, and from 03:00 to 02:00 on 25 October.

use vppflow_domain::market::{Market, Profile};

use crate::support::*;

const SPRING: &str = "2026-03-29/60 100..122";
const AUTUMN: &str = "2026-10-25/60 100..124";

fn day(date: &str, hours: impl IntoIterator<Item = usize>) -> String {
    let hours: Vec<_> = hours.into_iter().collect();
    let rows = lines(hours.len(), |at, value| format!("{date} {},{value}", clock(hours[at] * 60)));
    format!("time,price\n{rows}")
}

/// Hourly from that instant, in UTC.
fn from_utc(start: &str, count: usize, suffix: &str) -> String {
    let start: vppflow_domain::time::Timestamp = start.parse().unwrap();
    lines(count, |at, value| {
        format!("{},{value}", start.plus_minutes(at as i64 * 60)).replace('Z', suffix)
    })
}

#[test]
fn local_times_show_their_clock_changes() {
    assert_reads(day("2026-03-29", (0..2).chain(3..24)), SPRING);
    assert_reads(day("2026-10-25", (0..3).chain(2..24)), AUTUMN);
    assert_noted(
        &assert_reads(day("2026-10-25", (0..2).chain(1..24)), AUTUMN).notes,
        "Europe/London",
    );
    let lettered = day("2026-10-25", (0..3).chain(2..24)).replacen("02:00", "2A:00", 1);
    assert_reads(lettered.replace("02:00", "2B:00"), AUTUMN);
    assert_reads(day("2026-11-01", (0..2).chain(1..24)), "2026-11-01/60 100..124");
}

#[test]
fn an_interval_that_ends_as_clocks_change_has_either_name() {
    assert_reads(day("2026-03-29", (1..3).chain(4..25)), SPRING);
    assert_reads(day("2026-03-29", (1..2).chain(3..25)), SPRING);
    assert_reads(day("2026-10-25", (1..4).chain(3..25)), AUTUMN);
    assert_reads(day("2026-10-25", (1..3).chain(2..25)), AUTUMN);
}

#[test]
fn the_newest_row_may_come_first() {
    let text = day("2026-10-25", (0..3).chain(2..24));
    let rows: Vec<_> = text.lines().skip(1).collect();
    assert_reads(
        format!("time,price\n{}", rows.into_iter().rev().collect::<Vec<_>>().join("\n")),
        AUTUMN,
    );
}

#[test]
fn hours_3a_and_3b() {
    let later = |first: usize| cells(21, move |at, _| (first + at).to_string());
    let text = format!(
        "Delivery day,Hour 1,Hour 2,Hour 3A,Hour 3B,{}\n29/03/2026,100,101,,,{}\n30/03/2026,100,101,102,,{}\n25/10/2026,100,101,102,103,{}\n",
        cells(21, |at, _| format!("Hour {}", at + 4)),
        later(102),
        later(103),
        later(104),
    );
    let expected = format!("{SPRING}; 2026-03-30/60 100..123; {AUTUMN}");
    assert_reads(&text, &expected);
    assert_reads_with(&text, &in_market(Profile::DeLu), &expected);
}

#[test]
fn instants_are_cut_into_the_markets_days() {
    let text = format!("time,price EUR/MWh\n{}", from_utc("2026-10-24T22:00:00Z", 25, "Z"));
    assert_noted(&assert_reads(text, AUTUMN).notes, "converted to Europe/Berlin");
    let unmarked = from_utc("2026-03-14T16:00:00Z", 24, "");
    assert_reads_with(format!("time (UTC),price\n{unmarked}"), &in_market(Profile::Hubei), HOURS);
    let mut options = in_market(Profile::Hubei);
    options.time_zone = "UTC".parse().ok();
    assert_reads_with(format!("time,price\n{unmarked}"), &options, HOURS);
}

#[test]
fn a_day_of_utc_is_not_taken_for_ends_of_intervals() {
    let text = format!("time,price EUR/MWh\n{}", from_utc("2026-01-10T00:00:00Z", 24, "Z"));
    assert_reads(text, "2026-01-10/60 ?x1 100..122; 2026-01-11/60 123 ?x23");
}

#[test]
fn hours_from_one_to_midnight_with_offsets_are_not_taken_for_ends() {
    let hour =
        |at: usize| format!("2026-03-{}T{}:00+02:00", 15 + at / 23, clock((at + 1) % 24 * 60));
    let text = format!("time,price\n{}", lines(24, |at, value| format!("{},{value}", hour(at))));
    assert_reads_with(&text, &in_market(Profile::DeLu), HOURS);
    assert_refused(read(&text), &["01:00 to 00:00", "--labels"]);
    assert_reads_with(&text, &with(|it| it.labels = "end".parse().ok()), HOURS);
}

#[test]
fn a_heading_gives_its_offset_from_utc() {
    let rows = |start| from_utc(start, 24, "");
    // Midnight in Shanghai is 16:00 in UTC.
    for (zone, start) in [("UTC-5", "2026-03-14T11:00:00Z"), ("GMT+10:00", "2026-03-15T02:00:00Z")]
    {
        let text = format!("start ({zone}),price\n{}", rows(start));
        assert_reads_with(text, &in_market(Profile::Hubei), HOURS);
    }
    let text = format!("start_utc,price\n{}", rows("2026-03-14T16:00:00Z"));
    assert_reads_with(text, &with(|it| it.time_zone = "Asia/Shanghai".parse().ok()), HOURS);
}

#[test]
fn quarter_hours_that_reach_the_skipped_hour_are_ends() {
    let quarters: Vec<_> = (0..=8).chain(13..96).collect();
    let rows = lines(92, |at, value| format!("2026-03-29 {},{value}", clock(quarters[at] * 15)));
    let expected = "2026-03-28/15 ?x95 100; 2026-03-29/15 101..191 ?x1";
    assert_reads_with(format!("time,price\n{rows}"), &in_market(Profile::DeLu), expected);
}

#[test]
fn offsets_alone_give_the_days() {
    let rows = lines(25, |at, value| {
        let (hour, offset) = if at < 3 { (at, 2) } else { (at - 1, 1) };
        format!("2026-10-25 {}:00+0{offset}:00,{value}", clock(hour * 60))
    });
    let file = assert_reads(format!(",0\n{rows}"), AUTUMN);
    assert_refused(file.fitted_to(&Profile::Hubei.into()), &["Europe/Berlin", "--market"]);
}

#[test]
fn a_file_that_ignores_clock_changes_is_fitted_by_the_wall_clock() {
    let text = day("2026-03-29", 0..24) + &day("2026-10-25", 0..24);
    let file = read_with(text, &in_market(Profile::DeLu)).unwrap();
    assert_noted(&file.notes, "--time-zone");
    let file = file.fitted_to(&Market { interval_minutes: 60, ..Profile::DeLu.into() }).unwrap();
    assert_eq!(
        outline(&file.day_ahead),
        "2026-03-29/60 100..101 103..123; 2026-10-25/60 100..102 ?x1 103..123"
    );
}

#[test]
fn prices_are_spread_or_averaged_to_the_markets_interval() {
    let market = Market::from(Profile::Hubei);
    let file = read(hours().replace(",123", ",1300")).unwrap().fitted_to(&market).unwrap();
    assert_eq!(
        file.day_ahead[0].values[2..6],
        [100, 100, 101, 101].map(|it| it.to_string().parse().ok())
    );
    assert_eq!(file.day_ahead[0].check_fits(&market.day(file.day_ahead[0].date), ""), Ok(()));
    assert_noted(&file.notes, "0 to 1200, and kept: 4 prices");

    let text = "time,price\n2026-03-15 00:00,10\n2026-03-15 00:05,10\n2026-03-15 00:10,12\n2026-03-15 00:15,50\n";
    assert_eq!(
        outline(&read(text).unwrap().fitted_to(&market).unwrap().day_ahead),
        "2026-03-15/15 10.667 ?x95"
    );
}

#[test]
fn another_markets_file_is_refused() {
    let hubei = Market::from(Profile::Hubei);
    let in_euros = read(format!("date,time,price (€/MWh)\n{}", hours())).unwrap();
    assert_refused(in_euros.fitted_to(&hubei), &["EUR", "CNY", "--market"]);
    let long_day = read(day("2026-10-25", (0..3).chain(2..24))).unwrap();
    assert_refused(long_day.fitted_to(&hubei), &["25 intervals", "--market"]);
}
