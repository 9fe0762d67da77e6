//! The exchange's statement, held against the pool's own books.

mod products;
mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

pub use reading::{ExchangeStatement, read};
use reading::{Stated, StatedDay};
use rust_decimal::Decimal;
use serde::Serialize;
use vppflow_domain::event::{LedgerEntry, LedgerKind};
use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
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
        self.compare_products(books, &BTreeSet::new(), tolerance)
    }

    /// The same for a statement of only those products. If none is named, it is of them all.
    pub fn compare_products(
        &self,
        books: Books<'_>,
        only: &BTreeSet<Product>,
        tolerance: Money,
    ) -> Result<Reconciliation, FileError> {
        products::check(only, books.market)?;
        let tolerance = tolerance.max(Money::thousandths(5));
        let in_range = books.settlements.iter().filter(|it| self.dates().contains(&it.market_date));
        let settled: BTreeMap<Date, &Breakdown> = in_range.map(|it| (it.market_date, it)).collect();
        let mut beside = BTreeMap::<Date, Beside>::new();
        for entry in books.ledger.iter().filter(|it| self.dates().contains(&it.market_date)) {
            let amount = entry.amount.unwrap_or_default();
            match entry.kind {
                LedgerKind::Adjustment => {
                    beside.entry(entry.market_date).or_default().adjustments += amount
                }
                LedgerKind::Reserve if only.is_empty() || only.contains(&entry.product) => {
                    beside.entry(entry.market_date).or_default().capacity += amount;
                }
                _ => {}
            }
        }
        let mut dates: BTreeSet<&Date> = settled.keys().chain(self.days.keys()).collect();
        dates.extend(
            beside
                .iter()
                .filter(|(_, it)| !only.is_empty() && !it.capacity.is_zero())
                .map(|it| it.0),
        );

        let (mut days, mut left_out) = (Vec::new(), Beside::default());
        for &date in dates {
            let settled = settled.get(&date).map(|it| products::narrowed(it, only));
            let (beside, stated) =
                (beside.get(&date).copied().unwrap_or_default(), self.days.get(&date));
            let ours = OurDay {
                date,
                settled: settled.as_deref(),
                beside,
                is_of_named_products: !only.is_empty(),
            };
            let (day, counted) = ours.compare(stated, books.market, tolerance)?;
            if stated.is_some() {
                left_out.adjustments += beside.adjustments - counted.adjustments;
                left_out.capacity += beside.capacity - counted.capacity;
            }
            days.push(day);
        }

        let sum = |side: fn(&DayDifference) -> Option<Money>| {
            days.iter().filter_map(side).sum::<Money>().rounded()
        };
        let (ours, theirs, days_compared) =
            (sum(|day| day.ours), sum(|day| day.theirs), days.len());
        let mut notes = self.notes.clone();
        if (ours + theirs).abs() + (ours + theirs).abs() < ours.abs() {
            notes.push("The two sides have opposite signs. Check --positive.".into());
        }
        for (what, amount) in
            [("adjustments", left_out.adjustments), ("capacity payments", left_out.capacity)]
        {
            if !amount.is_zero() {
                notes.push(format!("The books also have {what} of {} on these days, which are NOT in the amounts compared.", amount.rounded()));
            }
        }
        days.retain(|day| day.finding != DayFinding::Rounding || !day.difference.is_zero());
        let agrees = days.iter().all(|day| day.finding == DayFinding::Rounding);
        let difference = (theirs - ours).rounded();
        Ok(Reconciliation { agrees, days_compared, ours, theirs, difference, days, notes })
    }
}

/// What the ledger has for a day beside its settlement.
#[derive(Clone, Copy, Default)]
struct Beside {
    adjustments: Money,
    capacity: Money,
}

struct OurDay<'a> {
    date: Date,
    settled: Option<&'a Breakdown>,
    beside: Beside,
    is_of_named_products: bool,
}

impl OurDay<'_> {
    /// Also gives what it counted beside the settlement.
    fn compare(
        &self,
        stated: Option<&Stated>,
        market: &Market,
        tolerance: Money,
    ) -> Result<(DayDifference, Beside), FileError> {
        let (counted, theirs) = (self.counted(stated), stated.map(|it| it.total().rounded()));
        // Capacity needs no settlement.
        let settled = self
            .settled
            .map(|it| it.total)
            .or((!counted.capacity.is_zero()).then_some(Money::ZERO));
        let ours = settled.map(|total| (total + counted.adjustments + counted.capacity).rounded());
        let mut intervals = Vec::new();
        let is_same = match (self.settled, ours, stated) {
            (Some(settled), _, Some(Stated::Intervals(stated))) => {
                intervals = compare_intervals(settled, stated, market, tolerance)?;
                intervals.is_empty()
            }
            (_, Some(ours), Some(&Stated::Total(stated))) => (stated - ours).abs() <= tolerance,
            _ => ours.or(theirs).is_some_and(Money::is_zero),
        };
        let finding = match (ours, theirs) {
            _ if is_same => DayFinding::Rounding,
            (None, _) => DayFinding::NotSettled,
            (_, None) => DayFinding::NotStated,
            _ => DayFinding::Differs,
        };
        let difference = (theirs.unwrap_or_default() - ours.unwrap_or_default()).rounded();
        let market_date = self.date;
        Ok((DayDifference { market_date, finding, ours, theirs, difference, intervals }, counted))
    }

    /// A day's total may or may not have the fees and penalties, and the capacity of a reserve that
    /// was not named. An interval's amount has neither.
    fn counted(&self, stated: Option<&Stated>) -> Beside {
        let Beside { adjustments, capacity } = self.beside;
        let named = if self.is_of_named_products { capacity } else { Money::ZERO };
        match (self.settled, stated) {
            (Some(settled), Some(&Stated::Total(stated))) => {
                let ways = [named, capacity].into_iter().flat_map(|capacity| {
                    [Money::ZERO, adjustments].map(|adjustments| Beside { adjustments, capacity })
                });
                let apart =
                    |it: &Beside| (stated - settled.total - it.adjustments - it.capacity).abs();
                ways.min_by_key(apart).unwrap_or_default()
            }
            (_, Some(Stated::Intervals(_))) => Beside::default(),
            _ => Beside { capacity: named, ..Beside::default() },
        }
    }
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
