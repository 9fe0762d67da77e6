//! A value for each interval of a day.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calendar::MarketDay;
use crate::limits::too_large;
use crate::refusal::{Code, Refusal};
use crate::time::Date;
use crate::units::{Hours, Mw, Mwh, Quantity};

/// Value `i` starts `i` intervals after local midnight. `null`, where allowed, means unknown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SeriesOf{T}")]
pub struct Series<T> {
    pub interval_minutes: u16,
    pub date: Date,
    pub values: Vec<T>,
}

impl<T: Quantity> Series<T> {
    /// Refuses a series that is not of that day. `path` is its place in the message.
    pub fn check_fits(&self, day: &MarketDay, path: &str) -> Result<(), Refusal> {
        let (date, minutes) = (day.date(), day.interval_minutes());
        if self.date != date {
            let cause = format!("is {}, but the message is for {date}", self.date);
            return Err(Refusal::at(Code::SeriesDate, format!("{path}.date"), cause)
                .remedy("Give the message and its series the same date."));
        }
        if self.interval_minutes != minutes {
            let cause = format!("is {}, but the market's is {minutes}", self.interval_minutes);
            return Err(Refusal::at(
                Code::SeriesInterval,
                format!("{path}.interval_minutes"),
                cause,
            )
            .remedy(format!("Send one value for every {minutes} minutes.")));
        }
        check_length(self.values.len(), day, &format!("{path}.values"))?;
        match self.values.iter().position(|value| !value.is_in_range()) {
            Some(at) => Err(too_large(format!("{path}.values[{at}]"))),
            None => Ok(()),
        }
    }
}

impl<T: Copy> Series<T> {
    /// Each value with the series' date.
    pub fn dated(&self) -> impl Iterator<Item = (Date, T)> {
        self.values.iter().map(|&value| (self.date, value))
    }
}

impl MarketDay {
    /// A series of this day.
    pub fn series<T>(&self, values: impl IntoIterator<Item = T>) -> Series<T> {
        let values: Vec<T> = values.into_iter().collect();
        debug_assert_eq!(values.len(), self.intervals());
        Series { interval_minutes: self.interval_minutes(), date: self.date(), values }
    }
}

/// Refuses a list that does not have one entry for each interval of the day.
pub fn check_length(given: usize, day: &MarketDay, path: &str) -> Result<(), Refusal> {
    let wanted = day.intervals();
    if given == wanted {
        return Ok(());
    }
    let why = match wanted.cmp(&day.ordinary_intervals()) {
        Ordering::Less => ": clocks go forward",
        Ordering::Equal => "",
        Ordering::Greater => ": clocks go back",
    };
    let (date, zone) = (day.date(), day.zone());
    let cause = format!("has {given} values, but {date} has {wanted} intervals in {zone}{why}");
    Err(Refusal::at(Code::SeriesLength, path, cause)
        .remedy(format!("Send it again with {wanted} values.")))
}

/// Lays the known values of `newer` over `older`, which grows to its length if it has to.
pub fn overlay<T: Copy>(older: &mut Vec<Option<T>>, newer: &[Option<T>]) {
    older.resize(newer.len().max(older.len()), None);
    for (old, new) in older.iter_mut().zip(newer) {
        *old = new.or(*old);
    }
}

/// The values, if there are some and every one is known.
pub fn complete<T: Copy>(values: &[Option<T>]) -> Option<Vec<T>> {
    values.iter().copied().collect::<Option<Vec<T>>>().filter(|known| !known.is_empty())
}

/// The sum of several rows of power in each of `intervals` intervals.
pub fn totals<'a>(rows: impl IntoIterator<Item = &'a [Mw]>, intervals: usize) -> Vec<Mw> {
    let mut totals = vec![Mw::ZERO; intervals];
    for row in rows {
        totals.iter_mut().zip(row).for_each(|(total, &mw)| *total += mw);
    }
    totals
}

/// The energy of a day's power, whichever way it flows.
pub fn absolute_energy(power: &[Mw], hours: Hours) -> Mwh {
    (power.iter().map(|mw| mw.abs()).sum::<Mw>() * hours).rounded()
}
