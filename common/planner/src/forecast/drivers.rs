//! Forecasts of load, wind and the like, boiled down to the change of price that they imply.

use super::history::PastDay;
use super::memory::{Feature, USUAL_PACE};
use super::profile::{Average, Profile, mean};
use super::ridge::Ridge;

/// How much a day counts beside the day after it.
const KEPT_DAILY: f64 = 0.98;

/// How many days of evidence it takes for a driver to get half its weight.
const DOUBT_DAYS: f64 = 3.0;

#[derive(Clone, Debug)]
pub struct Drivers {
    usual: Vec<Option<Average>>,
    /// How each departed from its usual profile on the latest day.
    latest: Vec<Profile>,
    ridge: Ridge,
    days: f64,
    none: Profile,
}

impl Drivers {
    pub fn new(first: &PastDay, slots: usize) -> Self {
        let (count, none) = (first.drivers.len(), Profile::flat(slots, 0.0));
        let mut drivers = Self {
            usual: vec![None; count],
            latest: Vec::new(),
            ridge: Ridge::new(count),
            days: 0.0,
            none,
        };
        drivers.remember(first);
        drivers
    }

    /// The departure from the usual prices that the drivers imply for `day`, and for the latest
    /// day, whose departure is no news in so far as they explain it.
    pub fn features(&self, day: &PastDay) -> Vec<Feature> {
        if self.usual.is_empty() {
            return Vec::new();
        }
        // Drivers come in any unit, so each one's penalty is relative to its own variance.
        let doubt = DOUBT_DAYS / self.days.max(1.0);
        let weights = self.ridge.solve(&vec![0.0; self.usual.len()], |squares| doubt * squares);
        let implied = |departures: &[Profile]| {
            let add = |sum: Profile, (departure, &weight)| {
                &sum + &Profile::map(departure, |x| x * weight)
            };
            departures.iter().zip(&weights).fold(self.none.clone(), add)
        };
        let parts = implied(&self.departures(day)).parts().map(|part| (part, 0.8));
        let latest = implied(&self.latest);
        parts.into_iter().chain([(latest, -0.2)]).collect()
    }

    /// `departure` is that of the day's prices from the usual ones.
    pub fn learn(&mut self, day: &PastDay, departure: &Profile, weights: &Profile) {
        // A day's level is one observation and not one for each slot, so it counts for less.
        let damped = |profile: &Profile| {
            let level = mean(profile);
            profile.map(|value| value - 0.5 * level)
        };
        let (drivers, target): (Vec<_>, _) =
            (self.departures(day).iter().map(damped).collect(), damped(departure));
        self.ridge.forget(KEPT_DAILY);
        self.days = KEPT_DAILY * self.days + f64::from(day.drivers.iter().any(Option::is_some));
        for slot in 0..target.len() {
            let row: Vec<f64> = drivers.iter().map(|driver| driver[slot]).collect();
            self.ridge.observe(&row, target[slot], weights[slot]);
        }
        self.remember(day);
    }

    fn remember(&mut self, day: &PastDay) {
        for (usual, values) in self.usual.iter_mut().zip(&day.drivers) {
            if let Some(values) = values {
                usual
                    .get_or_insert_with(|| Average::new(values.clone(), 0.0, USUAL_PACE))
                    .add(values);
            }
        }
        self.latest = self.departures(day);
    }

    /// A driver that is missing counts as usual.
    fn departures(&self, day: &PastDay) -> Vec<Profile> {
        let departure = |known: (&Option<Profile>, &Option<Average>)| match known {
            (Some(values), Some(usual)) => values - &usual.profile,
            _ => self.none.clone(),
        };
        day.drivers.iter().zip(&self.usual).map(departure).collect()
    }
}
