//! Makes small files whose right reading is plain: the value of interval `i` is `100 + i`.

use std::fmt::Debug;
use std::io::Write;

use tempfile::NamedTempFile;
use vppflow_domain::market::Profile;
use vppflow_domain::series::Series;
use vppflow_domain::units::Price;
use vppflow_files::prices::{self, PriceFile};
use vppflow_files::{FileError, Options};

/// A file whose name says nothing of its kind.
pub fn saved(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

pub fn read_with(content: impl AsRef<[u8]>, options: &Options) -> Result<PriceFile, FileError> {
    prices::read(saved(content).path(), options)
}

pub fn read(content: impl AsRef<[u8]>) -> Result<PriceFile, FileError> {
    read_with(content, &Options::default())
}

pub fn with(set: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    set(&mut options);
    options
}

pub fn in_market(profile: Profile) -> Options {
    with(|options| options.market = Some(profile.into()))
}

pub fn clock(minute: usize) -> String {
    format!("{:02}:{:02}", minute / 60, minute % 60)
}

/// A line for each `i` below `count`, from `i` and the value `100 + i`.
pub fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|at| line(at, 100 + at) + "\n").collect()
}

/// As [`lines`], along one row.
pub fn cells(count: usize, cell: impl Fn(usize, usize) -> String) -> String {
    lines(count, cell).trim_end().replace('\n', ",")
}

/// The rows of 2026-03-15, by the hour, as date, time and value.
pub fn hours() -> String {
    lines(24, |at, value| format!("2026-03-15,{},{value}", clock(at * 60)))
}

/// Each day as `date/minutes` and its values, with a run that counts up by one as `first..last`.
pub fn outline(days: &[Series<Option<Price>>]) -> String {
    let days = days.iter().map(|day| {
        let runs =
            day.values.chunk_by(|a, b| a.map(|a| a + Price::whole(1)) == *b).map(|run| {
                match (run[0], run[run.len() - 1]) {
                    (Some(first), Some(last)) if first != last => {
                        format!("{}..{}", first.value().normalize(), last.value().normalize())
                    }
                    (Some(only), _) => only.value().normalize().to_string(),
                    _ => format!("?x{}", run.len()),
                }
            });
        format!("{}/{} {}", day.date, day.interval_minutes, runs.collect::<Vec<_>>().join(" "))
    });
    days.collect::<Vec<_>>().join("; ")
}

/// The outline of [`hours`].
pub const HOURS: &str = "2026-03-15/60 100..123";

#[track_caller]
pub fn assert_reads(content: impl AsRef<[u8]>, expected: &str) -> PriceFile {
    assert_reads_with(content, &Options::default(), expected)
}

#[track_caller]
pub fn assert_reads_with(
    content: impl AsRef<[u8]>,
    options: &Options,
    expected: &str,
) -> PriceFile {
    let start: String = String::from_utf8_lossy(content.as_ref()).chars().take(200).collect();
    let read = read_with(content, options);
    assert_eq!(read.as_ref().map(|file| outline(&file.day_ahead)), Ok(expected.into()), "{start}");
    read.unwrap()
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, FileError>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{part}: {message}");
    }
}

#[track_caller]
pub fn assert_noted(notes: &[String], text: &str) {
    assert!(notes.iter().any(|note| note.contains(text)), "{text}: {notes:#?}");
}
