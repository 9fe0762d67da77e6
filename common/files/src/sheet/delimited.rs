//! CSV, TSV and their kin.

use csv::{Reader, ReaderBuilder};

use super::{Budget, Cell, MAX_COLUMNS, Origin, Rows, Sheet};
use crate::FileError;
use crate::cell::is_figure;

/// In order of preference.
const DELIMITERS: [u8; 4] = *b",;\t|";
const SAMPLE_BYTES: usize = 32 << 10;

/// A cell with more lines than this has swallowed rows.
const MAX_LINES_IN_A_CELL: usize = 8;

pub fn read(text: String, budget: &mut Budget) -> Result<Sheet, FileError> {
    let mut bytes = text.into_bytes();
    unify_line_ends(&mut bytes);
    let delimiter = delimiter_of(&bytes);
    // Counted before any cell is stored, so that a file past the limits is refused at once.
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let cells = 1 + line.iter().filter(|&&byte| byte == delimiter).count();
        budget.spend(cells, cells)?;
    }
    unpad(&mut bytes, delimiter);

    let (mut rows, mut width_above) = (Rows::default(), usize::MAX);
    for record in reader(&bytes, delimiter).records() {
        let record = record.map_err(|error| FileError::new(format!("{error}.")))?;
        // A record's position is that of the empty lines before it.
        let number = record.position().map_or(0, |position| {
            let rest = bytes.iter().skip(position.byte() as usize);
            position.line() as usize + rest.take_while(|&&byte| byte == b'\n').count()
        });
        if record.iter().any(|cell| has_swallowed_rows(cell, delimiter.into(), width_above)) {
            let cause =
                "A quotation mark opens a cell that runs over other rows. Close or remove it.";
            return Err(FileError::at(format_args!("row {number}"), cause));
        }
        let cells = record.iter().take(MAX_COLUMNS).map(|cell| Cell::written(unwrapped(cell)));
        let cells: Vec<_> = cells.collect();
        width_above = cells.len().max(3);
        if !cells[0].text.starts_with("```") && !cells[0].text.starts_with("sep=") {
            rows.push(number, &cells)?;
        }
    }
    Ok(rows.into_sheet(String::new(), Origin::Delimited(delimiter)))
}

/// The parser counts lines by their line feeds.
fn unify_line_ends(bytes: &mut Vec<u8>) {
    let mut before = 0;
    bytes.retain_mut(|byte| {
        let is_second_half = (std::mem::replace(&mut before, *byte), *byte) == (b'\r', b'\n');
        *byte = if *byte == b'\r' { b'\n' } else { *byte };
        !is_second_half
    });
}

/// Drops the spaces that start a cell, since the parser sees a quote only at the very start of one.
fn unpad(bytes: &mut Vec<u8>, delimiter: u8) {
    enum At {
        Start,
        Plain,
        Quoted,
        /// It ends the quoted text, unless another follows.
        Quote,
    }
    let mut at = At::Start;
    bytes.retain(|&byte| {
        at = match (&at, byte) {
            (At::Start, b' ') => return false,
            (At::Quoted, b'"') => At::Quote,
            (At::Quoted, _) | (At::Start | At::Quote, b'"') => At::Quoted,
            _ if byte == delimiter || byte == b'\n' => At::Start,
            _ => At::Plain,
        };
        true
    });
}

fn reader(bytes: &[u8], delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(bytes)
}

/// The delimiter that sets the most figures free. Others may stand inside numbers and texts.
fn delimiter_of(bytes: &[u8]) -> u8 {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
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

fn has_swallowed_rows(cell: &str, separator: char, width: usize) -> bool {
    let is_a_row = |line: &str| line.split(separator).count() == width;
    cell.contains('\n')
        && (cell.lines().count() > MAX_LINES_IN_A_CELL || cell.lines().skip(1).any(is_a_row))
}

/// `="00:15"` is how exports keep Excel from reformatting a value.
fn unwrapped(cell: &str) -> &str {
    cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}
