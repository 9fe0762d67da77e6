//! Prices are facts: later values overlay earlier ones.

use std::collections::BTreeMap;

use vppflow_domain::input::{Prices, ReservePrices};
use vppflow_domain::limits::{
    DRIVERS_FOR_A_DATE, SERIES_IN_A_LIST, check_count, check_distinct, check_range,
};
use vppflow_domain::market::Market;
use vppflow_domain::prices::{BlockPrices, DayPrices, Quantiles};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::reserve::ReserveRules;
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;
use vppflow_domain::units::{CapacityPrice, Quantity};
use vppflow_state::{Draft, Fact};

pub fn decide(pool: &mut Draft<'_>, prices: Prices) -> Result<(), Refusal> {
    check(&pool.settings().market, &prices)?;
    for (date, prices) in by_date(prices) {
        pool.record(Fact::PricesLearned { date, prices });
        check_count(pool.read::<DayPrices>(&date).drivers.len(), DRIVERS_FOR_A_DATE, "drivers")?;
    }
    Ok(())
}

fn check(market: &Market, prices: &Prices) -> Result<(), Refusal> {
    let Prices { day_ahead, real_time, real_time_long, real_time_short, drivers, forecast, .. } =
        prices;
    if [day_ahead, real_time, real_time_long, real_time_short].iter().all(|list| list.is_empty())
        && (prices.intraday.is_empty() && prices.reserves.is_empty())
        && (drivers.is_empty() && forecast.is_none())
    {
        return Err(Refusal::at(Code::MissingField, "day_ahead", "is missing, and so is all else")
            .remedy("Send at least one of day_ahead, real_time, intraday, reserves, drivers and forecast."));
    }
    check_list(market, day_ahead, "day_ahead")?;
    check_list(market, real_time, "real_time")?;
    for (list, path) in [(real_time_long, "real_time_long"), (real_time_short, "real_time_short")] {
        if !list.is_empty() && !market.dual_imbalance_prices {
            return Err(Refusal::at(
                Code::InvalidValue,
                path,
                "is for a market with two imbalance prices",
            )
            .remedy("Send `real_time`, or set `market.dual_imbalance_prices`."));
        }
        check_list(market, list, path)?;
    }
    for (product, list) in &prices.intraday {
        let path = format!("intraday.{product}");
        let rules =
            market.products.get(product).ok_or_else(|| market.unknown_product(product, &path))?;
        if rules.reserve.is_some() {
            return Err(Refusal::at(Code::InvalidValue, path, "is a reserve")
                .remedy("Send its prices under `reserves`."));
        }
        check_list(market, list, &path)?;
    }
    for (product, list) in &prices.reserves {
        let path = format!("reserves.{product}");
        check_blocks(&market.find_reserve(product, &path)?, list, &path)?;
    }
    for (name, list) in drivers {
        check_list(market, list, &format!("drivers.{name}"))?;
    }
    forecast.as_ref().map_or(Ok(()), |forecast| check_forecast(market, forecast))
}

fn check_list<T: Quantity>(market: &Market, list: &[Series<T>], path: &str) -> Result<(), Refusal> {
    check_count(list.len(), SERIES_IN_A_LIST, path)?;
    check_distinct(list.iter().map(|series| series.date), path)?;
    let fits = |(at, series): (usize, &Series<T>)| {
        series.check_fits(&market.day(series.date), &format!("{path}[{at}]"))
    };
    list.iter().enumerate().try_for_each(fits)
}

fn check_blocks(rules: &ReserveRules, list: &[ReservePrices], path: &str) -> Result<(), Refusal> {
    check_count(list.len(), SERIES_IN_A_LIST, path)?;
    check_distinct(list.iter().map(|it| it.date), path)?;
    for (at, it) in list.iter().enumerate() {
        let average = Some((&it.average, "average")).filter(|_| !it.average.is_empty());
        for (prices, name) in [(&it.marginal, "marginal")].into_iter().chain(average) {
            let (path, blocks) = (format!("{path}[{at}].{name}"), rules.block_count());
            if prices.len() != blocks {
                let cause = format!("has {} values, but a day has {blocks} blocks", prices.len());
                return Err(Refusal::at(Code::SeriesLength, path, cause)
                    .remedy("Give one for each block, and `null` where it is unknown."));
            }
            let any = -CapacityPrice::LARGEST..=CapacityPrice::LARGEST;
            prices
                .iter()
                .flatten()
                .try_for_each(|&price| check_range(price, any.clone(), &path))?;
        }
    }
    Ok(())
}

fn check_forecast(market: &Market, Quantiles { p10, p50, p90 }: &Quantiles) -> Result<(), Refusal> {
    let day = market.day(p50.date);
    p10.check_fits(&day, "forecast.p10")?;
    p50.check_fits(&day, "forecast.p50")?;
    p90.check_fits(&day, "forecast.p90")?;
    let is_crossed = |&at: &usize| ![p10.values[at], p50.values[at], p90.values[at]].is_sorted();
    match (0..day.intervals()).find(is_crossed) {
        None => Ok(()),
        Some(at) => {
            let path = format!("forecast.p50.values[{at}]");
            Err(Refusal::at(Code::InvalidValue, path, "does not lie between p10 and p90")
                .remedy("Check that the quantiles are not swapped."))
        }
    }
}

fn by_date(prices: Prices) -> BTreeMap<Date, DayPrices> {
    let mut days: BTreeMap<Date, DayPrices> = BTreeMap::new();
    for series in prices.day_ahead {
        days.entry(series.date).or_default().day_ahead = series.values;
    }
    for series in prices.real_time {
        days.entry(series.date).or_default().real_time = series.values;
    }
    for series in prices.real_time_long {
        days.entry(series.date).or_default().real_time_long = series.values;
    }
    for series in prices.real_time_short {
        days.entry(series.date).or_default().real_time_short = series.values;
    }
    for (product, list) in prices.intraday {
        for series in list {
            days.entry(series.date).or_default().intraday.insert(product.clone(), series.values);
        }
    }
    for (product, list) in prices.reserves {
        for ReservePrices { date, marginal, average } in list {
            let prices = BlockPrices { marginal, average };
            days.entry(date).or_default().reserves.insert(product.clone(), prices);
        }
    }
    for (name, list) in prices.drivers {
        for series in list {
            days.entry(series.date).or_default().drivers.insert(name.clone(), series.values);
        }
    }
    if let Some(forecast) = prices.forecast {
        let day = days.entry(forecast.p50.date).or_default();
        day.forecast = Some(forecast);
    }
    days
}
