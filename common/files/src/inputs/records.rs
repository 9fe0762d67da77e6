//! Tables with a row for each record, and the fields of its JSON as headings. Every fault of one
//! is reported at once.

mod column;
pub mod fields;
mod headings;

use std::collections::HashMap;

use rust_decimal::Decimal;
use serde_json::Value;
use vppflow_domain::refusal::quoted;

use self::column::{Column, chosen};
use self::fields::{CellKind, Field, Schema};
pub use self::headings::find as find_headings;
use crate::cell::is_unknown;
use crate::error::Faults;
use crate::sheet::{Place, Row, Sheet};
use crate::table::{Table, is_total, says_total};
use crate::unit::padded;
use crate::wording::add_note;
use crate::{FileError, Options};

/// A row that names fewer fields than this is not the headings.
pub const MIN_FIELDS: usize = 3;

pub struct Record<'a> {
    /// Just past the row's last cell, where a column that it lacks would be.
    end: Place<'a>,
    cells: Vec<Entry<'a>>,
}

struct Entry<'a> {
    field: &'static Field,
    place: Place<'a>,
    /// `None` if its cell is empty or at fault.
    value: Option<Value>,
    is_share: bool,
}

/// What `build` makes of the records of all sheets, if neither it nor their reading finds a fault.
pub fn read<T>(
    sheets: &[Sheet],
    schema: &Schema,
    options: &Options,
    notes: &mut Vec<String>,
    build: impl FnOnce(&[Record<'_>], &mut Faults) -> T,
) -> Result<T, FileError> {
    let (mut records, mut faults) = (Vec::new(), Faults::default());
    for sheet in sheets {
        match find_headings(sheet, schema).1.len() {
            ..MIN_FIELDS => notes.push(left_out(sheet)),
            _ => records.extend(of_sheet(sheet, schema, options, notes, &mut faults)),
        }
    }
    let built = build(&records, &mut faults);
    faults.check()?;
    if records.is_empty() { Err(no_rows(schema)) } else { Ok(built) }
}

pub fn left_out(sheet: &Sheet) -> String {
    format!("The sheet {} has no such table, and is left out.", quoted(&sheet.name))
}

pub fn no_rows(schema: &Schema) -> FileError {
    let required = schema.required.join(", ");
    FileError::new(format!("The file has no rows under headings such as {required}."))
}

pub fn of_sheet<'a>(
    sheet: &'a Sheet,
    schema: &Schema,
    options: &Options,
    notes: &mut Vec<String>,
    faults: &mut Faults,
) -> Vec<Record<'a>> {
    let table = Table::named_by(sheet, find_headings(sheet, schema).0);
    let rows = faults.keep(table.wanted_rows()).unwrap_or_default();
    let columns = headings::columns_of(&table, &rows, schema, options, notes, faults);
    let mut records = Vec::new();
    for row in rows {
        if row.filled().all(|(_, text)| is_unknown(text)) {
            continue;
        }
        if is_a_remark(row, &columns, schema) {
            add_note(notes, format!("Left out row {}, as a total or a remark.", row.number));
        } else if faults.keep(table.check_width(row)).is_some() {
            let entry = |column: &Column| {
                let place = sheet.place(row, column.at);
                let value = faults.keep(column.value(place, schema)).flatten();
                Entry { field: column.field, place, value, is_share: column.is_share(place) }
            };
            let cells = columns.iter().map(entry).collect();
            records.push(Record { end: sheet.place(row, table.headings.len()), cells });
        }
    }
    records
}

/// A row that says that it is a total and names no kind or time, or a row of one cell.
fn is_a_remark(row: &Row, columns: &[Column], schema: &Schema) -> bool {
    let is_alone = row.filled().count() == 1;
    let is_a_record = |column: &Column| {
        let text = row.text(column.at);
        match column.field.holds {
            CellKind::Choice(choices) if chosen(choices, text).is_some() => true,
            CellKind::Choice(_) | CellKind::Date | CellKind::Instant | CellKind::TimeOfDay => {
                !is_alone && !is_unknown(text) && !says_total(text)
            }
            // A connection needs no more than its id.
            CellKind::Id if schema.required == [column.field.name] => {
                !(is_total(text) || text.is_empty() || is_alone && text.contains(' '))
            }
            _ => false,
        }
    };
    !columns.iter().any(is_a_record) && (is_alone || row.filled().any(|(_, text)| says_total(text)))
}

/// Finds fault with each record that has the same values in those fields as one before it.
pub fn check_distinct(records: &[Record<'_>], fields: &[&str], remedy: &str, faults: &mut Faults) {
    let mut seen = HashMap::new();
    for record in records.iter().filter(|record| record.get(fields[0]).is_some()) {
        let place = record.place(fields[0]);
        let key = Vec::from_iter(fields.iter().map(|name| {
            match record.entry(name).and_then(|entry| entry.field.figure()) {
                Some(_) => (record.figure(name), None),
                None => (None, record.get(name)),
            }
        }));
        if let Some(earlier) = seen.insert(key, place) {
            faults.add(place.fault(format_args!("repeats {earlier}. {remedy}")));
        }
    }
}

impl<'a> Record<'a> {
    fn entry(&self, name: &str) -> Option<&Entry<'a>> {
        self.cells.iter().find(|entry| entry.field.name == name)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.entry(name)?.value.as_ref()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn figure(&self, name: &str) -> Option<Decimal> {
        self.text(name)?.parse().ok()
    }

    /// A figure that may be written as a percentage of that `whole`.
    pub fn part_of(&self, name: &str, whole: Option<Decimal>) -> Option<Decimal> {
        let figure = self.figure(name)?;
        if self.entry(name)?.is_share { Some(padded(figure * whole?)) } else { Some(figure) }
    }

    pub fn place(&self, name: &str) -> Place<'a> {
        self.entry(name).map_or(self.end, |entry| entry.place)
    }

    /// Whether it says nothing of the field, as opposed to something wrong.
    pub fn lacks(&self, name: &str) -> bool {
        is_unknown(self.place(name).text())
    }

    /// Those of the fields that it has, as an object.
    pub fn json(&self, fields: &[Field]) -> Value {
        fields.iter().filter_map(|it| Some((it.name, self.get(it.name)?.clone()))).collect()
    }
}
