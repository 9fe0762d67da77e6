//! Files as bytes, and bytes as text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GBK, UTF_8, UTF_16BE, UTF_16LE};

use crate::FileError;

pub const MIB: u64 = 1 << 20;
/// A table, a trace or a problem.
pub const MAX_FILE_BYTES: u64 = 64 * MIB;
/// What people write by hand. Parsed TOML or YAML takes up to a hundred times the room of its text.
pub const MAX_WRITTEN_BYTES: u64 = 8 * MIB;

/// How much of a file, from its first byte that is not ASCII, its encoding is judged by.
const SAMPLE_BYTES: usize = 64 << 10;

/// The text of a file that a person wrote, such as settings, in whatever ordinary encoding it was
/// saved, without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    text_within(path, MAX_WRITTEN_BYTES)
}

/// As [`read_text`], for a file of data, which may be as large as a table.
pub fn read_long_text(path: &Path) -> Result<String, FileError> {
    text_within(path, MAX_FILE_BYTES)
}

fn text_within(path: &Path, most: u64) -> Result<String, FileError> {
    read_bytes(path, most).and_then(|bytes| decode(&bytes)).map_err(|error| error.in_file(path))
}

/// A file to read a line at a time, as UTF-8. One that is UTF-8 already is read as it comes, so
/// it may be of any size, and a pipe may wait for an answer to each line.
pub fn open_lines(path: &Path) -> Result<Box<dyn BufRead>, FileError> {
    let unreadable = |error| unreadable(error).in_file(path);
    let mut file = BufReader::new(open(path).map_err(unreadable)?);
    let head = file.fill_buf().map_err(unreadable)?;
    let encoding = Encoding::for_bom(head).map_or_else(|| encoding_of(head), |(found, _)| found);
    if encoding != UTF_16LE && encoding != UTF_16BE {
        return Ok(Box::new(file));
    }
    let text = all_of(file, MAX_FILE_BYTES).and_then(|bytes| decode(&bytes));
    Ok(Box::new(Cursor::new(text.map_err(|error| error.in_file(path))?)))
}

/// `-` is standard input.
fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn unreadable(error: io::Error) -> FileError {
    FileError::new(format!("The file cannot be read: {error}."))
}

pub fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, FileError> {
    all_of(open(path).map_err(unreadable)?, most)
}

fn all_of(file: impl Read, most: u64) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    // A pipe has no size to ask for.
    file.take(most + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(bytes.len(), most).map(|()| bytes)
}

pub fn check_size(bytes: usize, most: u64) -> Result<(), FileError> {
    if bytes as u64 > most {
        let limit = most / MIB;
        return Err(FileError::new(format!("The file is larger than {limit} MiB. Split it.")));
    }
    Ok(())
}

/// As [`read_text`], for bytes that came some other way.
pub fn decode(bytes: &[u8]) -> Result<String, FileError> {
    let (text, encoding, malformed) = encoding_of(bytes).decode(bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
        let name = encoding.name();
        let cause = format!("This is not {name} text throughout. Save the file again as UTF-8.");
        return Err(FileError::at(format_args!("line {line}"), cause));
    }
    Ok(text.into_owned())
}

/// The encoding of bytes that have no byte-order mark.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    // The detector leaves out UTF-16, in which every other byte of a digit or a comma is zero.
    let head = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let zeros = |from| head.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    if zeros(0).max(zeros(1)) > head.len() / 8 {
        return if zeros(0) > zeros(1) { UTF_16BE } else { UTF_16LE };
    }
    if let Ok(text) = str::from_utf8(bytes) {
        // In GBK, 实时 (real-time) and 元 happen to be these letters of UTF-8.
        let is_gbk = text.chars().all(|letter| letter.is_ascii() || "ʵʱԪ".contains(letter));
        return if is_gbk { GBK } else { UTF_8 };
    }
    let end = Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end.min(bytes.len())], end >= bytes.len());
    // One short heading is little to go by, so the detector is told where the markets are.
    let is_western = detector.guess(None, Utf8Detection::Allow).is_single_byte();
    if is_western && spells_chinese(&bytes[..end.min(bytes.len())]) {
        return GBK;
    }
    detector.guess(Some(if is_western { b"de" } else { b"cn" }), Utf8Detection::Allow)
}

/// Whether all that is not ASCII is common characters of GBK, and somewhere two of them together.
/// Western accents come singly, but for pairs such as the öß of Größe. The detector takes a word
/// that fills a column, such as 卖, for Cyrillic.
fn spells_chinese(bytes: &[u8]) -> bool {
    // A sample may end within a character.
    let mut runs = bytes.split(u8::is_ascii).rev().skip(1);
    runs.clone().all(|run| run.len().is_multiple_of(2) && run.iter().all(|&byte| byte > 0xa0))
        && runs.any(|run| run.len() >= 4)
}
