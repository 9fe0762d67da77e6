use vppflow_domain::market::{Market, Profile};
use vppflow_domain::prices::{Basis, DayPrices, Quantiles};
use vppflow_domain::units::Price;
use vppflow_planner::forecast::{Situation, forecast};

use crate::made_up::{forecast_from, history, of, valley_and_peak};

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
        forecast(&Situation { market: &market, day: &day, history: &history, known: &known });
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
