//! Prices in their publishers' own formats, and layouts that users write.

use encoding_rs::SHIFT_JIS;
use vppflow_files::Options;

use crate::support::*;

/// The end of an interval of 2026-03-15, as AEMO writes it.
fn end_of(at: usize, minutes: usize) -> String {
    let minute = (at + 1) * minutes;
    format!("2026/03/{} {}:00", 15 + minute / 1440, clock(minute % 1440))
}

#[test]
fn aemo_ends_its_intervals_even_in_a_month_so_far() {
    let rows = lines(290, |at, value| format!("QLD1,{},6000,{value},TRADE", end_of(at, 5)));
    let text = format!("REGION,SETTLEMENTDATE,TOTALDEMAND,RRP,PERIODTYPE\n{rows}");
    let file = assert_reads(text, "2026-03-15/5 100..387; 2026-03-16/5 388..389 ?x286");
    assert_eq!(file.currency, Some("AUD"));
    assert_eq!(file.time_zone(), "Australia/Brisbane".parse().ok());

    let rows = lines(50, |at, value| format!("{},{value}", end_of(at, 30)));
    assert_reads(
        format!("SETTLEMENTDATE,price\n{rows}"),
        "2026-03-15/30 100..147; 2026-03-16/30 148..149 ?x46",
    );
}

#[test]
fn the_prices_among_the_tables_of_mms_files() {
    let report = |at, value| {
        let end = end_of(at, 30);
        format!(
            "C,NEMP.WORLD,DISPATCHIS,AEMO,PUBLIC,2026/03/16,04:00:00,1\n\
             I,DISPATCH,REGIONSUM,9,SETTLEMENTDATE,REGIONID,TOTALDEMAND\n\
             D,DISPATCH,REGIONSUM,9,\"{end}\",TAS1,900\n\
             I,DISPATCH,PRICE,5,SETTLEMENTDATE,REGIONID,INTERVENTION,RRP,RAISE6SECRRP,LASTCHANGED\n\
             D,DISPATCH,PRICE,5,\"{end}\",TAS1,0,{value},1,\"2026/03/16 04:00:00\"\n\
             D,DISPATCH,PRICE,5,\"{end}\",TAS1,1,9999,1,\"2026/03/16 04:00:00\"\n\
             D,DISPATCH,PRICE,5,\"{end}\",VIC1,0,7,1,\"2026/03/16 04:00:00\"\n\
             C,\"END OF REPORT\",8"
        )
    };
    let text = lines(48, report);
    assert_refused(read(&text), &["\"TAS1 RRP\", \"VIC1 RRP\"", "--column"]);
    for name in ["TAS1", "TAS1 RRP"] {
        assert_reads_with(&text, &column(name), "2026-03-15/30 100..147");
    }
    let broken = text.replace("TAS1,0,101", "TAS1,0,x");
    assert_refused(read_with(broken, &column("TAS1")), &["row 13, column H"]);
}

/// A series for 2026-03-15 in Central Europe.
fn series(sequence: u8, curve: &str, minutes: u8, points: &[(u8, u16)]) -> String {
    let point = |(at, price): &(u8, u16)| {
        format!("<Point><position>{at}</position><price.amount>{price}</price.amount></Point>")
    };
    let tag = "classificationSequence_AttributeInstanceComponent.position";
    format!(
        "<TimeSeries><currency_Unit.name>PLN</currency_Unit.name><{tag}>{sequence}</{tag}>\
         <price_Measure_Unit.name>MWH</price_Measure_Unit.name><curveType>{curve}</curveType><Period>\
         <timeInterval><start>2026-03-14T23:00Z</start><end>2026-03-15T23:00Z</end></timeInterval>\
         <resolution>PT{minutes}M</resolution>{}</Period></TimeSeries>",
        String::from_iter(points.iter().map(point))
    )
}

fn a44(series: &str) -> String {
    format!("<Publication_MarketDocument><type>A44</type>{series}</Publication_MarketDocument>")
}

#[test]
fn entsoe_leaves_out_points_that_repeat() {
    let points = Vec::from_iter((1..=23).filter(|&at| at != 3).map(|at| (at, 99 + u16::from(at))));
    let (repeating, plain) = (series(1, "A03", 60, &points), series(1, "A01", 60, &points));
    let expected = "2026-03-15/60 100..101 101 103..122 122";
    assert_eq!(assert_reads(a44(&repeating), expected).currency, Some("PLN"));
    assert_reads(a44(&plain), "2026-03-15/60 100..101 ?x1 103..122 ?x1");

    let both = a44(&(repeating.clone() + &series(2, "A03", 15, &[(1, 7)])));
    assert_refused(read(&both), &["Sequence 1", "Sequence 2", "--column"]);
    for text in [both, a44(&repeating)] {
        assert_reads_with(text, &column("Sequence 1"), expected);
    }
    assert_refused(read(a44(&series(1, "A03", 60, &[(25, 1)]))), &["past its end"]);
    assert_refused(read(a44(&repeating).replace("A44", "A65")), &["A65", "A44"]);
    assert_refused(read(&a44(&repeating)[..600]), &["XML"]);
    let endless = a44(&repeating).replace("2026-03-15T23", "9026-03-15T23");
    assert_refused(read(endless), &["4000000 cells"]);
}

/// An hour of 2026-03-15 in UTC, where clocks are that many hours behind.
fn utc(at: usize, behind: usize) -> (usize, usize) {
    (15 + (at + behind) / 24, (at + behind) % 24)
}

#[test]
fn caiso_has_rows_for_each_part_of_a_price() {
    let rows = lines(24, |at, value| {
        let (day, hour) = utc(at, 7);
        let start = format!("2026-03-{day}T{hour:02}:00:00-00:00,2026-03-15,{},HUB,DAM", at + 1);
        format!("{start},MCC,LMP_CONG_PRC,1,3,2\n{start},LMP,LMP_PRC,1,{value},1")
    });
    let text = format!(
        "INTERVALSTARTTIME_GMT,OPR_DT,OPR_HR,NODE,MARKET_RUN_ID,LMP_TYPE,XML_DATA_ITEM,POS,MW,GROUP\n{rows}"
    );
    assert_eq!(assert_reads(&text, HOURS).currency, Some("USD"));
    assert_eq!(outline(&assert_reads(text.replace("DAM", "RTM"), "").real_time), HOURS);
}

#[test]
fn pjm_keeps_the_rows_that_it_has_corrected() {
    let rows = lines(24, |at, value| {
        let (day, hour) = utc(at, 4);
        let start = format!(
            "3/{day}/2026 {}:00:00 {}",
            (hour + 11) % 12 + 1,
            if hour < 12 { "AM" } else { "PM" }
        );
        format!("{start},1,HUB,5,{value},True\n{start},1,HUB,5,9999,False")
    });
    let headings = "datetime_beginning_utc,pnode_id,pnode_name,system_energy_price_da,total_lmp_da,row_is_current";
    let file = assert_reads(format!("{headings}\n{rows}"), HOURS);
    assert_eq!(file.time_zone(), "America/New_York".parse().ok());
}

#[test]
fn jepx_in_shift_jis() {
    let rows = lines(48, |at, it| format!("2026/03/15,{},5000,0.{it},0.{}", at + 1, it + 100));
    let headings =
        "受渡日,時刻コード,約定総量(kWh),システムプライス(円/kWh),エリアプライス関西(円/kWh)";
    let text = format!("{headings}\n{rows}");
    let bytes = SHIFT_JIS.encode(&text).0;
    assert_eq!(assert_reads(&bytes, "2026-03-15/30 100..147").currency, Some("JPY"));
    assert_reads_with(&bytes, &column("関西"), "2026-03-15/30 200..247");
}

#[test]
fn a_user_writes_a_layout() {
    let rows = lines(24, |at, it| {
        format!("03/04/2026;{};F;{},{};5\n03/04/2026;{0};P;1;5", at + 1, it / 10, it % 10)
    });
    let text = format!("Giorno;Ora;Stato;PUN;Altro\n{rows}");
    let toml = "time = ['Giorno', 'Ora']\nonly = { Stato = 'F' }\n\n\
        [flags]\ncolumn = 'PUN'\nunit = 'ct/kWh'\ndate_order = 'dmy'\n";
    let read_by = |toml: &str, options: Options| {
        let layout = saved(toml);
        let layout = Some(layout.path().display().to_string());
        read_with(&text, &Options { layout, ..options }).map(|file| outline(&file.day_ahead))
    };
    assert_refused(read(&text), &["--date-order"]);
    assert_eq!(read_by(toml, Options::default()).as_deref(), Ok("2026-04-03/60 100..123"));
    let overruled = read_by(toml, with(|it| it.date_order = "mdy".parse().ok()));
    assert_eq!(overruled.as_deref(), Ok("2026-03-04/60 100..123"));
    assert_refused(
        read_by(&toml.replace("unit", "units"), Options::default()),
        &["line 6", "units"],
    );
    for (from, to, cause) in [
        ("Stato =", "Stat =", "\"Stat\", which the table lacks"),
        ("'Ora'", "'Ore'", "\"Ore\", which the table lacks"),
        ("only", "keys = ['Zona']\nonly", "\"Zona\", which the table lacks"),
        ("only", "prices = ['PUN', 'MGP']\nonly", "named \"MGP\""),
        ("'F'", "'X'", "only rows with Stato = \"X\""),
    ] {
        assert_refused(read_by(&toml.replace(from, to), Options::default()), &[cause]);
    }

    let named = |name: &str| read_with(&text, &with(|it| it.layout = Some(name.into())));
    assert_refused(named("aemo"), &["SETTLEMENTDATE", "lacks"]);
    assert_refused(named("aemmo"), &["aemo, ", "pjm"]);
}

#[test]
fn reserve_prices_are_refused_as_such() {
    let text = "DATE_FROM,PRODUCT,CAPACITY_PRICE_[EUR/MW]\n2026-03-15,POS_00_04,12.5\n";
    assert_refused(read(text), &["reserve capacity"]);
}
