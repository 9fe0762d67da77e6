//! Says what a run of days covers, and what it lacks.

use std::collections::BTreeSet;

use vppflow_domain::time::Date;

use super::{DaySeries, has_values};
use crate::wording::{counted, listed};

/// Dates in order, with each unbroken run as `first to last`.
pub fn spans(dates: impl IntoIterator<Item = Date>) -> String {
    let mut runs = Vec::<(Date, Date)>::new();
    for date in dates {
        match runs.last_mut() {
            Some((_, last)) if last.plus_days(1) == date => *last = date,
            _ => runs.push((date, date)),
        }
    }
    listed(runs.into_iter().map(|(first, last)| {
        if first == last { first.to_string() } else { format!("{first} to {last}") }
    }))
}

/// Whether a note of [`coverage`] is about intervals that a day lacks.
pub fn is_about_gaps(note: &str) -> bool {
    note.contains(" are missing in ")
}

/// Sentences on the range, the intervals, the clock changes and the gaps of `what`.
pub fn coverage(what: &str, days: &[DaySeries]) -> Vec<String> {
    let known: Vec<&DaySeries> = days.iter().filter(|day| has_values(day)).collect();
    let (Some(first), Some(last)) = (known.first(), known.last()) else { return Vec::new() };
    let lengths: BTreeSet<u16> = known.iter().map(|day| day.interval_minutes).collect();
    let lengths = lengths.iter().rev().map(|&minutes| {
        let dates = known.iter().filter(|day| day.interval_minutes == minutes).map(|day| day.date);
        if lengths.len() == 1 {
            format!("{minutes} minutes")
        } else {
            format!("{minutes} minutes ({})", spans(dates))
        }
    });
    let (count, lengths) = (counted(known.len(), "day"), listed(lengths));
    let mut notes =
        vec![format!("{what}: {count} from {} to {}, every {lengths}.", first.date, last.date)];

    let changes =
        known.iter().filter(|day| day.values.len() * usize::from(day.interval_minutes) != 24 * 60);
    let changes =
        listed(changes.map(|day| format!("{} has {} intervals", day.date, day.values.len())));
    if !changes.is_empty() {
        notes.push(format!("Clocks change: {changes}."));
    }
    let present: BTreeSet<Date> = known.iter().map(|day| day.date).collect();
    let all =
        std::iter::successors(days.first().map(|day| day.date), |date| Some(date.plus_days(1)));
    let all = all.take_while(|&date| days.last().is_some_and(|last| date <= last.date));
    let missing: Vec<Date> = all.filter(|date| !present.contains(date)).collect();
    if !missing.is_empty() {
        notes.push(format!(
            "{what} are missing on {}: {}.",
            counted(missing.len(), "day"),
            spans(missing)
        ));
    }
    let unknown = known.iter().flat_map(|day| &day.values).filter(|value| value.is_none()).count();
    if unknown > 0 {
        let dates =
            spans(known.iter().filter(|day| day.values.contains(&None)).map(|day| day.date));
        notes.push(format!("{what} are missing in {} of {dates}.", counted(unknown, "interval")));
    }
    let is_zero = |day: &DaySeries| day.values.iter().flatten().all(|value| value.is_zero());
    if known.iter().any(|day| is_zero(day)) {
        let dates = spans(known.iter().filter(|day| is_zero(day)).map(|day| day.date));
        notes.push(format!(
            "{what} are zero all day on {dates}. If that stands for unknown, empty those cells."
        ));
    }
    notes
}
