//! What is known of each day, laid on the clock of an ordinary day and without holes.

use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Id;
use vppflow_domain::market::Market;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::time::Date;

use super::Situation;
use super::profile::Profile;
use crate::float::float;

/// The model is fitted to this many of the latest days, and back from there to the start of a
/// quarter. So its first day stays the same for a quarter, and each new day only adds to it.
const RECENT_DAYS: usize = 182;

/// This season of last year is the month that starts so many days ago.
const SEASON_AGO: i16 = 375;
const SEASON_DAYS: i16 = 31;

/// How many drivers are used, by the order of their names.
const MAX_DRIVERS: usize = 24;

/// Earlier days' prices. Days and prices may be missing.
pub trait PastPrices {
    /// The days before `date` that have a [fingerprint](DayPrices::fingerprint), newest first.
    fn priced_before(&self, date: Date) -> impl Iterator<Item = (Date, Digest)>;

    fn on(&self, date: Date) -> Option<Arc<DayPrices>>;
}

/// Oldest first.
impl PastPrices for [(Date, Arc<DayPrices>)] {
    fn priced_before(&self, date: Date) -> impl Iterator<Item = (Date, Digest)> {
        let earlier = self.iter().rev().filter(move |(of, _)| *of < date);
        earlier.filter_map(|(date, prices)| Some((*date, prices.fingerprint()?)))
    }

    fn on(&self, date: Date) -> Option<Arc<DayPrices>> {
        self.binary_search_by_key(&date, |it| it.0).ok().map(|at| Arc::clone(&self[at].1))
    }
}

/// It reads a day's prices only when it is asked for them.
pub struct History<'a> {
    /// The days that the model learns, oldest first, each with the digest of all up to it.
    pub recent: Vec<(Date, Digest)>,
    /// The day to forecast.
    pub target: PastDay,
    date: Date,
    market: &'a Market,
    drivers: Vec<&'a Id>,
    prices: Box<dyn Fn(Date) -> Option<Arc<DayPrices>> + 'a>,
}

/// What is known of a day before its prices are.
#[derive(Clone, Debug)]
pub struct PastDay {
    pub date: Date,
    /// Monday is 0.
    pub weekday: usize,
    /// One entry for each driver that the day to forecast has.
    pub drivers: Vec<Option<Profile>>,
}

impl<'a> History<'a> {
    pub fn of(situation: &Situation<'a, impl PastPrices + ?Sized>) -> Self {
        let Situation { market, day, history, known } = *situation;
        let given = known.drivers.iter().filter(|(_, values)| values.iter().any(Option::is_some));
        let drivers: Vec<&Id> = given.map(|(name, _)| name).take(MAX_DRIVERS).collect();

        let quarter = |date: Date| (date.civil().year(), (date.civil().month() - 1) / 3);
        let mut priced = history.priced_before(day.date());
        let mut recent = Vec::from_iter(priced.by_ref().take(RECENT_DAYS));
        let oldest = recent.last().map(|(date, _)| quarter(*date));
        recent.extend(priced.take_while(|(date, _)| Some(quarter(*date)) == oldest));
        recent.reverse();

        let clock = (market.time_zone.to_string(), market.interval_minutes);
        let mut learnt = Digest::of_json(&(clock, &drivers));
        for (date, digest) in &mut recent {
            let (day, month, year) =
                (date.civil().day(), date.civil().month(), date.civil().year());
            let date = [[day as u8, month as u8], year.to_be_bytes()];
            learnt = Digest::of_bytes(
                &[learnt.as_bytes(), date.as_flattened(), digest.as_bytes()].concat(),
            );
            *digest = learnt;
        }
        let (target, prices) = (describe(day, known, &drivers), Box::new(|date| history.on(date)));
        Self { recent, target, date: day.date(), market, drivers, prices }
    }

    pub fn day(&self, date: Date) -> Option<(PastDay, Profile)> {
        let (known, day) = ((self.prices)(date)?, self.market.day(date));
        let prices = profile(&day, &known.day_ahead, |price| float(price.value()))?;
        Some((describe(&day, &known, &self.drivers), prices))
    }

    /// The prices of this season of last year, but for the days that are among the recent ones.
    pub fn a_year_ago(&self) -> Vec<Profile> {
        let season = (0..SEASON_DAYS).rev().map(|days| self.date.plus_days(days - SEASON_AGO));
        let older = season.filter(|date| self.recent.first().is_some_and(|first| *date < first.0));
        older.filter_map(|date| self.day(date)).map(|(_, prices)| prices).collect()
    }
}

fn describe(day: &MarketDay, known: &DayPrices, drivers: &[&Id]) -> PastDay {
    let driver = |name: &&Id| profile(day, known.drivers.get(*name)?, |value| float(value.value()));
    PastDay {
        date: day.date(),
        weekday: day.date().civil().weekday().to_monday_zero_offset() as usize,
        drivers: drivers.iter().map(driver).collect(),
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
