//! The time zone that a heading or a remark names.

use jiff::tz::{Offset, TimeZone};

use crate::cell::when::{Clock, Label, When};
use crate::words::{Terms, Words, plain};

/// Zones as headings name them.
const NAMED: &[(&str, Terms)] = &[
    ("Asia/Shanghai", "北京时间"),
    ("Europe/Berlin", " cet | cest | mez | mesz "),
    ("Europe/Helsinki", " eet | eest "),
    ("Europe/Lisbon", " wet | west "),
];

/// The zone of a text that has no other words than those, and the zone's name or offset from UTC.
pub fn zone_spelt_by(text: &str, others: &[Terms]) -> Option<TimeZone> {
    let mut names = text.split([' ', ':', '：', '(', ')']).filter(|name| name.contains('/'));
    let terms = NAMED.iter().map(|it| it.1).chain(["utc| gmt "]).chain(others.iter().copied());
    let rest = Words::of(text).without(&Vec::from_iter(terms));
    // UTC is also what an offset that is not understood comes to.
    let is_whole = |zone: &TimeZone| {
        rest.bytes().all(|it| it == b'0' || it.is_ascii_digit() && *zone != TimeZone::UTC)
    };
    let spelt = || named_in(text).or_else(|| offset_in(text)).filter(is_whole);
    names.find_map(|name| TimeZone::get(name).ok()).or_else(spelt)
}

pub fn named_in(heading: &str) -> Option<TimeZone> {
    TimeZone::get(Words::of(heading).first_of(NAMED)?).ok()
}

/// UTC, or the offset from it, that a heading such as `time (UTC-5)` gives.
pub fn offset_in(heading: &str) -> Option<TimeZone> {
    Words::of(heading).has("utc | gmt ").then_some(())?;
    let heading: String = heading.to_lowercase().chars().map(plain).filter(|&c| c != ' ').collect();
    let (_, after) = heading.rsplit_once("utc").or(heading.rsplit_once("gmt"))?;
    // "UTC offset: +01:00" has its figure further on.
    let after = after.trim_start_matches("offset").trim_start_matches(':');
    let offset = after.split(|c: char| !c.is_ascii_digit() && !"+-:".contains(c)).next()?;
    match When::parse(&format!("2000-01-01T00:00{offset}")).and_then(|when| when.label) {
        Some(Label::Clock(Clock { offset: Some(offset), .. })) => Some(fixed(offset)),
        _ => Some(TimeZone::UTC),
    }
}

/// With a name if the database has one. Its `Etc` zones have their signs reversed.
pub fn fixed(offset: Offset) -> TimeZone {
    let named = match offset.seconds() {
        0 => Some(TimeZone::UTC),
        east if east % 3600 == 0 => TimeZone::get(&format!("Etc/GMT{:+}", -east / 3600)).ok(),
        _ => None,
    };
    named.unwrap_or(TimeZone::fixed(offset))
}
