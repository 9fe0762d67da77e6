//! What a table states of all its figures, above its headings or in a column of its own.

use vppflow_domain::kind::Kind;
use vppflow_domain::market::Profile;
use vppflow_files::{Options, inputs};

use crate::support::*;

/// A day under that heading, with the statement in each place where it can be.
fn stating(name: &str, value: &str, heading: &str) -> [String; 3] {
    let plain = format!("date,time,{heading}\n{}", mixed(""));
    [
        format!("Meter,4711\n{name},{value}\n\n{plain}"),
        format!("{name}: {value}\n{plain}"),
        format!("date,time,{heading},{name}\n{}", mixed(&format!(",{value}"))),
    ]
}

#[test]
fn a_zone_is_converted_or_asked_for() {
    let berlin = in_market(Profile::DeLu);
    let hour_later = "2026-03-15/60 ?x1 100..111 100..110; 2026-03-16/60 111 ?x23";
    for (name, zone, expected) in [
        ("Time zone", "UTC", hour_later),
        ("Zeitzone", "Europe/London", hour_later),
        ("Timestamps", "UTC", hour_later),
        ("All times in", "UTC", hour_later),
        ("TZ", "UTC+01:00", MIXED),
        ("UTC offset", "+01:00", MIXED),
        ("Zeitzone", "MEZ", MIXED),
        ("Time zone", "local time", MIXED),
    ] {
        for text in stating(name, zone, "price") {
            assert_reads_with(text, &berlin, expected);
        }
    }
    let london = Options { time_zone: "Europe/London".parse().ok(), ..berlin.clone() };
    for zone in ["EST", "US West", "UTC 1", "(UTC+01:00) Amsterdam"] {
        for text in stating("Time zone", zone, "price") {
            assert_refused(read_with(&text, &berlin), &[zone, "--time-zone"]);
            assert_reads_with(text, &london, hour_later);
        }
    }
    let periods = lines(24, |at, _| format!("2026-03-15,{},{}", at + 1, energy(at)));
    let text = format!("Time zone: UTC\ndate,period,kWh\n{periods}");
    assert_refused(kwh(text, &at_site("Europe/Berlin", 60)), &["days are those of UTC"]);
}

#[test]
fn times_end_their_intervals_if_the_file_says_so() {
    for text in stating("Timestamps", "Interval end", "price") {
        assert_reads(text, "2026-03-14/60 ?x23 100; 2026-03-15/60 101..111 100..111 ?x1");
    }
    assert_reads(&stating("Interval", "1 March to 31 March", "price")[0], MIXED);
}

#[test]
fn a_multiplier_is_refused_unless_it_is_one() {
    let options = at_site("UTC", 60);
    for name in ["Meter constant", "Faktor", "Scale factor", "Wandlerfaktor", "CT"] {
        for factor in ["40", "0.001", "1.000"] {
            for text in stating(name, factor, "Energy (kWh)") {
                assert_refused(kwh(text, &options), &[name, "Multiply"]);
            }
        }
        for text in stating(name, "1", "Energy (kWh)") {
            assert_eq!(kwh(&text, &options).as_deref(), Ok(MIXED), "{text}");
        }
    }
    let text = &stating("Power factor", "0.9", "Energy (kWh)")[0];
    assert_eq!(kwh(text, &options).as_deref(), Ok(MIXED));
}

#[test]
fn the_other_direction_needs_the_flag() {
    let options = at_site("UTC", 60);
    for text in stating("Direction", "Export", "Energy (kWh)") {
        assert_refused(kwh(text, &options), &["Export", "--positive"]);
    }
    for text in stating("Direction", "Import", "Energy (kWh)") {
        assert_eq!(kwh(text, &options).as_deref(), Ok(MIXED));
    }
}

#[test]
fn only_the_markets_currency_is_taken() {
    let berlin = in_market(Profile::DeLu);
    for currency in ["USD", "TRY"] {
        for text in stating("Währung", currency, "price (EUR/MWh)") {
            assert_refused(read_with(text, &berlin), &[currency]);
        }
    }
    for (kind, headings, cells) in [
        (Kind::Adjustment, "date,type,amount,reason", "2026-03-15,FEE,-25,Late"),
        (Kind::Resources, "id,unit,kind,max_mw,cost_per_mwh", "g,u,CHP,1,90"),
    ] {
        let read = |text: String| inputs::read(saved(text).path(), kind, &berlin);
        read(format!("{headings},currency\n{cells},EUR\n")).unwrap();
        assert_refused(read(format!("Currency: USD\n{headings}\n{cells}\n")), &["in USD"]);
        let error = read(format!("{headings},currency\n{cells},USD\n")).unwrap_err().to_string();
        assert!(error.contains("in USD") && !error.contains("--market"), "{error}");
    }
}
