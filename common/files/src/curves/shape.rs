//! The three shapes of a table: a row for each interval, a row for each day, and a column for each day.

use std::collections::HashMap;
use std::rc::Rc;

use vppflow_domain::refusal::{quoted, shortened};

use super::axis::{self, Axis};
use super::sides::Sides;
use super::{Block, Curve, Key, MAX_CURVES, SheetContext, TimedColumn, TimedRow, keys};
use crate::cell::date::WrittenDate;
use crate::cell::is_unknown;
use crate::cell::number::is_number;
use crate::cell::when::{Label, When};
use crate::error::Faults;
use crate::notation::{date_at, order_of};
use crate::options::DateOrder;
use crate::sheet::{BYTES_IN_A_CELL, Row, Sheet, more_than};
use crate::stated::Stated;
use crate::table::{MAX_TITLE_ROWS, Table, says_total};
use crate::wording::{add_note, counted, listed};
use crate::words::Words;
use crate::{FileError, Options};

pub const NO_FIGURES: &str = "The file has no rows of figures. Export it again with its data.";
const NO_TIMES: &str = "No column or row gives times of day. Give each row a time such as \
    2026-03-15 00:15, or a date and a numbered \"period\", or give each time a column.";
const RESERVE: &str = "These look like prices of reserve capacity, which have blocks and no times. \
    Give prices of energy here, and these as `prices` or with --reserve-prices.";
const NO_DATE: &str = "The table has times but no date. Add a column of dates, or pass --date.";

/// A row with fewer times than this is not the heading of a day's intervals.
const MIN_TIME_COLUMNS: usize = 12;

const MAX_REMARK_CHARS: usize = 300;

/// The curves of a sheet, or what it lacks to have any.
pub type Found<'a> = Result<Vec<Curve<'a>>, &'static str>;

/// What a column's heading adds to the time that its rows give.
#[derive(Clone, Copy)]
enum Across {
    Nothing,
    Time(Label),
    Date(WrittenDate),
}

struct Shape<'a> {
    table: Table<'a>,
    axis: Axis,
    /// The columns of figures.
    values: Vec<(usize, Across)>,
    context: SheetContext,
}

type Series = (String, Rc<[TimedColumn]>);

/// As much of a time as a row gives.
type RowTime = (Option<WrittenDate>, Option<Label>);

pub fn has_times(sheet: &Sheet) -> bool {
    Shape::of(sheet).is_some_and(|shape| shape.has_times())
}

/// `sole_label` is that of every row of a table that has no times. `room` is what is left of
/// [`MAX_CURVES`].
pub fn read<'a>(
    sheet: &'a Sheet,
    sole_label: Option<Label>,
    room: &mut usize,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Found<'a>, FileError> {
    let Some(shape) = Shape::of(sheet) else { return Ok(Err(NO_FIGURES)) };
    let across = shape.values.first().map_or(Across::Nothing, |&(_, across)| across);
    if !shape.has_times() && sole_label.is_none() {
        if !sheet.layout.time.is_empty() {
            // The cause may be a misspelt column.
            shape.table.wanted_rows()?;
        }
        let headings = Words::of(&shape.table.headings.join(" "));
        return Ok(Err(if headings.has("capacityprice|leistungspreis") {
            RESERVE
        } else {
            NO_TIMES
        }));
    }
    let is_dated = shape.axis.date_column().is_some() || matches!(across, Across::Date(_));
    let given = options.date.map(|date| WrittenDate::Known(date.civil()));
    let Some(sole_date) =
        (if is_dated { Some(None) } else { given.or_else(|| shape.title_date()).map(Some) })
    else {
        return Ok(Err(NO_DATE));
    };
    add_note(notes, shape.describe(across, given.is_some()));
    shape.into_curves((sole_date, sole_label), room, options, notes).map(Ok)
}

impl<'a> Shape<'a> {
    fn of(sheet: &'a Sheet) -> Option<Self> {
        Self::across(sheet).or_else(|| Self::long(sheet)).filter(|_| sheet.rows.len() > 1)
    }

    fn has_times(&self) -> bool {
        self.axis.time_column().is_some()
            || matches!(self.values.first(), Some((_, Across::Time(_))))
    }

    fn new(table: Table<'a>, axis: Axis, values: Vec<(usize, Across)>) -> Self {
        let time_heading =
            axis.time_column().or(axis.date_column()).map_or("", |column| &table.headings[column]);
        let context = SheetContext {
            sheet_name: table.sheet.name.clone(),
            remarks: table.remarks(),
            time_heading: time_heading.into(),
            ..SheetContext::default()
        };
        Self { table, axis, values, context }
    }

    fn long(sheet: &'a Sheet) -> Option<Self> {
        let table = Table::find(sheet)?;
        let axis = Axis::find(&table, 0..table.headings.len());
        let values = (0..table.headings.len())
            .filter(|&at| !axis.contains(at) && !keys::is_text(&table, at));
        let values = values.map(|column| (column, Across::Nothing)).collect();
        Some(Self::new(table, axis, values))
    }

    /// Times or dates as headings.
    fn across(sheet: &'a Sheet) -> Option<Self> {
        let mut pairs = sheet.rows.windows(2).enumerate().take(MAX_TITLE_ROWS);
        let (at, values) = pairs.find_map(|(at, pair)| {
            Some((at, times_across(&pair[0]).or_else(|| dates_across(&pair[0], &pair[1]))?))
        })?;
        let table = Table::named_by(sheet, at);
        let others =
            (0..table.headings.len()).filter(|at| !values.iter().any(|(column, _)| column == at));
        let axis = Axis::find(&table, others);
        let mut shape = Self::new(table, axis, values);
        // The corner cell, and a merged cell over the times, say what the figures are.
        let (first, _) = shape.values[0];
        let above = shape.table.headings[first].replace(shape.table.name(first), "");
        shape.context.remarks.extend([shape.table.headings[0].clone(), above]);
        Some(shape)
    }

    /// The one date that the sheet's name gives, or else its titles.
    fn title_date(&self) -> Option<WrittenDate> {
        let titles =
            self.context.remarks.iter().filter(|title| !Words::of(title).has(axis::CLERICAL));
        let in_titles = titles.flat_map(|title| When::dates_in(title)).collect();
        let mut sources = [When::dates_in(&self.context.sheet_name), in_titles].into_iter();
        let dates: Vec<_> = sources.find(|dates| !dates.is_empty())?;
        dates.iter().all(|date| *date == dates[0]).then_some(dates[0])
    }

    fn describe(&self, across: Across, date_is_given: bool) -> String {
        let column = |column: Option<usize>| column.map(|column| self.table.describe(column));
        let dates = match (across, column(self.axis.date_column())) {
            (Across::Date(_), _) => "the headings".into(),
            (_, Some(column)) => column,
            _ if date_is_given => "--date".into(),
            _ => "the sheet's name or title".into(),
        };
        let times = match across {
            Across::Time(_) => None,
            _ => column(self.axis.time_column()),
        };
        match times.unwrap_or("the headings".into()) {
            _ if !self.has_times() => format!("Dates come from {dates}, and there are no times."),
            times if times == dates => format!("Dates and times come from {dates}."),
            times => format!("Dates come from {dates}, and times from {times}."),
        }
    }

    /// The rows of data, each with its time. Totals and remarks are left out, with a note.
    fn timed_rows(&self, notes: &mut Vec<String>) -> Result<Vec<(RowTime, &'a Row)>, FileError> {
        let across = self.values.first().map(|&(_, across)| across);
        let date_column =
            self.axis.date_column().filter(|_| !matches!(across, Some(Across::Date(_))));
        let time_column =
            self.axis.time_column().filter(|_| !matches!(across, Some(Across::Time(_))));
        let (mut rows, mut left_out, mut date_above) = (Vec::new(), Vec::new(), None);
        let mut faults = Faults::default();
        for row in self.table.wanted_rows()? {
            let label = time_column.and_then(|_| self.axis.label(row));
            let is_total = || row.filled().any(|(_, text)| says_total(text));
            let date = date_column.and_then(|column| match row.text(column) {
                // A merged cell has its text in its first row only.
                "" if label.is_some() => date_above,
                "" if !is_total() && row.filled().any(|(_, text)| !is_number(text)) => date_above,
                _ => self.axis.date(row),
            });
            let unread =
                date_column.filter(|_| date.is_none()).or(time_column.filter(|_| label.is_none()));
            let Some(column) = unread else {
                faults.keep(self.table.check_width(row));
                rows.push(((date, label), row));
                date_above = date;
                continue;
            };
            let has_figures = self.values.iter().any(|&(column, _)| is_number(row.text(column)));
            let is_footer = self.table.body.last().is_some_and(|last| std::ptr::eq(last, row))
                && date.is_none()
                && label.is_none()
                && !row.text(column).contains(|c: char| c.is_ascii_digit());
            if has_figures && !is_footer && !is_total() {
                let example = if date_column == time_column {
                    "a time such as 2026-03-15 00:15"
                } else if Some(column) == time_column {
                    "a time such as 00:15"
                } else {
                    "a date such as 2026-03-15"
                };
                let place = self.table.sheet.place(row, column);
                faults.add(place.fault(format_args!("is not {example}. Correct it.")));
            }
            if row.filled().any(|(_, text)| text.contains(char::is_alphanumeric)) {
                left_out.push(row.number);
            }
        }
        if faults.count() > 0 {
            // Otherwise they would be found only once the times are mended.
            let places =
                rows.iter().flat_map(|&(_, row)| self.values.iter().map(move |it| (row, it.0)));
            places
                .map(|(row, column)| self.table.sheet.place(row, column))
                .filter(|place| !is_unknown(place.text()) && !is_number(place.text()))
                .for_each(|place| {
                    faults.add(place.fault("is not a number. Correct it, or empty it."))
                });
        }
        faults.check()?;
        if !left_out.is_empty() {
            let (count, numbers) = (counted(left_out.len(), "row"), listed(left_out));
            let sheet = match self.table.sheet.name.as_str() {
                "" => String::new(),
                name => format!(" of {}", quoted(name)),
            };
            notes.push(format!(
                "Left out {count}{sheet} with no time, as totals or remarks: {numbers}."
            ));
        }
        Ok(rows)
    }

    fn date_order(
        &self,
        rows: &[(RowTime, &'a Row)],
        sole_date: Option<WrittenDate>,
        notes: &mut Vec<String>,
    ) -> Result<DateOrder, FileError> {
        let (sheet, column) = (self.table.sheet, self.axis.date_column().unwrap_or(0));
        let down =
            rows.iter().filter_map(|((date, _), row)| Some(((*date)?, sheet.place(row, column))));
        let along = self.values.iter().filter_map(|&(column, across)| match across {
            Across::Date(date) => Some((date, sheet.place(self.table.names?, column))),
            _ => None,
        });
        let sole = sole_date.map(|date| (date, sheet.place(&sheet.rows[0], 0)));
        let order = order_of(down.chain(along).chain(sole))?;
        if let Some(order) = order {
            let first = match order {
                DateOrder::DayFirst => "day",
                DateOrder::MonthFirst => "month",
                DateOrder::YearFirst => "year",
            };
            add_note(notes, format!("Dates have the {first} first."));
        }
        Ok(order.unwrap_or(DateOrder::YearFirst))
    }

    fn into_curves(
        mut self,
        (sole_date, sole_label): RowTime,
        room: &mut usize,
        options: &Options,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Curve<'a>>, FileError> {
        let rows = self.timed_rows(notes)?;
        let order = match options.date_order {
            Some(order) => order,
            None => self.date_order(&rows, sole_date, notes)?,
        };
        let (table, sheet) = (&self.table, self.table.sheet);
        let is_value = |at: &usize| self.values.iter().any(|(column, _)| column == at);
        let texts =
            (0..table.headings.len()).filter(|at| !is_value(at) && !self.axis.contains(*at));
        let texts = texts.filter(|&at| keys::is_text(table, at));
        let (parting, others): (Vec<_>, Vec<_>) =
            texts.partition(|&at| keys::parts_curves(table, at, &rows));
        let sides = parting.iter().chain(&others).filter_map(|&at| Sides::of(table, at));
        let sides: Vec<_> = sides.collect();
        let read = Vec::from_iter(rows.iter().map(|&(_, row)| row));
        let figures = self.values.iter().filter(|it| matches!(it.1, Across::Nothing));
        let columns = others.iter().copied().chain(figures.map(|it| it.0));
        self.context.stated = Stated::of(table, &read, columns);
        for column in others {
            let mut values =
                read.iter().map(|row| row.text(column)).filter(|text| !text.is_empty());
            match values.next() {
                Some(first) if values.all(|it| it == first) => {
                    // One letter means little without its heading: W may be watts, or a status.
                    let heading = if first.len() == 1 { table.name(column) } else { "" };
                    let text = shortened(format!("{heading} {first}").trim(), MAX_REMARK_CHARS);
                    self.context.remarks.push(text.clone());
                    self.context.constants.push(text);
                }
                Some(_) if !self.context.stated.columns.contains(&column) => {
                    self.context.unread.push(table.describe(column));
                }
                _ => {}
            }
        }

        for remark in &mut self.context.remarks {
            *remark = shortened(remark, MAX_REMARK_CHARS);
        }
        let (mut groups, mut group_of) = (Vec::<Vec<TimedRow<'a>>>::new(), HashMap::new());
        let (mut faults, zero) = (Faults::default(), table.in_columns(&sheet.layout.zero));
        for ((date, label), row) in rows {
            let keys = Vec::from_iter(parting.iter().map(|&column| row.text(column)));
            let group = *group_of.entry(keys).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            let place = sheet.place(row, self.axis.date_column().unwrap_or(0));
            let date = date.or(sole_date).and_then(|date| faults.keep(date_at(place, date, order)));
            let (label, minutes) = (label.or(sole_label), self.axis.minutes(row));
            let side = sides.iter().find_map(|it| it.of_row(row));
            let empty_is_zero =
                zero.iter().any(|&(at, value)| row.text(at).eq_ignore_ascii_case(value));
            groups[group].push(TimedRow { row, date, label, minutes, side, empty_is_zero });
        }
        faults.check()?;

        let (series, mut curves) = (self.series(order)?, Vec::new());
        let context = Rc::new(std::mem::take(&mut self.context));
        for rows in groups.into_iter().map(Rc::new) {
            let keys = Vec::from_iter(parting.iter().map(|&at| Key::at(table, rows[0].row, at)));
            let key_bytes: usize = keys.iter().map(|key| size_of::<Key>() + key.value.len()).sum();
            for (heading, columns) in series.iter().cloned() {
                let size = 1 + (heading.len() + key_bytes) / BYTES_IN_A_CELL;
                *room = room.checked_sub(size).ok_or_else(|| more_than(MAX_CURVES, "series"))?;
                let blocks = vec![Block { sheet, rows: Rc::clone(&rows), columns }];
                curves.push(Curve {
                    heading,
                    keys: keys.clone(),
                    context: context.clone(),
                    blocks,
                });
            }
        }
        Ok(curves)
    }

    /// The heading and the columns of each curve that one set of keys has.
    fn series(&self, order: DateOrder) -> Result<Vec<Series>, FileError> {
        let (table, sheet) = (&self.table, self.table.sheet);
        let (mut series, mut timed) = (Vec::new(), Vec::new());
        for &(column, across) in &self.values {
            match (across, table.headings[column].clone()) {
                (Across::Time(label), _) => timed.push((column, None, Some(label))),
                (Across::Date(date), _) => {
                    let place = sheet.place(table.names.unwrap_or(&sheet.rows[0]), column);
                    timed.push((column, Some(date_at(place, date, order)?), None));
                }
                (Across::Nothing, heading) => {
                    let unnamed = heading.is_empty().then(|| table.describe(column));
                    series.push((unnamed.unwrap_or(heading), [(column, None, None)].into()));
                }
            }
        }
        series.extend((!timed.is_empty()).then(|| (String::new(), timed.into())));
        Ok(series)
    }
}

/// The columns of a row of headings that names a day's intervals.
fn times_across(row: &Row) -> Option<Vec<(usize, Across)>> {
    if row.width() < MIN_TIME_COLUMNS {
        return None;
    }
    let whens: Vec<_> =
        row.filled().map(|(column, text)| (column, text, When::parse(text))).collect();
    if whens.iter().any(|(_, _, when)| when.is_some_and(|when| when.date.is_some())) {
        return None;
    }
    let mut labels: Vec<_> =
        whens.iter().filter_map(|&(column, _, when)| Some((column, when?.label?))).collect();
    if labels.len() < MIN_TIME_COLUMNS {
        // Bare numbers are periods only if they count up from 0 or 1.
        let numbers = whens.iter().filter(|(_, text, _)| is_number(text));
        let numbers: Vec<_> = numbers
            .map(|&(column, text, _)| Some((column, axis::whole(text)?)))
            .collect::<Option<_>>()?;
        let counts_up = numbers.first()?.1 <= 1
            && numbers.windows(2).all(|pair| pair[1].1.checked_sub(1) == Some(pair[0].1));
        labels = numbers
            .into_iter()
            .filter(|_| counts_up)
            .map(|(column, number)| (column, Label::Period(number)))
            .collect();
    }
    (labels.len() >= MIN_TIME_COLUMNS)
        .then(|| labels.into_iter().map(|(column, label)| (column, Across::Time(label))).collect())
}

/// The columns of a row of headings that names days, with figures and no date in the row `below`.
fn dates_across(row: &Row, below: &Row) -> Option<Vec<(usize, Across)>> {
    let date = |text| When::parse(text).filter(|when| when.label.is_none())?.date;
    let dates: Vec<_> =
        row.filled().filter_map(|(column, text)| Some((column, date(text)?))).collect();
    let &(first, _) = dates.first()?;
    let is_dated = |(_, text)| When::parse(text).is_some_and(|when| when.date.is_some());
    let starts_with_a_time = below.filled().any(|(column, text)| {
        column < first
            && (When::parse(text).is_some() || axis::whole(text).is_some_and(|number| number <= 1))
    });
    let is_a_heading = starts_with_a_time
        && !row.filled().any(|(_, text)| is_number(text))
        && !below.filled().any(is_dated)
        && dates.iter().any(|&(column, _)| is_number(below.text(column)));
    is_a_heading
        .then(|| dates.into_iter().map(|(column, date)| (column, Across::Date(date))).collect())
}
