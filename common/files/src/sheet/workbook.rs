//! Excel workbooks: xlsx and xls.

mod xls;
mod xlsx;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{
    Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsx,
};
use jiff::{SignedDuration, civil};

use super::{Budget, Cell, MAX_CELLS, Origin, Rows, Sheet, more_than};
use crate::FileError;

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

type Workbook<'a> = Sheets<Cursor<Cow<'a, [u8]>>>;

pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

pub fn read(bytes: &[u8], hidden_too: bool, budget: &mut Budget) -> Result<Vec<Sheet>, FileError> {
    // calamine takes some of a file's counts and positions on trust.
    catch_unwind(AssertUnwindSafe(|| read_sheets(bytes, hidden_too, budget)))
        .unwrap_or_else(|_| Err(unreadable("its figures do not fit together")))
}

fn read_sheets(
    bytes: &[u8],
    hidden_too: bool,
    budget: &mut Budget,
) -> Result<Vec<Sheet>, FileError> {
    let mut workbook = open(bytes)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && (hidden_too || sheet.visible == SheetVisible::Visible)
    });
    sheets.into_iter().map(|sheet| read_sheet(&mut workbook, sheet.name, budget)).collect()
}

fn open(bytes: &[u8]) -> Result<Workbook<'_>, FileError> {
    if bytes.starts_with(ZIP) {
        xlsx::check(bytes)?;
        return Xlsx::new(Cursor::new(bytes.into())).map(Sheets::Xlsx).map_err(unreadable);
    }
    let mut options = XlsOptions::default();
    // It counts a sheet's rectangle once for its values, and again for its formulas.
    options.max_cells = 2 * MAX_CELLS;
    match Xls::new_with_options(Cursor::new(xls::checked(bytes)?.into()), options) {
        Err(XlsError::CellLimitExceeded { .. }) => Err(more_than(MAX_CELLS, "cells")),
        opened => opened.map(Sheets::Xls).map_err(unreadable),
    }
}

fn unreadable(error: impl Display) -> FileError {
    FileError::new(format!(
        "The file is damaged, has a password or is no Excel workbook ({error}). Save it again as xlsx or CSV or, if it is a zip archive, unpack it."
    ))
}

fn read_sheet(
    workbook: &mut Workbook<'_>,
    name: String,
    budget: &mut Budget,
) -> Result<Sheet, FileError> {
    let (mut rows, mut number, mut current) = (Rows::default(), 0, Vec::new());
    let mut put = |row: usize, column: usize, data: &Data| {
        if row + 1 != number {
            rows.push(std::mem::replace(&mut number, row + 1), &std::mem::take(&mut current))?;
        }
        let cell = cell_of(data);
        if cell.text.is_empty() { Ok(()) } else { budget.put(&mut current, column, cell) }
    };
    if let Sheets::Xlsx(workbook) = workbook {
        // Cell by cell: a range would be as large as the rectangle around the furthest two.
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (row, column) = cell.get_position();
            put(row as usize, column as usize, &cell.get_value().clone().into())?;
        }
    } else {
        let range = workbook.worksheet_range(&name).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            put(top as usize + row, left as usize + column, data)?;
        }
    }
    rows.push(number, &current)?;
    Ok(rows.into_sheet(name, Origin::Workbook))
}

fn cell_of(data: &Data) -> Cell {
    match data {
        Data::Int(number) => Cell::stored(number),
        Data::Float(number) => Cell::stored(number),
        Data::DateTime(time) => Cell::written(&spelt(time)),
        other => Cell::written(&other.to_string()),
    }
}

fn spelt(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    // Up to a whole day is a time with no date, and a whole day is 24:00.
    if (0.0..1.000_01).contains(&days) {
        let seconds = (days * 86_400.0).round() as u32;
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    // Sums of fractions of a day drift, so that midnight may be stored as 23:59:59.999.
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let seconds = i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second);
    let seconds = SignedDuration::from_secs(seconds + i64::from(milli >= 500));
    let date = civil::Date::new(year as i16, month as i8, day as i8);
    match date.and_then(|date| date.at(0, 0, 0, 0).checked_add(seconds)) {
        Ok(time) if time.time() == civil::Time::midnight() => time.date().to_string(),
        Ok(time) => time.strftime("%Y-%m-%d %H:%M:%S").to_string(),
        Err(_) => days.to_string(),
    }
}
