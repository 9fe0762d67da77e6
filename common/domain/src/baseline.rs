//! What a flexible load would have drawn, had it not been asked to change.

use std::collections::BTreeSet;

use jiff::civil::Weekday;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Date;
use crate::units::Mw;

/// Which days a baseline is the mean of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BaselinePolicy {
    /// How many earlier days of the same type, and without an event.
    pub days: usize,
    /// They count as rest days, like Saturdays and Sundays.
    pub holidays: BTreeSet<Date>,
    /// The Saturdays and Sundays that are worked, to make up for a holiday.
    pub working_days: BTreeSet<Date>,
}

impl Default for BaselinePolicy {
    fn default() -> Self {
        Self { days: 5, holidays: BTreeSet::new(), working_days: BTreeSet::new() }
    }
}

impl BaselinePolicy {
    pub fn is_working_day(&self, date: Date) -> bool {
        let is_weekend = matches!(date.civil().weekday(), Weekday::Saturday | Weekday::Sunday);
        self.working_days.contains(&date) || !(is_weekend || self.holidays.contains(&date))
    }
}

/// One site's baseline for one day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// The days that it is the mean of, oldest first.
    pub days: Vec<Date>,
    /// `<kind>/<id>` of the readings of those days.
    pub inputs: Vec<String>,
    /// What the site would have drawn in each interval.
    pub baseline_mw: Vec<Mw>,
}
