//! How wrong the model was on days that it had not yet seen, and so how wrong it may be next.

use std::array;
use std::collections::VecDeque;
use std::sync::Arc;

use super::profile::{Average, Profile};
use super::{OUTCOMES, Outcomes, P50, P90};

/// How many days' errors are kept.
const KEPT_DAYS: usize = 60;

/// The share of the latest day in the typical error.
const PACE: f64 = 0.1;

/// The most that one odd day counts for, in typical errors.
pub const ODD_DAY: f64 = 3.0;

/// An error of more typical errors than this is an outlier.
const OUTLIER: f64 = 4.0;

/// The last place of a price: errors are never taken to be smaller.
const LEAST_ERROR: f64 = 0.001;

/// With no errors to go by, p90 is this share of the price level plus its swing above p50.
const FIRST_GUESS: f64 = 0.25;

#[derive(Clone, Debug)]
pub struct Errors {
    /// Of the last week, newest first.
    past: VecDeque<Arc<Profile>>,
    /// Each kept day's, divided by the spread that was expected of it.
    relative: VecDeque<Arc<Profile>>,
    /// The typical absolute error of each slot.
    spread: Average,
    first_guess: f64,
}

/// Student's t with two degrees of freedom, which needs no transcendental function, with its
/// p90 at 1.
pub fn heavy_tailed() -> Outcomes {
    let quantile = |rank: usize| {
        let share = (rank as f64 + 0.5) / OUTCOMES as f64;
        (share - 0.5) / (share * (1.0 - share)).sqrt()
    };
    array::from_fn(|rank| quantile(rank) / quantile(P90))
}

impl Errors {
    pub fn new(first_prices: &Profile) -> Self {
        let first_guess =
            (FIRST_GUESS * (first_prices.size() + first_prices.shape().size())).max(LEAST_ERROR);
        Self {
            past: VecDeque::new(),
            relative: VecDeque::new(),
            spread: Average::new(Profile::flat(first_prices.len(), first_guess), 0.0, PACE),
            first_guess,
        }
    }

    /// The mean absolute error of late.
    pub fn typical(&self) -> f64 {
        self.spread.profile.size().max(LEAST_ERROR)
    }

    /// `error` without its outliers. One that repeats the day or the week before is a pattern.
    pub fn credible(&self, error: &Profile) -> Profile {
        self.bounded(error, OUTLIER * self.typical())
    }

    pub fn learn(&mut self, error: Profile) {
        let spread = self.expected_spread();
        let size = error.size().max(LEAST_ERROR);
        let counted = self.bounded(&error, OUTLIER * ODD_DAY * self.typical()).map(f64::abs);
        let before = self.past.front().map_or(size, |it| it.size());
        let damping = (before.max(ODD_DAY * self.typical()) / size).min(1.0);
        self.spread.add(&(&counted.smoothed() * damping));
        // The first error had only a guess to be measured against.
        let spread = if self.past.is_empty() { self.expected_spread() } else { spread };
        self.relative.push_front(error.zip(&spread, |error, spread| error / spread).into());
        self.past.push_front(error.into());
        self.relative.truncate(KEPT_DAYS);
        self.past.truncate(7);
    }

    /// For each slot, the errors of it and of the hour on either side, scaled to today's spread.
    /// The first guess counts as one further day. Their median is taken off: it is mostly noise.
    pub fn outcomes(&self) -> Vec<Outcomes> {
        let (spread, guess) = (self.expected_spread(), heavy_tailed());
        let (slots, doubt) = (spread.len(), 1.0 / (self.relative.len() + 1) as f64);
        let outcomes = |slot: usize| {
            let near = slot.saturating_sub(slots / 24)..slots.min(slot + slots / 24 + 1);
            let mut seen: Vec<f64> =
                self.relative.iter().flat_map(|day| &day[near.clone()]).copied().collect();
            seen.sort_unstable_by(f64::total_cmp);
            let seen = |rank: usize| {
                seen.get((2 * rank + 1) * seen.len() / (2 * OUTCOMES)).copied().unwrap_or(0.0)
            };
            array::from_fn(|rank| {
                (1.0 - doubt) * (seen(rank) - seen(P50)) * spread[slot]
                    + doubt * self.first_guess * guess[rank]
            })
        };
        (0..slots).map(outcomes).collect()
    }

    fn expected_spread(&self) -> Profile {
        let typical = self.typical();
        self.spread.profile.map(|own| 0.5 * (own + typical))
    }

    fn bounded(&self, error: &Profile, bound: f64) -> Profile {
        let bounded = |(slot, error): (usize, &f64)| {
            let seen =
                |days_ago: usize| self.past.get(days_ago - 1).map_or(0.0, |day| day[slot].abs());
            let bound = bound.max(seen(1)).max(seen(7));
            error.max(-bound).min(bound)
        };
        error.iter().enumerate().map(bounded).collect()
    }
}
