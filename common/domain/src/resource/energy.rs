//! A resource's store, and the trips that it leaves on.

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits::{TRIPS_OF_A_RESOURCE, check_count, check_range};
use crate::refusal::{Code, Refusal};
use crate::spelt_as_in_json;
use crate::time::{ClockTime, Date};
use crate::units::{Mwh, Ratio};

/// Each half of a round trip's efficiency has this many places.
const EFFICIENCY_PLACES: u32 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Energy {
    pub capacity_mwh: Mwh,
    #[serde(default)]
    pub min_mwh: Mwh,
    /// What it holds until a reading or a plan says otherwise.
    pub initial_mwh: Mwh,
    /// The least that a day may end with. Left out, it is `initial_mwh`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_mwh: Option<Mwh>,
    /// From 0.01 to 1. If only the other efficiency is given, it is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub charge_efficiency: Option<Ratio>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discharge_efficiency: Option<Ratio>,
    /// In place of the two efficiencies, which are then each its square root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round_trip_efficiency: Option<Ratio>,
    /// A day's delivery is at most this times `capacity_mwh`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_cycles_per_day: Option<Ratio>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trips: Vec<Trip>,
}

/// A time of day when the store is away, as a depot's buses are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trip {
    /// When it leaves, by the market's wall clock.
    pub from: ClockTime,
    /// When it is back: on the next day, if that is earlier than `from`.
    pub until: ClockTime,
    /// The least that it leaves with.
    pub ready_mwh: Mwh,
    /// What the trip takes out of it.
    pub uses_mwh: Mwh,
    /// The days on which it leaves. Left out, it does so every day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weekdays: Option<Vec<Weekday>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Weekday {
    #[serde(alias = "mon", alias = "Mon", alias = "MONDAY", alias = "monday", alias = "Monday")]
    Mon,
    #[serde(alias = "tue", alias = "Tue", alias = "TUESDAY", alias = "tuesday", alias = "Tuesday")]
    Tue,
    #[serde(
        alias = "wed",
        alias = "Wed",
        alias = "WEDNESDAY",
        alias = "wednesday",
        alias = "Wednesday"
    )]
    Wed,
    #[serde(
        alias = "thu",
        alias = "Thu",
        alias = "THURSDAY",
        alias = "thursday",
        alias = "Thursday"
    )]
    Thu,
    #[serde(alias = "fri", alias = "Fri", alias = "FRIDAY", alias = "friday", alias = "Friday")]
    Fri,
    #[serde(
        alias = "sat",
        alias = "Sat",
        alias = "SATURDAY",
        alias = "saturday",
        alias = "Saturday"
    )]
    Sat,
    #[serde(alias = "sun", alias = "Sun", alias = "SUNDAY", alias = "sunday", alias = "Sunday")]
    Sun,
}

spelt_as_in_json!(Weekday);

impl Weekday {
    pub const ALL: [Self; 7] =
        [Self::Mon, Self::Tue, Self::Wed, Self::Thu, Self::Fri, Self::Sat, Self::Sun];

    pub fn of(date: Date) -> Self {
        Self::ALL[usize::from(date.civil().weekday().to_monday_zero_offset().unsigned_abs())]
    }
}

impl Trip {
    pub fn leaves_on(&self, weekday: Weekday) -> bool {
        self.weekdays.as_ref().is_none_or(|days| days.contains(&weekday))
    }

    pub fn is_overnight(&self) -> bool {
        self.until < self.from
    }

    fn check(&self, energy: &Energy, path: &str) -> Result<(), Refusal> {
        if self.from == self.until {
            return Err(Refusal::at(
                Code::InvalidValue,
                format!("{path}.until"),
                "is the same as `from`",
            )
            .remedy("Give the time when it is back."));
        }
        if self.weekdays.as_ref().is_some_and(Vec::is_empty) {
            return Err(Refusal::at(Code::InvalidValue, format!("{path}.weekdays"), "is empty")
                .remedy("Name the days, or leave it out for every day."));
        }
        let levels = energy.min_mwh..=energy.capacity_mwh;
        check_range(self.ready_mwh, levels, format_args!("{path}.ready_mwh"))?;
        let usable = Mwh::ZERO..=self.ready_mwh - energy.min_mwh;
        check_range(self.uses_mwh, usable, format_args!("{path}.uses_mwh"))
    }
}

impl Energy {
    /// A gauge may read a little over the nameplate. Far over it, the unit is wrong.
    pub fn highest_reading(&self) -> Mwh {
        (self.capacity_mwh * Ratio::thousandths(1100)).rounded().min(Mwh::LARGEST)
    }

    pub const fn states_an_efficiency(&self) -> bool {
        self.charge_efficiency.is_some()
            || self.discharge_efficiency.is_some()
            || self.round_trip_efficiency.is_some()
    }

    /// Those of charging and of discharging.
    pub fn efficiencies(&self) -> (Ratio, Ratio) {
        let unstated = self.round_trip_efficiency.map_or(Ratio::ONE, square_root);
        (self.charge_efficiency.unwrap_or(unstated), self.discharge_efficiency.unwrap_or(unstated))
    }

    /// A pool keeps both efficiencies, however they were given.
    pub fn spell_out_efficiencies(&mut self) {
        let (charge, discharge) = self.efficiencies();
        (self.charge_efficiency, self.discharge_efficiency) = (Some(charge), Some(discharge));
        self.round_trip_efficiency = None;
    }

    pub(super) fn check(&self, path: &str) -> Result<(), Refusal> {
        let field = |name: &str| format!("{path}.energy.{name}");
        check_range(self.capacity_mwh, Mwh::ZERO..=Mwh::LARGEST, field("capacity_mwh"))?;
        check_range(self.min_mwh, Mwh::ZERO..=self.capacity_mwh, field("min_mwh"))?;
        check_range(self.initial_mwh, self.min_mwh..=self.capacity_mwh, field("initial_mwh"))?;
        let final_mwh = self.final_mwh.unwrap_or_default();
        check_range(final_mwh, Mwh::ZERO..=self.capacity_mwh, field("final_mwh"))?;
        for (name, efficiency) in [
            ("charge_efficiency", self.charge_efficiency),
            ("discharge_efficiency", self.discharge_efficiency),
            ("round_trip_efficiency", self.round_trip_efficiency),
        ] {
            let possible = Ratio::thousandths(10)..=Ratio::ONE;
            check_range(efficiency.unwrap_or(Ratio::ONE), possible, field(name))?;
        }
        if self
            .round_trip_efficiency
            .and(self.charge_efficiency.or(self.discharge_efficiency))
            .is_some()
        {
            let cause = "is given beside the efficiency of one direction";
            return Err(Refusal::at(Code::InvalidValue, field("round_trip_efficiency"), cause)
                .remedy("Give it alone, or the other two."));
        }
        let cycles = self.max_cycles_per_day.unwrap_or_default();
        check_range(cycles, Ratio::ZERO..=Ratio::LARGEST, field("max_cycles_per_day"))?;
        check_count(self.trips.len(), TRIPS_OF_A_RESOURCE, field("trips"))?;
        let check = |(at, trip): (usize, &Trip)| trip.check(self, &field(&format!("trips[{at}]")));
        self.trips.iter().enumerate().try_for_each(check)
    }
}

/// Rounded down, so that a round trip is never better than stated.
fn square_root(ratio: Ratio) -> Ratio {
    let mut square = ratio.value().trunc_with_scale(2 * EFFICIENCY_PLACES);
    square.rescale(2 * EFFICIENCY_PLACES);
    let root = square.mantissa().max(0).isqrt();
    Ratio::new(Decimal::from_i128_with_scale(root, EFFICIENCY_PLACES).normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_trip_is_shared_evenly() {
        let roots = ["0.81", "0.88", "1"].map(|it| square_root(it.parse().unwrap()).to_string());
        assert_eq!(roots, ["0.9", "0.938083", "1"]);
    }
}
