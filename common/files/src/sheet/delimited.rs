//! CSV, TSV and their kin.

use csv::{Reader, ReaderBuilder};

use super::{Budget, Cell, MAX_COLUMNS, Origin, Row, Sheet};
use crate::FileError;
use crate::cell::is_figure;

/// In order of preference.
const DELIMITERS: [u8; 4] = *b",;\t|";
const SAMPLE_BYTES: usize = 32 << 10;

/// A cell with more lines than this has swallowed rows.
const MAX_LINES_IN_A_CELL: usize = 8;

pub fn read(text: &str, budget: &mut Budget) -> Result<Sheet, FileError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let delimiter = delimiter_of(&text);
    // Counted before any cell is stored, so that a file past the limits is refused at once.
    for line in text.lines() {
        let cells = 1 + line.bytes().filter(|&byte| byte == delimiter).count();
        budget.spend(cells, cells)?;
    }
    // The parser sees a quote only at the very start of a cell.
    let separator = char::from(delimiter);
    let text = text.replace(&format!("{separator} \""), &format!("{separator}\""));

    let mut rows = Vec::new();
    for record in reader(text.as_bytes(), delimiter).records() {
        let record = record.map_err(|error| FileError::new(format!("{error}.")))?;
        // A record's position is that of the empty lines before it.
        let number = record.position().map_or(0, |position| {
            let rest = text.bytes().skip(position.byte() as usize);
            position.line() as usize + rest.take_while(|&byte| byte == b'\n').count()
        });
        if record.iter().any(|cell| has_swallowed_rows(cell, separator, rows.last())) {
            let cause =
                "A quotation mark opens a cell that runs over other rows. Close or remove it.";
            return Err(FileError::at(format_args!("row {number}"), cause));
        }
        let cells = record.iter().take(MAX_COLUMNS).map(|cell| Cell::written(unwrapped(cell)));
        rows.push(Row { number, cells: cells.collect() });
    }
    rows.retain(|row| !row.text(0).starts_with("```") && !row.text(0).starts_with("sep="));
    Ok(Sheet::new(String::new(), Origin::Delimited(delimiter), rows))
}

fn reader(bytes: &[u8], delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(bytes)
}

/// The delimiter that sets the most figures free. Others may stand inside numbers and texts.
fn delimiter_of(text: &str) -> u8 {
    let sample = &text.as_bytes()[..text.floor_char_boundary(SAMPLE_BYTES)];
    let figures = |&delimiter: &u8| {
        let records = reader(sample, delimiter).into_records().flatten();
        let rows = records.filter(|record| record.len() > 1);
        rows.map(|row| {
            row.iter().filter(|cell| is_figure(&Cell::written(unwrapped(cell)).text)).count()
        })
        .sum::<usize>()
    };
    DELIMITERS.into_iter().rev().max_by_key(figures).unwrap_or(b',')
}

fn has_swallowed_rows(cell: &str, separator: char, before: Option<&Row>) -> bool {
    let width = before.map_or(usize::MAX, |row| row.cells.len().max(3));
    let is_a_row = |line: &str| line.split(separator).count() == width;
    cell.contains('\n')
        && (cell.lines().count() > MAX_LINES_IN_A_CELL || cell.lines().skip(1).any(is_a_row))
}

/// `="00:15"` is how exports keep Excel from reformatting a value.
fn unwrapped(cell: &str) -> &str {
    cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}
