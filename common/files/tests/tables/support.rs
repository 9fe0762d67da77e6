//! Makes small files whose right reading is plain: the value of interval `i` is `100 + i`.

use std::fmt::Debug;
use std::io::Write;
use std::path::Path;

use rust_decimal::Decimal;
use tempfile::NamedTempFile;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::series::Series;
use vppflow_domain::units::Price;
use vppflow_files::prices::{self, PriceFile};
use vppflow_files::{FileError, Options, inputs};

pub type Days = Vec<Series<Option<Price>>>;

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

/// For the site `ours` of a pool with those clocks and intervals.
pub fn at_site(zone: &str, interval_minutes: u16) -> Options {
    let market =
        Market { time_zone: zone.parse().unwrap(), interval_minutes, ..Profile::DeLu.into() };
    Options { market: Some(market), resource: "ours".parse().ok(), ..Options::default() }
}

/// Each day of one site's readings, in kWh.
pub fn site_days(path: &Path, options: &Options) -> Result<(Days, Vec<String>), FileError> {
    let read = inputs::read(path, Kind::SiteReadings, options)?;
    let days = read.bodies.iter().map(|body| {
        let mw: Series<Decimal> =
            serde_json::from_value(body["sites"][0]["readings"].clone()).unwrap();
        let minutes = Decimal::from(mw.interval_minutes);
        let kwh = |mw| Some(Price::new(mw * minutes * Decimal::from(1000) / Decimal::from(60)));
        let values = mw.values.into_iter().map(kwh).collect();
        Series { interval_minutes: mw.interval_minutes, date: mw.date, values }
    });
    Ok((days.collect(), read.notes))
}

/// The [`outline`] of one site's readings in kWh.
pub fn kwh(content: impl AsRef<[u8]>, options: &Options) -> Result<String, FileError> {
    site_days(saved(content).path(), options).map(|(days, _)| outline(&days))
}

pub fn column(name: &str) -> Options {
    with(|options| options.column = Some(name.into()))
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

/// The energy of an interval in a run that does not only rise, as a register's does.
pub fn energy(at: usize) -> usize {
    100 + at % 12
}

/// As [`hours`], with each hour's [`energy`] and then that text.
pub fn mixed(after: &str) -> String {
    lines(24, |at, _| format!("2026-03-15,{},{}{after}", clock(at * 60), energy(at)))
}

/// The outline of [`mixed`].
pub const MIXED: &str = "2026-03-15/60 100..111 100..111";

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
