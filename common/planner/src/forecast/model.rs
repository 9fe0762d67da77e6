//! A regression of each day's prices on what was known before, refitted after every day.
//!
//! It walks through the history forecasting each day before it sees it, so that its errors are
//! those of real forecasts.

use super::PriceOutlook;
use super::drivers::Drivers;
use super::errors::{Errors, ODD_DAY};
use super::history::PastDay;
use super::memory::{Feature, Memory};
use super::profile::{Average, Profile};
use super::ridge::{Ridge, dot};

/// The times of day, evenly spaced from midnight to midnight, that have coefficients of their own.
const KNOTS: usize = 6;

/// How much a day counts beside the day after it.
const KEPT_DAILY: f64 = 0.995;

/// How many days of evidence the priors are worth.
const PRIOR_DAYS: f64 = 10.0;

/// How many whole days of evidence draw each knot toward the coefficients of the whole day.
const POOLING_DAYS: f64 = 15.0;

/// Huber's loss: past this many typical errors, an error counts by its size and not its square.
const HUBER: f64 = 2.0;

/// The share of last year's shape in the forecast, when a whole month of it is known.
const LAST_YEAR: f64 = 0.2;

#[derive(Clone, Debug)]
pub struct Model {
    pub lowest: f64,
    pub highest: f64,
    memory: Memory,
    drivers: Drivers,
    errors: Errors,
    knots: Vec<Ridge>,
}

/// The features of one day, slot by slot.
struct Design {
    values: Vec<f64>,
    priors: Vec<f64>,
}

impl Design {
    fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.priors.len())
    }
}

impl Model {
    /// One that knows only its first day.
    pub fn new(day: &PastDay, prices: &Profile) -> Self {
        let mut model = Self {
            lowest: f64::INFINITY,
            highest: f64::NEG_INFINITY,
            memory: Memory::new(day, prices),
            drivers: Drivers::new(day, prices.len()),
            errors: Errors::new(prices),
            knots: Vec::new(),
        };
        model.knots = vec![Ridge::new(model.design(day).priors.len()); KNOTS];
        model.widen_range(prices);
        model
    }

    /// The same, having also seen that prices can be as those.
    pub fn widened(&self, prices: &[Profile]) -> Self {
        let mut model = self.clone();
        prices.iter().for_each(|prices| model.widen_range(prices));
        model
    }

    /// The outlook for the day to forecast, whose intervals lie in `slots`.
    pub fn outlook(&self, day: &PastDay, a_year_ago: &[Profile], slots: &[usize]) -> PriceOutlook {
        let expected = self.predict(&self.design(day));
        let expected = self.within_range(&(&expected + &self.season(a_year_ago)));
        let (errors, day_after) = (self.errors.outcomes(), self.memory.day_after(&expected));
        let outcomes = |&slot: &usize| errors[slot].map(|error| expected[slot] + error);
        PriceOutlook {
            expected: slots.iter().map(|&slot| expected[slot]).collect(),
            outcomes: slots.iter().map(outcomes).collect(),
            day_after: slots.iter().map(|&slot| day_after[slot]).collect(),
        }
    }

    /// Recent days lag behind the sun, and last year's show where the shape is heading.
    fn season(&self, a_year_ago: &[Profile]) -> Profile {
        let usual = self.memory.usual();
        // The usual profile counts as one day, so that a few stray days do not stand for a season.
        let mut season = Average::new(usual.clone(), 1.0, 0.0);
        a_year_ago.iter().for_each(|prices| season.add(prices));
        &(&season.profile - usual).shape() * LAST_YEAR
    }

    fn design(&self, day: &PastDay) -> Design {
        let mut features: Vec<Feature> = self.memory.features(day, self.errors.typical());
        features.extend(self.drivers.features(day));
        let slots = self.memory.usual().len();
        let mut values = Vec::with_capacity(slots * features.len());
        for slot in 0..slots {
            values.extend(features.iter().map(|(profile, _)| profile[slot]));
        }
        Design { values, priors: features.iter().map(|&(_, prior)| prior).collect() }
    }

    fn predict(&self, design: &Design) -> Profile {
        let usual = self.memory.usual();
        let one_day = usual.len() as f64 * self.errors.typical();
        let mut whole_day = Ridge::new(design.priors.len());
        self.knots.iter().for_each(|knot| whole_day.absorb(knot));
        let pooled = whole_day.solve(&design.priors, |_| PRIOR_DAYS * one_day);
        let own: Vec<_> =
            self.knots.iter().map(|knot| knot.solve(&pooled, |_| POOLING_DAYS * one_day)).collect();
        let price = |(slot, row): (usize, &[f64])| {
            let shares = knots_of(slot, usual.len());
            usual[slot]
                + shares.map(|(knot, share)| share * dot(&own[knot], row)).iter().sum::<f64>()
        };
        design.rows().enumerate().map(price).collect()
    }

    pub fn learn(&mut self, day: &PastDay, prices: &Profile) {
        let design = self.design(day);
        let expected = self.within_range(&self.predict(&design));
        let error = prices - &expected;
        let credible = &expected + &self.errors.credible(&error);
        // Weights are relative to the errors of their time, or wild months would drown calm ones.
        let typical = self.errors.typical();
        let scale = typical.max(error.size() / ODD_DAY);
        let weights = error.map(|error| (HUBER * typical / error.abs()).min(1.0) / scale);
        let departure = prices - self.memory.usual();
        self.knots.iter_mut().for_each(|knot| knot.forget(KEPT_DAILY));
        for (slot, row) in design.rows().enumerate() {
            for (knot, share) in knots_of(slot, prices.len()) {
                self.knots[knot].observe(row, departure[slot], share * weights[slot]);
            }
        }
        self.drivers.learn(day, &(&credible - self.memory.usual()), &weights);
        self.memory.learn(day, &credible);
        self.errors.learn(error);
        self.widen_range(prices);
    }

    fn widen_range(&mut self, prices: &Profile) {
        self.lowest = prices.iter().copied().fold(self.lowest, f64::min);
        self.highest = prices.iter().copied().fold(self.highest, f64::max);
    }

    /// Prices rest on floors and caps that a linear model would pass.
    fn within_range(&self, prices: &Profile) -> Profile {
        prices.map(|price| price.max(self.lowest).min(self.highest))
    }
}

/// The knots on either side of a slot, and their shares in it.
fn knots_of(slot: usize, slots: usize) -> [(usize, f64); 2] {
    let place = (slot as f64 + 0.5) / slots as f64 * (KNOTS - 1) as f64;
    let (before, share) = (place as usize, place - (place as usize) as f64);
    [(before, 1.0 - share), (before + 1, share)]
}
