//! Holds an xls file to the limits. Its reader takes in all of it at once: it copies a shared text
//! into each cell that shows it, and writes out each formula with its names in full.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read, Write};
use std::ops::Range;

use cfb::CompoundFile;

use super::unreadable;
use crate::FileError;
use crate::sheet::{BYTES_IN_A_CELL, Budget, MAX_CELLS, MAX_SHEETS, more_than};

// The types of record, as [MS-XLS] numbers them.
const FORMULA: usize = 0x0006;
const END: usize = 0x000a;
const PASSWORD: usize = 0x002f;
const CONTINUE: usize = 0x003c;
const SHEET: usize = 0x0085;
const ROW_OF_NUMBERS: usize = 0x00bd;
const SHARED_TEXTS: usize = 0x00fc;
const SHARED_TEXT_CELL: usize = 0x00fd;
const BEGIN: usize = 0x0809;

/// Where a formula's record gives the length of what follows its value.
const FORMULA_LENGTH: Range<usize> = 20..22;
const BYTES_IN_A_NUMBER: usize = 6;
/// Twice as many records as it takes to fill the largest file with shared texts.
const MAX_TEXT_RECORDS: usize = 16_384;

/// The workbook with the values of its formulas alone.
pub fn checked(bytes: &[u8]) -> Result<Vec<u8>, FileError> {
    let mut stream = unpacked(bytes).map_err(unreadable)?;
    let (mut starts, mut text_lengths, mut end) = (Vec::new(), Vec::new(), 0);
    while let Some((kind, data)) = record(&stream, &mut end).filter(|(kind, _)| *kind != END) {
        match kind {
            PASSWORD => return Err(unreadable("it has a password")),
            SHEET if starts.len() == MAX_SHEETS => return Err(more_than(MAX_SHEETS, "sheets")),
            SHEET => starts.extend(number(&stream[data], 0..4)),
            SHARED_TEXTS => {
                let parts = continued(&stream, data, &mut end).take(MAX_TEXT_RECORDS).collect();
                text_lengths = SharedTexts(parts).lengths()?;
                if continued(&stream, 0..0, &mut end).nth(1).is_some() {
                    return Err(unreadable("its shared texts are in too many pieces"));
                }
            }
            _ => {}
        }
    }
    starts.sort();
    let mut budget = Budget(MAX_CELLS);
    for start in starts {
        if start < end {
            return Err(unreadable("its sheets overlap"));
        }
        end = check_sheet(&mut stream, start, &text_lengths, &mut budget)?;
    }
    packed(&stream).map_err(unreadable)
}

/// Gives the sheet's end. A chart inside it has a beginning and an end of its own.
fn check_sheet(
    stream: &mut [u8],
    mut at: usize,
    text_lengths: &[u16],
    budget: &mut Budget,
) -> Result<usize, FileError> {
    let mut depth = 0;
    while let Some((kind, data)) = record(stream, &mut at) {
        let data = &mut stream[data];
        match kind {
            BEGIN => depth += 1,
            END if depth <= 1 => break,
            END => depth -= 1,
            FORMULA => data.get_mut(FORMULA_LENGTH).unwrap_or_default().fill(0),
            ROW_OF_NUMBERS => {
                budget.spend((data.len() / BYTES_IN_A_NUMBER).saturating_sub(1), 0)?
            }
            SHARED_TEXT_CELL => {
                let length = number(data, 6..10).and_then(|index| text_lengths.get(index));
                budget.spend(1 + usize::from(*length.unwrap_or(&0)) / BYTES_IN_A_CELL, 0)?;
            }
            _ => {}
        }
    }
    Ok(at)
}

fn unpacked(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = CompoundFile::open(Cursor::new(bytes))?;
    let named = file.open_stream("Workbook").or_else(|_| file.open_stream("Book"))?;
    let mut stream = Vec::new();
    named.take(bytes.len() as u64).read_to_end(&mut stream)?;
    Ok(stream)
}

fn packed(stream: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = CompoundFile::create(Cursor::new(Vec::new()))?;
    let mut named = file.create_stream("Workbook")?;
    named.write_all(stream)?;
    named.flush()?;
    drop(named);
    Ok(file.into_inner().into_inner())
}

/// The type of the record at `at` and where its data is. Moves past it.
fn record(stream: &[u8], at: &mut usize) -> Option<(usize, Range<usize>)> {
    let head = stream.get(*at..)?;
    let (kind, length) = (number(head, 0..2)?, number(head, 2..4)?);
    let data = Some(*at + 4..*at + 4 + length).filter(|data| data.end <= stream.len())?;
    *at = data.end;
    Some((kind, data))
}

/// A record's data, and that of the records at `at` which continue it.
fn continued<'a>(
    stream: &'a [u8],
    first: Range<usize>,
    at: &mut usize,
) -> impl Iterator<Item = &'a [u8]> {
    let further = std::iter::from_fn(move || {
        number(&stream[*at..], 0..2).filter(|&kind| kind == CONTINUE)?;
        record(stream, at).map(|(_, data)| data)
    });
    [first].into_iter().chain(further).map(|data| &stream[data])
}

/// Least significant byte first.
fn number(bytes: &[u8], place: Range<usize>) -> Option<usize> {
    Some(bytes.get(place)?.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte)))
}

/// What is left of the records that hold the shared texts.
struct SharedTexts<'a>(VecDeque<&'a [u8]>);

impl SharedTexts<'_> {
    /// In characters.
    fn lengths(mut self) -> Result<Vec<u16>, FileError> {
        let damaged = || unreadable("a shared text breaks off");
        // The counts that it starts with may be wrong.
        self.take(8).ok_or_else(damaged)?;
        let mut lengths = Vec::new();
        while !self.0[0].is_empty() || self.next_record().is_some() {
            if lengths.len() == MAX_CELLS {
                return Err(more_than(MAX_CELLS, "shared texts"));
            }
            lengths.push(if self.0[0].is_empty() { 0 } else { self.text().ok_or_else(damaged)? });
        }
        Ok(lengths)
    }

    fn text(&mut self) -> Option<u16> {
        let (length, flags) = (self.take(2)?, self.take(1)?);
        let runs = if flags & 8 == 0 { 0 } else { self.take(2)? };
        let phonetics = if flags & 4 == 0 { 0 } else { self.take(4)? };
        // Each record says anew whether a character takes one byte or two.
        let (mut left, mut width) = (length, 1 + (flags & 1));
        while self.pass(&mut left, width) {
            self.next_record()?;
            width = 1 + (self.take(1)? & 1);
        }
        let mut left = runs * 4 + phonetics;
        while self.pass(&mut left, 1) {
            self.next_record()?;
        }
        length.try_into().ok()
    }

    /// Passes as many of the items as this record has, and says whether any are left.
    fn pass(&mut self, items: &mut usize, width: usize) -> bool {
        let here = (self.0[0].len() / width).min(*items);
        self.0[0] = &self.0[0][here * width..];
        *items -= here;
        *items > 0
    }

    fn take(&mut self, bytes: usize) -> Option<usize> {
        number(self.0[0].split_off(..bytes)?, 0..bytes)
    }

    fn next_record(&mut self) -> Option<()> {
        self.0.get(1)?;
        self.0.pop_front().map(drop)
    }
}
