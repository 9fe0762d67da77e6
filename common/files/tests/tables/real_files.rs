//! Exchanges' own exports, against figures that were worked out from them independently.

use std::path::PathBuf;

use vppflow_domain::market::Profile;
use vppflow_domain::series::Series;
use vppflow_domain::units::Price;
use vppflow_files::Options;
use vppflow_files::prices::{self, PriceFile};

use crate::support::{assert_noted, assert_refused, at_site, column, site_days};

type Days = [Series<Option<Price>>];

fn shared(name: &str) -> Option<PathBuf> {
    vppflow_test_support::shared(&format!("data/{name}"))
}

fn read_with(name: &str, options: &Options) -> Option<PriceFile> {
    Some(prices::read(&shared(name)?, options).unwrap())
}

fn read(name: &str) -> Option<PriceFile> {
    read_with(name, &Options::default())
}

fn values(days: &Days) -> Vec<Price> {
    days.iter().flat_map(|day| &day.values).map(|value| value.unwrap()).collect()
}

/// The first date, the last, the number of days, the number of values and their sum.
fn outline(days: &Days) -> String {
    let (first, last, values) = (days[0].date, days[days.len() - 1].date, values(days));
    let sum = values.iter().copied().sum::<Price>().value().normalize();
    format!("{first} {last} {} {} {sum}", days.len(), values.len())
}

#[test]
fn a_workbook_with_prices_among_forecasts_and_actuals() {
    let Some(file) = read("china-2025-05.xlsx") else { return };
    assert_eq!(outline(&file.day_ahead), "2025-05-01 2025-05-31 31 2976 1256677.41");
    assert_eq!(outline(&file.real_time), "2025-05-01 2025-05-31 31 2976 1230774.39");
    let prices = values(&file.day_ahead);
    assert_eq!((prices[0], prices[2975]), (Price::whole(480), Price::whole(394)));
    assert_eq!(file.drivers.len(), 9);
    assert!(file.drivers.keys().all(|name| name.as_str().contains("预测")));
}

#[test]
fn years_of_prices_that_end_in_empty_days() {
    let Some(file) = read("china-2021-2024.csv") else { return };
    assert_eq!(outline(&file.day_ahead), "2021-12-01 2023-06-30 577 55392 19941248.04");
    let prices = values(&file.day_ahead);
    assert_eq!(
        prices.iter().min().zip(prices.iter().max()),
        Some((&Price::whole(-85), &Price::whole(1296)))
    );
    assert_noted(&file.notes, "missing on 293 days: 2023-07-01 to 2024-04-18");
    assert!(file.drivers.is_empty() && file.real_time.is_empty());
}

#[test]
fn a_row_for_each_day_out_of_order_and_one_twice() {
    let Some(file) = read("jiangsu-2026-wide.csv") else { return };
    assert_eq!(outline(&file.day_ahead), "2026-01-01 2026-07-01 182 17472 5423769.5");
    assert_eq!(values(&file.day_ahead)[0].to_string(), "310.0");
    assert_noted(&file.notes, "96 repeated values on 2026-03-15");
}

#[test]
fn hourly_records_in_json() {
    let Some(file) = read("shandong-2026-hourly.json") else { return };
    assert_eq!(outline(&file.day_ahead), "2026-01-01 2026-06-30 181 4344 1274344.53");
    assert_eq!((file.real_time.len(), file.profile), (180, Some(Profile::Shandong)));
    assert_noted(&file.notes, "Real-time prices are missing on 1 day: 2026-02-12");
}

#[test]
fn a_year_from_entsoe_in_prices_for_a_kwh() {
    let Some(file) = read("entsoe-de-2025.csv") else { return };
    assert_eq!(outline(&file.day_ahead), "2025-01-01 2025-12-31 365 35040 3129833.16");
    assert_eq!(values(&file.day_ahead)[0].to_string(), "2.160");
    assert_noted(&file.notes, "2025-03-30 has 92 intervals, 2025-10-26 has 100 intervals");
    assert_eq!(file.profile, Some(Profile::DeLu));
}

#[test]
fn omie_days_with_no_headings() {
    for (day, periods) in [("20250915", 24), ("20251026", 100), ("20260329", 92), ("20260415", 96)]
    {
        let name = format!("omie/marginalpdbc_{day}.1");
        let Some(spain) = read(&name) else { return };
        assert_eq!((spain.day_ahead.len(), values(&spain.day_ahead).len()), (1, periods));
        assert_noted(&spain.notes, "Spain is read; --column picks the other");
        let options = Options { column: Some("portugal".into()), ..Options::default() };
        assert_noted(
            &read_with(&name, &options).unwrap().notes,
            "prices come from \"Portugal price",
        );
    }
}

#[test]
fn a_german_year_with_and_without_its_forecasts() {
    for (name, drivers) in [("day-ahead", 0), ("day-ahead-with-forecasts", 3)] {
        let Some(file) = read(&format!("de-2024/{name}.csv")) else { return };
        assert_eq!(outline(&file.day_ahead), "2024-01-01 2024-12-31 366 8784 689649.7");
        let known =
            |days: &Vec<Series<_>>| days.iter().flat_map(|day| &day.values).flatten().count();
        assert_eq!(Vec::from_iter(file.drivers.values().map(known)), vec![8783_usize; drivers]);
    }
}

#[test]
fn a_workbook_of_imbalance_prices_alone() {
    let Some(file) = read("de-2024/imbalance.xlsx") else { return };
    assert_eq!(outline(&file.real_time[..366]), "2024-01-01 2024-12-31 366 8784 753428.54");
    assert_eq!((file.day_ahead.len(), file.real_time.len()), (0, 367));
}

#[test]
fn other_markets_are_not_taken_for_the_day_ahead_auction() {
    for name in ["afrr.xlsx", "fcr.csv", "intraday-auctions.csv"] {
        let Some(path) = shared(&format!("de-2024/{name}")) else { return };
        assert!(prices::read(&path, &Options::default()).is_err(), "{name}");
    }
    let file = read_with("de-2024/intraday-auctions.csv", &column("IDA3")).unwrap();
    // It trades the second half of a day.
    assert!(file.day_ahead[0].values[..48].iter().all(Option::is_none));
}

#[test]
fn a_roof_whose_times_end_their_quarter_hours() {
    let Some(path) = shared("sites/pv-and-load-2019.csv") else { return };
    let mut options = at_site("Europe/Zurich", 15);
    assert_refused(site_days(&path, &options), &["--quantity-column"]);
    options.quantity_column = Some("Generation".into());
    options.positive = "consumption".parse().ok();
    let (days, notes) = site_days(&path, &options).unwrap();
    assert_noted(&notes, "lacks some of their readings: 2018-12-31, 2019-12-31");

    // The rows sum to 249,750.072 kW. The last 95 are of a day that lacks its end.
    let text = std::fs::read_to_string(path).unwrap();
    let kw = |row: &str| row.split(',').nth(1).unwrap().parse::<Price>().unwrap();
    let left_out: Price = text.lines().rev().take(95).map(kw).sum();
    let (kwh, times_four) = (values(&days), |it: Price| it + it + it + it);
    assert_eq!(kwh.len(), 35_040 - 96);
    assert_eq!(times_four(kwh.iter().copied().sum()) + left_out, Price::thousandths(249_750_072));
    assert_eq!(kwh.into_iter().max().map(times_four), Some(Price::thousandths(51_880)));
}

#[test]
fn a_works_in_watts_for_each_mwh_of_its_year() {
    let Some(path) = shared("sites/load-electroplating.csv") else { return };
    let mut options = at_site("Etc/GMT-1", 15);
    assert_refused(site_days(&path, &options), &["not understood whole", "--quantity-unit"]);
    options.quantity_unit = Some("W".into());
    // 4,000,000.092 W for a quarter of an hour.
    let (days, _) = site_days(&path, &options).unwrap();
    assert_eq!(outline(&days), "2017-01-01 2017-12-31 365 35040 1000.000023");
}
