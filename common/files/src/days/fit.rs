//! Brings days to a market's interval and day lengths.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::time::Date;

use super::clocks::{midnight, zone_name};
use super::{DaySeries, spans};
use crate::FileError;

/// Fits days to a market, and remembers what that took.
#[derive(Debug)]
pub struct Fitter<'a> {
    market: &'a Market,
    /// What becomes of a mean of several values.
    round: fn(Decimal) -> Decimal,
    lengths: BTreeSet<u16>,
    by_wall_clock: BTreeSet<Date>,
}

impl<'a> Fitter<'a> {
    pub fn new(market: &'a Market, round: fn(Decimal) -> Decimal) -> Self {
        Self { market, round, lengths: BTreeSet::new(), by_wall_clock: BTreeSet::new() }
    }

    /// A longer interval's value holds throughout it. Shorter ones are averaged, if all are known.
    pub fn fit(&mut self, day: &DaySeries) -> Result<DaySeries, FileError> {
        let (date, own) = (day.date, usize::from(day.interval_minutes));
        let in_market = MarketDay::new(date, &self.market.time_zone, day.interval_minutes);
        let values = if day.values.len() == in_market.intervals() {
            day.values.clone()
        } else if day.values.len() == in_market.ordinary_intervals() {
            self.by_wall_clock.insert(date);
            // The file has one hour where the market has two, and says nothing of the second.
            let mut seen = BTreeSet::new();
            let slots = in_market.wall_clock_slots().into_iter();
            slots.map(|slot| day.values[slot].filter(|_| seen.insert(slot))).collect()
        } else {
            return Err(FileError::new(format!(
                "{date} has {} intervals in the file, but {} in {}. Check the market: the pool's, or that of --market.",
                day.values.len(),
                in_market.intervals(),
                self.market.time_zone,
            )));
        };
        self.lengths.insert(day.interval_minutes);
        let (wanted, market_day) =
            (usize::from(self.market.interval_minutes), self.market.day(date));
        let value = |at: usize| {
            let (first, last) = (at * wanted / own, ((at + 1) * wanted - 1) / own);
            if first == last {
                return *values.get(first)?;
            }
            let minutes =
                (at * wanted..(at + 1) * wanted).map(|minute| *values.get(minute / own)?);
            Some((self.round)(minutes.sum::<Option<Decimal>>()? / Decimal::from(wanted)))
        };
        Ok(market_day.series((0..market_day.intervals()).map(value)))
    }

    pub fn notes(self) -> Vec<String> {
        let wanted = self.market.interval_minutes;
        let lengths = self.lengths.into_iter().filter(|&own| own != wanted).map(|own| {
            let how = if own > wanted { "spread evenly over" } else { "averaged over" };
            format!("Values for {own} minutes are {how} the market's intervals of {wanted}.")
        });
        let changes = (!self.by_wall_clock.is_empty()).then(|| {
            format!(
                "The file ignores the clock change on {}: a skipped hour is dropped, and a repeated one is unknown.",
                spans(self.by_wall_clock)
            )
        });
        lengths.chain(changes).collect()
    }
}

/// Refuses days that were cut at other instants than the market's are.
pub fn check_zone(
    cut_in: &TimeZone,
    mut dates: impl Iterator<Item = Date>,
    market: &Market,
) -> Result<(), FileError> {
    let theirs = &market.time_zone;
    if dates.all(|date| midnight(date.civil(), cut_in) == midnight(date.civil(), theirs.rules())) {
        return Ok(());
    }
    Err(FileError::new(format!(
        "The file's days are those of {}, but the market's are those of {theirs}. Check --time-zone, and the market: the pool's, or that of --market.",
        zone_name(cut_in)
    )))
}
