//! A plant that follows its own forecast, day after day.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_planner::power_forecast::{MeteredDay, output};

/// A day, what the meter read, and any set-points.
type Played = (MarketDay, Vec<Mw>, Option<Vec<Option<Mw>>>);

fn park() -> Resource {
    let park = r#"{"id": "p", "unit_id": "u", "kind": "PV", "max_mw": 12, "cost_per_mwh": 0}"#;
    serde_json::from_str(park).unwrap()
}

fn day(number: i16) -> MarketDay {
    let first: Date = "2025-04-01".parse().unwrap();
    MarketDay::new(first.plus_days(number), &"Europe/Berlin".parse().unwrap(), 15)
}

/// A parabola that peaks at 13:00, and is so many intervals wide on each side.
fn sun(peak_kw: i64, width: i64) -> Vec<Mw> {
    let kw = |at: i64| (peak_kw - peak_kw * (at - 52).pow(2) / width.pow(2)).max(0);
    (0..96).map(|at| Mw::thousandths(kw(at))).collect()
}

fn forecast(played: &[Played], day: &MarketDay) -> Vec<Mw> {
    let history = played.iter().rev().take(34);
    let history = history.map(|(day, mw, told)| MeteredDay { day, mw, setpoints: told.as_deref() });
    output(&park(), day, &Vec::from_iter(history)).unwrap().1
}

/// A free week in the `first` sun. Then the plant gives no more than `told` makes of its forecast.
/// Gives the forecasts of those later days.
fn play(
    first: &[Mw],
    later: impl Fn(i16) -> Vec<Mw>,
    told: impl Fn(usize, Mw) -> Mw,
) -> Vec<Vec<Mw>> {
    let mut played = Vec::from_iter((0..7).map(|number| (day(number), first.to_vec(), None)));
    let next = |number: i16| {
        let expected = forecast(&played, &day(number));
        let limits = Vec::from_iter(expected.iter().enumerate().map(|(at, &mw)| told(at, mw)));
        let metered = later(number).into_iter().zip(&limits).map(|(sun, &limit)| sun.min(limit));
        played.push((day(number), metered.collect(), Some(limits.into_iter().map(Some).collect())));
        expected
    };
    (7..90).map(next).collect()
}

/// Over the last four weeks.
fn mean_at(forecasts: &[Vec<Mw>], at: usize) -> f64 {
    let mean = Mw::mean(forecasts.iter().rev().take(28).map(|it| it[at])).unwrap();
    mean.value().try_into().unwrap()
}

#[test]
fn it_stays_at_the_median_though_the_meter_never_reads_above_it() {
    let weather = |number: i16| sun([2_000, 10_000, 6_000, 4_000, 8_000][number as usize % 5], 24);
    let noon = mean_at(&play(&sun(6_000, 24), weather, |_, mw| mw), 52);
    assert!((5.4..6.6).contains(&noon), "{noon}");
}

#[test]
fn it_follows_the_sun_into_stronger_and_longer_days() {
    let forecasts = play(&sun(3_000, 16), |_| sun(9_000, 28), |_, mw| mw);
    assert!((8.5..9.9).contains(&mean_at(&forecasts, 52)), "{}", mean_at(&forecasts, 52));
    // At 07:30 it was dark, and there are now 9 × (1 − 22² ÷ 28²) = 3.4 MW.
    assert!((2.9..3.9).contains(&mean_at(&forecasts, 30)), "{}", mean_at(&forecasts, 30));
    assert!(forecasts.iter().all(|it| it[..20].iter().chain(&it[85..]).all(|mw| mw.is_zero())));
}

#[test]
fn a_noon_that_is_always_curtailed_is_not_taken_for_a_dark_one() {
    let curtailed = |at, mw| if (46..58).contains(&at) { Mw::ZERO } else { mw };
    let noon = mean_at(&play(&sun(8_000, 24), |_| sun(8_000, 24), curtailed), 52);
    assert!((7.0..9.0).contains(&noon), "{noon}");
}
