//! Earlier days, laid on the clock of an ordinary day and without holes.

use vppflow_domain::market::Market;
use vppflow_domain::time::Date;

use super::{HISTORY_DAYS, Situation};
use crate::schedule::float::float;

/// A day of which some price is known.
#[derive(Clone, Debug)]
pub struct PastDay {
    pub prices: Vec<f64>,
}

/// The latest days before the forecast's own that have prices, oldest first.
pub fn usable_days(situation: &Situation<'_>) -> Vec<PastDay> {
    let Situation { market, day, history, .. } = situation;
    let earlier = &history[..history.partition_point(|(date, _)| *date < day.date())];
    let mut past: Vec<PastDay> = Vec::new();
    for (date, known) in &earlier[earlier.len().saturating_sub(HISTORY_DAYS)..] {
        let values = known.day_ahead.iter().map(|price| price.map(|price| float(price.value())));
        if let Some(prices) = on_the_clock(market, *date, values.collect()).and_then(filled) {
            past.push(PastDay { prices });
        }
    }
    past
}

/// `None` for values that are not those of that day's intervals.
fn on_the_clock(market: &Market, date: Date, values: Vec<Option<f64>>) -> Option<Vec<Option<f64>>> {
    let day = market.day(date);
    if values.len() != day.intervals() {
        return None;
    }
    let mut slots = vec![None; day.ordinary_intervals()];
    for (slot, value) in day.wall_clock_slots().into_iter().zip(values) {
        slots[slot] = slots[slot].or(value);
    }
    Some(slots)
}

/// Each hole takes the value before it, or else the first. `None` if no value is known.
fn filled(values: Vec<Option<f64>>) -> Option<Vec<f64>> {
    let mut latest = *values.iter().flatten().next()?;
    let fill = |value: Option<f64>| {
        latest = value.unwrap_or(latest);
        latest
    };
    Some(values.into_iter().map(fill).collect())
}
