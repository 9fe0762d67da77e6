//! A unit is understood whole, or refused.

use vppflow_domain::market::{Market, Profile};
use vppflow_files::Options;

use crate::support::*;

/// 10.0 to 12.3, which in hundredths for a kWh are [`HOURS`].
fn tenths(heading: &str) -> String {
    let rows = lines(24, |at, it| format!("2026-03-15 {},{}.{}", clock(at * 60), it / 10, it % 10));
    format!("time,{heading}\n{rows}")
}

fn whole(heading: &str) -> String {
    format!("date,time,{heading}\n{}", hours())
}

fn in_unit(unit: &str) -> Options {
    with(|it| it.unit = Some(unit.into()))
}

#[test]
fn coins_are_hundredths() {
    for (unit, currency) in [
        ("Eurocent/kWh", Some("EUR")),
        ("c€/kWh", Some("EUR")),
        ("€ cents per kWh", Some("EUR")),
        ("snt/kWh", Some("EUR")),
        ("¢/kWh", None),
        ("c/kWh", None),
        ("Rp./kWh", Some("CHF")),
        ("GBp/kWh", Some("GBP")),
        ("p/kWh", Some("GBP")),
        ("gr/kWh", Some("PLN")),
        ("öre/kWh", Some("SEK")),
        ("øre/kWh", None),
    ] {
        assert_eq!(
            assert_reads(tenths(&format!("price ({unit})")), HOURS).currency,
            currency,
            "{unit}"
        );
        assert_reads(format!("Prices in {unit}\n{}", tenths("price")), HOURS);
        assert_reads_with(tenths("price"), &in_unit(unit), HOURS);
    }
}

#[test]
fn a_fields_own_unit_beats_that_of_its_record() {
    let records = cells(24, |at, it| {
        let (time, cents) = (clock(at * 60), format!("{}.{}", it / 10, it % 10));
        format!(
            r#"{{"start": "2026-03-15T{time}", "unit": "Eur/MWh", "price": 1, "priceEurocentPerKWh": {cents}}}"#
        )
    });
    assert_reads_with(format!("[{records}]"), &column("priceEurocentPerKWh"), HOURS);
}

#[test]
fn letters_of_a_place_are_no_coin_and_no_currency() {
    for (heading, currency) in [
        ("price (A$/MWh)", Some("AUD")),
        ("price (NZ$/MWh)", Some("NZD")),
        ("price (R$/MWh)", Some("BRL")),
        ("price (US$/MWh)", Some("USD")),
        ("LBMP ($/MWHr)", Some("USD")),
        ("Price (EUR/MWhe)", Some("EUR")),
        ("Zone A $/MWh", Some("USD")),
        ("Zone C €/MWh", Some("EUR")),
        ("CT price (USD/MWh)", Some("USD")),
        ("price_gr_mwh", None),
    ] {
        assert_eq!(assert_reads(whole(heading), HOURS).currency, currency, "{heading}");
    }
}

#[test]
fn a_shared_sign_is_the_markets_own() {
    let text = whole("price ($/MWh)");
    let market = Market { currency: "AUD".into(), ..Profile::Hubei.into() };
    assert_eq!(
        assert_reads_with(&text, &with(|it| it.market = Some(market)), HOURS).currency,
        Some("AUD")
    );
    assert_eq!(assert_reads_with(&text, &in_unit("CAD/MWh"), HOURS).currency, Some("CAD"));
    assert_refused(read_with(&text, &in_market(Profile::DeLu)), &["USD", "EUR"]);
}

#[test]
fn what_is_not_understood_whole_needs_the_flag() {
    for unit in
        ["bani/kWh", "kEUR/MWh", "k€/MWh", "EUR/100 kWh", "EUR/GJ", "1000 EUR/MWh", "0.01 EUR/kWh"]
    {
        assert_refused(read(tenths(&format!("price ({unit})"))), &["not understood", "--unit"]);
        assert_refused(read_with(tenths("price"), &in_unit(unit)), &["no unit of price"]);
    }
    assert_refused(read(tenths("price_bani_kwh")), &["not understood"]);
    assert_refused(read(format!("Unit: bani/kWh\n{}", tenths("price"))), &["not understood"]);
    assert_reads_with(tenths("price (bani/kWh)"), &in_unit("RON cents/kWh"), HOURS);
}

#[test]
fn a_flag_does_not_overrule_a_heading() {
    for unit in ["EUR/MWh", "EUR/kWh", "MWh", "GBp/kWh"] {
        assert_refused(read_with(tenths("price (ct/kWh)"), &in_unit(unit)), &["--unit says"]);
    }
    assert_reads_with(tenths("price (ct/kWh)"), &in_unit("kWh"), HOURS);
    assert_reads_with(whole("price (EUR/MW)"), &in_unit("EUR/MWh"), HOURS);
}

#[test]
fn watts_and_watt_hours() {
    let table = |heading: &str| format!("date,time,{heading}\n{}", mixed("000"));
    let mut options = at_site("UTC", 60);
    for heading in ["Energy Consumed (Wh)", "load [W]", "power_W", "Wh"] {
        assert_eq!(kwh(table(heading), &options).as_deref(), Ok(MIXED), "{heading}");
    }
    for heading in ["Consumption (K Wh)", "load (k W)"] {
        let text = format!("date,time,{heading}\n{}", mixed(""));
        assert_eq!(kwh(text, &options).as_deref(), Ok(MIXED), "{heading}");
    }
    let flagged = format!("date,time,value,status\n{}", mixed(",W"));
    assert_refused(kwh(flagged, &options), &["names no unit"]);
    options.quantity_unit = Some("kWh".into());
    assert_refused(kwh(table("Energy Consumed (Wh)"), &options), &["says kWh", "is in Wh"]);
    let in_rows = format!("date,time,value,unit\n{}", mixed(",Wh"));
    assert_refused(kwh(in_rows, &options), &["says kWh", "is in Wh"]);
}
