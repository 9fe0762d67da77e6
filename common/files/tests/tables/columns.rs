//! Which figures are the prices, and in what unit.

use vppflow_domain::market::Profile;
use vppflow_files::DecimalMark;

use crate::support::*;

/// Column `n` after the time has the values from `100 × (n + 1)` on.
fn table(headings: &[&str]) -> String {
    let rows = lines(24, |at, value| {
        format!(
            "2026-03-15 {},{}",
            clock(at * 60),
            cells(headings.len(), |n, _| (value + 100 * n).to_string())
        )
    });
    format!("time,{}\n{rows}", headings.join(","))
}

#[test]
fn prices_are_found_among_other_figures() {
    for headings in [
        ["Day-ahead price", "Real-time price", "Price spread", "Load"],
        ["日前", "实时", "负荷", "序号"],
        ["da_price", "rt_price", "price_forecast", "intraday price"],
        ["Deutschland/Luxemburg [€/MWh]", "reBAP [€/MWh]", "Menge [MWh]", "Last [MW]"],
    ] {
        let file = assert_reads(table(&headings), HOURS);
        assert_eq!(outline(&file.real_time), "2026-03-15/60 200..223", "{headings:?}");
        assert!(file.drivers.is_empty());
    }
    let (times, values) = (cells(24, |at, _| clock(at * 60)), cells(24, |_, it| it.to_string()));
    assert_refused(read(format!("系统负荷\n日期,{times}\n2026-03-15,{values}")), &["--column"]);
    assert_refused(read(table(&["Load (MW)"])), &["--column", "\"Load (MW)\""]);
}

#[test]
fn several_prices_need_a_choice() {
    let text = table(&["North DA price", "South DA price", "North RT price", "South RT price"]);
    assert_refused(read(&text), &["\"North DA price\", \"South DA price\"", "--column"]);
    for name in ["south da price", "South", "C"] {
        let file = assert_reads_with(
            &text,
            &with(|it| it.column = Some(name.into())),
            "2026-03-15/60 200..223",
        );
        assert_eq!(outline(&file.real_time), "2026-03-15/60 400..423");
    }
    assert_refused(
        read_with(&text, &with(|it| it.column = Some("East".into()))),
        &["\"East\"", "--column"],
    );
}

#[test]
fn areas_in_rows_are_a_choice_too() {
    let rows = lines(24, |at, value| {
        format!("2026-03-15 {0},DK1,7\n2026-03-15 {0},DK2,{value}", clock(at * 60))
    });
    let text = format!("time,market,price\n{rows}");
    assert_refused(read(&text), &["\"DK1 price\", \"DK2 price\"", "--column"]);
    assert_reads_with(&text, &with(|it| it.column = Some("DK2".into())), HOURS);
}

#[test]
fn forecasts_are_drivers_and_actuals_never() {
    let file = assert_reads(
        table(&["price", "Load forecast", "Load actual", "Wind forecast error", "光伏超短期预测"]),
        HOURS,
    );
    assert_eq!(
        file.drivers.keys().map(|name| name.as_str()).collect::<Vec<_>>(),
        ["Load forecast"]
    );
    assert_eq!(file.drivers["Load forecast"][0].values[1], "201".parse().ok());
}

#[test]
fn prices_become_prices_for_a_mwh() {
    assert_reads(
        format!(
            "date,time,Preis (ct/kWh)\n{}",
            lines(24, |at, it| format!("15.03.2026,{at}:00,{}.{}", it / 10, it % 10))
        ),
        HOURS,
    );
    let small = hours().replace(":00,", ":00,0.");
    assert_reads(format!("单位：元/千瓦时\n日期,时刻,电价\n{small}"), HOURS);
    assert_reads(format!("date,time,price\n{}", small.replace('\n', " CNY/kWh\n")), HOURS);

    let unnamed = format!("date,time,price\n{small}");
    assert_refused(read(&unnamed), &["kWh", "--unit"]);
    assert_reads_with(&unnamed, &with(|it| it.unit = Some("CNY/kWh".into())), HOURS);
    let in_cents = format!("date,time,price (cents)\n{}", hours().replace(":00,1", ":00,0.1"));
    let file = read_with(in_cents, &with(|it| it.unit = Some("kWh".into()))).unwrap();
    assert_eq!(file.day_ahead[0].values[23], "1.23".parse().ok());
    let mixed = format!("date,time,price (EUR/MWh)\n{}", hours().replace(",103", ",0.103 EUR/kWh"));
    assert_refused(read(mixed), &["row 5, column C", "unit"]);
}

#[test]
fn a_mark_that_may_be_either_is_never_guessed() {
    let text = "Datum;Zeit;Preis\n15.03.2026;00:00;1.234\n15.03.2026;01:00;100\n";
    assert_refused(read(text), &["row 2, column C", "--decimal"]);
    assert_reads_with(
        text,
        &with(|it| it.decimal = Some(DecimalMark::Point)),
        "2026-03-15/60 1.234 100 ?x22",
    );
    assert_reads(text.replace(";100", ";99,5"), "2026-03-15/60 1234 99.5 ?x22");
    assert_refused(
        read(text.replace(";100", ";99,5").replace("1.234", "1.5")),
        &["row 3, column C", "decimal point"],
    );
}

#[test]
fn a_file_suggests_its_market() {
    let profile = |heading| read(table(&[heading])).unwrap().profile;
    assert_eq!(profile("山西日前电价"), Some(Profile::Shanxi));
    assert_eq!(profile("price EUR/MWh"), Some(Profile::DeLu));
    assert_eq!(profile("price"), None);
}

#[test]
fn a_named_market_picks_its_own_column() {
    let text = table(&["Deutschland/Luxemburg [€/MWh]", "Belgien [€/MWh]"]);
    assert_refused(read(&text), &["--column"]);
    assert_reads_with(&text, &in_market(Profile::DeLu), HOURS);
}

#[test]
fn a_title_gives_a_unit_only_if_it_is_that_of_a_price() {
    for title in [
        "导出时间：2026年4月1日 10时30分",
        "Times in CT",
        "Income of a 10 MW battery in EUR",
        "A 500 kWh battery",
    ] {
        assert_reads(format!("{title}\n{}", table(&["price"])), HOURS);
    }
}

#[test]
fn a_column_that_nothing_marks_is_no_price() {
    let text = table(&["humidity"]);
    assert_refused(read(&text), &["--column", "\"humidity\""]);
    assert_reads_with(&text, &column("humidity"), HOURS);
    assert_reads(format!("Spot prices\n{}", table(&["Oslo"])), HOURS);
    assert_reads(table(&["value", "meter_id"]), HOURS);
    assert_refused(read(table(&["IDA1 (EUR/MWh)"])), &["--column"]);
}

#[test]
fn the_only_area_can_be_named() {
    let rows = lines(24, |at, value| format!("2026-03-15,{},NO2,{value}", at + 1));
    let text = format!("Date,Hour,Area,Price\n{rows}");
    assert_reads_with(&text, &column("NO2"), HOURS);
    assert_refused(read_with(&text, &column("NO1")), &["\"NO1\""]);
}

#[test]
fn imbalance_prices_stand_alone() {
    for others in [["BalancingPriceUpEUR", "BalancingPriceDownEUR"], ["Up price", "Down price"]] {
        let text = table(&["ImbalancePriceEUR", "ImbalanceMWh", others[0], others[1]]);
        let options = with(|it| it.real_time_column = Some("ImbalancePriceEUR".into()));
        assert_eq!(outline(&assert_reads_with(text, &options, "").real_time), HOURS);
    }
    let file = assert_reads(table(&["Imbalance price", "Balancing price up"]), "");
    assert_eq!(outline(&file.real_time), HOURS);
}

#[test]
fn hourly_prices_in_rows_of_quarter_hours() {
    let day = |day, price: fn(usize) -> Option<usize>| {
        lines(96, |at, _| {
            let price = price(at).map_or("-".into(), |price| format!("{price},00"));
            format!("{day}.03.2026 {};{price}", clock(at * 15))
        })
    };
    let hourly = day(15, |at| (at % 4 == 0).then_some(100 + at / 4));
    let gapped = day(16, |at| (at == 0 || at > 3).then_some(100 + at));
    let text = format!("Datum von;Preis [€/MWh]\n{hourly}{gapped}");
    let file = assert_reads(text, &format!("{HOURS}; 2026-03-16/15 100 ?x3 104..195"));
    assert_noted(&file.notes, "holds for all of it on 2026-03-15.");
}
