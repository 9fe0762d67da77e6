//! Whether a time names the start of its interval or the end.

use super::Reading;
use crate::cell::when::{Clock, Label, MINUTES_IN_A_DAY};
use crate::curves::{END, START};
use crate::words::Words;
use crate::{FileError, Labels, Options};

impl Reading<'_> {
    /// The minute of a label that may name either end.
    pub(super) fn minute(&self) -> Option<i32> {
        match self.label {
            Label::Clock(clock) => Some(clock.minute),
            _ => None,
        }
    }

    fn order(&self) -> (jiff::civil::Date, i32) {
        match self.label {
            Label::Clock(clock) | Label::Range(clock, _) => (self.date, clock.minute),
            Label::Period(number) => (self.date, number.into()),
        }
    }
}

/// Undoes the habits of exports that would hide which end is meant.
pub fn tidy(readings: &mut Vec<Reading<'_>>) {
    // The two hours that share their labels when clocks go back are told apart by their order.
    readings.sort_by_key(|reading| reading.date);
    let falling = readings.windows(2).filter(|pair| pair[0].order() > pair[1].order()).count();
    if falling * 2 > readings.len() {
        readings.reverse();
    }
    // Of 97 columns from 00:00 to 24:00, one end is left empty.
    for (empty, other) in [(0, MINUTES_IN_A_DAY), (MINUTES_IN_A_DAY, 0)] {
        let has_values =
            |minute| readings.iter().any(|it| it.minute() == Some(minute) && it.value.is_some());
        if has_values(other) && !has_values(empty) {
            readings.retain(|reading| reading.minute() != Some(empty));
        }
    }
    // A 00:00 that closes its date's rows is 24:00 as a spreadsheet shows it.
    let midnights: Vec<_> =
        (0..readings.len()).filter(|&at| readings[at].minute() == Some(0)).collect();
    let closes_its_day = |&at: &usize| {
        at > 0
            && readings[at - 1].date == readings[at].date
            && readings[at - 1].minute() >= Some(23 * 60)
    };
    if midnights.iter().all(closes_its_day) {
        for at in midnights {
            if let Label::Clock(clock) = &mut readings[at].label {
                *clock = Clock { minute: MINUTES_IN_A_DAY, ..*clock };
            }
        }
    }
}

/// The end that the times themselves point to, and the sign of it.
pub fn shown(readings: &[Reading<'_>]) -> Option<(Labels, &'static str)> {
    if readings.iter().any(|reading| reading.minute() == Some(MINUTES_IN_A_DAY)) {
        return Some((Labels::End, "days close with 24:00"));
    }
    let first = readings.iter().min_by_key(|reading| reading.order())?.minute()?;
    let last = readings.iter().max_by_key(|reading| reading.order())?.minute()?;
    match (first, last) {
        (0, _) => Some((Labels::Start, "the first is 00:00")),
        (..=60, 0) => Some((Labels::End, "the first is after 00:00 and the last is at 00:00")),
        _ => None,
    }
}

pub fn settle(
    readings: &[Reading<'_>],
    shown: Option<(Labels, &'static str)>,
    heading: &Words,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Labels, FileError> {
    let at = |minute| readings.iter().find(|it| it.minute() == Some(minute) && it.value.is_some());
    if readings.iter().all(|reading| reading.minute().is_none()) {
        let numbers = readings.iter().filter_map(|reading| match reading.label {
            Label::Period(number) => Some(number.min(1)),
            _ => None,
        });
        notes.extend(
            numbers
                .min()
                .map(|first| format!("Period {first} is the one that starts at midnight.")),
        );
        return Ok(Labels::Start);
    }
    let stated = heading.first_of(&[(Labels::Start, START), (Labels::End, END)]);
    let (labels, reason) = match (options.labels, stated, at(0).and(at(MINUTES_IN_A_DAY))) {
        (Some(labels), ..) => (labels, "--labels says so"),
        (_, Some(labels), _) => (labels, "their heading says so"),
        (_, _, Some(reading)) => {
            let cause = "There are values for both 00:00 and 24:00, so times may start or end their \
                intervals. Pass --labels start or --labels end.";
            return Err(FileError::at(reading.place, cause));
        }
        _ => shown.unwrap_or((
            Labels::Start,
            "that is usual, though nothing shows it; if not, pass --labels end",
        )),
    };
    let verb = if labels == Labels::Start { "start" } else { "end" };
    notes.push(format!("Times {verb} their intervals: {reason}."));
    Ok(labels)
}
