//! Puts each value at the instant that its interval starts, and cuts those into days.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use vppflow_domain::refusal::quoted;

use super::clocks::{ORDINARY_DAY, instants, midnight, minutes_in, wall_time, zone_name};
use super::{DaySeries, Reading, spans};
use crate::cell::when::Label;
use crate::error::Faults;
use crate::sheet::Place;
use crate::wording::counted;
use crate::{FileError, Labels};

pub struct Timeline<'a> {
    days: BTreeMap<Date, Slots<'a>>,
    /// The days on which a value was given twice, and how many were.
    repeats: (BTreeSet<Date>, usize),
}

struct Slots<'a> {
    minutes: u16,
    slots: Vec<Option<&'a Reading<'a>>>,
}

impl<'a> Timeline<'a> {
    pub fn lay(
        readings: &'a [Reading<'a>],
        labels: Labels,
        zone: &TimeZone,
    ) -> Result<Self, FileError> {
        let mut last_periods = BTreeMap::<Date, u16>::new();
        for reading in readings.iter().filter(|reading| reading.value.is_some()) {
            if let Label::Period(number) = reading.label {
                let last = last_periods.entry(reading.date).or_default();
                *last = number.max(*last);
            }
        }
        let mut taken = BTreeSet::new();
        let mut placed = Vec::with_capacity(readings.len());
        let mut lengths = BTreeMap::<Date, u16>::new();
        for reading in readings {
            let last_period = last_periods.get(&reading.date).copied().unwrap_or(0);
            let starts = starts(reading, labels, last_period, zone);
            // Where clocks go back, a label's first row is the earlier interval.
            let start = starts.iter().find(|&start| !taken.contains(start)).or(starts.last());
            let Some(&start) = start else {
                if reading.value.is_some() {
                    return Err(skipped_time(reading, zone));
                }
                continue;
            };
            if starts.len() > 1 || labels == Labels::End {
                taken.insert(start);
            }
            let date = zone.to_datetime(start).date();
            let shortest = lengths.entry(date).or_insert(u16::MAX);
            *shortest = minutes_of(reading).min(*shortest);
            let midnight = midnight(date, zone);
            let minute = |start: Timestamp| start.duration_since(midnight).as_mins() as u16;
            placed.push((reading, date, minute(start), minute(starts[0])));
        }

        let days = lengths.into_iter().map(|(date, minutes)| {
            let slots = minutes_in(date, zone).as_mins() as usize / usize::from(minutes);
            (date, Slots { minutes, slots: vec![None; slots] })
        });
        let mut timeline = Self { days: days.collect(), repeats: Default::default() };
        let put = |(reading, date, minute, twin): (_, _, u16, u16)| {
            timeline.put(reading, date, minute.into(), twin.into())
        };
        Faults::gather(placed.into_iter().map(put))?;
        Ok(timeline)
    }

    /// `twin` is the other minute that the label may mean, or the same one.
    fn put(
        &mut self,
        reading: &'a Reading<'a>,
        date: Date,
        minute: usize,
        twin: usize,
    ) -> Result<(), FileError> {
        let (Some(value), Some(day)) = (reading.value, self.days.get_mut(&date)) else {
            return Ok(());
        };
        let (length, step) = (usize::from(minutes_of(reading)), usize::from(day.minutes));
        let twin = day.slots.get(twin / step).and_then(|slot| (*slot)?.value);
        let slots = day
            .slots
            .get_mut(minute / step..(minute + length) / step)
            .filter(|_| minute.is_multiple_of(length));
        let slots = slots.ok_or_else(|| {
            let cause = format!(
                "The time of this value is not on the {length}-minute steps of {date}. Correct it, or set --interval or --time-zone."
            );
            FileError::at(reading.place, cause)
        })?;
        for slot in slots {
            match *slot {
                None => *slot = Some(reading),
                Some(known) if known.value == Some(value) || twin == Some(value) => {
                    self.repeats.0.insert(date);
                    self.repeats.1 += 1;
                }
                Some(known) => return Err(disagreement(reading.place, known.place, date)),
            }
        }
        Ok(())
    }

    pub fn into_days(self, notes: &mut Vec<String>) -> Vec<DaySeries> {
        let known = |date| vppflow_domain::time::Date::from_civil(date);
        let (dates, count) = self.repeats;
        if count > 0 {
            let (count, dates) =
                (counted(count, "repeated value"), spans(dates.into_iter().filter_map(known)));
            notes.push(format!("Counted once, since the rows agree: {count} on {dates}."));
        }
        let days = self.days.into_iter().filter_map(|(date, day)| {
            let values = day.slots.into_iter().map(|slot| slot?.value).collect();
            Some(DaySeries { interval_minutes: day.minutes, date: known(date)?, values })
        });
        days.collect()
    }
}

fn minutes_of(reading: &Reading<'_>) -> u16 {
    reading.minutes.expect("lengths are filled in before values are laid")
}

/// When the reading's interval may start, earliest first: twice where clocks go back, and never
/// where they go forward.
fn starts(
    reading: &Reading<'_>,
    labels: Labels,
    last_period: u16,
    zone: &TimeZone,
) -> Vec<Timestamp> {
    let (date, minutes) = (reading.date, i32::from(minutes_of(reading)));
    let length = SignedDuration::from_mins(minutes.into());
    let at = |minute, offset| instants(wall_time(date, minute), offset, zone);
    match reading.label {
        Label::Clock(clock) if labels == Labels::End => {
            // The end of 01:45 to 03:00 is written as either 02:00 or 03:00.
            let mut starts: Vec<_> =
                at(clock.minute, clock.offset).into_iter().map(|end| end - length).collect();
            if clock.offset.is_none() {
                starts.extend(at(clock.minute - minutes, None));
            }
            starts.sort();
            starts.dedup();
            starts
        }
        Label::Clock(clock) | Label::Range(clock, _) => at(clock.minute, clock.offset),
        Label::Period(number) => {
            let (day, covered) = (minutes_in(date, zone), length * last_period.into());
            let elapsed = length * (i32::from(number) - 1);
            // Periods either count on through a change of clocks, or skip and repeat with them.
            let counts_on =
                if day > ORDINARY_DAY { covered > ORDINARY_DAY } else { covered <= day };
            match counts_on {
                true if elapsed < day => vec![midnight(date, zone) + elapsed],
                false if elapsed < ORDINARY_DAY => at(elapsed.as_mins() as i32, None),
                _ => Vec::new(),
            }
        }
    }
}

pub fn skipped_time(reading: &Reading<'_>, zone: &TimeZone) -> FileError {
    let (date, minutes) = (reading.date, reading.minutes.unwrap_or(0));
    let cause = match reading.label {
        Label::Period(number) => format!(
            "{date} has no period {number} of {minutes} minutes. Correct it, or set --interval or --time-zone."
        ),
        _ => format!(
            "Clocks in {} skip the time of this value on {date}. Correct it, or pass --time-zone.",
            zone_name(zone)
        ),
    };
    FileError::at(reading.place, cause)
}

fn disagreement(place: Place<'_>, earlier: Place<'_>, date: Date) -> FileError {
    let remedy = if place.sheet.name != earlier.sheet.name {
        "Pick one sheet with --sheet."
    } else {
        "Remove the wrong one or, if clocks go back then, pass --time-zone."
    };
    let earlier = format!("{} in {earlier}", quoted(earlier.text()));
    place.fault(format_args!(
        "differs from {earlier}, which is for the same time of {date}. {remedy}"
    ))
}
