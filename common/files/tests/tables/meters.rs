//! Meters' readings, as grid operators and utilities export them.

use vppflow_domain::kind::Kind;
use vppflow_files::{Options, inputs};

use crate::support::*;

fn table(headings: &str, cells: impl Fn(usize) -> String) -> String {
    format!(
        "time,{headings}\n{}",
        lines(24, |at, _| format!("2026-03-15 {},{}", clock(at * 60), cells(at)))
    )
}

fn picking(name: &str, options: &Options) -> Options {
    Options { quantity_column: Some(name.into()), ..options.clone() }
}

#[test]
fn a_meters_number_is_never_its_reading() {
    let options = Options { quantity_unit: Some("kWh".into()), ..at_site("UTC", 60) };
    for id in ["meter_id", "Meter Number", "Meter", "Zählernummer", "EAN code"] {
        for reading in ["value", "Consumption", "Usage (kWh)"] {
            let text = table(&format!("{id},{reading}"), |at| format!("555012,{}", energy(at)));
            let (days, notes) = site_days(saved(text).path(), &options).unwrap();
            assert_eq!(outline(&days), MIXED, "{id}");
            assert_noted(&notes, &format!("{reading:?}"));
        }
        let unmarked = table(&format!("{id},x7"), |at| format!("555012,{}", energy(at)));
        assert_refused(kwh(&unmarked, &options), &["--quantity-column"]);
        assert_eq!(kwh(&unmarked, &picking("x7", &options)).as_deref(), Ok(MIXED));
    }
    let text = saved(table("meter_id,value", |at| format!("555012,{}", energy(at))));
    let metering = inputs::read(text.path(), Kind::Metering, &options).unwrap();
    assert_eq!(metering.bodies[0]["resources"][0]["metered_mw"]["values"][1], "0.101");
}

#[test]
fn details_above_the_headings_give_the_unit() {
    let rows =
        lines(24, |at, _| format!("\"0555\",3/15/2026,{},60,{1},,{1}", clock(at * 60), energy(at)));
    let text = format!(
        "Title,Hourly export\nUOM,kWh\nMeter Number,Date,Start Time,Duration,Consumption,Generation,Net\n{rows}"
    );
    assert_eq!(kwh(text, &at_site("America/Los_Angeles", 60)).as_deref(), Ok(MIXED));

    let rows = lines(24, |at, _| format!("2026-03-15 {};{}000", clock(at * 60), energy(at)));
    let text = format!("Point;Kind;Since;Unit\n0555;Load curve;15/03/2026;W\nTime;Value\n{rows}");
    assert_eq!(kwh(text, &at_site("UTC", 60)).as_deref(), Ok(MIXED));
}

#[test]
fn a_portuguese_point_is_no_transformer() {
    let text = |detail: &str| {
        format!("{detail}\n\n{}", table("Consumo (kW)", |at| energy(at).to_string()))
    };
    let options = at_site("Europe/Lisbon", 60);
    for detail in ["CPE,PT0002000011112222AB", "Address,Hartford CT 06103"] {
        assert_eq!(kwh(text(detail), &options).as_deref(), Ok(MIXED));
    }
    for detail in ["CT,200/5", "PT ratio,100"] {
        assert_refused(kwh(text(detail), &options), &["Multiply"]);
    }
}

#[test]
fn directions_are_netted_and_registers_added() {
    let options = at_site("UTC", 60);
    type Cells = fn(usize) -> String;
    let tables: [(&str, Cells); 8] = [
        ("Consumo registado (kW),Injeção registada (kW)", |at| format!("{},7", energy(at) + 7)),
        ("Import (kWh),Export (kWh)", |at| format!("{},7", energy(at) + 7)),
        ("Import (kWh),Export (kWh)", |at| format!("{},-7", energy(at) + 7)),
        ("Consumption kWh,Generation kWh,Net kWh", |at| format!("{},7,-1", energy(at) + 7)),
        ("Bezug HT (kWh),Bezug NT (kWh),Einspeisung (Wh)", |at| format!("{},9,9000", energy(at))),
        ("Day (kWh),Night (kWh)", |at| {
            if at < 7 { format!(",{}", energy(at)) } else { format!("{},", energy(at)) }
        }),
        ("A+ (kWh),A- (kWh),R+ (kvarh)", |at| format!("{},7,8", energy(at) + 7)),
        ("1.8.0 (kWh),2.8.0 (kWh)", |at| format!("{},7", energy(at) + 7)),
    ];
    for (headings, cells) in tables {
        assert_eq!(kwh(table(headings, cells), &options).as_deref(), Ok(MIXED), "{headings}");
    }
    let gapped =
        table("Import (kWh),Export (kWh)", |at| format!("5,{}", if at == 3 { "" } else { "1" }));
    assert_refused(kwh(gapped, &options), &["whole day"]);
    assert_refused(kwh(table("Mean (kW),Peak (kW)", |_| "5,9".into()), &options), &["Several"]);
}

#[test]
fn delivered_and_received_are_netted_once_the_flag_says_which_is_which() {
    let options = at_site("UTC", 60);
    let text = table("Delivered (kWh),Received (kWh)", |at| format!("{},3", energy(at) + 3));
    assert_refused(kwh(&text, &options), &["--positive", "netted"]);
    assert_refused(kwh(&text, &picking("Received", &options)), &["--positive"]);
    let options = Options { positive: "consumption".parse().ok(), ..options };
    assert_eq!(kwh(&text, &options).as_deref(), Ok(MIXED));
}

#[test]
fn enedis_gives_watts_at_the_ends_of_intervals() {
    // The file runs on past midnight, so only its layout shows that times are ends.
    let rows = lines(26, |at, _| {
        format!(
            "2026-03-{}T{}:00+01:00;{}000",
            15 + (at + 1) / 24,
            clock((at + 1) % 24 * 60),
            energy(at)
        )
    });
    let text = format!(
        "Identifiant PRM;Type de donnees;Date de debut;Grandeur metier;Unite;Pas en minutes\n\
         01234567890123;Courbe de charge;15/03/2026;Consommation;W;60\nHorodate;Valeur\n{rows}"
    );
    let options = at_site("Europe/Paris", 60);
    assert_eq!(kwh(&text, &options).as_deref(), Ok(MIXED));
    assert_refused(kwh(text.replace("Consommation", "Production"), &options), &["--positive"]);
}

#[test]
fn fluvius_has_a_row_for_each_direction_of_the_register_in_force() {
    for (headings, words) in [
        (
            "From (date);From (time);EAN code;Register;Volume;Unit;Status",
            ["Offtake", "Injection", "Day", "Night"],
        ),
        (
            "Van (datum);Van (tijdstip);EAN-code;Register;Volume;Eenheid;Status",
            ["Afname", "Injectie", "Dag", "Nacht"],
        ),
    ] {
        let rows = lines(24, |at, _| {
            let tariff = words[if (7..22).contains(&at) { 2 } else { 3 }];
            let start = format!("04-03-2026;{}:00;=\"541400000000000001\"", clock(at * 60));
            format!(
                "{start};{} {tariff};{},500;kWh;Read\n{start};{} {tariff};0,500;kWh;Estimated",
                words[0],
                energy(at),
                words[1]
            )
        });
        let (text, options) = (format!("{headings}\n{rows}"), at_site("Europe/Brussels", 60));
        assert_eq!(kwh(&text, &options), Ok(MIXED.replace("03-15", "03-04")));
        let offtake = kwh(&text, &picking(words[0], &options));
        assert_eq!(offtake.as_deref(), Ok("2026-03-04/60 100.5..111.5 100.5..111.5"));
    }
}

#[test]
fn fluvius_leaves_a_zero_unwritten() {
    let rows = lines(24, |at, _| {
        let start = format!("15-03-2026;{}:00;541400000000000001", clock(at * 60));
        format!(
            "{start};Afname Dag;{},0;kWh;Gevalideerd\n{start};Injectie Dag;{};kWh;Geen verbruik",
            energy(at),
            if at == 0 { "0,0" } else { "" }
        )
    });
    let text =
        format!("Van Datum;Van Tijdstip;EAN;Register;Volume;Eenheid;Validatiestatus\n{rows}");
    let options = at_site("Europe/Brussels", 60);
    assert_eq!(kwh(&text, &options).as_deref(), Ok(MIXED));
    let unread = text.replace("Geen verbruik", "Geen gegevens");
    assert_refused(kwh(unread, &options), &["whole day", "2026-03-15"]);
}

#[test]
fn esb_networks_lists_the_latest_end_first() {
    let rows = lines(24, |back, _| {
        let (at, point) = (23 - back, "10000000001,31000001");
        let end = format!("{:02}-03-2026 {}", 4 + (at + 1) / 24, clock((at + 1) % 24 * 60));
        format!(
            "{point},{},Active Import Interval (kW),{end}\n{point},2,Active Export Interval (kW),{end}",
            energy(at) + 2
        )
    });
    let text =
        format!("MPRN,Meter Serial Number,Read Value,Read Type,Read Date and End Time\n{rows}");
    assert_eq!(kwh(text, &at_site("Europe/Dublin", 60)), Ok(MIXED.replace("03-15", "03-04")));
}

#[test]
fn headings_in_other_languages() {
    let options = at_site("Europe/Madrid", 60);
    let rows = lines(24, |at, _| format!("ES01;15/03/2026;{};{},0;R", at + 1, energy(at)));
    assert_eq!(
        kwh(format!("CUPS;Fecha;Hora;Consumo_kWh;Metodo\n{rows}"), &options).as_deref(),
        Ok(MIXED)
    );
    // The column of units marks the one column of figures, and a long number is no figure.
    let text = table("Målepunkt,Mængde,Måleenhed", |at| {
        format!("571300000000000001,{},KWH", energy(at))
    });
    assert_eq!(kwh(text, &options).as_deref(), Ok(MIXED));
}

/// A datastream with a day of half hours.
fn stream(nmi: &str, suffix: &str, unit: &str, reading: impl Fn(usize) -> usize) -> String {
    let readings = cells(48, |at, _| reading(at).to_string());
    format!(
        "200,{nmi},E1E2B1Q1,1,{suffix},N1,M1,{unit},30,\n300,20260315,{readings},A,,,20260316040000,\n"
    )
}

#[test]
fn nem12_nets_the_datastreams_of_one_point() {
    const HALF_HOURS: &str = "2026-03-15/30 100..111 100..111 100..111 100..111";
    let file = |streams: &str| format!("100,NEM12,202603160400,FROM,TO\n{streams}900\n");
    let options = at_site("Australia/Brisbane", 30);
    let sole = stream("6100000001", "E1", "KWH", energy);
    assert_eq!(kwh(file(&sole), &options).as_deref(), Ok(HALF_HOURS));
    assert_eq!(kwh(&sole, &options).as_deref(), Ok(HALF_HOURS));

    let others = [("E2", "Wh", 3000), ("B1", "kWh", 3), ("Q1", "kVArh", 50)];
    let all =
        sole.clone() + &others.map(|(it, unit, n)| stream("6100000001", it, unit, |_| n)).concat();
    assert_eq!(kwh(file(&all), &options).as_deref(), Ok(HALF_HOURS));
    let two_points = file(&(all + &stream("6100000002", "E1", "kWh", |_| 9)));
    assert_refused(kwh(&two_points, &options), &["Several", "6100000002"]);
    assert_eq!(kwh(&two_points, &picking("6100000001", &options)).as_deref(), Ok(HALF_HOURS));

    let partly_null = sole.replace(",A,", ",V,") + "400,1,47,A,,\n400,48,48,N,,\n";
    assert_refused(kwh(file(&partly_null), &options), &["whole day"]);
    assert_refused(kwh(file(&sole.replace(",111,A", ",A")), &options), &["row 3", "48 readings"]);
    assert_refused(kwh(file(&sole).replace("NEM12", "NEM13"), &options), &["NEM13"]);
}

#[test]
fn green_button_follows_its_links_to_each_unit_and_direction() {
    // Midnight of 2026-03-15 in New York.
    let start = |at: usize| 1_773_547_200 + at * 3600;
    let channel = |id: u8, kind: &str, value: fn(usize) -> usize| {
        let readings = lines(24, |at, _| {
            let period = format!("<e:duration>3600</e:duration><e:start>{}</e:start>", start(at));
            format!(
                "<e:IntervalReading><e:timePeriod>{period}</e:timePeriod><e:value>{}</e:value></e:IntervalReading>",
                value(at)
            )
        });
        let own = format!("UsagePoint/1/MeterReading/{id}");
        format!(
            r#"<entry><link rel="self" href="{own}/IntervalBlock/1"/><content><e:IntervalBlock>{readings}</e:IntervalBlock></content></entry>
            <entry><link rel="self" href="{own}"/><title/><link rel="related" href="ReadingType/{id}"/><content><e:MeterReading/></content></entry>
            <entry><link rel="self" href="ReadingType/{id}"/><content><e:ReadingType>{kind}</e:ReadingType></content></entry>"#
        )
    };
    let kind = |flow, power, uom| {
        format!(
            "<e:flowDirection>{flow}</e:flowDirection><e:powerOfTenMultiplier>{power}</e:powerOfTenMultiplier><e:uom>{uom}</e:uom>"
        )
    };
    let feed = |entries: &str| {
        format!(
            r#"<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:e="http://naesb.org/espi">{entries}</feed>"#
        )
    };
    let therms = channel(3, &kind(1, 0, 169), |_| 5);
    let entries = channel(1, &kind(1, 3, 72), |at| energy(at) + 2)
        + &channel(2, &kind(19, -1, 72), |_| 20_000);
    let options = at_site("America/New_York", 60);
    assert_eq!(kwh(feed(&(entries + &therms)), &options).as_deref(), Ok(MIXED));
    assert_refused(kwh(feed(&therms), &options), &["no electric energy"]);
}
