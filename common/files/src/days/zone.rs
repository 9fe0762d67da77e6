//! Whose clocks a file's times are on.

use std::collections::{BTreeMap, HashSet};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, civil};

use super::Reading;
use super::clocks::{changing_zones, instants, minutes_in, wall_time, zone_name};
use super::timeline::{Timeline, skipped_time};
use crate::cell::when::{Clock, Label, MINUTES_IN_A_DAY};
use crate::curves::SheetContext;
use crate::named_zone::{fixed, named_in, offset_in};
use crate::{FileError, Labels, Options};

fn clock_of(reading: &Reading<'_>) -> Option<Clock> {
    match reading.label {
        Label::Clock(clock) | Label::Range(clock, _) => Some(clock),
        Label::Period(_) => None,
    }
}

/// If the file says which instants it means, puts them on the clocks of the zone that its days
/// are cut in, and returns that zone.
pub fn fix_instants(
    readings: &mut Vec<Reading<'_>>,
    SheetContext { time_heading: heading, stated, .. }: &SheetContext,
    home: Option<&TimeZone>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Option<TimeZone>, FileError> {
    let given = options.time_zone.as_ref().map(|zone| zone.rules().clone());
    let has_offset = |reading| clock_of(reading).is_some_and(|clock| clock.offset.is_some());
    // An offset in the heading is as good as one on each time. CET may be meant loosely.
    let written = match (named_in(heading), offset_in(heading)) {
        (Some(named), _) => given.clone().or(Some(named)),
        (None, Some(offset)) => Some(offset),
        _ if readings.iter().all(has_offset) => given.clone(),
        _ => stated.zone(options)?.or(given.clone()),
    };
    if readings.iter().all(|reading| clock_of(reading).is_none()) {
        return Ok(written);
    }
    let has_offsets = readings.iter().any(has_offset);
    let zone = match (home.or(given.as_ref()).or(written.as_ref()), has_offsets) {
        (_, false) if written.is_none() => return Ok(None),
        (Some(zone), _) => zone.clone(),
        (None, _) => zone_of_offsets(readings)?,
    };
    let written = written.unwrap_or_else(|| zone.clone());
    let (mut seen, mut moved) = (HashSet::new(), false);
    for reading in readings.iter_mut() {
        let (Label::Clock(clock) | Label::Range(clock, _)) = &mut reading.label else { continue };
        if clock.offset.is_none() && written == zone {
            continue;
        }
        let time = wall_time(reading.date, clock.minute);
        let options = instants(time, clock.offset, &written);
        let is_first = options.len() < 2 || seen.insert(time);
        let Some(&instant) = (if is_first { options.first() } else { options.last() }) else {
            return Err(skipped_time(reading, &written));
        };
        let (local, offset) = (zone.to_datetime(instant), Some(zone.to_offset(instant)));
        moved |= local != time;
        *clock = Clock { minute: i32::from(local.hour()) * 60 + i32::from(local.minute()), offset };
        reading.date = local.date();
    }
    notes.push(match (moved, home.or(given.as_ref())) {
        (true, _) => format!("Times are converted to {}, whose days these are.", zone_name(&zone)),
        (false, Some(_)) => format!("Times are those of {}.", zone_name(&zone)),
        (false, None) => {
            format!(
                "Days are those of {}; for a market's own days, pass --market.",
                zone_name(&zone)
            )
        }
    });
    Ok(Some(zone))
}

/// A zone that has every offset that the file gives.
fn zone_of_offsets(readings: &[Reading<'_>]) -> Result<TimeZone, FileError> {
    let given = || {
        readings.iter().filter_map(|reading| {
            let Clock { minute, offset } = clock_of(reading)?;
            Some((offset?.to_timestamp(wall_time(reading.date, minute)).ok()?, offset?, reading))
        })
    };
    let fits =
        |zone: &TimeZone| given().all(|(instant, offset, _)| zone.to_offset(instant) == offset);
    let first = given().next().map(|(_, offset, _)| fixed(offset));
    first.into_iter().chain(changing_zones()).find(fits).ok_or_else(|| {
        let cause = "The times have offsets of more than one zone. Name the zone of the days with --time-zone.";
        given().next_back().map_or_else(|| FileError::new(cause), |(.., it)| FileError::at(it.place, cause))
    })
}

/// Lays times that name no zone: on the market's clocks if they fit those, else on clocks whose
/// changes the file shows, else on clocks that never change. Gives the zone in the second case.
pub fn lay_by_wall_clock<'a>(
    readings: &'a [Reading<'a>],
    labels: Labels,
    home: Option<&TimeZone>,
    notes: &mut Vec<String>,
) -> Result<(Timeline<'a>, Option<TimeZone>), FileError> {
    let at_home = match home.map(|zone| Timeline::lay(readings, labels, zone)) {
        Some(Ok(timeline)) => return Ok((timeline, None)),
        other => other,
    };
    let mut covered = BTreeMap::<civil::Date, i64>::new();
    for reading in readings.iter().filter(|reading| reading.value.is_some()) {
        *covered.entry(reading.date).or_default() += i64::from(reading.minutes.unwrap_or(0));
    }
    covered.retain(|_, minutes| *minutes != i64::from(MINUTES_IN_A_DAY));
    let is_shown = |zone: &TimeZone| {
        covered
            .iter()
            .any(|(&date, &minutes)| minutes_in(date, zone) == SignedDuration::from_mins(minutes))
    };
    for zone in changing_zones().filter(is_shown) {
        if let Ok(timeline) = Timeline::lay(readings, labels, &zone) {
            notes.push(format!("Clocks change as they do in {}.", zone_name(&zone)));
            return Ok((timeline, Some(zone)));
        }
    }
    match (Timeline::lay(readings, labels, &TimeZone::UTC), at_home.zip(home)) {
        (Ok(timeline), Some((_, home))) => {
            notes.push(format!(
                "The times ignore the clock changes of {}, and are taken as they stand. If they are \
                 in UTC or another zone, pass --time-zone.",
                zone_name(home)
            ));
            Ok((timeline, None))
        }
        (Err(_), Some((at_home, _))) => at_home.map(|timeline| (timeline, None)),
        (timeline, None) => timeline.map(|timeline| (timeline, None)),
    }
}
