//! Tables of awards, contracts, meter readings and prices, as the bodies that a pool takes.

use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::input::{Award, Contract, Metering, Prices};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Profile;
use vppflow_files::inputs::{self, Inputs};
use vppflow_files::{FileError, Options, Positive};

use crate::support::*;

fn read_as(kind: Kind, text: &str, options: &Options) -> Result<Inputs, FileError> {
    inputs::read(saved(text).path(), kind, options)
}

fn in_hubei(kind: Kind, text: &str) -> Result<Vec<Value>, FileError> {
    let bodies = read_as(kind, text, &in_market(Profile::Hubei))?.bodies;
    for body in &bodies {
        let taken = match kind {
            Kind::Award => Award::deserialize(body).map(drop),
            Kind::Contract => Contract::deserialize(body).map(drop),
            Kind::Metering => Metering::deserialize(body).map(drop),
            _ => Prices::deserialize(body).map(drop),
        };
        taken.unwrap();
    }
    Ok(bodies)
}

/// 2026-03-15 by the hour, with the same cells after each time.
fn alike(cells: &str) -> String {
    lines(24, |at, _| format!("2026-03-15 {},{cells}", clock(at * 60)))
}

fn flat(value: &str) -> Value {
    json!({"interval_minutes": 15, "date": "2026-03-15", "values": vec![value; 96]})
}

#[test]
fn an_award_in_any_unit_is_energy_for_the_markets_interval() {
    let expected = json!({"market_date": "2026-03-15", "awarded_mwh": flat("-2.500"), "clearing_price_per_mwh": flat("421.5")});
    for (headings, cells) in [
        ("awarded_mwh,clearing_price_yuan_per_mwh", "-10,421.5"),
        ("申报电力(MW),中标电力(MW),申报价格,出清电价,金额(元)", "-12,-10,500,421.5,-4215"),
        ("Menge [kWh],Preis", "-10000,421.5"),
    ] {
        let bodies = in_hubei(Kind::Award, &format!("time,{headings}\n{}", alike(cells)));
        assert_eq!(bodies, Ok(vec![expected.clone()]), "{headings}");
    }
}

#[test]
fn an_award_has_a_body_for_each_day_with_its_bids_digest() {
    let (one, two) = ("a".repeat(64), "b".repeat(64));
    let later = alike(&format!("1,300,{two}")).replace("03-15", "03-16");
    let text =
        format!("time,mw,price,bid_proposal_digest\n{later}{}", alike(&format!("1,300,{one}")));
    let bodies = in_hubei(Kind::Award, &text).unwrap();
    let heads: Vec<_> = bodies
        .iter()
        .map(|body| json!([body["market_date"], body["bid_proposal_digest"]]))
        .collect();
    assert_eq!(heads, [json!(["2026-03-15", one]), json!(["2026-03-16", two])]);
}

#[test]
fn a_gap_is_refused_where_it_is() {
    let text = format!("time,awarded_mwh,price\n{}", alike("4,300"));
    let award = |from, to| in_hubei(Kind::Award, &text.replace(from, to));
    assert_refused(award("03:00,4,", "03:00,,"), &["row 5, column B", "write 0"]);
    assert_refused(award("03:00,4,300", "03:00,4,n/a"), &["row 5, column C"]);
    assert_refused(award("2026-03-15 03:00,4,300\n", ""), &["near row 4, column B", "03:00"]);
    assert_refused(award(",price", ",remark"), &["price", "--column"]);
}

#[test]
fn the_faults_of_quantities_and_prices_come_together() {
    let rows = alike("4,300").replace("01:00,4", "01:00,four").replace("02:00,4", "02:00,4x");
    let text = format!("time,awarded_mwh,price\n{}", rows.replace("03:00,4,300", "03:00,4,tbd"));
    assert_refused(
        in_hubei(Kind::Award, &text),
        &["row 3, column B", "row 4, column B", "row 5, column C"],
    );
}

#[test]
fn a_unit_or_a_sign_is_never_guessed() {
    let text = format!("time,用电量\n{}", alike("2000"));
    let mut options = in_market(Profile::Hubei);
    assert_refused(
        read_as(Kind::Metering, &text, &options),
        &["row 2, column B", "--quantity-unit"],
    );
    options.quantity_unit = Some("kWh".into());
    assert_refused(read_as(Kind::Metering, &text, &options), &["--positive"]);
    options.positive = Some(Positive::Consumption);
    assert_eq!(
        read_as(Kind::Metering, &text, &options).unwrap().bodies[0]["metered_mw"],
        flat("-2.000")
    );

    let sides =
        format!("time,side,mw,price\n{}", alike("sell,4,300").replace("03:00,sell", "03:00,buy"));
    assert_refused(in_hubei(Kind::Award, &sides), &["row 5", "\"sell\" and \"buy\""]);
    assert_refused(
        in_hubei(Kind::Metering, &format!("time,累计电量(kWh)\n{}", alike("7"))),
        &["running total"],
    );
}

#[test]
fn words_of_consumption_need_the_sign_to_be_stated() {
    for heading in [
        "下网电量(kWh)",
        "充电量(kWh)",
        "正向有功电量(kWh)",
        "净用电量(kWh)",
        "负荷(kW)",
        "Charge (kWh)",
        "Net consumption (kWh)",
        "Buy/sell (MW)",
        "Entnahme (kWh)",
    ] {
        let text = format!("time,{heading}\n{}", alike("100"));
        assert_refused(in_hubei(Kind::Metering, &text), &[heading, "--positive"]);
    }
    let coded = format!("time,OBIS,Wert (kWh)\n{}", alike("1-1:1.29.0,100"));
    assert_refused(in_hubei(Kind::Metering, &coded), &["1.29.0", "--positive"]);
    let titled = |heading| format!("购电明细\ntime,{heading}\n{}", alike("100"));
    assert_refused(in_hubei(Kind::Metering, &titled("kWh")), &["购电明细", "--positive"]);
    for heading in ["上网电量(kWh)", "Discharge (kWh)", "Entladung (kWh)"] {
        let bodies = in_hubei(Kind::Metering, &titled(heading)).unwrap();
        assert_eq!(bodies[0]["metered_mw"], flat("0.100"), "{heading}");
    }
}

#[test]
fn signs_must_agree_with_the_marks_of_their_rows_under_any_heading() {
    for (buy, sell) in [("充电", "放电"), ("B", "S"), ("k", "v"), ("Charging", "Discharging")] {
        let table = |bought: &str| {
            let rows = alike(&format!("{sell},4,300"));
            let rows = rows.replace(&format!("03:00,{sell},4"), &format!("03:00,{buy},{bought}"));
            format!("time,状态,mw,price\n{rows}")
        };
        assert_refused(
            in_hubei(Kind::Award, &table("4")),
            &["row 5, column C", "marked as buying"],
        );
        let signed = &in_hubei(Kind::Award, &table("-4")).unwrap()[0]["awarded_mwh"]["values"];
        assert_eq!([&signed[11], &signed[12]], ["1.000", "-1.000"]);
    }
    let bought = format!("time,B/S,mw,price\n{}", alike("B,4,300"));
    assert_refused(in_hubei(Kind::Award, &bought), &["marked as buying", "--positive"]);
    let mut options = in_market(Profile::Hubei);
    options.positive = Some(Positive::Consumption);
    let read = read_as(Kind::Award, &bought, &options).unwrap();
    assert_eq!(read.bodies[0]["awarded_mwh"], flat("-1.000"));

    let phases = bought.replace("B/S", "phase").replace("03:00,B", "03:00,C");
    let read = read_as(Kind::Award, &phases, &in_market(Profile::Hubei)).unwrap();
    assert_eq!(read.bodies[0]["awarded_mwh"], flat("1.000"));
    assert_noted(&read.notes, "phase");
}

#[test]
fn a_meter_is_never_read_in_part() {
    let metering =
        |headings, cells| in_hubei(Kind::Metering, &format!("time,{headings}\n{}", alike(cells)));
    for pair in
        ["放电量(kWh),充电量(kWh)", "实际上网电量(kWh),下网电量(kWh)", "Bezug kW,Einspeisung kW"]
    {
        let net = if pair.starts_with("Bezug") { "-0.002" } else { "0.002" };
        assert_eq!(metering(pair, "5,3").unwrap()[0]["metered_mw"], flat(net), "{pair}");
    }
    for unrelated in ["Battery charge kW,Grid export kW", "import kW,export kW,generation kW"] {
        let cells = if unrelated.starts_with("import") { "5,3,4" } else { "5,3" };
        assert_refused(metering(unrelated, cells), &["Several", "--quantity-column"]);
    }
    let with_the_net = metering("export kW,import kW,metered kW", "5,3,2").unwrap();
    assert_eq!(with_the_net[0]["metered_mw"], flat("0.002"));
    assert_refused(metering("倍率,电量(kWh)", "400,1"), &["倍率", "Multiply"]);
    let unscaled = metering("resolution,kW,price (分/kWh)", "PT60M,1,38").unwrap();
    assert_eq!(unscaled[0]["metered_mw"], flat("0.001"));
}

#[test]
fn a_flag_is_followed_or_refused() {
    let mut options = in_market(Profile::Hubei);
    options.resource = "kiln".parse().ok();
    let own = format!("time,kW\n{}", alike("1500"));
    let among = |id| format!("time,resource,kW\n{}{}", alike(&format!("{id},1500")), alike("b,7"));
    let resources = json!([{"id": "kiln", "metered_mw": flat("1.500")}]);
    for text in [&own, &among("kiln")] {
        let bodies = read_as(Kind::Metering, text, &options).unwrap().bodies;
        assert_eq!(bodies, [json!({"market_date": "2026-03-15", "resources": resources})]);
    }
    assert_refused(read_as(Kind::Metering, &among("a"), &options), &["No row", "kiln"]);
    assert_refused(read_as(Kind::Award, &own, &options), &["--resource does not apply to award"]);
    options.cumulative = true;
    assert_refused(read_as(Kind::Metering, &own, &options), &["--cumulative", "site_readings"]);

    let mut options = in_market(Profile::Hubei);
    options.real_time_column = Some("final".into());
    let prices = format!("time,kW,real-time price,final price\n{}", alike("1,380,390"));
    let read = read_as(Kind::Metering, &prices, &options).unwrap();
    assert_eq!(read.bodies[0]["actual_price_per_mwh"], flat("390"));
}

#[test]
fn each_contract_is_a_body() {
    let text = format!(
        "time,合同编号,合同电量(MWh),合同电价(元/kWh)\n{}{}",
        alike("1,8,0.35"),
        alike("2,1,0.36")
    );
    let body = |id, mwh, price| json!({"market_date": "2026-03-15", "contract_id": id, "contracted_mwh": flat(mwh), "price_per_mwh": flat(price)});
    assert_eq!(
        in_hubei(Kind::Contract, &text),
        Ok(vec![body("1", "2.000", "350.000"), body("2", "0.250", "360.000")])
    );
    let unnumbered = format!("time,contracted_mwh,price\n{}", alike("8,350"));
    let read = read_as(Kind::Contract, &unnumbered, &in_market(Profile::Hubei)).unwrap();
    assert_noted(&read.notes, "add to their days' contracts");
}

#[test]
fn readings_of_resources_have_a_total_only_if_it_is_given() {
    let text = format!(
        "time,resource_id,metered_kw,day-ahead price,real-time price\n{}{}",
        alike("rt-10kw,1500,300,380"),
        alike("7,-250,300,380")
    );
    let mut expected = json!({
        "market_date": "2026-03-15",
        "actual_price_per_mwh": flat("380"),
        "resources": [{"id": "7", "metered_mw": flat("-0.250")}, {"id": "rt-10kw", "metered_mw": flat("1.500")}],
    });
    assert_eq!(in_hubei(Kind::Metering, &text), Ok(vec![expected.clone()]));
    expected["metered_mw"] = flat("1.200");
    assert_eq!(
        in_hubei(Kind::Metering, &(text.clone() + &alike("total,1200,,"))),
        Ok(vec![expected])
    );
    let other_day = alike("late,1,300,380").replace("03-15", "03-16");
    let bodies = in_hubei(Kind::Metering, &(text + &other_day)).unwrap();
    assert_eq!(
        bodies[1]["resources"],
        json!([{"id": "late", "metered_mw": {"date": "2026-03-16", "interval_minutes": 15, "values": vec!["0.001"; 96]}}])
    );
}

#[test]
fn a_resource_misspelt_in_one_row_is_found_there() {
    let rows = alike("kiln,1500").replacen("kiln", "Kiln", 1);
    let error = in_hubei(Kind::Metering, &format!("time,resource_id,metered_kw\n{rows}"));
    let message = error.unwrap_err().to_string();
    assert!(message.contains("row 2") && message.contains("Check the names"), "{message}");
}

#[test]
fn a_large_table_of_readings_comes_in_parts() {
    let ones = cells(96, |_, _| "1".into());
    let rows = lines(1200, |at, _| format!("r{at},2026-03-15,kW,{ones}"));
    let bodies = in_hubei(
        Kind::Metering,
        &format!("resource,date,unit,{}\n{rows}", cells(96, |at, _| clock(at * 15))),
    )
    .unwrap();
    assert_eq!(bodies.len(), 2);
    assert_eq!(
        bodies.iter().map(|body| body["resources"].as_array().unwrap().len()).sum::<usize>(),
        1200
    );
    assert!(bodies.iter().all(|body| body.to_string().len() < 1 << 20));
    assert_eq!([&bodies[0]["more_parts"], &bodies[1]["more_parts"]], [&json!(true), &Value::Null]);
}

#[test]
fn prices_keep_their_unknowns_and_their_drivers() {
    let text = format!(
        "time,日前电价,实时电价,负荷预测\n{}",
        alike("300,380,9000").replace("00:00,300", "00:00,")
    );
    let mut day_ahead = flat("300");
    (0..4).for_each(|at| day_ahead["values"][at] = Value::Null);
    let expected = json!({"day_ahead": [day_ahead], "real_time": [flat("380")], "drivers": {"负荷预测": [flat("9000")]}});
    assert_eq!(in_hubei(Kind::Prices, &text), Ok(vec![expected]));
    assert_refused(in_hubei(Kind::Envelope, &text), &["envelope", "JSON"]);
}

fn hourly(kind: Kind, text: &str) -> Result<Vec<serde_json::Value>, vppflow_files::FileError> {
    let options = Options { resource: None, ..at_site("UTC", 60) };
    inputs::read(saved(text).path(), kind, &options).map(|read| read.bodies)
}

#[test]
fn a_contract_names_its_resource() {
    let rows =
        |id: &str| lines(24, |at, value| format!("2026-03-15 {},{id},1,{value}", clock(at * 60)));
    let text =
        format!("time,resource_id,contracted_mwh,price_per_mwh\n{}{}", rows("bess"), rows(""));
    let bodies = hourly(Kind::Contract, &text).unwrap();
    let resources = Vec::from_iter(bodies.iter().map(|body| body["resource_id"].as_str()));
    assert_eq!(resources, [None, Some("bess")]);
    assert_refused(hourly(Kind::Contract, &(text + &rows("total"))), &["beside their parts"]);
}

#[test]
fn a_table_of_series_lists_its_faults_together() {
    let rows =
        |day| lines(24, |at, value| format!("2026-03-{day} {},{at}.5,{value}", clock(at * 60)));
    let text = format!("time,awarded_mwh,price\n{}{}", rows(15), rows(16));
    let gaps = text.replace(",3.5,", ",,").replace(",107", ",");
    let places =
        ["4 errors", "row 5, column B", "row 29, column B", "row 9, column C", "row 33, column C"];
    assert_refused(hourly(Kind::Award, &gaps), &places);
    let slips = text.replacen("03:00", "3 o'clock", 1).replacen(",107", ",1o7", 1);
    assert_refused(
        hourly(Kind::Award, &slips),
        &["2 errors", "row 5, column A", "row 9, column C"],
    );
}
