//! Any file as sheets of rows of cells. The kind of file is told by its content.

mod delimited;
mod json;
mod workbook;

use std::fmt;
use std::path::Path;

use vppflow_domain::refusal::quoted;

use crate::options::DecimalMark;
use crate::wording::listed;
use crate::words::Words;
use crate::{FileError, text};

/// In all sheets together. Later steps walk each sheet as a rectangle, so its empty cells count.
const MAX_CELLS: usize = 4_000_000;
const MAX_COLUMNS: usize = 2_000;
const MAX_SHEETS: usize = 1_000;
/// As in Excel. A heading is copied into each column under it.
const MAX_CELL_CHARS: usize = 32_767;

/// A long text counts as one more cell for each run of this many bytes.
pub const BYTES_IN_A_CELL: usize = 64;

#[derive(Debug)]
pub struct Sheet {
    /// Empty unless the file can have several.
    pub name: String,
    pub origin: Origin,
    /// Those that are not empty.
    pub rows: Vec<Row>,
    /// The mark that the sheet's numbers show, if they show one alone.
    pub decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Delimited(u8),
    Workbook,
    Json,
}

#[derive(Debug)]
pub struct Row {
    /// As the user's program shows it: from 1.
    pub number: usize,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: Box<str>,
    /// The file stored a number and not its spelling, so a point in it is the decimal mark.
    pub is_stored_number: bool,
}

/// A cell, and where it is.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub sheet: &'a Sheet,
    pub row: &'a Row,
    pub column: usize,
}

/// The sheets that are not empty, or the one that is `wanted`.
pub fn read(path: &Path, wanted: Option<&str>) -> Result<Vec<Sheet>, FileError> {
    let bytes = text::read_bytes(path, text::MAX_FILE_BYTES)?;
    let mut budget = Budget(MAX_CELLS);
    let mut sheets = if workbook::is_one(&bytes) {
        workbook::read(&bytes, wanted.is_some(), &mut budget)?
    } else {
        sheets_in(&text::decode(&bytes)?, &mut budget)?
    };
    sheets.retain(|sheet| !sheet.rows.is_empty());
    if sheets.is_empty() {
        return Err(FileError::new("The file is empty. Export it again."));
    }
    check_extent(&sheets)?;
    let Some(wanted) = wanted else { return Ok(sheets) };
    let names = listed(sheets.iter().map(|sheet| quoted(&sheet.name)));
    sheets.retain(|sheet| Words::of(&sheet.name) == Words::of(wanted));
    if sheets.is_empty() {
        let wanted = quoted(wanted);
        return Err(FileError::new(format!(
            "No sheet is named {wanted}. Give --sheet one of {names}."
        )));
    }
    Ok(sheets)
}

fn sheets_in(text: &str, budget: &mut Budget) -> Result<Vec<Sheet>, FileError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with(['<', '\u{1f}']) || text.starts_with("%PDF") {
        let cause = "The file is a web page, XML, a PDF or an archive. Save it as CSV or xlsx.";
        return Err(FileError::new(cause));
    }
    if json::is_one(text) {
        json::read(text, budget)
    } else {
        Ok(vec![delimited::read(text, budget)?])
    }
}

fn check_extent(sheets: &[Sheet]) -> Result<(), FileError> {
    let mut budget = Budget(MAX_CELLS);
    for sheet in sheets {
        let width = sheet.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        budget.spend(sheet.rows.len() * width, width)?;
        for row in &sheet.rows {
            let is_long =
                |text: &str| text.len() > MAX_CELL_CHARS && text.chars().count() > MAX_CELL_CHARS;
            if let Some((column, _)) = row.filled().find(|(_, text)| is_long(text)) {
                let cause = format_args!("has more than {MAX_CELL_CHARS} characters. Shorten it.");
                return Err(sheet.place(row, column).fault(cause));
            }
        }
    }
    Ok(())
}

pub fn more_than(limit: impl fmt::Display, what: &str) -> FileError {
    FileError::new(format!("The file has more than {limit} {what}. Split it."))
}

/// How many more cells a file may have.
struct Budget(usize);

impl Budget {
    /// Accounts for `cells` more, which make their row `width` wide.
    fn spend(&mut self, cells: usize, width: usize) -> Result<(), FileError> {
        if width > MAX_COLUMNS {
            return Err(more_than(MAX_COLUMNS, "columns"));
        }
        self.0 = self.0.checked_sub(cells).ok_or_else(|| more_than(MAX_CELLS, "cells"))?;
        Ok(())
    }

    /// Stores a cell, whose text may be one that the file shares among many.
    fn put(&mut self, cells: &mut Vec<Cell>, column: usize, cell: Cell) -> Result<(), FileError> {
        let added = (column + 1).saturating_sub(cells.len());
        self.spend(added + cell.text.len() / BYTES_IN_A_CELL, column + 1)?;
        cells.resize(cells.len() + added, Cell::default());
        cells[column] = cell;
        Ok(())
    }
}

impl Sheet {
    fn new(name: String, origin: Origin, mut rows: Vec<Row>) -> Self {
        rows.retain(|row| row.filled().next().is_some());
        let decimal = crate::cell::number::mark_shown(rows.iter().flat_map(|row| &row.cells));
        Self { name, origin, rows, decimal }
    }

    /// The row that is made of the names of JSON records' fields.
    pub fn field_names(&self) -> Option<&Row> {
        self.rows.first().filter(|row| row.number == 0)
    }

    pub fn place<'a>(&'a self, row: &'a Row, column: usize) -> Place<'a> {
        Place { sheet: self, row, column }
    }
}

impl Row {
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.text)
    }

    /// The column and text of each cell that is not empty.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|cell| &*cell.text).enumerate().filter(|(_, text)| !text.is_empty())
    }
}

impl Cell {
    fn written(text: &str) -> Self {
        let is_padding =
            |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{feff}' | '\u{200b}');
        let text = text.trim_matches(is_padding);
        let text = if text.is_ascii() {
            text.into()
        } else {
            text.replace(['\u{a0}', '\u{202f}'], " ").into()
        };
        Self { text, is_stored_number: false }
    }

    fn stored(number: impl fmt::Display) -> Self {
        Self { text: number.to_string().into(), is_stored_number: true }
    }
}

impl<'a> Place<'a> {
    pub fn text(self) -> &'a str {
        self.row.text(self.column)
    }

    pub fn cell(self) -> Option<&'a Cell> {
        self.row.cells.get(self.column)
    }

    /// An error about this cell. `cause` continues a sentence that starts with its text.
    pub fn fault(self, cause: impl fmt::Display) -> FileError {
        match self.text() {
            "" => FileError::at(self, format_args!("The empty cell {cause}")),
            text => FileError::at(self, format_args!("{} {cause}", quoted(text))),
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sheet, row) = (self.sheet, self.row.number);
        let is_json = sheet.origin == Origin::Json;
        if !sheet.name.is_empty() {
            write!(
                formatter,
                "{} {}, ",
                if is_json { "list" } else { "sheet" },
                quoted(&sheet.name)
            )?;
        }
        match sheet.field_names() {
            Some(names) => {
                write!(formatter, "record {row}, field {}", quoted(names.text(self.column)))
            }
            None => write!(formatter, "row {row}, column {}", letters(self.column)),
        }
    }
}

/// A column's name in a spreadsheet: A to Z, then AA.
pub fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}
