//! Which part of a date is the day, judged over all the dates of a table.

use std::collections::BTreeSet;

use jiff::civil::Date;
use vppflow_domain::time::GIVEN_YEARS;

use crate::FileError;
use crate::options::DateOrder::{self, DayFirst, MonthFirst, YearFirst};
use crate::sheet::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WrittenDate {
    Known(Date),
    /// Three numbers that do not start with a year of four digits.
    Unordered {
        parts: [i32; 3],
        dotted: bool,
    },
}

impl WrittenDate {
    pub fn of(year: i32, month: i32, day: i32) -> Option<Self> {
        date_of(year, month, day).map(Self::Known)
    }

    pub fn in_order(self, order: DateOrder) -> Option<Date> {
        match (self, order) {
            (Self::Known(date), _) => Some(date),
            (Self::Unordered { parts: [d, m, y], .. }, DayFirst)
            | (Self::Unordered { parts: [m, d, y], .. }, MonthFirst)
            | (Self::Unordered { parts: [y, m, d], .. }, YearFirst) => date_of(y, m, d),
        }
    }

    /// As [`Self::in_order`], for the date in that cell.
    pub fn at(self, place: Place<'_>, order: DateOrder) -> Result<Date, FileError> {
        let cause = "is no date in the order of the others. Correct it, or set --date-order.";
        self.in_order(order).ok_or_else(|| place.fault(cause))
    }
}

fn date_of(year: i32, month: i32, day: i32) -> Option<Date> {
    let year = if year < 100 { year + 2000 } else { year };
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
    // Well inside the domain's years, so that a label can move a day either way.
    date.ok().filter(|date| GIVEN_YEARS.contains(&date.year()))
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
