//! The intervals of a market day.

use crate::time::{ClockTime, Date, TimeZone, Timestamp};
use crate::units::Hours;

pub const MINUTES_IN_AN_ORDINARY_DAY: usize = 24 * 60;

/// One day in a market's time zone. Interval `i` starts `i` intervals after local midnight, so
/// the day is shorter or longer when clocks change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarketDay {
    date: Date,
    zone: TimeZone,
    interval_minutes: u16,
    hours: Hours,
    start: Timestamp,
    end: Timestamp,
}

impl MarketDay {
    pub fn new(date: Date, zone: &TimeZone, interval_minutes: u16) -> Self {
        let start = zone.instant(date, ClockTime::MIDNIGHT);
        let end = zone.instant(date.plus_days(1), ClockTime::MIDNIGHT);
        let hours = Hours::from_minutes(interval_minutes);
        Self { date, zone: zone.clone(), interval_minutes, hours, start, end }
    }

    pub const fn date(&self) -> Date {
        self.date
    }

    pub const fn zone(&self) -> &TimeZone {
        &self.zone
    }

    pub const fn interval_minutes(&self) -> u16 {
        self.interval_minutes
    }

    /// The length of one interval.
    pub const fn hours(&self) -> Hours {
        self.hours
    }

    /// The time between two instants, in whole seconds. For a whole interval it takes no division.
    pub fn hours_between(&self, from: Timestamp, until: Timestamp) -> Hours {
        match until.seconds_since(from) {
            seconds if seconds == self.interval_seconds() => self.hours,
            seconds => Hours::from_seconds(seconds),
        }
    }

    pub const fn start(&self) -> Timestamp {
        self.start
    }

    pub const fn end(&self) -> Timestamp {
        self.end
    }

    pub fn intervals(&self) -> usize {
        (self.end.seconds_since(self.start) / self.interval_seconds()) as usize
    }

    /// How many intervals the day would have if clocks did not change.
    pub fn ordinary_intervals(&self) -> usize {
        MINUTES_IN_AN_ORDINARY_DAY / usize::from(self.interval_minutes)
    }

    pub fn start_of(&self, interval: usize) -> Timestamp {
        self.start.plus_minutes(interval as i64 * i64::from(self.interval_minutes))
    }

    /// What the clocks show when the interval starts.
    pub fn clock(&self, interval: usize) -> ClockTime {
        self.zone.clock_at(self.start_of(interval))
    }

    /// The same as [`TimeZone::label`] has it. The interval after the last starts at 24:00.
    pub fn label(&self, interval: usize) -> String {
        self.label_at(self.start_of(interval))
    }

    /// The same, for any time of the day.
    pub fn label_at(&self, time: Timestamp) -> String {
        if time == self.end { "24:00".into() } else { self.zone.label(time) }
    }

    /// What the clocks show when the interval ends. The day's last one ends at 24:00.
    pub fn end_of(&self, interval: usize) -> String {
        if interval + 1 == self.intervals() {
            "24:00".into()
        } else {
            self.clock(interval + 1).to_string()
        }
    }

    /// For each interval, the interval of an ordinary day that has the same wall-clock time.
    pub fn wall_clock_slots(&self) -> Vec<usize> {
        if self.intervals() == self.ordinary_intervals() {
            return (0..self.intervals()).collect();
        }
        let slot =
            |at| self.clock(at).minutes_after_midnight() / usize::from(self.interval_minutes);
        (0..self.intervals()).map(slot).collect()
    }

    /// How many intervals have ended by `time`, which is also the one that is then running.
    pub fn ended_by(&self, time: Timestamp) -> usize {
        let elapsed = time.seconds_since(self.start).max(0);
        ((elapsed / self.interval_seconds()) as usize).min(self.intervals())
    }

    /// How many intervals began before `time`, which is also the first that is wholly ahead.
    pub fn begun_before(&self, time: Timestamp) -> usize {
        let ended = self.ended_by(time);
        (ended + usize::from(self.start_of(ended) < time)).min(self.intervals())
    }

    fn interval_seconds(&self) -> i64 {
        i64::from(self.interval_minutes) * 60
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn berlin(date: &str) -> MarketDay {
        MarketDay::new(date.parse().unwrap(), &"Europe/Berlin".parse().unwrap(), 15)
    }

    #[test]
    fn clocks_going_forward_skip_the_hour_from_two() {
        let day = berlin("2026-03-29");
        assert_eq!(day.intervals(), 92);
        assert_eq!(day.wall_clock_slots()[6..10], [6, 7, 12, 13]);
    }

    #[test]
    fn clocks_going_back_repeat_the_hour_from_two() {
        let day = berlin("2026-10-25");
        assert_eq!(day.intervals(), 100);
        assert_eq!(day.wall_clock_slots()[10..14], [10, 11, 8, 9]);
        assert_eq!(
            [7, 8, 11, 12, 15, 16, 100].map(|at| day.label(at)),
            ["01:45", "02:00+02:00", "02:45+02:00", "02:00+01:00", "02:45+01:00", "03:00", "24:00"]
        );
    }

    #[test]
    fn an_interval_that_has_begun_is_no_longer_ahead() {
        let day = berlin("2026-01-10");
        for (time, ended, begun) in [
            ("2026-01-09T12:00:00+01:00", 0, 0),
            ("2026-01-10T10:00:00+01:00", 40, 40),
            ("2026-01-10T10:00:00.5+01:00", 40, 41),
            ("2026-01-12T00:00:00+01:00", 96, 96),
        ] {
            let time = time.parse().unwrap();
            assert_eq!((day.ended_by(time), day.begun_before(time)), (ended, begun), "{time}");
        }
    }
}
