//! Wall clocks, and the instants that they show.

use jiff::civil::{Date, DateTime};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

pub const ORDINARY_DAY: SignedDuration = SignedDuration::from_hours(24);

/// One zone for each common way of changing clocks.
const CHANGING: [&str; 8] = [
    "Europe/Berlin",
    "Europe/London",
    "Europe/Helsinki",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Australia/Sydney",
];

pub fn wall_time(date: Date, minute: i32) -> DateTime {
    date.at(0, 0, 0, 0).saturating_add(SignedDuration::from_mins(minute.into()))
}

/// The instants at which clocks show that time.
pub fn instants(time: DateTime, offset: Option<Offset>, zone: &TimeZone) -> Vec<Timestamp> {
    let offsets = match (offset, zone.to_ambiguous_timestamp(time).offset()) {
        (Some(offset), _) | (None, AmbiguousOffset::Unambiguous { offset }) => [Some(offset), None],
        (None, AmbiguousOffset::Fold { before, after }) => [Some(before), Some(after)],
        (None, AmbiguousOffset::Gap { .. }) => [None, None],
    };
    offsets.into_iter().flatten().filter_map(|offset| offset.to_timestamp(time).ok()).collect()
}

pub fn midnight(date: Date, zone: &TimeZone) -> Timestamp {
    zone.to_timestamp(wall_time(date, 0)).expect("a date is far from the ends of the calendar")
}

pub fn minutes_in(date: Date, zone: &TimeZone) -> SignedDuration {
    midnight(date.saturating_add(ORDINARY_DAY), zone).duration_since(midnight(date, zone))
}

pub fn changing_zones() -> impl Iterator<Item = TimeZone> {
    CHANGING.into_iter().filter_map(|name| TimeZone::get(name).ok())
}

pub fn zone_name(zone: &TimeZone) -> String {
    let offset = || format!("UTC{}", zone.to_offset(Timestamp::UNIX_EPOCH));
    zone.iana_name().filter(|name| !name.starts_with("Etc/")).map_or_else(offset, str::to_owned)
}
