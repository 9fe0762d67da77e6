//! xlsx and xls: as they are saved, and by what they hold, which a checksum would else shield.

use std::io::{Cursor, Read, Write};

use cfb::CompoundFile;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::tables::are_prices;
use crate::{Parser, files, saved};

pub const PARSERS: &[Parser] = &[
    Parser { name: "workbook", samples: workbooks, check: read, cases: 500 },
    Parser {
        name: "xlsx",
        samples: || vec![PARTS.into()],
        check: |it| read(&xlsx(it)),
        cases: 500,
    },
    Parser { name: "xls", samples: streams, check: |it| read(&xls(it)), cases: 1_000 },
];

/// A small workbook of prices. Each line has a part's name, a space and its XML.
pub const PARTS: &str = include_str!("../samples/xlsx.txt");

fn read(bytes: &[u8]) -> bool {
    are_prices(&saved("workbook", bytes))
}

fn workbooks() -> Vec<Vec<u8>> {
    [files(&["common/files/tests/tables/hours.xls"]), vec![xlsx(PARTS.as_bytes())]].concat()
}

fn streams() -> Vec<Vec<u8>> {
    let mut file = CompoundFile::open(Cursor::new(workbooks().remove(0))).unwrap();
    let mut stream = Vec::new();
    file.open_stream("Workbook").unwrap().read_to_end(&mut stream).unwrap();
    vec![stream]
}

/// The file that has those parts, given as in [`PARTS`].
pub fn xlsx(parts: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for line in parts.split(|&byte| byte == b'\n') {
        let Some(space) = line.iter().position(|&byte| byte == b' ') else { continue };
        let options = SimpleFileOptions::default().compression_level(Some(1));
        if archive.start_file(String::from_utf8_lossy(&line[..space]), options).is_ok() {
            archive.write_all(&line[space + 1..]).unwrap();
        }
    }
    archive.finish().unwrap().into_inner()
}

/// The file that has that stream of records.
pub fn xls(stream: &[u8]) -> Vec<u8> {
    let mut file = CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream("Workbook").unwrap().write_all(stream).unwrap();
    file.into_inner().into_inner()
}
