//! Finds a sheet's headings among the titles above them, and its body below.

use std::collections::BTreeMap;

use crate::FileError;
use crate::cell::{is_figure, is_unknown};
use crate::layout::Layout;
use crate::sheet::{Origin, Row, Sheet, letters};
use crate::unit::Unit;
use crate::wording::listed;
use crate::words::{Terms, Words};

/// How far down a sheet its headings may be.
pub const MAX_TITLE_ROWS: usize = 64;

/// How many rows of figures may be details of the export, under headings of their own.
const MAX_DETAIL_ROWS: usize = 3;

/// How many rows the kind of a column is judged by.
const SAMPLE_ROWS: usize = 400;

const TOTALS: Terms = " total | totals | subtotal | sum | average | avg | mean | min | max \
    | minimum | maximum | summe | gesamt |mittelwert|durchschnitt|合计|总计|小计|平均|均值|均价\
    |最大|最小|最高|最低|汇总";

#[derive(Debug)]
pub struct Table<'a> {
    pub sheet: &'a Sheet,
    pub titles: &'a [Row],
    /// The row that names the columns.
    pub names: Option<&'a Row>,
    /// For each column, its name with its group above and its unit below. It may be empty.
    pub headings: Vec<String>,
    pub body: &'a [Row],
}

impl<'a> Table<'a> {
    /// The table of a sheet whose headings are words, and some of whose columns are figures.
    pub fn find(sheet: &'a Sheet) -> Option<Self> {
        let rows = &sheet.rows;
        if let Some(table) = Self::by_layout(sheet, &sheet.layout) {
            return Some(table);
        }
        // pandas heads its index with nothing, and a series that has no name with 0.
        if sheet.field_names().is_some() || rows.first()?.filled().eq([(1, "0")]) {
            return Some(Self::named_by(sheet, 0));
        }
        let figures: Vec<_> =
            (0..width(rows)).filter(|&column| mostly(rows, column, is_figure)).collect();
        let words_in = |row: &Row| {
            let texts = figures.iter().map(|&column| row.text(column));
            texts.filter(|text| !is_unknown(text) && !is_figure(text)).count()
        };
        let is_data = |row: &Row| {
            let count = figures.iter().filter(|&&column| is_figure(row.text(column))).count();
            count > words_in(row)
                || figures.first().is_some_and(|&first| is_figure(row.text(first)))
        };
        // Details of the export may look like data, but they do not name as many columns.
        let above = rows.iter().enumerate().take(MAX_TITLE_ROWS).filter(|(_, row)| !is_data(row));
        let above = above.filter(|(_, row)| words_in(row) > 0);
        let widest = above.clone().rev().max_by_key(|(_, row)| words_in(row));
        let from = widest.filter(|(_, row)| words_in(row) * 2 > figures.len()).map_or(0, |first| {
            let heads_the_table = |&(at, row): &(usize, &Row)| {
                (first.0 + 2..=first.0 + 1 + MAX_DETAIL_ROWS).contains(&at)
                    && words_in(row)
                        == figures.iter().filter(|&&at| at < row.width()).count().max(2)
                    && row.filled().count() != first.1.filled().count()
                    && rows.get(at + 1).is_some_and(is_data)
            };
            above.clone().find(heads_the_table).unwrap_or(first).0
        });
        let start = from + rows[from..].iter().position(is_data)?;

        let has_units = start >= 2 && is_units(&rows[start - 1]) && words_in(&rows[start - 2]) > 1;
        let names = start.checked_sub(1 + usize::from(has_units));
        Some(
            match names.filter(|&at| rows[at].filled().count() > 1 || rows[at].text(0).is_empty()) {
                Some(at) => Self::named_by(sheet, at),
                None => {
                    let (titles, body) = rows.split_at(start);
                    Self {
                        sheet,
                        titles,
                        names: None,
                        headings: vec![String::new(); width(body)],
                        body,
                    }
                }
            },
        )
    }

    /// The table under the layout's own headings, or under the row that has its columns of time.
    fn by_layout(sheet: &'a Sheet, layout: &Layout) -> Option<Self> {
        let mut top = sheet.rows.iter().take(MAX_TITLE_ROWS);
        if layout.headings.is_empty() {
            let is_time = |(_, text)| layout.time.iter().any(|name| Words::alike(name, text));
            return Some(Self::named_by(sheet, top.position(|row| row.filled().any(is_time))?));
        }
        let start = top.position(|row| row.filled().any(|(_, text)| is_figure(text)))?;
        let (titles, body) = sheet.rows.split_at(start);
        Some(Self { sheet, titles, names: None, headings: layout.headings.clone(), body })
    }

    /// What the rows above the headings say. Details with a row of names above a row of values
    /// come one by one, as `name: value`.
    pub fn remarks(&self) -> Vec<String> {
        let (mut remarks, mut rows) = (Vec::new(), self.titles.iter().peekable());
        while let Some(row) = rows.next() {
            let are_names = row.filled().count() > 2 && !row.filled().any(|(_, it)| is_figure(it));
            match rows.next_if(|below| are_names && below.filled().count() > 2) {
                Some(values) => remarks.extend(
                    values.filled().map(|(at, value)| format!("{}: {value}", row.text(at))),
                ),
                None => remarks.push(Vec::from_iter(row.filled().map(|(_, it)| it)).join(" ")),
            }
        }
        remarks
    }

    /// The table whose columns are named by the row at that index.
    pub fn named_by(sheet: &'a Sheet, at: usize) -> Self {
        let (rows, names) = (&sheet.rows, &sheet.rows[at]);
        let units = rows.get(at + 1).filter(|row| is_units(row));
        let groups = rows[..at].last().filter(|row| {
            let is_a_title =
                row.filled().all(|(column, _)| column == 0) || row.text(0).ends_with([':', '：']);
            let is_a_detail = row.filled().map(|it| it.0).eq([0, 1]) && !names.text(0).is_empty();
            row.number + 1 == names.number
                && !is_a_title
                && !is_a_detail
                && !row.filled().any(|(_, text)| is_figure(text))
        });
        let mut group = "";
        let headings = (0..width(&rows[at..])).map(|column| {
            // A merged cell has its text in its first column only.
            let own = groups.map_or("", |row| row.text(column));
            if !own.is_empty() || names.text(column).is_empty() {
                group = own;
            }
            let parts = [group, names.text(column), units.map_or("", |row| row.text(column))];
            parts.join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
        });
        Self {
            sheet,
            titles: &rows[..at - usize::from(groups.is_some())],
            names: Some(names),
            headings: headings.collect(),
            body: &rows[at + 1 + usize::from(units.is_some())..],
        }
    }

    /// A column's own name, without its group and its unit.
    pub fn name(&self, column: usize) -> &str {
        let name = self.names.map_or("", |names| names.text(column));
        if name.is_empty() { &self.headings[column] } else { name }
    }

    /// A column as messages name it.
    pub fn describe(&self, column: usize) -> String {
        match self.name(column) {
            "" => format!("column {}", letters(column)),
            name => vppflow_domain::refusal::quoted(name),
        }
    }

    fn column(&self, name: &str) -> Option<usize> {
        (0..self.headings.len()).find(|&at| Words::alike(self.name(at), name))
    }

    /// Each of a layout's values whose heading the table has, with that column.
    pub fn in_columns<'v>(&self, values: &'v BTreeMap<String, String>) -> Vec<(usize, &'v String)> {
        values.iter().filter_map(|(name, value)| Some((self.column(name)?, value))).collect()
    }

    /// The rows that the layout lets pass. A user's layout has to fit the table.
    pub fn wanted_rows(&self) -> Result<Vec<&'a Row>, FileError> {
        let Layout { name, is_built_in, time, keys, only, zero, .. } = &*self.sheet.layout;
        let mut named = time.iter().chain(keys).chain(only.keys()).chain(zero.keys());
        if let Some(lacking) = named.find(|it| !is_built_in && self.column(it).is_none()) {
            let columns = listed((0..self.headings.len()).map(|at| self.describe(at)));
            return Err(FileError::new(format!(
                "The layout {name} names a column {lacking:?}, which the table lacks. Write one of {columns}."
            )));
        }
        let filter = self.in_columns(only);
        let passes =
            |row: &Row| filter.iter().all(|&(at, it)| row.text(at).eq_ignore_ascii_case(it));
        let rows =
            Vec::from_iter(self.body.iter().filter(|row| !self.repeats_names(row) && passes(row)));
        if rows.is_empty() && !filter.is_empty() && !is_built_in {
            let values = listed(only.iter().map(|(column, value)| format!("{column} = {value:?}")));
            return Err(FileError::new(format!(
                "The layout {name} reads only rows with {values}, and there are none. Correct its `only`."
            )));
        }
        Ok(rows)
    }

    /// Whether the row repeats the headings, as where files were joined.
    pub fn repeats_names(&self, row: &Row) -> bool {
        self.names.is_some_and(|names| names.filled().eq(row.filled()))
    }

    /// Refuses a row that a stray delimiter has cut into too many cells, and so shifted.
    pub fn check_width(&self, row: &Row) -> Result<(), FileError> {
        let Some(names) = self.names.filter(|_| matches!(self.sheet.origin, Origin::Delimited(_)))
        else {
            return Ok(());
        };
        let is_past_the_end = |&(column, _): &(usize, &str)| {
            column >= names.width()
                || row.width() > names.width() && self.headings[column].is_empty() && column > 0
        };
        match row.filled().find(is_past_the_end) {
            Some((column, _)) => Err(self.sheet.place(row, column).fault(
                "lies beyond the last heading. If a value in this row contains the separator, put it in quotes.",
            )),
            None => Ok(()),
        }
    }
}

fn width(rows: &[Row]) -> usize {
    rows.iter().map(Row::width).max().unwrap_or(0)
}

/// Known values from all along a column.
pub fn sample(rows: &[Row], column: usize) -> Vec<&str> {
    let known = || rows.iter().map(|row| row.text(column)).filter(|text| !is_unknown(text));
    // In runs, so that no period of the data hides a value from the sample.
    let (stride, run) = (known().count().div_ceil(SAMPLE_ROWS).max(1), SAMPLE_ROWS / 4);
    let taken = known().enumerate().filter(|(at, _)| (at / run).is_multiple_of(stride));
    taken.map(|(_, text)| text).collect()
}

/// Whether at least half of a column's known values pass, and one does.
pub fn mostly(rows: &[Row], column: usize, passes: impl Fn(&str) -> bool) -> bool {
    let sample = sample(rows, column);
    let passed = sample.iter().filter(|text| passes(text)).count();
    passed > 0 && passed * 2 >= sample.len()
}

pub fn says_total(text: &str) -> bool {
    Words::of(text).has(TOTALS)
}

/// Whether a name is nothing but such a word, as opposed to `max-planck-site`.
pub fn is_total(name: &str) -> bool {
    Words::of(name).is(TOTALS)
}

fn is_units(row: &Row) -> bool {
    let units = row.filled().filter(|(_, text)| Unit::spelt_by(text).is_some()).count();
    let is_a_name = |text| Words::of(text).has("price|preis|价|量|功率");
    units > 0 && !row.filled().any(|(_, text)| is_figure(text) || is_a_name(text))
}
