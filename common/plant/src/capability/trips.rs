//! Trips: a store leaves with a level, has no power while it is away, and comes back with less.
//!
//! It counts as away in every interval that a trip touches.

use std::ops::Range;

use vppflow_domain::calendar::{MINUTES_IN_AN_ORDINARY_DAY, MarketDay};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::{Energy, Resource, Trip, Weekday};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};

use crate::{Departure, EnergyStore, FleetCapability, FleetRecords};

/// Of tomorrow's charging power, today's plan counts on so many thousandths.
const COUNTED_ON_TOMORROW: i64 = 900;
/// Trips on days without a plan are counted for so many days. After more, the level is a guess.
const IDLE_DAYS_COUNTED: usize = 31;

/// When a trip leaves on `date`, and when it is back.
fn times(trip: &Trip, date: Date, day: &MarketDay) -> (Timestamp, Timestamp) {
    let back = date.plus_days(trip.is_overnight().into());
    (day.zone().instant(date, trip.from), day.zone().instant(back, trip.until))
}

/// The intervals of `day` that a trip takes, if it leaves on `date`.
fn intervals(trip: &Trip, date: Date, day: &MarketDay) -> Option<Range<usize>> {
    let (from, until) = times(trip, date, day);
    let away = day.ended_by(from)..day.begun_before(until);
    (trip.leaves_on(Weekday::of(date)) && !away.is_empty()).then_some(away)
}

fn absences<'a>(energy: &'a Energy, day: &'a MarketDay) -> impl Iterator<Item = Range<usize>> + 'a {
    let dates = [day.date().plus_days(-1), day.date()];
    energy.trips.iter().flat_map(move |trip| dates.map(|date| intervals(trip, date, day))).flatten()
}

pub(super) fn departures(energy: &Energy, day: &MarketDay) -> Vec<Departure> {
    let departure = |trip: &Trip| {
        let step = intervals(trip, day.date(), day)?.start;
        Some(Departure { step, ready: trip.ready_mwh, uses: trip.uses_mwh })
    };
    let mut all: Vec<_> = energy.trips.iter().filter_map(departure).collect();
    all.sort_by_key(|it| it.step);
    all
}

/// What a trip that is under way at `time` has still to take, if it takes it evenly.
pub(super) fn still_to_use(energy: &Energy, day: &MarketDay, time: Timestamp) -> Mwh {
    let left = |trip: &Trip, date: Date| {
        let (away, (from, until)) = (intervals(trip, date, day)?, times(trip, date, day));
        // At that very time the departure is still ahead, and will take all of it.
        let has_left = date < day.date() || day.start_of(away.start) < time;
        let seconds = |since: Timestamp| Ratio::whole(until.seconds_since(since).max(0));
        let share = seconds(time.max(from)).share_of(seconds(from)).filter(|_| has_left)?;
        Some((trip.uses_mwh * share).rounded())
    };
    let dates = [day.date().plus_days(-1), day.date()];
    energy.trips.iter().flat_map(|trip| dates.map(|date| left(trip, date))).flatten().sum()
}

/// What the trips of so many days before `date` took.
pub(super) fn used_before(energy: &Energy, date: Date, days: usize) -> Mwh {
    let weekdays =
        (1..=days.min(IDLE_DAYS_COUNTED) as i16).map(|back| Weekday::of(date.plus_days(-back)));
    let trips = weekdays.flat_map(|day| energy.trips.iter().filter(move |it| it.leaves_on(day)));
    trips.map(|trip| trip.uses_mwh).sum()
}

impl FleetCapability {
    /// The runs of the day's intervals in which a resource is away.
    pub fn absences<'a>(
        &'a self,
        resource: &'a Resource,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        resource.energy.iter().flat_map(|energy| absences(energy, &self.day))
    }

    /// Those from the interval `from` on, which is their step 0.
    pub fn departures(&self, resource: &Resource, from: usize) -> Vec<Departure> {
        let all = resource.energy.iter().flat_map(|energy| departures(energy, &self.day));
        all.filter_map(|it| Some(Departure { step: it.step.checked_sub(from)?, ..it })).collect()
    }

    /// The least that a store must end the day with, to be ready for the next day's trips.
    pub(super) fn level_for_tomorrow(&self, resource: &Resource, store: &EnergyStore) -> Mwh {
        let Some(energy) = resource.energy.as_ref().filter(|it| !it.trips.is_empty()) else {
            return Mwh::ZERO;
        };
        let date = self.day.date().plus_days(1);
        let day = MarketDay::new(date, self.day.zone(), self.day.interval_minutes());
        let known = FleetRecords {
            restrictions: self.known.restrictions.clone(),
            ..FleetRecords::default()
        };
        let (least, _) = Self::new(day.clone(), known).power_limits(resource, 0);
        let (leaving, mut needed) = (departures(energy, &day), Mwh::ZERO);
        for (at, slot) in day.wall_clock_slots().into_iter().enumerate().rev() {
            let power = (-least[at]).min(self.import_room(resource, slot));
            let counted = power * Ratio::thousandths(COUNTED_ON_TOMORROW);
            needed = (needed - counted * day.hours() * store.charge_efficiency).max(Mwh::ZERO);
            if let Some(departure) = leaving.iter().find(|it| it.step == at) {
                needed = (needed + departure.uses).max(departure.ready).min(store.capacity);
            }
        }
        needed.rounded().min(store.capacity)
    }
}

/// Refuses trips that overlap, and one that the store cannot be ready for though it charges
/// whenever it is there. `room` is what its connections let it draw, by the interval of a day.
pub fn check_trips(
    resource: &Resource,
    interval_minutes: u16,
    room: impl Fn(usize) -> Mw,
    path: &str,
) -> Result<(), Refusal> {
    let Some(energy) = resource.energy.as_ref().filter(|it| !it.trips.is_empty()) else {
        return Ok(());
    };
    let (id, interval) = (&resource.id, usize::from(interval_minutes));
    let (store, hours) =
        (EnergyStore::of(energy, energy.capacity_mwh), Hours::from_minutes(interval_minutes));
    let in_a_day = MINUTES_IN_AN_ORDINARY_DAY / interval;
    let (mut level, mut back_at) = (store.capacity, 0);
    // It starts full, and the second week shows what the first has left.
    for now in 0..14 * in_a_day {
        let (weekday, slot) = (Weekday::ALL[now / in_a_day % 7], now % in_a_day);
        let leaves = |trip: &Trip| {
            trip.leaves_on(weekday) && trip.from.minutes_after_midnight() / interval == slot
        };
        for (at, trip) in energy.trips.iter().enumerate().filter(|(_, trip)| leaves(trip)) {
            let (path, from) = (format!("{path}.energy.trips[{at}]"), trip.from);
            if now < back_at {
                let cause =
                    format!("has {id} leave at {from} on {weekday}, while it is still away");
                return Err(Refusal::at(Code::InvalidValue, path, cause).remedy(
                    "Make one trip of the two, or give each group of vehicles a resource.",
                ));
            }
            if level + Mwh::thousandths(1) < trip.ready_mwh {
                let (ready, most) = (trip.ready_mwh, level.rounded());
                let cause = format!(
                    "wants {id} at {ready} MWh by {from} on {weekday}, and it can reach {most}"
                );
                return Err(Refusal::at(Code::InvalidValue, path, cause).remedy(
                    "Check the trips, its `min_mw`, and the `import_mw` of its connections.",
                ));
            }
            level -= trip.uses_mwh;
            let midnight = now - slot + usize::from(trip.is_overnight()) * in_a_day;
            back_at = midnight + trip.until.minutes_after_midnight().div_ceil(interval);
        }
        if now >= back_at {
            level = store
                .after(level, resource.min_mw.at(slot).max(-room(slot)), hours)
                .min(store.capacity);
        }
    }
    Ok(())
}
