//! The bounds on what an input may hold, and the checks that enforce them.
//!
//! The manual lists each constant with its doc comment.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::number::BEYOND_RANGE;
use crate::refusal::{Code, Refusal};

/// Bytes in one body. The server's `max_payload` also applies, and is 1 MiB by default.
pub const BODY_BYTES: usize = 8 << 20;
/// Levels of objects and arrays in one body.
pub const DEPTH: usize = 32;
/// Characters in a name, comment, reason or label.
pub const TEXT_CHARS: usize = 1_000;
/// Fields that are kept of a gateway's error, and texts that are kept for each field.
pub const FIELD_ERRORS: usize = 8;
/// Characters that are kept of a resource's fault.
pub const FAULT_CHARS: usize = 200;
/// Characters that are kept of a gateway's stack trace.
pub const STACK_TRACE_CHARS: usize = 8_000;
/// Resources in a pool.
pub const RESOURCES_IN_A_POOL: usize = 50_000;
/// Connections in a pool.
pub const CONNECTIONS_IN_A_POOL: usize = 50_000;
/// Connections between a resource and the grid.
pub const CONNECTIONS_IN_A_ROW: usize = 8;
/// Trips of a resource.
pub const TRIPS_OF_A_RESOURCE: usize = 32;
/// Labels on a resource.
pub const LABELS_ON_A_RESOURCE: usize = 32;
/// Units that one `control` names.
pub const UNITS_IN_A_CONTROL: usize = 500;
/// People in a pool.
pub const PEOPLE_IN_A_POOL: usize = 200;
/// Contracts for a date.
pub const CONTRACTS_FOR_A_DATE: usize = 100;
/// Trades for a date, and activations.
pub const TRADES_FOR_A_DATE: usize = 1_000;
/// Products in a market, beside the day-ahead auction.
pub const PRODUCTS_IN_A_MARKET: usize = 32;
/// Entries in the `blocks` of a bid or an award of reserve.
pub const OFFERS_IN_A_DAY: usize = 2_000;
/// Series in each list of one `prices` input.
pub const SERIES_IN_A_LIST: usize = 1_500;
/// Price drivers for a date.
pub const DRIVERS_FOR_A_DATE: usize = 32;
/// The largest `max_segments` that a market may have.
pub const SEGMENTS_IN_A_DIRECTION: usize = 100;
/// Readings of one store, within one day, that are for a time still to come.
pub const READINGS_AHEAD: usize = 8;
/// Days in any window or streak of a policy.
pub const POLICY_DAYS: usize = 10_000;
/// Bytes in a bid's evidence, both as it is sent and as a canonical trace.
pub const EVIDENCE_BYTES: usize = 4 << 20;
/// Artifacts, and verifier commands, in a policy.
pub const EVIDENCE_REQUIREMENTS: usize = 32;
/// Records in a trace, and events in its canonical form.
pub const TRACE_RECORDS: usize = 500_000;
/// Days that are awarded, not yet reviewed, and still planned again when something changes. Older
/// ones keep their plans.
pub const OPEN_DAYS: usize = 31;
/// Days that a baseline is the mean of.
pub const BASELINE_DAYS: usize = 30;
/// Days that a baseline looks back.
pub const BASELINE_REACH_DAYS: i16 = 120;
/// Days before a date whose readings make the forecast of its output and load.
pub const POWER_HISTORY_DAYS: i16 = 35;
/// Dates in each list of a baseline's calendar.
pub const CALENDAR_DATES: usize = 2_000;
/// The multiple of a resource's rating at which a meter reading is refused.
pub const IMPLAUSIBLE_RATINGS: i64 = 1_000;
/// The multiple of a unit's rating at which its report is refused, and of a resource's at which
/// the power in its telemetry is dropped.
pub const IMPLAUSIBLE_UNIT_RATINGS: i64 = 10;
/// Ledger entries with an amount in one month. Past this, the month takes no more adjustments.
pub const ENTRIES_IN_A_MONTH: usize = 100_000;

/// Refuses a value outside `range`.
pub fn check_range<T: PartialOrd + Display>(
    value: T,
    range: RangeInclusive<T>,
    path: impl Display,
) -> Result<(), Refusal> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Refusal::at(Code::OutOfRange, path, format!("is {value}, outside {least} to {most}"))
        .remedy("Check the figure, its sign and its unit."))
}

/// Allows the intervals that are an exact decimal of an hour, and divide a change of the clocks.
pub fn check_interval(minutes: u16, path: &str) -> Result<(), Refusal> {
    match minutes {
        15 | 30 | 60 => Ok(()),
        _ => Err(Refusal::at(Code::InvalidValue, path, format!("is {minutes}"))
            .remedy("Use 15, 30 or 60.")),
    }
}

/// Refuses more than `most` entries.
pub fn check_count(count: usize, most: usize, path: impl Display) -> Result<(), Refusal> {
    if count <= most {
        return Ok(());
    }
    Err(Refusal::at(Code::TooLarge, path, format!("comes to {count} entries"))
        .remedy(format!("Keep it to {most}.")))
}

/// Refuses a free text that is too long.
pub fn check_text(text: Option<&str>, path: impl Display) -> Result<(), Refusal> {
    match text.map_or(0, |text| text.chars().count()) {
        0..=TEXT_CHARS => Ok(()),
        chars => Err(Refusal::at(Code::TooLarge, path, format!("has {chars} characters"))
            .remedy(format!("Keep it to {TEXT_CHARS}."))),
    }
}

/// Refuses a list that names something twice, since one of the two would be lost.
pub fn check_distinct<T: Ord + Display + Copy>(
    names: impl IntoIterator<Item = T>,
    list: &str,
) -> Result<(), Refusal> {
    let mut seen = BTreeSet::new();
    match names.into_iter().enumerate().find(|&(_, name)| !seen.insert(name)) {
        None => Ok(()),
        Some((at, name)) => {
            Err(Refusal::at(Code::InvalidValue, format!("{list}[{at}]"), format!("repeats {name}"))
                .remedy("Give each one once."))
        }
    }
}

pub(crate) fn too_large(path: impl Display) -> Refusal {
    Refusal::at(Code::OutOfRange, path, BEYOND_RANGE).remedy("Check the figure and its unit.")
}
