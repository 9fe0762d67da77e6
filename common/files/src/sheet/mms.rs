//! AEMO's MMS files, which hold several tables. The first cell of a row says whether it is a
//! comment (C), headings (I) or data (D), and the next three name its table.

use std::collections::BTreeMap;

use super::{Cell, MAX_SHEETS, Rows, Sheet, more_than};
use crate::FileError;

const PREFIX_CELLS: usize = 4;

pub fn is_one(sheet: &Sheet) -> bool {
    let mut kinds = sheet.rows.iter().map(|row| row.text(0)).filter(|&kind| kind != "C");
    kinds.next() == Some("I") && kinds.any(|kind| kind == "D")
}

/// A sheet for each table, in which every cell keeps its row and its column.
pub fn tables(file: &Sheet) -> Result<Vec<Sheet>, FileError> {
    let mut tables = BTreeMap::<String, Rows>::new();
    for row in file.rows.iter().filter(|row| row.text(0) != "C") {
        let name = [1, 2, 3].map(|column| row.text(column)).join(" ");
        match (row.text(0), tables.contains_key(&name)) {
            ("I", false) if tables.len() == MAX_SHEETS => {
                return Err(more_than(MAX_SHEETS, "tables"));
            }
            ("I", _) | ("D", true) => {}
            _ => {
                let cause = "starts no row of an MMS table with headings. Download the file again.";
                return Err(file.place(row, 0).fault(cause));
            }
        }
        let cell = |column| if column < PREFIX_CELLS { Cell::default() } else { row.cell(column) };
        let cells = Vec::from_iter((0..row.width()).map(cell));
        tables.entry(name).or_default().push(row.number, &cells)?;
    }
    Ok(tables.into_iter().map(|(name, rows)| rows.into_sheet(name, file.origin)).collect())
}
