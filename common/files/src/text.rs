//! Files as bytes, and bytes as text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

use crate::FileError;

pub const MIB: u64 = 1 << 20;
/// A table, a trace or a problem.
pub const MAX_FILE_BYTES: u64 = 64 * MIB;
/// What people write by hand.
const MAX_WRITTEN_BYTES: u64 = 8 * MIB;

/// How much of a file, from its first byte that is not ASCII, its encoding is judged by: about its
/// headings. In a longer sample, one word that fills a column would outweigh them.
const SAMPLE_BYTES: usize = 512;

/// An encoding of text, by any of its names in the WHATWG Encoding Standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = FileError;

    fn from_str(name: &str) -> Result<Self, FileError> {
        let remedy = "Give an encoding such as utf-8, utf-16le, gbk, shift_jis or windows-1252.";
        let named = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        named.map(Self).ok_or_else(|| FileError::new(remedy))
    }
}

impl TryFrom<String> for Encoding {
    type Error = FileError;

    fn try_from(name: String) -> Result<Self, FileError> {
        name.parse()
    }
}

/// The remedy for bytes that are no text, where a command has the flag.
pub const PASS_ENCODING: &str = "Pass --encoding, such as gbk, utf-16le or windows-1252.";
const SAVE_AGAIN: &str = "Save the file again as UTF-8.";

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
    let bytes = read_bytes(path, most).map_err(|error| error.in_file(path))?;
    decoded(&bytes, None).map(|(text, _)| text).map_err(|(line, name)| {
        let cause = format!("This is not text in {name} throughout. {SAVE_AGAIN}");
        FileError::at(format_args!("{}:{line}", path.display()), cause)
    })
}

/// A file to read a line at a time, as UTF-8. It is read as it comes, so it may be of any size, and
/// a pipe may wait for an answer to each line.
pub fn open_lines(path: &Path) -> Result<Box<dyn BufRead>, FileError> {
    let file = open(path).map_err(|error| unreadable(error).in_file(path))?;
    Ok(Box::new(BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(file))))
}

/// `-` is standard input.
fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn unreadable(error: io::Error) -> FileError {
    FileError::new(format!("The file cannot be read: {error}."))
}

pub fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, FileError> {
    let (file, mut bytes) = (open(path).map_err(unreadable)?, Vec::new());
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
    decode_as(bytes, None, SAVE_AGAIN).map(|(text, _)| text)
}

/// The text, and the encoding that it was read in: that of its byte-order mark, or else the one
/// that is `given`, or else the likeliest. `remedy` is for bytes that are no text in it.
pub fn decode_as(
    bytes: &[u8],
    given: Option<Encoding>,
    remedy: &str,
) -> Result<(String, Encoding), FileError> {
    decoded(bytes, given).map_err(|(line, name)| {
        FileError::new(format!("line {line}: This is not {name} text throughout. {remedy}"))
    })
}

/// Fails with the first line that is no text, and the name of the encoding.
fn decoded(
    bytes: &[u8],
    given: Option<Encoding>,
) -> Result<(String, Encoding), (usize, &'static str)> {
    let (text, encoding, malformed) = given.unwrap_or_else(|| likeliest(bytes)).0.decode(bytes);
    let is_bad = |character| character == '\0' || malformed && character == '\u{fffd}';
    if let Some(at) = text.trim_end_matches('\0').find(is_bad) {
        return Err((text[..at].split('\n').count(), encoding.name()));
    }
    Ok((text.into_owned(), Encoding(encoding)))
}

fn likeliest(bytes: &[u8]) -> Encoding {
    let end = bytes.len().min(encoding_rs::Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    // Where the bytes leave it open, as a lone £ does, Western Europe's encoding wins.
    Encoding(detector.guess(Some(b"de"), Utf8Detection::Allow))
}
