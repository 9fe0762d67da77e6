//! Excel workbooks: xlsx and xls.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};

use super::{Budget, Cell, Origin, Row, Sheet};
use crate::FileError;
use crate::text::MIB;

const MAX_UNPACKED_BYTES: u64 = 256 * MIB;
const MAX_SHEETS: usize = 1_000;

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

pub fn read(bytes: &[u8], hidden_too: bool, budget: &mut Budget) -> Result<Vec<Sheet>, FileError> {
    let mut workbook = if bytes.starts_with(ZIP) {
        check_unpacked_size(bytes)?;
        Sheets::Xlsx(Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?)
    } else {
        Sheets::Xls(Xls::new(Cursor::new(bytes)).map_err(unreadable)?)
    };
    let mut sheets = workbook.sheets_metadata().to_vec();
    if sheets.len() > MAX_SHEETS {
        return Err(FileError::new(format!(
            "The file has more than {MAX_SHEETS} sheets. Split it."
        )));
    }
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && (hidden_too || sheet.visible == SheetVisible::Visible)
    });
    sheets.into_iter().map(|sheet| read_sheet(&mut workbook, sheet.name, budget)).collect()
}

fn unreadable(error: impl Display) -> FileError {
    FileError::new(format!(
        "The file is damaged, has a password or is no Excel workbook ({error}). Save it again as xlsx or CSV."
    ))
}

/// Unpacks every part and counts, since the sizes that an archive states may be wrong.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), FileError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let too_large = || {
        let limit = MAX_UNPACKED_BYTES / MIB;
        FileError::new(format!("The workbook unpacks to more than {limit} MiB. Split it."))
    };
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        if part.size() > left {
            return Err(too_large());
        }
        let size = io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(unreadable)?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

fn read_sheet(
    workbook: &mut Workbook<'_>,
    name: String,
    budget: &mut Budget,
) -> Result<Sheet, FileError> {
    let mut rows = BTreeMap::<usize, Vec<Cell>>::new();
    let mut put = |row: usize, column: usize, data: &Data| {
        let cell = cell_of(data);
        if cell.text.is_empty() {
            Ok(())
        } else {
            budget.put(rows.entry(row).or_default(), column, cell)
        }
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
    let rows = rows.into_iter().map(|(row, cells)| Row { number: row + 1, cells });
    Ok(Sheet::new(name, Origin::Workbook, rows.collect()))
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
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
