//! When the market's intervals end. A gateway learns that from its pool's commands.

use vppflow_domain::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Intervals {
    seconds: i64,
    /// How long after a multiple of `seconds`, in Unix time, an interval ends.
    offset: i64,
}

impl Default for Intervals {
    /// Quarter hours, which end together with the half hours and hours of every time zone.
    fn default() -> Self {
        Self { seconds: 15 * 60, offset: 0 }
    }
}

impl Intervals {
    pub(crate) fn new(minutes: u16, day_ends: Timestamp) -> Self {
        let seconds = i64::from(minutes.max(1)) * 60;
        Self { seconds, offset: day_ends.instant().as_second().rem_euclid(seconds) }
    }

    pub(crate) fn end_after(self, time: Timestamp) -> Timestamp {
        let second = time.instant().as_second();
        let end = second + self.seconds - (second - self.offset).rem_euclid(self.seconds);
        Timestamp::new(jiff::Timestamp::from_second(end).expect("it is near the present"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hours_in_india_end_at_half_past_in_utc() {
        let at = |text: &str| text.parse::<Timestamp>().unwrap();
        let hours = Intervals::new(60, at("2026-03-15T18:30:00Z"));
        assert_eq!(hours.end_after(at("2026-03-15T09:29:59.9Z")), at("2026-03-15T09:30:00Z"));
        assert_eq!(hours.end_after(at("2026-03-15T09:30:00Z")), at("2026-03-15T10:30:00Z"));
    }
}
