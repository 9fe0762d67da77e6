//! The export: JSON Lines with a header, a line for each record of one pool, and an end.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use vppflow_domain::id::Token;

use super::exhibit::Exhibit;
use crate::Error;

const FORMAT: &str = "vppflow-audit";
/// The version of the lines, and of the facts in them.
const VERSION: u64 = 1;
/// More than the record of the largest pool's largest decision.
const LINE_BYTES: u64 = 2 << 30;
const HEADER_BYTES: u64 = 64 << 10;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line<E = Exhibit> {
    Record(E),
    /// By this a copy that broke off shows.
    End {
        records: u64,
        waiting: u64,
    },
}

/// The file has its name only once it is whole.
pub(super) struct Writer {
    file: BufWriter<NamedTempFile>,
    path: PathBuf,
}

impl Writer {
    pub(super) fn create(path: &Path, pool: &Token) -> Result<Self, Error> {
        if path.exists() {
            return Err(unwritable(path, "it exists, and evidence is never overwritten"));
        }
        let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let file = NamedTempFile::new_in(dir).map_err(|cause| unwritable(path, cause.kind()))?;
        let mut writer = Self { file: BufWriter::new(file), path: path.into() };
        let release = env!("CARGO_PKG_VERSION");
        writer.write(
            &json!({"format": FORMAT, "version": VERSION, "pool": pool, "release": release}),
        )?;
        Ok(writer)
    }

    pub(super) fn add(&mut self, exhibit: &Exhibit) -> Result<(), Error> {
        self.write(&Line::Record(exhibit))
    }

    pub(super) fn finish(mut self, records: u64, waiting: u64) -> Result<(), Error> {
        self.write(&Line::<()>::End { records, waiting })?;
        let keep = || -> io::Result<()> {
            let file = self.file.into_inner()?;
            file.as_file().sync_all()?;
            Ok(file.persist_noclobber(&self.path).map(drop)?)
        };
        keep().map_err(|cause| unwritable(&self.path, cause))
    }

    fn write(&mut self, line: &impl Serialize) -> Result<(), Error> {
        // Workers write no line break, but someone else may have put one between two values.
        let line = serde_json::to_string(line).expect("a line has text keys").replace('\n', " ");
        writeln!(self.file, "{line}").map_err(|cause| unwritable(&self.path, cause))
    }
}

fn unwritable(path: &Path, cause: impl ToString) -> Error {
    Error::CannotExport { path: path.into(), cause: cause.to_string() }
}

pub(super) struct Reader<'a, R> {
    lines: R,
    path: &'a Path,
    number: u64,
}

impl<'a, R: BufRead> Reader<'a, R> {
    /// Refuses what is no export, is newer than this release, or is another pool's.
    pub(super) fn open(lines: R, path: &'a Path, pool: &Token) -> Result<Self, Error> {
        let mut reader = Self { lines, path, number: 0 };
        let line = reader.line(HEADER_BYTES)?.unwrap_or_default();
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let header: Value = serde_json::from_slice(line).unwrap_or_default();
        match header["version"].as_u64().filter(|_| header["format"] == FORMAT) {
            Some(found) if found > VERSION => {
                Err(Error::NewerFormat { what: path.display().to_string(), found, known: VERSION })
            }
            Some(VERSION) if header["pool"] == pool.as_str() => Ok(reader),
            Some(VERSION) => Err(reader.unfit(format!("it is of the pool {}", header["pool"]))),
            _ => Err(reader.unfit("its first line is not an export's header")),
        }
    }

    /// The next line, or why it cannot be read.
    pub(super) fn next(&mut self) -> Result<Option<Result<Line, String>>, Error> {
        let Some(line) = self.line(LINE_BYTES)? else { return Ok(None) };
        if line.len() as u64 == LINE_BYTES {
            // It may never end.
            let (number, most) = (self.number, LINE_BYTES >> 30);
            return Err(self.unfit(format!("line {number} is longer than {most} GiB")));
        }
        let explain = |cause: serde_json::Error| {
            let cause = cause.to_string().replace("line 1 ", "");
            format!("Line {} of the export cannot be read: {cause}.", self.number)
        };
        Ok(Some(serde_json::from_slice(&line).map_err(explain)))
    }

    /// The next line that is not blank.
    fn line(&mut self, most: u64) -> Result<Option<Vec<u8>>, Error> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() && (line.len() as u64) < most {
            line.clear();
            self.number += 1;
            let read = self.lines.by_ref().take(most).read_until(b'\n', &mut line);
            if read.map_err(|cause| self.unfit(cause))? == 0 {
                return Ok(None);
            }
        }
        Ok(Some(line))
    }

    fn unfit(&self, cause: impl ToString) -> Error {
        Error::NotAnExport { path: self.path.into(), cause: cause.to_string() }
    }
}
