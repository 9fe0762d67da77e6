//! The exchange's statement, held against the pool's own books.

mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

pub use reading::{ExchangeStatement, read};
use reading::{Stated, StatedDay};
use rust_decimal::Decimal;
use serde::Serialize;
use vppflow_domain::event::{LedgerEntry, LedgerKind};
use vppflow_domain::market::Market;
use vppflow_domain::settlement::{Breakdown, SettledInterval};
use vppflow_domain::spelt_as_in_json;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::{Figure, Money, Price};

use crate::FileError;
use crate::days::{DaySeries, Fitter};

#[derive(Clone, Debug, Serialize)]
pub struct Reconciliation {
    /// Whether no day differs by more than rounding.
    pub agrees: bool,
    pub days_compared: usize,
    /// Over all those days. A difference is the exchange's amount less the pool's.
    pub ours: Money,
    pub theirs: Money,
    pub difference: Money,
    /// The days that are not the same to the fen, in order.
    pub days: Vec<DayDifference>,
    /// What was understood of the file.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct DayDifference {
    pub market_date: Date,
    pub finding: DayFinding,
    pub ours: Option<Money>,
    pub theirs: Option<Money>,
    pub difference: Money,
    pub intervals: Vec<IntervalDifference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DayFinding {
    Differs,
    /// Each figure is within the tolerance, and their sums are apart.
    Rounding,
    /// The statement has the day, and the pool has not settled it.
    NotSettled,
    /// The pool has settled the day, and the statement passes over it.
    NotStated,
}

spelt_as_in_json!(DayFinding);

#[derive(Clone, Debug, Serialize)]
pub struct IntervalDifference {
    pub start: Timestamp,
    pub interval_minutes: u16,
    pub ours: Money,
    /// `null` where the statement has no amount.
    pub theirs: Option<Money>,
    pub difference: Money,
    /// The statement's quantities and prices that are not the pool's.
    pub figures: Vec<FigureDifference>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FigureDifference {
    /// As the `settlements` view names it.
    pub name: &'static str,
    pub ours: Figure,
    pub theirs: Figure,
}

/// The pool's side.
#[derive(Clone, Copy, Debug)]
pub struct Books<'a> {
    pub market: &'a Market,
    /// Oldest first. Of each day the last counts.
    pub settlements: &'a [Breakdown],
    pub ledger: &'a [LedgerEntry],
}

impl ExchangeStatement {
    /// From its first day to its last.
    pub fn dates(&self) -> RangeInclusive<Date> {
        let mut dates = self.days.keys().copied();
        let first = dates.next().expect("a statement that was read has a day");
        first..=dates.next_back().unwrap_or(first)
    }

    /// Amounts count as the same within `tolerance`, and always within half a fen.
    pub fn compare(&self, books: Books<'_>, tolerance: Money) -> Result<Reconciliation, FileError> {
        let tolerance = tolerance.max(Money::thousandths(5));
        let in_range = books.settlements.iter().filter(|it| self.dates().contains(&it.market_date));
        let settled: BTreeMap<Date, &Breakdown> = in_range.map(|it| (it.market_date, it)).collect();
        let dates: BTreeSet<&Date> = settled.keys().chain(self.days.keys()).collect();
        let compare = |&date: &Date| {
            compare_day(date, settled.get(&date).copied(), self.days.get(&date), books, tolerance)
        };
        let mut days = dates.into_iter().map(compare).collect::<Result<Vec<_>, _>>()?;

        let sum = |side: fn(&DayDifference) -> Option<Money>| {
            days.iter().filter_map(side).sum::<Money>().rounded()
        };
        let (ours, theirs, days_compared) =
            (sum(|day| day.ours), sum(|day| day.theirs), days.len());
        let mut notes = self.notes.clone();
        if (ours + theirs).abs() + (ours + theirs).abs() < ours.abs() {
            notes.push("The two sides have opposite signs. Check --positive.".into());
        }
        let counted = ours - settled.values().map(|it| it.total).sum();
        let left_out =
            self.days.keys().map(|&date| adjustments(books.ledger, date)).sum::<Money>() - counted;
        if !left_out.is_zero() {
            notes.push(format!("The books also have adjustments of {} on these days, which are NOT in the amounts compared.", left_out.rounded()));
        }
        days.retain(|day| day.finding != DayFinding::Rounding || !day.difference.is_zero());
        let agrees = days.iter().all(|day| day.finding == DayFinding::Rounding);
        let difference = (theirs - ours).rounded();
        Ok(Reconciliation { agrees, days_compared, ours, theirs, difference, days, notes })
    }
}

fn compare_day(
    market_date: Date,
    settled: Option<&Breakdown>,
    stated: Option<&Stated>,
    books: Books<'_>,
    tolerance: Money,
) -> Result<DayDifference, FileError> {
    let (mut ours, theirs) = (settled.map(|it| it.total), stated.map(|it| it.total().rounded()));
    let mut intervals = Vec::new();
    let is_same = match (settled, stated) {
        (Some(settled), Some(Stated::Intervals(stated))) => {
            intervals = compare_intervals(settled, stated, books.market, tolerance)?;
            intervals.is_empty()
        }
        (Some(settled), Some(&Stated::Total(stated))) => {
            // An exchange may or may not count its fees and penalties into a day's total.
            let with_adjustments = settled.total + adjustments(books.ledger, market_date);
            ours =
                [settled.total, with_adjustments].into_iter().min_by_key(|&it| (stated - it).abs());
            ours.is_some_and(|ours| (stated - ours).abs() <= tolerance)
        }
        _ => ours.or(theirs).is_some_and(Money::is_zero),
    };
    let finding = match (ours, theirs) {
        _ if is_same => DayFinding::Rounding,
        (None, _) => DayFinding::NotSettled,
        (_, None) => DayFinding::NotStated,
        _ => DayFinding::Differs,
    };
    let difference = (theirs.unwrap_or_default() - ours.unwrap_or_default()).rounded();
    Ok(DayDifference { market_date, finding, ours, theirs, difference, intervals })
}

fn adjustments(ledger: &[LedgerEntry], date: Date) -> Money {
    let own =
        ledger.iter().filter(|it| it.kind == LedgerKind::Adjustment && it.market_date == date);
    own.filter_map(|entry| entry.amount).sum()
}

/// Compares at the longer of the two sides' intervals.
fn compare_intervals(
    settled: &Breakdown,
    stated: &StatedDay,
    market: &Market,
    tolerance: Money,
) -> Result<Vec<IntervalDifference>, FileError> {
    let interval_minutes = settled.interval_minutes.max(stated.amount.interval_minutes);
    let market = Market { interval_minutes, ..market.clone() };
    let fit =
        |day: &DaySeries| Ok::<_, FileError>(Fitter::new(&market, |mean| mean).fit(day)?.values);
    let hours = market.day(settled.market_date).hours().value();
    let amounts = fit(&stated.amount)?;
    let columns = stated.figures.iter().map(|(column, day)| Ok((column, fit(day)?)));
    let columns = columns.collect::<Result<Vec<_>, FileError>>()?;

    let compare = |(at, (period, rate)): (usize, (&[SettledInterval], Option<Decimal>))| {
        let ours: Money = period.iter().map(|interval| interval.amount).sum();
        let theirs = rate.map(|rate| Money::new(rate * hours));
        let difference = theirs.unwrap_or_default() - ours;
        let figures = columns.iter().filter_map(|(column, values)| {
            let ours = period.iter().map(column.ours).collect::<Option<Vec<Decimal>>>()?;
            let (ours, theirs, places) = match column.is_price {
                true => (Price::mean(ours.into_iter().map(Price::new))?.value(), values[at]?, 2),
                false => (ours.into_iter().sum(), values[at]? * hours, 3),
            };
            let [ours, theirs] = [ours, theirs].map(Figure::new);
            let differs = ours.rounded_to(places) != theirs.rounded_to(places);
            differs.then(|| FigureDifference {
                name: column.name,
                ours: ours.rounded(),
                theirs: theirs.rounded(),
            })
        });
        (difference.abs() > tolerance).then(|| IntervalDifference {
            start: period[0].start,
            interval_minutes,
            ours: ours.rounded(),
            theirs: theirs.map(Money::rounded),
            difference: difference.rounded(),
            figures: figures.collect(),
        })
    };
    let periods = settled.intervals.chunks((interval_minutes / settled.interval_minutes).into());
    Ok(periods.zip(amounts).enumerate().filter_map(compare).collect())
}
