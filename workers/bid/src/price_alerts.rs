//! Prices past the market's limits are taken as they are, and a person is told.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::prices::DayPrices;
use vppflow_domain::reason;
use vppflow_domain::settings::Settings;
use vppflow_domain::time::Date;
use vppflow_domain::units::Price;
use vppflow_state::{Draft, Fact, alerts};

/// Judges the prices that this decision has learnt, from whichever kind of input.
pub fn watch(pool: &mut Draft<'_>) {
    watch_market(pool, "day-ahead", learnt(pool, |it| &it.day_ahead));
    match pool.get::<Settings>(&()).is_some_and(|it| it.market.unlimited_real_time_prices) {
        true if pool.head().firing_alerts > 0 => {
            alerts::resolve(pool, AlertCode::PriceOutOfRange, "real-time")
        }
        true => {}
        false => watch_market(pool, "real-time", learnt(pool, |it| &it.real_time)),
    }
}

fn learnt(pool: &Draft<'_>, of: fn(&DayPrices) -> &[Option<Price>]) -> Vec<(Date, Price)> {
    let days = pool.facts().iter().filter_map(|fact| match fact {
        Fact::PricesLearned { date, prices } => Some((*date, of(prices))),
        _ => None,
    });
    days.flat_map(|(date, prices)| prices.iter().flatten().map(move |&price| (date, price)))
        .collect()
}

/// The next prices of that `market` that keep to the limits resolve the alert.
fn watch_market(pool: &mut Draft<'_>, market: &str, prices: Vec<(Date, Price)>) {
    if prices.is_empty() {
        return;
    }
    let limits = pool.settings().market.clearing_prices();
    let mut outside = prices.into_iter().filter(|(_, price)| !limits.contains(price));
    let Some((date, price)) = outside.next() else {
        return alerts::resolve(pool, AlertCode::PriceOutOfRange, market);
    };
    let (count, least, most) = (1 + outside.count(), limits.start(), limits.end());
    let reasons = [reason::price_outside(market, price, date, least, most, count)];
    alerts::raise(pool, AlertCode::PriceOutOfRange, market, Severity::Warning, reasons);
}
