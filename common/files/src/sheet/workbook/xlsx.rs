//! Holds an xlsx file to the limits before its reader, which has none, keeps any of it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};

use super::unreadable;
use crate::FileError;
use crate::sheet::{MAX_CELLS, MAX_SHEETS, more_than};
use crate::text::MIB;

const MAX_UNPACKED_BYTES: u64 = 256 * MIB;
/// One tag, or the text between two.
const MAX_PIECE_BYTES: u64 = 16 * MIB;
/// Drawings nest further than cells do, to about 20 levels.
const MAX_DEPTH: usize = 64;
/// Excel allows 65,490 formats, and lists them twice.
const MAX_DEFINITIONS: usize = 200_000;
/// The reader copies a font's name and a number format into each format that uses them, and a
/// link into each sheet that does.
const MAX_FORMAT_BYTES: usize = 1 << 10;
const MAX_LINK_BYTES: usize = 16 << 10;

/// Unpacks every part and counts, since the sizes that an archive states may be wrong.
pub fn check(bytes: &[u8]) -> Result<(), FileError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let too_large = || {
        let limit = MAX_UNPACKED_BYTES / MIB;
        FileError::new(format!("The workbook unpacks to more than {limit} MiB. Split it."))
    };
    let (mut left, mut counts) = (MAX_UNPACKED_BYTES, PartCounts::default());
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        if part.size() > left {
            return Err(too_large());
        }
        let mut part = part.take(left + 1);
        counts.add_part(BufReader::new(&mut part))?;
        io::copy(&mut part, &mut io::sink()).map_err(unreadable)?;
        left = part.limit().checked_sub(1).ok_or_else(too_large)?;
    }
    Ok(())
}

/// What the reader keeps of a workbook before it gives the first cell.
#[derive(Default)]
struct PartCounts {
    sheets: usize,
    texts: usize,
    definitions: usize,
}

impl PartCounts {
    /// Any part can be named as a sheet, so each is read for as long as it is XML.
    fn add_part(&mut self, part: impl BufRead) -> Result<(), FileError> {
        let mut xml = quick_xml::Reader::from_reader(part.take(0));
        xml.config_mut().check_end_names = false;
        xml.config_mut().expand_empty_elements = true;
        let (mut piece, mut depth) = (Vec::new(), 0_usize);
        loop {
            piece.clear();
            xml.get_mut().set_limit(MAX_PIECE_BYTES);
            let event = xml.read_event_into(&mut piece);
            if xml.get_ref().limit() == 0 {
                return Err(more_than(MAX_PIECE_BYTES / MIB, "MiB in one text"));
            }
            match event {
                Ok(Event::Start(_)) if depth == MAX_DEPTH => {
                    return Err(unreadable(format_args!("XML more than {MAX_DEPTH} levels deep")));
                }
                Ok(Event::Start(tag)) => {
                    depth += 1;
                    self.add(&tag)?;
                }
                Ok(Event::End(_)) => depth = depth.saturating_sub(1),
                Ok(Event::Eof) | Err(_) => return Ok(()),
                Ok(_) => {}
            }
        }
    }

    fn add(&mut self, tag: &BytesStart<'_>) -> Result<(), FileError> {
        let name = tag.local_name();
        let longest = match name.as_ref() {
            "name" | "family" | "numFmt" => MAX_FORMAT_BYTES,
            "Relationship" => MAX_LINK_BYTES,
            _ => usize::MAX,
        };
        if tag.len() > longest {
            return Err(unreadable(format_args!("a format or link of more than {longest} bytes")));
        }
        let (count, most, what) = match name.as_ref() {
            "sheet" => (&mut self.sheets, MAX_SHEETS, "sheets"),
            "si" => (&mut self.texts, MAX_CELLS, "shared texts"),
            "xf" | "font" | "fill" | "border" | "numFmt" | "definedName" | "Relationship" => {
                (&mut self.definitions, MAX_DEFINITIONS, "formats, names and links")
            }
            _ => return Ok(()),
        };
        *count += 1;
        if *count > most { Err(more_than(most, what)) } else { Ok(()) }
    }
}
