//! Whether a time names the start of its interval or the end.

use super::Reading;
use super::clocks::{changing_zones, instants, wall_time};
use crate::cell::when::{Clock, Label, MINUTES_IN_A_DAY};
use crate::words::Words;
use crate::words::{END, START};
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

/// What the times themselves point to.
#[derive(Clone, Copy, Debug)]
pub enum Evidence {
    Nothing,
    /// With the sign of it.
    One(Labels, &'static str),
    /// Hours from 01:00 to 00:00 with offsets end the hours of that zone's days, or start those of
    /// the days one zone to the west.
    Either,
}

pub fn shown(readings: &[Reading<'_>]) -> Evidence {
    if readings.iter().any(|reading| reading.minute() == Some(MINUTES_IN_A_DAY)) {
        return Evidence::One(Labels::End, "days close with 24:00");
    }
    if readings.windows(2).any(|pair| ends_as_clocks_skip(&pair[0], &pair[1])) {
        return Evidence::One(Labels::End, "they reach the hour at which clocks go forward");
    }
    let first = readings.iter().min_by_key(|reading| reading.order()).map(|it| it.label);
    let last = readings.iter().max_by_key(|reading| reading.order()).and_then(Reading::minute);
    match (first, last) {
        (Some(Label::Clock(Clock { minute: 0, .. })), _) => {
            Evidence::One(Labels::Start, "the first is 00:00")
        }
        (Some(Label::Clock(Clock { minute: 60, offset: Some(_) })), Some(0)) => Evidence::Either,
        (Some(Label::Clock(Clock { minute: ..=60, .. })), Some(0)) => {
            Evidence::One(Labels::End, "the first is after 00:00 and the last is at 00:00")
        }
        _ => Evidence::Nothing,
    }
}

/// 02:00 and then 03:15, on a day when no interval starts at 02:00.
fn ends_as_clocks_skip(one: &Reading<'_>, next: &Reading<'_>) -> bool {
    let Label::Clock(Clock { minute, offset: None }) = one.label else { return false };
    let is_skipped = |zone| instants(wall_time(one.date, minute), None, &zone).is_empty();
    (one.date, minute % 60) == (next.date, 0)
        && next.minute().is_some_and(|next| [65, 75, 90].contains(&(next - minute)))
        && changing_zones().any(is_skipped)
}

impl Evidence {
    /// What times show as they are written, or else on the clocks of their days' zone.
    pub fn or(self, converted: Self) -> Self {
        match (self, converted) {
            (Self::Nothing, _) | (Self::Either, Self::One(..)) => converted,
            _ => self,
        }
    }
}

pub fn settle(
    readings: &[Reading<'_>],
    shown: Evidence,
    heading: &Words,
    stated: Option<Labels>,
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
    // AEMO's name for the end of an interval lives on in tables that are made from its files.
    let headed = heading.first_of(&[
        (Labels::Start, START),
        (Labels::End, END),
        (Labels::End, " settlementdate "),
    ]);
    let (labels, reason) = match (options.labels, headed, at(0).and(at(MINUTES_IN_A_DAY))) {
        (Some(labels), ..) => (labels, "--labels or the layout says so"),
        (_, Some(labels), _) => (labels, "their heading says so"),
        _ if let Some(labels) = stated => (labels, "the file says so"),
        (_, _, Some(reading)) => {
            let cause = "There are values for both 00:00 and 24:00, so times may start or end their \
                intervals. Pass --labels start or --labels end.";
            return Err(FileError::at(reading.place, cause));
        }
        _ => match shown {
            Evidence::One(labels, sign) => (labels, sign),
            Evidence::Nothing => {
                (Labels::Start, "that is usual, though nothing shows it; if not, pass --labels end")
            }
            Evidence::Either => {
                let cause = "Times run from 01:00 to 00:00. They may end their hours, or start those \
                    of another zone's days. Pass --labels start or --labels end.";
                return Err(FileError::at(readings[0].place, cause));
            }
        },
    };
    let verb = if labels == Labels::Start { "start" } else { "end" };
    notes.push(format!("Times {verb} their intervals: {reason}."));
    Ok(labels)
}
