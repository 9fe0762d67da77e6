//! A sheet's cells, packed so that they take little more room than their text.

use std::fmt;
use std::rc::Rc;

use super::{MAX_ROWS, Origin, Sheet, more_than};
use crate::FileError;
use crate::cell::number::mark_shown;

/// A cell on its way into a sheet.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: Box<str>,
    is_stored_number: bool,
}

/// All the cells of a sheet, one after the other.
#[derive(Debug, Default)]
struct Packed {
    text: String,
    /// Where each cell's text ends.
    ends: Vec<u32>,
    are_stored_numbers: Vec<bool>,
}

#[derive(Debug)]
pub struct Row {
    /// As the user's program shows it: from 1.
    pub number: usize,
    sheet: Rc<Packed>,
    /// Its first cell among the sheet's, and how many it has.
    cells: (u32, u32),
}

/// A sheet in the making.
#[derive(Default)]
pub struct Rows {
    packed: Packed,
    rows: Vec<(usize, (u32, u32))>,
}

impl Cell {
    pub fn written(text: &str) -> Self {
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

    pub fn stored(number: impl fmt::Display) -> Self {
        Self { text: number.to_string().into(), is_stored_number: true }
    }
}

impl Rows {
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// Rows may come in any order. An empty one is dropped.
    pub fn push(&mut self, number: usize, cells: &[Cell]) -> Result<(), FileError> {
        if cells.iter().all(|cell| cell.text.is_empty()) {
            return Ok(());
        }
        if self.rows.len() == MAX_ROWS {
            return Err(more_than(MAX_ROWS, "rows"));
        }
        // The limits on bytes and cells keep these far below 2³².
        self.rows.push((number, (self.packed.ends.len() as u32, cells.len() as u32)));
        for cell in cells {
            self.packed.text.push_str(&cell.text);
            self.packed.ends.push(self.packed.text.len() as u32);
            self.packed.are_stored_numbers.push(cell.is_stored_number);
        }
        Ok(())
    }

    pub fn into_sheet(self, name: String, origin: Origin) -> Sheet {
        let packed = Rc::new(self.packed);
        let row = |(number, cells)| Row { number, sheet: Rc::clone(&packed), cells };
        let mut rows: Vec<_> = self.rows.into_iter().map(row).collect();
        rows.sort_by_key(|row| row.number);
        let written = rows.iter().flat_map(|row| {
            row.filled().filter(|&(column, _)| !row.is_stored_number(column)).map(|(_, text)| text)
        });
        Sheet { name, origin, decimal: mark_shown(written), rows, layout: Rc::default() }
    }
}

impl Row {
    pub fn width(&self) -> usize {
        self.cells.1 as usize
    }

    pub fn text(&self, column: usize) -> &str {
        let Packed { text, ends, .. } = &*self.sheet;
        self.index(column).map_or("", |at| {
            &text[at.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[at] as usize]
        })
    }

    /// The column and text of each cell that is not empty.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.width()).map(|column| (column, self.text(column))).filter(|it| !it.1.is_empty())
    }

    pub(super) fn is_stored_number(&self, column: usize) -> bool {
        self.index(column).is_some_and(|at| self.sheet.are_stored_numbers[at])
    }

    /// A copy, for another sheet.
    pub(super) fn cell(&self, column: usize) -> Cell {
        Cell { text: self.text(column).into(), is_stored_number: self.is_stored_number(column) }
    }

    fn index(&self, column: usize) -> Option<usize> {
        (column < self.width()).then_some(self.cells.0 as usize + column)
    }
}
