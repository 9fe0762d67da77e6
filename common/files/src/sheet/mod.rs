//! Any file as sheets of rows of cells. The kind of file is told by its content.

mod delimited;
mod entsoe;
mod green_button;
mod json;
mod mms;
mod nem12;
mod rows;
mod workbook;

use std::fmt;
use std::path::Path;
use std::rc::Rc;

use vppflow_domain::refusal::{quoted, shortened};

use crate::layout::Layout;
use crate::options::DecimalMark;
use crate::text::{self, PASS_ENCODING};
use crate::wording::listed;
use crate::words::Words;
use crate::{Encoding, FileError, Options};

pub use rows::Row;
use rows::{Cell, Rows};

/// In all sheets together. Later steps walk each sheet as a rectangle, so its empty cells count.
const MAX_CELLS: usize = 4_000_000;
/// As in Excel.
const MAX_ROWS: usize = 1_048_576;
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
    /// One that says nothing, unless the file has a layout.
    pub layout: Rc<Layout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Delimited(u8),
    Workbook,
    /// JSON or XML, whose places are records and fields.
    Records,
}

/// A cell, and where it is.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub sheet: &'a Sheet,
    pub row: &'a Row,
    pub column: usize,
}

/// The sheets that are not empty, or the one that `--sheet` names; and the encoding of a text.
pub fn read(path: &Path, options: &Options) -> Result<(Vec<Sheet>, Option<Encoding>), FileError> {
    let (bytes, wanted) = (text::read_bytes(path, text::MAX_FILE_BYTES)?, options.sheet.as_deref());
    let mut budget = Budget(MAX_CELLS);
    let (mut sheets, encoding) = if workbook::is_one(&bytes) {
        (workbook::read(&bytes, wanted.is_some(), &mut budget)?, None)
    } else if bytes.starts_with(b"%PDF") || bytes.starts_with(b"\x1f\x8b") {
        return Err(FileError::new("The file is a PDF or an archive. Save it as CSV or xlsx."));
    } else {
        let (text, encoding) = text::decode_as(&bytes, options.encoding, PASS_ENCODING)?;
        drop(bytes);
        (sheets_in(text, &mut budget)?, Some(encoding))
    };
    sheets = match &sheets[..] {
        [sheet] if nem12::is_one(sheet) => nem12::tables(sheet)?,
        [sheet] if mms::is_one(sheet) => mms::tables(sheet)?,
        _ => sheets,
    };
    sheets.retain(|sheet| !sheet.rows.is_empty());
    if sheets.is_empty() {
        return Err(FileError::new("The file is empty. Export it again."));
    }
    check_extent(&sheets)?;
    let Some(wanted) = wanted else { return Ok((sheets, encoding)) };
    let names = listed(sheets.iter().map(|sheet| quoted(&sheet.name)));
    sheets.retain(|sheet| Words::of(&sheet.name) == Words::of(wanted));
    if sheets.is_empty() {
        let wanted = quoted(wanted);
        return Err(FileError::new(format!(
            "No sheet is named {wanted}. Give --sheet one of {names}."
        )));
    }
    Ok((sheets, encoding))
}

fn sheets_in(text: String, budget: &mut Budget) -> Result<Vec<Sheet>, FileError> {
    let content = text.trim_start_matches('\u{feff}');
    if json::is_one(content) {
        json::read(content, budget)
    } else if !content.trim_start().starts_with('<') {
        Ok(vec![delimited::read(text, budget)?])
    } else if content.contains("_MarketDocument") {
        Ok(vec![entsoe::read(content, budget)?])
    } else if content.contains("naesb.org/espi") {
        Ok(vec![green_button::read(content, budget)?])
    } else {
        Err(FileError::new(
            "The file is a web page, or XML that is neither ENTSO-E's prices nor Green Button. \
             Save it as CSV or xlsx.",
        ))
    }
}

fn from_xml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, FileError> {
    quick_xml::de::from_str(text).map_err(|error| {
        let cause = shortened(&error.to_string(), 200);
        FileError::new(format!("The XML cannot be read: {cause}. Download it again."))
    })
}

fn check_extent(sheets: &[Sheet]) -> Result<(), FileError> {
    let mut budget = Budget(MAX_CELLS);
    for sheet in sheets {
        let width = sheet.rows.iter().map(Row::width).max().unwrap_or(0);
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

    /// Adds a row below the names of the fields.
    fn add_record(
        &mut self,
        rows: &mut Rows,
        record: impl Iterator<Item = Cell>,
    ) -> Result<(), FileError> {
        let mut cells = Vec::new();
        record.enumerate().try_for_each(|(column, cell)| self.put(&mut cells, column, cell))?;
        rows.push(rows.count(), &cells)
    }
}

impl Sheet {
    /// The row that is made of the names of records' fields.
    pub fn field_names(&self) -> Option<&Row> {
        self.rows.first().filter(|row| row.number == 0)
    }

    pub fn place<'a>(&'a self, row: &'a Row, column: usize) -> Place<'a> {
        Place { sheet: self, row, column }
    }
}

impl<'a> Place<'a> {
    pub fn text(self) -> &'a str {
        self.row.text(self.column)
    }

    /// Whether the file stored a number and not its spelling, so that a point is its decimal mark.
    pub fn is_stored_number(self) -> bool {
        self.row.is_stored_number(self.column)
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
        let is_json = sheet.origin == Origin::Records;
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
