//! How long each interval is. That may change from one day to the next.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use super::{MAX_DAYS, Reading};
use crate::cell::when::{Label, MINUTES_IN_A_DAY};
use crate::words::Words;
use crate::{FileError, Labels};

/// Longest first. Each divides the ones before it.
const LENGTHS: [u16; 4] = [60, 30, 15, 5];

/// Gives every reading its minutes, and numbers periods from 1.
pub fn fill_in(
    readings: &mut [Reading<'_>],
    labels: Labels,
    heading: &Words,
) -> Result<(), FileError> {
    let from_zero = readings.iter().any(|reading| reading.label == Label::Period(0));
    let mut days = BTreeMap::<Date, Labelled>::new();
    for reading in readings.iter_mut() {
        match &mut reading.label {
            Label::Period(number) => *number = number.saturating_add(from_zero.into()),
            Label::Clock(clock) if labels == Labels::End && clock.minute == 0 => {
                (reading.date, clock.minute) =
                    (reading.date.yesterday().unwrap_or(reading.date), MINUTES_IN_A_DAY);
            }
            // Across a change of clocks the two ends are an hour nearer or further apart.
            Label::Range(_, minutes) => {
                reading.minutes =
                    reading.minutes.or(LENGTHS.into_iter().find(|&it| i32::from(it) == *minutes));
            }
            Label::Clock(_) => {}
        }
        days.entry(reading.date).or_default().add(reading)?;
        if days.len() > MAX_DAYS {
            return Err(FileError::new(format!(
                "The file has more than {MAX_DAYS} days. Split it."
            )));
        }
    }
    let in_hours = heading.has("hour|stunde|小时") && !heading.has("quarter|half|viertel");
    let lengths = lengths_of(&days, in_hours);
    let cause = if readings.len() == 1 {
        "This figure is the only one of its series. Check the names in its row, or pass --interval."
    } else {
        "The times do not show how long an interval is. Give whole days at 5, 15, 30 or 60 \
         minutes, or pass --interval."
    };
    for reading in readings.iter_mut() {
        let minutes = reading.minutes.or_else(|| lengths.get(&reading.date).copied());
        reading.minutes = Some(minutes.ok_or_else(|| FileError::at(reading.place, cause))?);
    }
    Ok(())
}

/// The labels of one day.
#[derive(Default)]
struct Labelled {
    minutes: BTreeSet<i32>,
    last_period: u16,
}

impl Labelled {
    fn add(&mut self, reading: &Reading<'_>) -> Result<(), FileError> {
        if let Some(minutes) = reading.minutes.filter(|minutes| !LENGTHS.contains(minutes)) {
            let cause = format!(
                "An interval of {minutes} minutes cannot be read. Use 5, 15, 30 or 60, or set --interval."
            );
            return Err(FileError::at(reading.place, cause));
        }
        match reading.label {
            Label::Period(number) => self.last_period = self.last_period.max(number),
            Label::Clock(clock) | Label::Range(clock, _) => {
                self.minutes.insert(clock.minute);
            }
        }
        Ok(())
    }

    /// The length that the day's labels show by themselves.
    fn length(&self) -> Option<u16> {
        if self.minutes.is_empty() {
            let covers_a_day = |&length: &u16| {
                (23 * 60..=25 * 60).contains(&(u32::from(self.last_period) * u32::from(length)))
            };
            return LENGTHS.into_iter().find(covers_a_day);
        }
        // The commonest step, so that a mistyped time is refused and does not set the length.
        let steps =
            || self.minutes.iter().zip(self.minutes.iter().skip(1)).map(|(from, to)| to - from);
        let counts = LENGTHS
            .map(|length| (steps().filter(|&step| step == i32::from(length)).count(), length));
        let (count, length) =
            counts.into_iter().max_by_key(|&(count, length)| (count, u16::MAX - length))?;
        (count > 0).then_some(length)
    }
}

/// A day that shows no length takes its neighbour's. So does a day of periods that seems coarser
/// than those around it: 24 periods among days of 96 are a day cut short.
fn lengths_of(days: &BTreeMap<Date, Labelled>, in_hours: bool) -> BTreeMap<Date, u16> {
    let shown: Vec<_> = days.values().map(Labelled::length).collect();
    let mut before = shown.iter().flatten().next().copied().or(in_hours.then_some(60));
    let mut lengths = BTreeMap::new();
    for (at, (&date, day)) in days.iter().enumerate() {
        let is_cut_short = |own: u16| {
            let next_is_finer =
                shown.get(at + 1).is_none_or(|next| next.is_some_and(|next| next < own));
            day.minutes.is_empty() && before.is_some_and(|before| before < own) && next_is_finer
        };
        before = shown[at].filter(|&own| !is_cut_short(own)).or(before);
        lengths.extend(before.map(|length| (date, length)));
    }
    lengths
}
