//! Prices of reserve, of the intraday auctions, and for being long and short.

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;
use vppflow_domain::units::{CapacityPrice, Price};
use vppflow_files::{FileError, Options, inputs, intraday_prices, prices, reserve_prices};

use crate::support::*;

const AFRR: &str = "DATE_FROM,DATE_TO,TYPE_OF_RESERVES,PRODUCT,\
    TOTAL_MARGINAL_CAPACITY_PRICE_[(EUR/MW)/h],GERMANY_MIN_CAPACITY_PRICE_[(EUR/MW)/h],\
    GERMANY_AVERAGE_CAPACITY_PRICE_[(EUR/MW)/h],GERMANY_MARGINAL_CAPACITY_PRICE_[(EUR/MW)/h],\
    GERMANY_MARGINAL_ENERGY_PRICE_[EUR/MWh],AUSTRIA_MARGINAL_CAPACITY_PRICE_[(EUR/MW)/h]\n";
const FCR: &str = "DATE_FROM,DATE_TO,PRODUCT_TYPE,TENDER_NUMBER,PRODUCTNAME,\
    CROSSBORDER_SETTLEMENTCAPACITY_PRICE_[EUR/MW],GERMANY_DEMAND_[MW],\
    GERMANY_SETTLEMENTCAPACITY_PRICE_[EUR/MW],NETHERLANDS_SETTLEMENTCAPACITY_PRICE_[EUR/MW]\n";

fn product(name: &str) -> Product {
    name.parse().unwrap()
}

fn reserves(text: &str, options: &Options) -> Result<Value, FileError> {
    reserve_prices::read(saved(text).path(), options).map(|file| json!(file.products))
}

fn bodies(text: &str, options: &Options) -> Result<Vec<Value>, FileError> {
    inputs::read(saved(text).path(), Kind::Prices, options).map(|read| read.bodies)
}

fn days(list: &Value) -> String {
    outline(&serde_json::from_value::<Days>(list.clone()).unwrap())
}

fn hourly(profile: Profile) -> Options {
    with(|it| it.market = Some(Market { interval_minutes: 60, ..profile.into() }))
}

#[test]
fn pos_is_up_and_the_countrys_own_columns_are_read() {
    let text = format!(
        "{AFRR}2026-03-15,2026-03-15,aFRR,POS_04_08,90,1,4.5,6.25,700,80\n\
         2026-03-15,2026-03-15,aFRR,NEG_20_24,91,1,2,3,701,81\n"
    );
    let day = |block: usize, marginal, average| {
        let only = |price| Vec::from_iter((1..=6).map(|at| (at == block).then_some(price)));
        json!([{"date": "2026-03-15", "marginal": only(marginal), "average": only(average)}])
    };
    let expected = json!({"AFRR_UP": day(2, "6.25", "4.5"), "AFRR_DOWN": day(6, "3", "2")});
    assert_eq!(reserves(&text, &Options::default()).unwrap(), expected);
    assert_eq!(bodies(&text, &in_market(Profile::DeLu)).unwrap(), [json!({"reserves": expected})]);
    assert_eq!(reserves(&text, &column("Austria")).unwrap()["AFRR_UP"][0]["marginal"][1], "80");

    assert_refused(reserves(&text, &in_market(Profile::Nl)), &["--column", "GERMANY_MARGINAL"]);
    let vienna = Market { time_zone: "Europe/Vienna".parse().unwrap(), ..Profile::DeLu.into() };
    assert_refused(reserves(&text, &with(|it| it.market = Some(vienna))), &["--column"]);
}

#[test]
fn a_second_tender_is_left_out_and_a_dash_is_unknown() {
    let text = format!(
        "{FCR}2026-03-15,2026-03-15,FCR,1,NEGPOS_00_04,50,570,51,52\n\
         2026-03-15,2026-03-15,FCR,1,NEGPOS_04_08,60,570,-,62\n\
         2026-03-15,2026-03-15,FCR,2,NEGPOS_00_04,-,-,-,999\n"
    );
    let marginal =
        |profile| reserves(&text, &in_market(profile)).unwrap()["FCR"][0]["marginal"].take();
    assert_eq!(marginal(Profile::DeLu), json!(["51", null, null, null, null, null]));
    assert_eq!(marginal(Profile::Nl), json!(["52", "62", null, null, null, null]));
    let older = text.replace("GERMANY", "DE");
    assert_eq!(reserves(&older, &Options::default()), reserves(&text, &Options::default()));
}

#[test]
fn a_price_for_the_block_is_divided_by_the_hours_that_the_block_has() {
    let rows = ["2021-03-28", "2021-03-29", "2021-10-31"]
        .map(|date| format!("{date},{date},aFRR,POS_00_04,0,0,30,60,0,0\n"));
    let text = AFRR.replace("(EUR/MW)/h", "EUR/MW") + &rows.concat();
    let read = reserves(&text, &Options::default()).unwrap();
    let first = |list: &str| [0, 1, 2].map(|day| read["AFRR_UP"][day][list][0].clone());
    assert_eq!(first("marginal"), ["20", "15", "12"]);
    assert_eq!(first("average"), ["10", "7.5", "6"]);

    let text = "date,product,block,marginal (EUR/MW/h)\n2021-10-31,FCR,1,2.5\n";
    assert_eq!(reserves(text, &Options::default()).unwrap()["FCR"][0]["marginal"][0], "12.5");
}

#[test]
fn what_is_no_block_of_the_markets_products_is_refused() {
    let refused = |rows: &str, parts: &[&str]| {
        assert_refused(reserves(&format!("{AFRR}{rows}"), &Options::default()), parts);
    };
    let row = "2026-03-15,2026-03-15,aFRR,POS_04_08,9,1,4,6,7,8\n";
    refused(&row.replace("POS_04_08", "POS_017"), &["row 2, column D", "POS_00_04"]);
    refused(&row.replace("aFRR", "mFRR"), &["MFRR_UP", "market.products"]);
    refused(&row.replace("15,aFRR", "21,aFRR"), &["column B", "several days"]);
    refused(&row.replace(",6,", ",six,"), &["column H", "not a number"]);
    refused(&(row.to_owned() + &row.replace(",6,", ",5,")), &["row 3", "second price", "row 2"]);
    let in_francs = AFRR.replace("EUR", "CHF") + row;
    assert_refused(reserves(&in_francs, &Options::default()), &["CHF"]);
    let in_kw = AFRR.replace("EUR/MW)", "EUR/kW)") + row;
    assert_refused(reserves(&in_kw, &Options::default()), &["for a MW"]);
}

#[test]
fn each_intraday_auction_has_a_column_and_an_empty_cell_is_unknown() {
    let rows = lines(24, |at, value| {
        let late = if at < 12 { String::new() } else { (value + 200).to_string() };
        format!("2026-03-15 {},{},{value},{late},7", clock(at * 60), value + 100)
    });
    let text = format!("start,Day-ahead (EUR/MWh),IDA1 (EUR/MWh),IDA 3 (EUR/MWh),IDA1 MWh\n{rows}");
    let read = intraday_prices::read(saved(&text).path(), &hourly(Profile::DeLu)).unwrap().products;
    assert_eq!(Vec::from_iter(read.keys().map(Product::as_str)), ["IDA1", "IDA3"]);
    assert_eq!(outline(&read[&product("IDA1")]), HOURS);
    assert_eq!(outline(&read[&product("IDA3")]), "2026-03-15/60 ?x12 312..323");
    let body = bodies(&text, &hourly(Profile::DeLu)).unwrap().remove(0);
    assert_eq!(days(&body["day_ahead"]), "2026-03-15/60 200..223");
    assert_eq!(days(&body["intraday"]["IDA1"]), HOURS);
}

#[test]
fn a_lone_price_is_an_intraday_auctions_only_if_the_flag_says_so() {
    let text = format!("date,time,price (EUR/MWh)\n{}", hours());
    let options = hourly(Profile::DeLu);
    assert_refused(
        intraday_prices::read(saved(&text).path(), &options),
        &["IDA1, IDA2", "--product"],
    );
    let options = Options { product: Some(product("IDA2")), ..options };
    let body = bodies(&text, &options).unwrap().remove(0);
    assert_eq!((days(&body["intraday"]["IDA2"]), body.get("day_ahead")), (HOURS.into(), None));
    assert_refused(bodies(&text.replace("price", "IDA1"), &options), &["IDA1"]);
    assert_refused(bodies(&text.replace("price", "day-ahead price"), &options), &["day-ahead"]);
}

#[test]
fn a_surplus_and_a_deficit_have_a_price_each_where_the_market_says_so() {
    let rows =
        lines(24, |at, value| format!("2026-03-15 {};9;{};{value}", clock(at * 60), value + 100));
    for [short, long] in [
        ["Price Shortage", "Price Surplus"],
        ["- Imbalance Price [EUR/MWh]", "+ Imbalance Price [EUR/MWh]"],
        ["Short", "Long"],
    ] {
        let text = format!("time;Price Dispatch Up;{short};{long}\n{rows}");
        let body = bodies(&text, &hourly(Profile::Nl)).unwrap().remove(0);
        assert_eq!(days(&body["real_time_long"]), HOURS, "{long}");
        assert_eq!(days(&body["real_time_short"]), "2026-03-15/60 200..223");
        assert_eq!(body.as_object().unwrap().len(), 2, "{body}");
    }
    let text = format!("time;a;b;Price Surplus\n{rows}");
    assert_refused(bodies(&text, &hourly(Profile::Nl)), &["--short-column"]);
    let named = |profile| Options { short_column: Some("b".into()), ..hourly(profile) };
    assert_eq!(days(&bodies(&text, &named(Profile::Nl)).unwrap()[0]["real_time_long"]), HOURS);
    assert_refused(bodies(&text, &named(Profile::DeLu)), &["one real-time price"]);
}

fn german(name: &str) -> Option<std::path::PathBuf> {
    vppflow_test_support::shared(&format!("data/de-2024/{name}"))
}

#[test]
fn a_year_of_regelleistungs_results() {
    let (Some(afrr), Some(fcr)) = (german("afrr.xlsx"), german("fcr.csv")) else { return };
    let read = |path| reserve_prices::read(path, &in_market(Profile::DeLu)).unwrap().products;
    let all = Vec::from_iter(read(&afrr).into_iter().chain(read(&fcr)).map(|(product, days)| {
        let marginal = Vec::from_iter(days.iter().flat_map(|day| &day.marginal).flatten().copied());
        let average = days.iter().flat_map(|day| &day.average).flatten().copied();
        let sums = [marginal.iter().copied().sum(), average.sum()].map(CapacityPrice::rounded);
        format!("{product} {} {} {}", marginal.len(), sums[0], sums[1])
    }));
    let expected = [
        "AFRR_DOWN 2196 31908.01 23814.62",
        "AFRR_UP 2196 39745.92 28857.11",
        "FCR 2196 142889.73 0.00",
    ];
    assert_eq!(all, expected);
}

#[test]
fn the_real_intraday_auctions_against_a_plain_reading_of_their_cells() {
    let Some(path) = german("intraday-auctions.csv") else { return };
    let market = Market::from(Profile::DeLu);
    let read = intraday_prices::read(&path, &in_market(Profile::DeLu)).unwrap().products;
    let text = std::fs::read_to_string(&path).unwrap();
    for (column, name) in (1..).zip(["IDA1", "IDA2", "IDA3"]) {
        let cells = text.lines().skip(1).filter_map(|line| {
            let cells = Vec::from_iter(line.split(','));
            Some((cells[0].parse().unwrap(), cells[column].parse::<Price>().ok()?))
        });
        let found = read[&product(name)].iter().flat_map(|series| {
            let day = market.day(series.date);
            let known = series.values.iter().enumerate();
            known.filter_map(move |(at, price)| Some((day.start_of(at), (*price)?)))
        });
        let found = Vec::from_iter(found);
        assert!(found.len() > 1000 && found == Vec::from_iter(cells), "{name}");
    }
}

#[test]
fn smards_imbalance_prices_are_real_time_prices() {
    let Some(path) = german("imbalance.xlsx") else { return };
    let file = prices::read_all(&path, &in_market(Profile::DeLu)).unwrap();
    let of_2024 = file.real_time.iter().filter(|day| day.date.civil().year() == 2024);
    let values = Vec::from_iter(of_2024.flat_map(|day| &day.values).flatten().copied());
    assert_eq!((values.len(), values.into_iter().sum()), (8784, Price::thousandths(753_428_540)));
    assert!(file.day_ahead.is_empty());
}
