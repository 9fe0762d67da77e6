//! Reserve and the intraday auctions, in the German market.

mod by_hand;
mod causality;
mod real_prices;
mod replayed;

use std::fmt::Write;
use std::ops::RangeInclusive;

use crate::case::{Case, prices};

/// 10 MW and 20 MWh, half full, with 5% lost each way.
const BATTERY: &str = r#"{"resources": [{
    "id": "battery", "unit_id": "site", "kind": "STORAGE", "max_mw": 10, "min_mw": -10, "cost_per_mwh": 20,
    "energy": {"capacity_mwh": 20, "initial_mwh": 10, "charge_efficiency": 0.95, "discharge_efficiency": 0.95},
    "reserves": {"FCR": 8, "AFRR_UP": 10, "AFRR_DOWN": 10}
}]}"#;

const MARKET: [&str; 2] = ["--market", "de-lu"];
const FCR: [&str; 2] = ["--reserve-prices", "fcr.csv"];
const AFRR: [&str; 2] = ["--reserve-prices", "afrr.csv"];
const INTRADAY: [&str; 2] = ["--intraday-prices", "intraday.csv"];

fn every_product() -> Vec<&'static str> {
    [MARKET, FCR, AFRR, INTRADAY].concat()
}

/// The files for those days of March 2026. `price` gives a product's price on a day, in an hour or in
/// the block that starts then. An average price is 0.8 of the marginal one.
fn german(days: RangeInclusive<i64>, battery: &str, price: impl Fn(&str, i64, i64) -> i64) -> Case {
    let mut fcr = String::from(
        "DATE_FROM,DATE_TO,PRODUCT_TYPE,PRODUCTNAME,GERMANY_SETTLEMENTCAPACITY_PRICE_[EUR/MW]\n",
    );
    let mut afrr = String::from(
        "DATE_FROM,DATE_TO,TYPE_OF_RESERVES,PRODUCT,GERMANY_AVERAGE_CAPACITY_PRICE_[(EUR/MW)/h],\
         GERMANY_MARGINAL_CAPACITY_PRICE_[(EUR/MW)/h]\n",
    );
    let mut intraday = String::from("time,IDA1 (EUR/MWh),IDA2 (EUR/MWh),IDA3 (EUR/MWh)\n");
    for (day, hour) in days.clone().flat_map(|day| (0..24).map(move |hour| (day, hour))) {
        let (date, price) = (format!("2026-03-{day:02}"), |product| price(product, day, hour));
        let third = if hour < 12 { String::new() } else { price("IDA3").to_string() };
        if (day, hour) != (29, 2) {
            writeln!(intraday, "{date} {hour:02}:00,{},{},{third}", price("IDA1"), price("IDA2"))
                .unwrap();
        }
        if hour % 4 == 0 {
            let block = format!("{hour:02}_{:02}", hour + 4);
            writeln!(fcr, "{date},{date},FCR,NEGPOS_{block},{}", price("FCR")).unwrap();
            for (side, marginal) in [("POS", price("AFRR_UP")), ("NEG", price("AFRR_DOWN"))] {
                let average = marginal as f64 * 0.8;
                writeln!(afrr, "{date},{date},aFRR,{side}_{block},{average:.2},{marginal}")
                    .unwrap();
            }
        }
    }
    let table = prices(days, |day, hour| [price("DAY_AHEAD", day, hour); 2]);
    let rows = table.lines().filter(|row| !row.starts_with("2026-03-29 02:00"));
    let case = Case::new(&(Vec::from_iter(rows).join("\n") + "\n"), battery);
    case.and("fcr.csv", &fcr).and("afrr.csv", &afrr).and("intraday.csv", &intraday)
}

/// Prices under which every product is worth selling in some hours, and some offers are lost.
fn uneven(product: &str, day: i64, hour: i64) -> i64 {
    let seed: i64 = product.bytes().map(i64::from).sum();
    let noise =
        (day * day * 37 + hour * hour * 11 + day * hour * 53 + seed * (day + hour * 7)) % 29;
    match (product, hour) {
        ("FCR", ..4) => 150 + noise,
        ("FCR", _) => 1 + noise / 8,
        ("AFRR_UP" | "AFRR_DOWN", 4..=11) => 20 + noise,
        ("AFRR_UP" | "AFRR_DOWN", _) => noise / 16,
        (_, 13..16) => 10 + 3 * noise,
        (_, 18..21) => 200 + 3 * noise,
        _ => 80 + 3 * noise,
    }
}
