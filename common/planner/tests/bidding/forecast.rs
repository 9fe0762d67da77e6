use std::sync::Arc;

use fastrand::Rng;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::prices::{Basis, DayPrices, Quantiles};
use vppflow_domain::units::{Figure, Price};
use vppflow_planner::forecast::{Situation, forecast};

use crate::made_up::{History, forecast_from, history, noise, of, valley_and_peak};

#[test]
fn no_history_gives_the_markets_limits() {
    let forecast = forecast_from(&Profile::Hubei.into(), of("2026-03-15"), &[]);
    assert_eq!((forecast.basis, forecast.history_days), (Basis::MarketLimits, 0));
    let Quantiles { p10, p50, p90 } = forecast.quantiles;
    let firsts = [p10, p50, p90].map(|series| series.values[0].to_string());
    assert_eq!(firsts, ["120.000", "600.000", "1080.000"]);
}

#[test]
fn a_flat_week_forecasts_its_price() {
    let (market, date) = (Profile::Hubei.into(), of("2026-03-15"));
    let forecast = forecast_from(&market, date, &history(&market, date, 7, |_, _| 420));
    assert_eq!((forecast.basis, forecast.history_days), (Basis::History, 7));
    assert_eq!(forecast.quantiles.p50.values, [Price::whole(420); 96]);
}

#[test]
fn a_users_forecast_is_taken_as_given() {
    let market = Market::from(Profile::Hubei);
    let day = market.day(of("2026-03-15"));
    let flat = |price: &str| day.series([of::<Price>(price); 96]);
    let own = Quantiles { p10: flat("1.5"), p50: flat("2.00005"), p90: flat("3") };
    let known = DayPrices { forecast: Some(own.clone()), ..DayPrices::default() };
    let history = history(&market, day.date(), 7, |_, _| 420);
    let forecast =
        forecast(&Situation { market: &market, day: &day, history: &history[..], known: &known });
    assert_eq!((forecast.basis, forecast.quantiles), (Basis::Supplied, own));
}

#[test]
fn prices_follow_the_wall_clock_when_clocks_change() {
    let market = Market::from(Profile::DeLu);
    for (date, peak) in [("2026-03-29", 68), ("2026-03-30", 72), ("2026-10-25", 76)] {
        let history = history(&market, of(date), 10, |_, hour| valley_and_peak(hour));
        let p50 = forecast_from(&market, of(date), &history).quantiles.p50.values;
        assert_eq!(p50.len(), market.day(of(date)).intervals());
        assert_eq!(p50.iter().position(|&price| price > Price::whole(550)), Some(peak), "{date}");
    }
}

fn hourly_market() -> Market {
    Market { interval_minutes: 60, ..Profile::Shanxi.into() }
}

/// The mean absolute error of p50, and the share of prices from p10 to p90, of each day from
/// the `first` on.
fn scores(market: &Market, days: &History, first: usize) -> (Price, f64) {
    let (mut errors, mut covered) = (Vec::new(), 0);
    for (number, (date, known)) in days.iter().enumerate().skip(first) {
        let situation =
            Situation { market, day: &market.day(*date), history: &days[..number], known };
        let Quantiles { p10, p50, p90 } = forecast(&situation).quantiles;
        for (at, price) in known.day_ahead.iter().flatten().enumerate() {
            errors.push((*price - p50.values[at]).abs());
            covered += usize::from((p10.values[at]..=p90.values[at]).contains(price));
        }
    }
    let coverage = covered as f64 / errors.len() as f64;
    (Price::mean(errors).unwrap(), coverage)
}

#[test]
fn noise_is_averaged_out_and_four_prices_in_five_are_covered() {
    let (market, mut rng) = (hourly_market(), Rng::with_seed(1));
    let price = |_, hour| valley_and_peak(hour) + (25.0 * noise(&mut rng)) as i64;
    let (error, coverage) = scores(&market, &history(&market, of("2026-06-01"), 100, price), 30);
    // The least error there can be is 25·√(2/π) = 19.9, and yesterday's prices miss by 28.2.
    assert!(error < of("21.5"), "{error}");
    assert!((0.77..0.84).contains(&coverage), "{coverage}");
}

#[test]
fn weekends_are_learnt() {
    let market = hourly_market();
    // The history starts on a Monday. Ignoring the weekday would miss by 200 × 2/7 = 57.
    let price = |day, hour| valley_and_peak(hour) + if day % 7 < 5 { 200 } else { 0 };
    let (error, _) = scores(&market, &history(&market, of("2026-06-01"), 56, price), 42);
    assert!(error < of("12"), "{error}");
}

#[test]
fn a_driver_in_any_unit_is_used() {
    let market = hourly_market();
    let errors = [1, 1_000_000].map(|unit| {
        let mut rng = Rng::with_seed(2);
        let load: Vec<[i64; 4]> = (0..40).map(|_| [(); 4].map(|()| rng.i64(0..200))).collect();
        let price = |day, hour| valley_and_peak(hour) + load[day as usize][hour / 6];
        let mut days = history(&market, of("2026-06-01"), 40, price);
        for ((_, day), load) in days.iter_mut().zip(&load) {
            let values = (0..24).map(|hour| Some(Figure::thousandths(load[hour / 6] * unit)));
            Arc::make_mut(day).drivers.insert(of("load"), values.collect());
        }
        scores(&market, &days, 25).0.rounded_to(1)
    });
    // Without the load, the least error would be 50.
    assert!(errors[0] < of("15") && errors[0] == errors[1], "{errors:?}");
}

#[test]
fn one_odd_day_is_shrugged_off_and_a_lasting_change_is_followed() {
    let (market, date) = (hourly_market(), of("2026-06-01"));
    let after_odd_days = |odd: i16| {
        let mut rng = Rng::with_seed(3);
        let price = |day, _| rng.i64(-5..=5) + if day < 30 - odd { 400 } else { 100 };
        let history = history(&market, date, 30, price);
        Price::mean(forecast_from(&market, date, &history).quantiles.p50.values).unwrap()
    };
    assert!(after_odd_days(1) > of("380"), "{}", after_odd_days(1));
    assert!(after_odd_days(5) < of("150"), "{}", after_odd_days(5));
}

#[test]
fn the_day_itself_and_later_days_change_nothing() {
    let (market, mut rng) = (hourly_market(), Rng::with_seed(4));
    let days = history(&market, of("2026-06-01"), 30, |_, _| rng.i64(0..1000));
    let (date, known) = &days[20];
    let everything =
        Situation { market: &market, day: &market.day(*date), history: &days[..], known };
    assert_eq!(forecast(&everything), forecast_from(&market, *date, &days[..20]));
}

#[test]
fn what_is_missing_is_not_zero() {
    let (market, date) = (hourly_market(), of("2026-06-01"));
    let mut days = history(&market, date, 9, |_, _| 420);
    days.remove(8);
    Arc::make_mut(&mut days[7].1).day_ahead[..20].fill(None);
    Arc::make_mut(&mut days[5].1).day_ahead.fill(None);
    Arc::make_mut(&mut days[3].1).day_ahead.clear();
    let forecast = forecast_from(&market, date, &days);
    assert_eq!(forecast.history_days, 6);
    assert_eq!(forecast.quantiles.p50.values, [Price::whole(420); 24]);
}

#[test]
fn one_day_of_history_is_repeated_within_a_wide_band() {
    let (market, date) = (hourly_market(), of("2026-06-01"));
    let quantiles = forecast_from(&market, date, &history(&market, date, 1, |_, _| 400)).quantiles;
    let firsts = [quantiles.p10, quantiles.p50, quantiles.p90].map(|series| series.values[0]);
    assert_eq!(firsts, [300, 400, 500].map(Price::whole));
}

#[test]
fn this_season_of_last_year_lends_its_shape_and_not_its_level() {
    let (market, date) = (hourly_market(), of("2026-06-01"));
    let price = |day, hour| match (day, hour) {
        (0..31, 0..12) => 300,
        (0..31, _) => 620,
        _ => 400,
    };
    let history = history(&market, date, 375, price);
    let p50 = forecast_from(&market, date, &history).quantiles.p50.values;
    // A fifth of ±160, from 31 days beside the usual one.
    assert_eq!([p50[3], p50[20]].map(|price| price.rounded_to(0)), [369, 431].map(Price::whole));
}

#[test]
fn it_rests_on_182_days_and_the_rest_of_their_first_quarter() {
    let (market, date, mut rng) = (hourly_market(), of("2026-06-01"), Rng::with_seed(1));
    let whole = history(&market, date, 800, |_, _| rng.i64(200..600));
    let every = |step| Vec::from_iter(whole.iter().step_by(step).cloned());
    let mut unpriced = whole.clone();
    unpriced[790].1 = Arc::default();
    for (known, count) in [
        (whole[700..].to_vec(), 100),
        // The 182nd day is 1 December. From 1 October there are 243, and the season has 31.
        (whole.clone(), 274),
        (unpriced, 273),
        // They reach back to 2 June, and 1 April is 426 days ago. The season is among them.
        (every(2), 213),
        // They reach back to December 2024, and 1 October is 608 days ago.
        (every(3), 203),
    ] {
        assert_eq!(forecast_from(&market, date, &known).history_days, count);
    }
}

#[test]
fn a_model_that_learnt_day_by_day_is_the_one_that_fitting_afresh_gives() {
    let (market, date, mut rng) = (hourly_market(), of("2026-06-01"), Rng::with_seed(2));
    let mut days = history(&market, date, 60, |_, _| rng.i64(200..600));
    for (day, _) in &days {
        forecast_from(&market, *day, &days);
    }
    // Under another name for the same zone, it finds no model to go on from.
    let afresh = Market { time_zone: of("Etc/GMT-8"), ..market.clone() };
    let before = forecast_from(&market, date, &days);
    assert_eq!(before, forecast_from(&afresh, date, &days));

    Arc::make_mut(&mut days[30].1).day_ahead[5] = Some(Price::whole(1_000));
    let corrected = forecast_from(&market, date, &days);
    assert_ne!(corrected, before);
    assert_eq!(corrected, forecast_from(&afresh, date, &days));
}
