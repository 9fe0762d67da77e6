//! Forecasting a day's day-ahead prices.

use std::iter::successors;
use std::sync::Arc;

use serde_json::json;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Event, SituationForecast};
use vppflow_domain::prices::DayPrices;
use vppflow_domain::time::Date;
use vppflow_planner::forecast::{Forecast, PastPrices, Situation};
use vppflow_state::{Draft, Pool, PricedDays, ToolCall, ToolOutputs};

/// Publishes the forecast for a day.
pub fn announce(pool: &mut Draft<'_>, date: Date) {
    let (situation, _) = situation(pool, date);
    pool.record(Event::SituationForecast(situation));
}

/// The forecast from earlier days alone, whatever is already known of the day's own prices.
pub fn forecast(pool: &Pool<'_>, date: Date) -> Forecast {
    let today = pool.read::<DayPrices>(&date);
    let (drivers, forecast) = (today.drivers.clone(), today.forecast.clone());
    vppflow_planner::forecast::forecast(&Situation {
        market: &pool.settings().market,
        day: &pool.market_day(date),
        history: &PoolPrices(pool),
        known: &DayPrices { drivers, forecast, ..DayPrices::default() },
    })
}

struct PoolPrices<'p, 'a>(&'p Pool<'a>);

impl PastPrices for PoolPrices<'_, '_> {
    fn priced_before(&self, date: Date) -> impl Iterator<Item = (Date, Digest)> {
        let latest = self.0.last::<PricedDays>(..=date.month());
        let months = successors(latest, |(month, _)| self.0.last(..*month));
        months.flat_map(move |(_, days)| {
            Vec::from_iter(days.0.range(..date).rev().map(|(date, digest)| (*date, *digest)))
        })
    }

    fn on(&self, date: Date) -> Option<Arc<DayPrices>> {
        self.0.get(&date)
    }
}

/// The forecast as it is published and, unless that is on record, as the planner made it.
pub fn situation(pool: &Draft<'_>, market_date: Date) -> (SituationForecast, Option<Forecast>) {
    if let Some(recorded) = recorded_forecast(pool, market_date) {
        return (recorded, None);
    }
    let made = forecast(pool, market_date);
    let (quantiles, basis, history_days) = (made.quantiles.clone(), made.basis, made.history_days);
    (SituationForecast { market_date, quantiles, basis, history_days }, Some(made))
}

/// Makes this the day's published forecast, unless it already is.
pub fn stand_on(pool: &mut Draft<'_>, situation: SituationForecast) -> ToolCall {
    let date = situation.market_date;
    let inputs = json!({"market_date": date, "history_days": situation.history_days});
    let is_published = pool.forecast(date).as_ref() == Some(&situation);
    let seq = pool.day(date).forecast.filter(|_| is_published).unwrap_or_else(|| {
        pool.record(Event::SituationForecast(situation));
        pool.head().seq
    });
    ToolCall { tool: "price-forecast".into(), inputs, outputs: ToolOutputs::Event(seq) }
}

/// In an audit, the planner's forecast. One that came out as the one that stood was not published.
fn recorded_forecast(pool: &Draft<'_>, date: Date) -> Option<SituationForecast> {
    let published = pool.recorded_answer(|event| match event {
        Event::SituationForecast(it) => Some(it).filter(|it| it.market_date == date),
        _ => None,
    });
    pool.on_record().and_then(|_| published.cloned().or_else(|| pool.forecast(date)))
}
