//! What is known of each day, laid on the clock of an ordinary day and without holes.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::time::Date;

use super::profile::Profile;
use super::{HISTORY_DAYS, Situation};
use crate::float::float;

/// How many of the latest days the model is fitted to.
const RECENT_DAYS: usize = 182;

/// This season of last year is the month that starts [`HISTORY_DAYS`] ago.
const SEASON_DAYS: i16 = 31;

/// How many drivers are used, by the order of their names.
const MAX_DRIVERS: usize = 24;

/// Fetches the days that the forecast for `date` rests on, oldest first, and no others: with many
/// pools they come from the disk. `latest` gives at most so many days of a range, newest first.
pub fn gather(
    date: Date,
    mut latest: impl FnMut((Bound<Date>, Bound<Date>), usize) -> Vec<(Date, Arc<DayPrices>)>,
) -> Vec<(Date, Arc<DayPrices>)> {
    let mut days = latest((Unbounded, Excluded(date)), RECENT_DAYS);
    if let Some(&(oldest, _)) = days.get(RECENT_DAYS - 1) {
        let season = date.plus_days(-(HISTORY_DAYS as i16));
        let is_priced = |day: &DayPrices| day.day_ahead.iter().any(Option::is_some);
        let range = if days.iter().all(|(_, day)| is_priced(day)) {
            let end = oldest.min(season.plus_days(SEASON_DAYS));
            (Included(season.min(end)), Excluded(end))
        } else {
            // Older days stand in for those that have no prices.
            (Unbounded, Excluded(oldest))
        };
        days.extend(latest(range, HISTORY_DAYS - RECENT_DAYS));
    }
    days.reverse();
    days
}

#[derive(Clone, Debug)]
pub struct History {
    /// The latest days that have prices, oldest first.
    pub recent: Vec<(PastDay, Profile)>,
    pub a_year_ago: Vec<Profile>,
    /// The day to forecast.
    pub target: PastDay,
}

/// What is known of a day before its prices are.
#[derive(Clone, Debug)]
pub struct PastDay {
    pub days_ago: i64,
    /// Monday is 0.
    pub weekday: usize,
    /// One entry for each driver that the day to forecast has.
    pub drivers: Vec<Option<Profile>>,
}

impl History {
    pub fn of(situation: &Situation<'_>) -> Self {
        let Situation { market, day: target, history, known } = *situation;
        let given = known.drivers.iter().filter(|(_, values)| values.iter().any(Option::is_some));
        let names: Vec<&Id> = given.map(|(name, _)| name).take(MAX_DRIVERS).collect();
        let days_ago = |date: Date| i64::from((target.date().civil() - date.civil()).get_days());
        let describe = |day: &MarketDay, known: &DayPrices| {
            let driver =
                |name: &&Id| profile(day, known.drivers.get(*name)?, |value| float(value.value()));
            PastDay {
                days_ago: days_ago(day.date()),
                weekday: day.date().civil().weekday().to_monday_zero_offset() as usize,
                drivers: names.iter().map(driver).collect(),
            }
        };
        let (mut recent, mut a_year_ago) = (Vec::new(), Vec::new());
        for (date, known) in history.iter().rev() {
            let age = days_ago(*date);
            let is_recent = recent.len() < RECENT_DAYS;
            let is_in_season = (0..SEASON_DAYS.into()).contains(&(HISTORY_DAYS as i64 - age));
            if age < 1 || !(is_recent || is_in_season) {
                continue;
            }
            let day = market.day(*date);
            match profile(&day, &known.day_ahead, |price| float(price.value())) {
                Some(prices) if is_recent => recent.push((describe(&day, known), prices)),
                Some(prices) => a_year_ago.push(prices),
                None => {}
            }
        }
        recent.reverse();
        Self { recent, a_year_ago, target: describe(target, known) }
    }
}

/// Each hole takes the value before it, or else the first. `None` if no value is known.
fn profile<T: Copy>(
    day: &MarketDay,
    values: &[Option<T>],
    to_float: impl Fn(T) -> f64,
) -> Option<Profile> {
    let mut slots = vec![None; day.ordinary_intervals()];
    for (slot, &value) in day.wall_clock_slots().into_iter().zip(values) {
        slots[slot] = slots[slot].or(value);
    }
    let mut latest = *slots.iter().flatten().next()?;
    let fill = |value: Option<T>| {
        latest = value.unwrap_or(latest);
        to_float(latest)
    };
    Some(slots.into_iter().map(fill).collect())
}
