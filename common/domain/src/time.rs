//! Dates, instants and time zones, within years in which no arithmetic on them can fail.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use jiff::{SignedDuration, ToSpan, civil, tz};

use crate::text::{Malformed, travels_as_text};

/// The years that an input may name. They leave out 1970, which is what an unset date looks like.
pub const GIVEN_YEARS: RangeInclusive<i16> = 1971..=2998;
/// The years that can be read. Whatever is worked out from an input and stored must be among them.
const YEARS: RangeInclusive<i16> = 1900..=3100;

/// The newtype as which dates, months and instants ask for their text. By it, a reader of inputs
/// knows to call [`check_given_year`].
pub const CALENDAR_TEXT: &str = "CalendarText";

#[derive(serde::Deserialize)]
struct CalendarText(String);

impl From<CalendarText> for String {
    fn from(CalendarText(text): CalendarText) -> Self {
        text
    }
}

/// Refuses a text that begins with a year that no input may name. Other faults are its type's to find.
pub fn check_given_year(text: &str) -> Result<(), Malformed> {
    match text.get(..4).and_then(|year| year.parse().ok()) {
        Some(year) if !GIVEN_YEARS.contains(&year) => {
            Err(Malformed::new(text, "in the years 1971 to 2998"))
        }
        _ => Ok(()),
    }
}

/// A day of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(civil::Date);

travels_as_text!(Date, {"type": "string", "format": "date"}, CalendarText);

impl Date {
    /// `None` outside [`GIVEN_YEARS`].
    pub fn from_civil(date: civil::Date) -> Option<Self> {
        GIVEN_YEARS.contains(&date.year()).then_some(Self(date))
    }

    pub const fn civil(self) -> civil::Date {
        self.0
    }

    /// The date that many days later, or earlier when negative.
    pub fn plus_days(self, days: i16) -> Self {
        Self(self.0.saturating_add(i32::from(days).days()))
    }

    /// When it is over in the last of all time zones.
    pub fn ends_everywhere(self) -> Timestamp {
        let end = tz::Offset::constant(-12).to_timestamp(self.plus_days(1).0.into());
        Timestamp(end.expect("a date is far from the ends of the calendar"))
    }

    pub fn month(self) -> Month {
        Month(Self(self.0.first_of_month()))
    }
}

impl FromStr for Date {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        // jiff would also take a whole timestamp, and drop its time and zone without a word.
        let date = text.parse().ok().filter(|_| text.len() == "2026-03-15".len());
        let date = date.filter(|date: &civil::Date| YEARS.contains(&date.year()));
        date.map(Self).ok_or_else(|| Malformed::new(text, "a date such as \"2026-03-15\""))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A month of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Month(Date);

travels_as_text!(Month, {"type": "string", "pattern": "^[0-9]{4}-(0[1-9]|1[0-2])$"}, CalendarText);

impl Month {
    pub const fn first_day(self) -> Date {
        self.0
    }

    pub fn last_day(self) -> Date {
        Date(self.0.0.last_of_month())
    }

    pub fn next(self) -> Self {
        Self(self.last_day().plus_days(1))
    }

    pub fn days(self) -> impl Iterator<Item = Date> {
        (0..self.0.0.days_in_month()).map(move |day| self.0.plus_days(day.into()))
    }
}

impl FromStr for Month {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let first = format!("{text}-01").parse();
        first.map(Self).map_err(|_| Malformed::new(text, "a month such as \"2026-03\""))
    }
}

impl fmt::Display for Month {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:04}-{:02}", self.0.0.year(), self.0.0.month())
    }
}

/// An instant, which prints as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(jiff::Timestamp);

travels_as_text!(Timestamp, {"type": "string", "format": "date-time"}, CalendarText);

impl Timestamp {
    pub const EPOCH: Self = Self(jiff::Timestamp::UNIX_EPOCH);

    pub const fn new(instant: jiff::Timestamp) -> Self {
        Self(instant)
    }

    pub const fn instant(self) -> jiff::Timestamp {
        self.0
    }

    pub fn plus_minutes(self, minutes: i64) -> Self {
        self.plus_seconds(minutes * 60)
    }

    pub fn plus_seconds(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(SignedDuration::from_secs(seconds)).unwrap_or(self.0))
    }

    pub fn seconds_since(self, earlier: Self) -> i64 {
        self.0.as_second() - earlier.0.as_second()
    }
}

impl FromStr for Timestamp {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let in_range = |instant: &jiff::Timestamp| {
            YEARS.contains(&tz::Offset::UTC.to_datetime(*instant).year())
        };
        text.parse().ok().filter(in_range).map(Self).ok_or_else(|| {
            Malformed::new(text, "a time with its offset, such as \"2026-03-14T08:00:00Z\"")
        })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A time on the wall clock, to the minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClockTime(civil::Time);

travels_as_text!(ClockTime, {"type": "string", "pattern": "^([01][0-9]|2[0-3]):[0-5][0-9]$"});

impl ClockTime {
    pub const MIDNIGHT: Self = Self::at(0, 0);

    pub const fn at(hour: i8, minute: i8) -> Self {
        Self(civil::time(hour, minute, 0, 0))
    }

    pub fn minutes_after_midnight(self) -> usize {
        self.0.hour() as usize * 60 + self.0.minute() as usize
    }
}

impl FromStr for ClockTime {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        // jiff would also take "09+08", and drop its offset without a word.
        let time = text.parse().ok().map(Self).filter(|time| time.to_string() == text);
        time.ok_or_else(|| Malformed::new(text, "a time of day such as \"09:30\""))
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:02}:{:02}", self.0.hour(), self.0.minute())
    }
}

/// A zone of the IANA database, or a fixed offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeZone(tz::TimeZone);

travels_as_text!(TimeZone, {
    "description": "A zone of the IANA database, or a fixed offset such as `UTC+05:37:12`.",
    "type": "string"
});

impl TimeZone {
    /// A zone that is always so many seconds east of UTC, if that is from -12 to +14 hours. With one,
    /// a rehearsal on real clocks can have an interval begin at any moment.
    pub fn fixed(seconds: i32) -> Option<Self> {
        let offset = tz::Offset::from_seconds(seconds).ok()?;
        (-12 * 3_600..=14 * 3_600).contains(&seconds).then(|| Self(tz::TimeZone::fixed(offset)))
    }

    fn parse_fixed(text: &str) -> Option<Self> {
        let (sign, clock) = text.strip_prefix("UTC")?.split_at_checked(1)?;
        let seconds =
            clock.parse::<civil::Time>().ok()?.duration_since(civil::Time::MIN).as_secs() as i32;
        Self::fixed(if sign == "-" { -seconds } else { seconds })
            .filter(|it| it.to_string() == text)
    }

    pub const fn rules(&self) -> &tz::TimeZone {
        &self.0
    }

    /// When the clocks here show that time. A time that they skip is taken as that much later.
    pub fn instant(&self, date: Date, time: ClockTime) -> Timestamp {
        let instant = self.0.to_timestamp(date.0.to_datetime(time.0));
        Timestamp(instant.expect("a date is far from the ends of the calendar"))
    }

    pub fn date_at(&self, instant: Timestamp) -> Date {
        Date(self.0.to_datetime(instant.0).date())
    }

    pub fn clock_at(&self, instant: Timestamp) -> ClockTime {
        let time = self.0.to_datetime(instant.0).time();
        ClockTime::at(time.hour(), time.minute())
    }

    /// The same for a person. A time that the clocks show twice has its offset: `02:15+01:00`.
    pub fn label(&self, instant: Timestamp) -> String {
        let is_twice = self.0.to_ambiguous_timestamp(self.0.to_datetime(instant.0)).is_ambiguous();
        let format = if is_twice { "%H:%M%:z" } else { "%H:%M" };
        instant.0.to_zoned_datetime(self.0.clone()).strftime(format).to_string()
    }
}

impl FromStr for TimeZone {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let zone = tz::TimeZone::get(text).ok().filter(|zone| zone.iana_name().is_some());
        let zone = zone.map(Self).or_else(|| Self::parse_fixed(text));
        zone.ok_or_else(|| Malformed::new(text, "a time zone such as \"Asia/Shanghai\""))
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.0.iana_name() {
            return formatter.write_str(name);
        }
        let east = self.0.to_offset(jiff::Timestamp::UNIX_EPOCH).seconds();
        let (sign, seconds) = (if east < 0 { '-' } else { '+' }, east.abs());
        write!(
            formatter,
            "UTC{sign}{:02}:{:02}:{:02}",
            seconds / 3_600,
            seconds / 60 % 60,
            seconds % 60
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_only_a_date() {
        for text in ["2026-03-15T23:00:00+08:00", "20260315", "2026-02-30", "9999-12-31"] {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_of_day_is_only_hours_and_minutes() {
        for text in ["09+08", "T0930", "09[a]", "09:30:00", "24:00"] {
            assert!(text.parse::<ClockTime>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_fixed_zone_has_one_spelling() {
        let zone: TimeZone = "UTC-05:37:12".parse().unwrap();
        let midnight = zone.instant("2026-03-15".parse().unwrap(), ClockTime::MIDNIGHT);
        assert_eq!(
            [zone.to_string(), midnight.to_string()],
            ["UTC-05:37:12", "2026-03-15T05:37:12Z"]
        );
        for text in ["UTC+08:00", "UTC 05:37:12", "UTC+053712", "UTC-13:00:00", "UTC+01:00:00.5"] {
            assert!(text.parse::<TimeZone>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_needs_its_offset_and_prints_in_utc() {
        assert!("2026-03-14T16:00:00".parse::<Timestamp>().is_err());
        let time: Timestamp = "2026-03-14T16:00:00+08:00".parse().unwrap();
        assert_eq!(time.to_string(), "2026-03-14T08:00:00Z");
    }
}
