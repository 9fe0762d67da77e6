//! One resource's permitted set-points, laid out in time. Times are Unix milliseconds.

use std::collections::BTreeMap;
use std::ops::Range;

use rust_decimal::prelude::ToPrimitive;
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::Id;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::Mw;

use crate::now;

pub(crate) const NEVER: i64 = i64::MAX;

pub(crate) fn millisecond(time: Timestamp) -> i64 {
    time.instant().as_millisecond()
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) time: Range<i64>,
    pub(crate) mw: f64,
}

/// The steps of a command that is not a halt, within its permit.
pub(crate) fn steps(command: &DispatchCommand, resource: &Id) -> Vec<Step> {
    let setpoint = command.setpoints.iter().find(|it| it.resource_id == *resource);
    let Some(series) = setpoint.map(|it| &it.mw) else { return Vec::new() };
    let [from, until] = [command.permit.not_before(), command.permit.not_after()].map(millisecond);
    let length = i64::from(series.interval_minutes) * 60_000;
    // A command does not say when its day begins, but its permit runs to the day's end.
    let starts = (0..).map(|at| until - (series.values.len() as i64 - at) * length);
    let step = |(start, mw): (i64, &Option<Mw>)| {
        Some(Step { time: start.max(from)..start + length, mw: (*mw)?.value().to_f64()? })
    };
    starts.zip(&series.values).filter_map(step).filter(|it| !it.time.is_empty()).collect()
}

#[derive(Debug, Default)]
pub(crate) struct Schedule(BTreeMap<Date, Vec<Step>>);

/// What a schedule says at one time.
#[derive(Debug, PartialEq)]
pub(crate) struct Due {
    pub(crate) mw: Option<f64>,
    pub(crate) changes_at: i64,
    /// When the set-points that follow on without a gap run out.
    pub(crate) ends_at: i64,
}

impl Schedule {
    pub(crate) fn set(&mut self, date: Date, steps: Vec<Step>) {
        self.0.retain(|date, _| now() < date.ends_everywhere());
        self.0.insert(date, steps);
    }

    pub(crate) fn has_a_day(&self) -> bool {
        !self.0.is_empty()
    }

    pub(crate) fn at(&self, now: i64) -> Due {
        let mut ahead = self.0.values().flatten().filter(|it| now < it.time.end);
        match ahead.next() {
            Some(Step { time, mw }) if time.start <= now => {
                let join =
                    |end, next: &Step| if next.time.start == end { next.time.end } else { end };
                Due { mw: Some(*mw), changes_at: time.end, ends_at: ahead.fold(time.end, join) }
            }
            next => {
                Due { mw: None, changes_at: next.map_or(NEVER, |it| it.time.start), ends_at: now }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn at(text: &str) -> i64 {
        millisecond(text.parse().unwrap())
    }

    fn day(date: &str, values: Value, [from, until]: [&str; 2]) -> (Date, Vec<Step>) {
        let mw = json!({"interval_minutes": 60, "date": date, "values": values});
        let permit = json!({"digest": "ab".repeat(32), "revision": 1, "not_before": from, "not_after": until});
        let command = json!({"unit_id": "u", "market_date": date, "mode": "LIVE", "mw": mw,
            "setpoints": [{"resource_id": "r", "mw": mw}], "permit": permit});
        (
            date.parse().unwrap(),
            steps(&serde_json::from_value(command).unwrap(), &"r".parse().unwrap()),
        )
    }

    /// In Berlin, 25 October 2026 has 25 hours, and begins at 22:00 UTC.
    #[test]
    fn a_long_day_is_played_within_its_permit_and_runs_on_into_the_next() {
        let mut hours = Vec::from_iter((0..25).map(Some));
        hours[5] = None;
        let schedule = Schedule(BTreeMap::from([
            day("2026-10-25", json!(hours), ["2026-10-24T23:30:00Z", "2026-10-25T23:00:00Z"]),
            day("2026-10-26", json!(vec![7; 24]), ["2026-10-25T23:00:00Z", "2026-10-26T23:00:00Z"]),
        ]));
        for (now, mw, changes_at, ends_at) in [
            ("24T23:00", None, "24T23:30", "24T23:00"),
            ("24T23:30", Some(1.0), "25T00:00", "25T03:00"),
            ("25T03:00", None, "25T04:00", "25T03:00"),
            ("25T22:59", Some(24.0), "25T23:00", "26T23:00"),
        ] {
            let [now, changes_at, ends_at] =
                [now, changes_at, ends_at].map(|it| at(&format!("2026-10-{it}:00Z")));
            assert_eq!(schedule.at(now), Due { mw, changes_at, ends_at });
        }
        assert_eq!(schedule.at(at("2026-10-26T23:00:00Z")).mw, None);
    }
}
