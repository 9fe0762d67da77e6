//! Which columns of a table give each row's date and time.

use std::collections::HashSet;

use crate::cell::date::WrittenDate;
use crate::cell::when::{Clock, Label, MINUTES_IN_A_DAY, When};
use crate::layout::lists;
use crate::sheet::{Origin, Row};
use crate::table::{Table, mostly, sample};
use crate::words::{END, Terms, Words};

const DATE: Terms = "date|datum| day | tag |liefertag|time|zeit|unix|epoch| ts | mtu | start \
    | from | von | fecha | doba |日期|时间|时刻|日 ";
const PERIOD: Terms = "period|hour|stunde|interval| slot | block | he | mtu | sp | time | zeit \
    |uhrzeit| quarter | hora | ora | heure | uur | godzina |时段|时刻|时点|点位|时间|小时| 点 | 时 ";
const LENGTH: Terms = "intervalminutes|intervalmin|durationminutes|resolutionminutes|间隔分钟";

/// Words of a column that holds values, although it also has a word of time.
const VALUE: Terms =
    "price|preis|ahead|realtime|echtzeit|mw |mwh |kw |kwh |load|demand|volume|价|量|负荷";

/// Times at which something was done to a row, as opposed to those that it is about.
pub const CLERICAL: Terms = "update|creat|modif|publi|export|retriev|fetch|auction|issue|更新\
    |创建|发布|导出|申报|签订|录入";
const DELIVERY: Terms = "deliver|liefer|operat|运行|交割|执行";

/// The highest number of a period: five minutes on a day of 25 hours.
const MAX_PERIOD: u16 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TimeColumn {
    DateAndTime,
    Date,
    Time,
    Period,
    /// A time as the share of a day, which is how a spreadsheet stores it.
    DayFraction,
    Year,
    Month,
    DayOfMonth,
    Minute,
    Quarter,
    Length,
}

/// The columns of a table that say when, with the best of each kind first.
#[derive(Debug)]
pub struct Axis {
    columns: Vec<(usize, TimeColumn)>,
    date: Option<usize>,
    time: Option<(usize, TimeColumn)>,
}

impl Axis {
    /// Looks at those columns only.
    pub fn find(table: &Table<'_>, among: impl Iterator<Item = usize>) -> Self {
        let mut columns: Vec<_> = among.filter_map(|at| Some((at, holds(table, at)?))).collect();
        let words = |column: usize| Words::of(table.name(column));
        columns.sort_by_cached_key(|&(column, _)| {
            let words = words(column);
            (words.has(CLERICAL), words.has(END), !words.has(DELIVERY), words.has("utc"))
        });
        let named = &table.sheet.layout.time;
        let is_named = |&(column, _): &(usize, TimeColumn)| {
            named.is_empty() || lists(named, table.name(column))
        };
        let usable = || columns.iter().copied().filter(is_named);
        let first = |kinds: &[TimeColumn]| {
            let mut fit = usable().filter(|(_, holds)| kinds.contains(holds));
            fit.find(|&(column, _)| !named.is_empty() || !words(column).has(CLERICAL))
        };
        let variety = |(column, _): (usize, TimeColumn)| {
            sample(table.body, column).iter().collect::<HashSet<_>>().len()
        };
        let periods = usable().filter(|&(_, holds)| holds == TimeColumn::Period);
        let time = first(&[TimeColumn::Time, TimeColumn::DayFraction])
            .or_else(|| periods.rev().max_by_key(|&period| variety(period)));
        let (both, date) = (first(&[TimeColumn::DateAndTime]), first(&[TimeColumn::Date]));
        let (date, time) = match both {
            Some(both) if time.is_none_or(|time| variety(both) * 2 > variety(time)) => {
                (Some(both), Some(both))
            }
            _ => (date.or(both), time),
        };
        Self { date: date.map(|(column, _)| column), time, columns }
    }

    pub fn contains(&self, column: usize) -> bool {
        self.columns.iter().any(|&(other, _)| other == column)
    }

    pub fn date_column(&self) -> Option<usize> {
        self.date.or_else(|| {
            self.column(TimeColumn::Year)
                .and(self.column(TimeColumn::Month))
                .and(self.column(TimeColumn::DayOfMonth))
        })
    }

    pub fn time_column(&self) -> Option<usize> {
        self.time.map(|(column, _)| column)
    }

    pub fn date(&self, row: &Row) -> Option<WrittenDate> {
        match self.date {
            Some(column) => When::parse_or_count(row.text(column))?.date,
            None => {
                let part = |holds| self.number(row, holds).map(i32::from);
                WrittenDate::of(
                    part(TimeColumn::Year)?,
                    part(TimeColumn::Month)?,
                    part(TimeColumn::DayOfMonth)?,
                )
            }
        }
    }

    pub fn label(&self, row: &Row) -> Option<Label> {
        let (column, holds) = self.time?;
        let text = row.text(column);
        match holds {
            // A spreadsheet leaves out the time at midnight.
            TimeColumn::DateAndTime => {
                Some(When::parse_or_count(text)?.label.unwrap_or(Label::Clock(Clock::at(0))))
            }
            TimeColumn::DayFraction if let Some(clock) = day_fraction(text) => {
                Some(Label::Clock(clock))
            }
            TimeColumn::Period if let Some(number) = whole(text) => {
                Some(self.subdivided(number, row)?)
            }
            _ => When::parse(text)?.label,
        }
    }

    /// The length of the row's interval, where a column states it.
    pub fn minutes(&self, row: &Row) -> Option<u16> {
        self.number(row, TimeColumn::Length)
    }

    /// An hour, with the minute or the quarter of it that another column gives.
    fn subdivided(&self, hour: u16, row: &Row) -> Option<Label> {
        if self.column(TimeColumn::Minute).is_some() {
            let minute = i32::from(hour) * 60 + i32::from(self.number(row, TimeColumn::Minute)?);
            return (minute <= MINUTES_IN_A_DAY).then_some(Label::Clock(Clock::at(minute)));
        }
        if self.column(TimeColumn::Quarter).is_some() {
            let quarter = self.number(row, TimeColumn::Quarter)?;
            return Some(Label::Period(hour.checked_sub(1)?.checked_mul(4)?.checked_add(quarter)?));
        }
        Some(Label::Period(hour))
    }

    fn column(&self, holds: TimeColumn) -> Option<usize> {
        self.columns.iter().find(|(_, other)| *other == holds).map(|&(column, _)| column)
    }

    fn number(&self, row: &Row, holds: TimeColumn) -> Option<u16> {
        whole(row.text(self.column(holds)?))
    }
}

fn holds(table: &Table<'_>, column: usize) -> Option<TimeColumn> {
    let (words, rows) = (Words::of(table.name(column)), table.body);
    let is_named = lists(&table.sheet.layout.time, table.name(column));
    let is_about = |terms| is_named || words.has(terms) && !words.has(VALUE);
    // With no heading, numbers are dates only at the start of a row, and a row's number is none.
    let leads = column == 0
        || table.sheet.origin == Origin::Records
            && table.headings[..column].iter().all(|name| !name.is_empty());
    let may_count = is_about(DATE)
        || words.is_empty() && leads && When::parse_or_count(rows.first()?.text(column)).is_some();
    let read = |text: &str| if may_count { When::parse_or_count(text) } else { When::parse(text) };
    if mostly(rows, column, |text| read(text).is_some_and(|when| when.date.is_some())) {
        let labels: HashSet<_> =
            sample(rows, column).into_iter().filter_map(|text| read(text)?.label).collect();
        // A trade may be for one interval alone. A spreadsheet gives a mere date the time 00:00.
        let is_lone = rows.len() == 1 && labels.iter().any(|it| *it != Label::Clock(Clock::at(0)));
        return Some(if labels.len() > 1 || is_lone {
            TimeColumn::DateAndTime
        } else {
            TimeColumn::Date
        });
    }
    // "Q1" and "T1" also name quarters and tariffs, and a day has more periods than those.
    let variety = sample(rows, column).into_iter().collect::<HashSet<_>>().len();
    if mostly(rows, column, |text| When::parse(text).is_some())
        && (variety > 4 || is_about(PERIOD) || is_about(DATE))
    {
        return Some(TimeColumn::Time);
    }
    let up_to =
        |most: u16| mostly(rows, column, |text| whole(text).is_some_and(|number| number <= most));
    let parts: [(TimeColumn, Terms, u16); 5] = [
        (TimeColumn::Year, "year|jahr|年|年份", 2999),
        (TimeColumn::Month, "month|monat|月|月份", 12),
        (TimeColumn::DayOfMonth, "day|tag|日", 31),
        (TimeColumn::Minute, "minute|分|分钟", 59),
        (TimeColumn::Quarter, "quarter|quarterhour|viertelstunde|deliveryinterval", 4),
    ];
    if let Some(&(holds, ..)) =
        parts.iter().find(|&&(_, names, most)| words.is(names) && up_to(most))
    {
        return Some(holds);
    }
    if words.has(LENGTH) {
        Some(TimeColumn::Length)
    } else if is_about(PERIOD) && up_to(MAX_PERIOD) {
        Some(TimeColumn::Period)
    } else {
        (is_about(PERIOD) && mostly(rows, column, |text| day_fraction(text).is_some()))
            .then_some(TimeColumn::DayFraction)
    }
}

pub fn whole(text: &str) -> Option<u16> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

fn day_fraction(text: &str) -> Option<Clock> {
    let share = text.replace(',', ".").parse().ok().filter(|share| (0.0..=1.0).contains(share));
    share.map(|share: f64| Clock::at((share * f64::from(MINUTES_IN_A_DAY)).round() as i32))
}
