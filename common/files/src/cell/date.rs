//! A date as it is written, before it is known which part is the day.

use jiff::civil::Date;
use vppflow_domain::time::GIVEN_YEARS;

use crate::options::DateOrder::{self, DayFirst, MonthFirst, YearFirst};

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
}

fn date_of(year: i32, month: i32, day: i32) -> Option<Date> {
    let year = if year < 100 { year + 2000 } else { year };
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
    // Well inside the domain's years, so that a label can move a day either way.
    date.ok().filter(|date| GIVEN_YEARS.contains(&date.year()))
}
