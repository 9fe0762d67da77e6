//! How a column writes its numbers and its dates, judged over all of its cells.

use std::collections::BTreeSet;

use jiff::civil::Date;
use rust_decimal::Decimal;
use vppflow_domain::number::NumberError;

use crate::FileError;
use crate::cell::date::WrittenDate;
use crate::cell::is_unknown;
use crate::cell::number::{Spelling, mark_of};
use crate::options::DateOrder::{self, DayFirst, MonthFirst, YearFirst};
use crate::options::DecimalMark::{self, Comma, Point};
use crate::sheet::{Origin, Place};
use crate::unit::Unit;

/// How the numbers of one column are written.
#[derive(Clone, Copy, Debug)]
pub struct Notation {
    mark: Option<DecimalMark>,
    unit: Unit,
}

impl Notation {
    /// `unit` is the one that the column is in, which no cell may contradict.
    pub fn of<'a>(
        column: impl Iterator<Item = Place<'a>>,
        given: Option<DecimalMark>,
        unit: Unit,
    ) -> Self {
        let mut written = column.filter(|place| !place.is_stored_number()).map(Place::text);
        Self { mark: given.or_else(|| written.find_map(mark_of)), unit }
    }

    /// `None` for a cell that says that its value is unknown.
    pub fn read(self, place: Place<'_>) -> Result<Option<Decimal>, FileError> {
        self.read_part(place, place.text())
    }

    /// As [`Self::read`], for the part of a cell's text that is its number.
    pub fn read_part(self, place: Place<'_>, text: &str) -> Result<Option<Decimal>, FileError> {
        if is_unknown(place.text()) {
            return Ok(None);
        }
        let no_number =
            || place.fault("is not a number. Correct it, or empty the cell if it is unknown.");
        let number = Spelling::of(text).ok_or_else(no_number)?;
        if number.unit.contradicts(self.unit) {
            return Err(
                place.fault("is in another unit than its column. Give the column one unit.")
            );
        }
        let mark = match self.mark.or(place.sheet.decimal) {
            _ if place.is_stored_number() => Point,
            Some(mark) => mark,
            None => Self::mark_without_evidence(&number, place)?,
        };
        match number.value(mark) {
            Some(Ok(value)) => Ok(Some(value)),
            Some(Err(NumberError::TooLarge(_))) => Err(place.fault("is beyond 1,000,000,000 either way. Correct it.")),
            None if number.mark().is_some() => Err(place.fault(format_args!(
                "does not have the decimal {} of its column. Write all numbers alike, or set --decimal.",
                if mark == Point { "point" } else { "comma" }
            ))),
            _ => Err(no_number()),
        }
    }

    fn mark_without_evidence(
        number: &Spelling<'_>,
        place: Place<'_>,
    ) -> Result<DecimalMark, FileError> {
        // Semicolons are what Excel writes where a point parts thousands.
        let doubtful: &[char] =
            if place.sheet.origin == Origin::Delimited(b';') { &[',', '.'] } else { &[','] };
        if number.body.contains(doubtful) && number.split(Point).and(number.split(Comma)).is_some()
        {
            return Err(place.fault(
                "may have a decimal mark or a thousands mark, and no other number shows which. \
                 Pass --decimal point or --decimal comma.",
            ));
        }
        Ok(Point)
    }
}

/// The date that was written in that cell.
pub fn date_at(place: Place<'_>, date: WrittenDate, order: DateOrder) -> Result<Date, FileError> {
    let cause = "is no date in the order of the others. Correct it, or set --date-order.";
    date.in_order(order).ok_or_else(|| place.fault(cause))
}

/// The one order in which all the dates make sense. `None` if none of them needs one.
pub fn order_of<'a>(
    dates: impl Iterator<Item = (WrittenDate, Place<'a>)>,
) -> Result<Option<DateOrder>, FileError> {
    let open: Vec<_> = dates.filter(|(date, _)| !matches!(date, WrittenDate::Known(_))).collect();
    let Some((first, place)) = open.first() else { return Ok(None) };
    let read = |order| open.iter().map(move |(date, _)| date.in_order(order));
    let days = |order| read(order).flatten().collect::<BTreeSet<Date>>();

    // The orders that fit most dates, so that one bad date is reported as that.
    let fits =
        [DayFirst, MonthFirst, YearFirst].map(|order| (order, read(order).flatten().count()));
    let most = fits.iter().map(|&(_, count)| count).max().unwrap_or(0);
    let mut orders: Vec<_> = fits.iter().filter(|fit| fit.1 == most).map(|fit| fit.0).collect();
    if matches!(first, WrittenDate::Unordered { dotted: true, .. }) && orders.contains(&DayFirst) {
        orders.retain(|&order| order != MonthFirst);
    }
    // 26/03/15 and 26/03/16 are a day apart, and not a year.
    let has_a_run = |order| {
        let days = days(order);
        days.iter().any(|day| day.tomorrow().is_ok_and(|next| days.contains(&next)))
    };
    if orders.contains(&YearFirst) && orders.iter().any(|&order| has_a_run(order)) {
        let year_is_first = has_a_run(YearFirst);
        orders.retain(|&order| (order == YearFirst) == year_is_first);
    }
    let Some(&other) = orders.iter().find(|&&order| read(order).ne(read(orders[0]))) else {
        return Ok(Some(orders[0]));
    };
    let differing = open.iter().find_map(|(date, place)| {
        let (one, two) = (date.in_order(orders[0])?, date.in_order(other)?);
        (one != two)
            .then(|| (*place, format!("may be {one} or {two}, and no other date shows which")))
    });
    let (place, cause) =
        differing.unwrap_or((*place, "is among dates in more than one order".into()));
    Err(place.fault(format_args!("{cause}. Pass --date-order dmy, mdy or ymd.")))
}
