//! What earlier prices say of the next day: the features of the regression.

use std::array;

use vppflow_domain::time::Date;

use super::history::PastDay;
use super::profile::{Average, Profile, fading, mean};

/// The share of the latest day in the usual profile, and in those of the last days and weeks.
pub const USUAL_PACE: f64 = 0.12;
const DAYS_PACE: f64 = 0.35;
const WEEKS_PACE: f64 = 0.03;
const CALENDAR_PACE: f64 = 0.07;

/// How many hours it takes for half of a jump at midnight to fade: quickly, and slowly.
const HALF_LIVES: [f64; 2] = [3.0, 8.0];

/// How much of a day's departure from the usual is still there a day later.
const PERSISTENCE: f64 = 0.3;

/// A profile that may explain a day's departure from the usual, and the coefficient that it has
/// until the history shows a better one.
pub type Feature = (Profile, f64);

#[derive(Clone, Debug)]
pub struct Memory {
    usual: Average,
    last_days: Average,
    last_weeks: Average,
    /// How working days, Saturdays and Sundays depart from the usual.
    kinds: [Average; 3],
    /// How each weekday departs from its kind.
    weekdays: [Average; 7],
    /// How the latest day departed from the usual for its kind.
    latest: Profile,
    latest_date: Date,
}

fn kind(day: &PastDay) -> usize {
    day.weekday.saturating_sub(4)
}

impl Memory {
    pub fn new(day: &PastDay, prices: &Profile) -> Self {
        let none = Profile::flat(prices.len(), 0.0);
        Self {
            usual: Average::new(prices.clone(), 1.0, USUAL_PACE),
            last_days: Average::new(prices.clone(), 1.0, DAYS_PACE),
            last_weeks: Average::new(prices.clone(), 1.0, WEEKS_PACE),
            kinds: array::from_fn(|_| Average::new(none.clone(), 1.0, CALENDAR_PACE)),
            weekdays: array::from_fn(|_| Average::new(none.clone(), 2.0, CALENDAR_PACE)),
            latest: none,
            latest_date: day.date,
        }
    }

    pub const fn usual(&self) -> &Profile {
        &self.usual.profile
    }

    pub fn learn(&mut self, day: &PastDay, prices: &Profile) {
        let departure = prices - self.usual();
        let kind = &mut self.kinds[kind(day)];
        kind.add(&departure);
        self.weekdays[day.weekday].add(&(&departure - &kind.profile));
        for average in [&mut self.usual, &mut self.last_days, &mut self.last_weeks] {
            average.add(prices);
        }
        self.latest = &(prices - &self.usual.profile) - &kind.profile;
        self.latest_date = day.date;
    }

    /// Every feature is in units of price, so that one penalty suits them all.
    pub fn features(&self, day: &PastDay, typical_error: f64) -> Vec<Feature> {
        let (usual, slots) = (self.usual(), self.latest.len());
        // After a gap in the history, the latest day says less.
        let gap = (day.date.civil() - self.latest_date.civil()).get_days();
        let latest = &self.latest * (1.0 / f64::from(gap.max(1)));
        let midnight = latest.mean_of_hours(23..24);
        let shape = usual.shape();
        let swing = &shape * (1.0 / (shape.size() + typical_error));
        let from_midnight = |life| Profile::by_hour(slots, |hour| midnight * fading(hour, life));
        let mut features = vec![
            (from_midnight(HALF_LIVES[0]), 0.7),
            (from_midnight(HALF_LIVES[1]), 0.1),
            (Profile::flat(slots, midnight), 0.1),
            (Profile::flat(slots, midnight - latest.mean_of_hours(0..3)), 0.0),
            (&swing * mean(&latest), 0.0),
            (&swing * midnight, 0.0),
        ];
        for (profile, priors) in [
            (&latest, [0.2, 0.2, 0.15]),
            (&(&self.last_days.profile - usual), [0.2, 0.1, 0.0]),
            (&(&self.last_weeks.profile - usual), [0.3, 0.25, 0.3]),
            (&self.kinds[kind(day)].profile, [0.4, 0.4, 0.3]),
            (&self.weekdays[day.weekday].profile, [0.1, 0.1, 0.0]),
        ] {
            features.extend(profile.parts().into_iter().zip(priors));
        }
        features.extend(shape.parts().into_iter().skip(1).map(|part| (part, 0.0)));
        features
    }

    /// The day after one that goes as `expected`: it starts where that ends, and reverts.
    pub fn day_after(&self, expected: &Profile) -> Profile {
        let mut normal = self.usual().clone();
        normal.approach(&self.last_weeks.profile, 0.5);
        let departure = expected - &normal;
        let lasting = PERSISTENCE * mean(&departure);
        let midnight = departure.mean_of_hours(23..24) - lasting;
        let left = |hour| PERSISTENCE + (1.0 - PERSISTENCE) * fading(hour, HALF_LIVES[0]);
        &normal + &Profile::by_hour(normal.len(), |hour| lasting + midnight * left(hour))
    }
}
