//! A value for each slot of an ordinary day, and its arithmetic.

use std::ops::{Add, Deref, Mul, Range, Sub};

const HOURS: f64 = 24.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Profile(Vec<f64>);

/// Zero for no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// Falls from 1 as `hours` pass, through one half at `half_life`.
pub fn fading(hours: f64, half_life: f64) -> f64 {
    half_life * half_life / (half_life * half_life + hours * hours)
}

impl Profile {
    pub fn flat(slots: usize, value: f64) -> Self {
        Self(vec![value; slots])
    }

    /// `value` of the hour at the middle of each slot.
    pub fn by_hour(slots: usize, value: impl Fn(f64) -> f64) -> Self {
        (0..slots).map(|slot| value((slot as f64 + 0.5) * HOURS / slots as f64)).collect()
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        self.iter().copied().map(change).collect()
    }

    pub fn zip(&self, other: &Self, join: impl Fn(f64, f64) -> f64) -> Self {
        self.iter().zip(other.iter()).map(|(&own, &other)| join(own, other)).collect()
    }

    /// Moves a `share` of the way to `target`.
    pub fn approach(&mut self, target: &Self, share: f64) {
        for (own, target) in self.0.iter_mut().zip(target.iter()) {
            *own += share * (target - *own);
        }
    }

    /// The mean absolute value.
    pub fn size(&self) -> f64 {
        mean(&self.map(f64::abs))
    }

    /// What is left without the mean.
    pub fn shape(&self) -> Self {
        let level = mean(self);
        self.map(|value| value - level)
    }

    /// The mean of the slots that those hours touch.
    pub fn mean_of_hours(&self, hours: Range<usize>) -> f64 {
        mean(&self[hours.start * self.len() / 24..(hours.end * self.len()).div_ceil(24)])
    }

    /// Averaged over the three hours on either side, the nearer counting more.
    pub fn smoothed(&self) -> Self {
        self.moving_mean(self.len() / 16).moving_mean(self.len() / 16)
    }

    /// The level, the broad shape and the detail, which add up to the profile. Each lasts from
    /// day to day in its own degree.
    pub fn parts(&self) -> [Self; 3] {
        let (level, smooth) = (mean(self), self.smoothed());
        [Self::flat(self.len(), level), smooth.map(|value| value - level), self - &smooth]
    }

    fn moving_mean(&self, radius: usize) -> Self {
        // Every slot takes its next neighbour at once, so that no sum waits for the one before.
        let mut sums = vec![0.0; self.len()];
        for step in 0..=2 * radius {
            let (to, from) = (radius.saturating_sub(step), step.saturating_sub(radius));
            sums[to..].iter_mut().zip(&self[from..]).for_each(|(sum, value)| *sum += value);
        }
        let around = |slot: usize| slot.saturating_sub(radius)..self.len().min(slot + radius + 1);
        sums.iter().enumerate().map(|(slot, sum)| sum / around(slot).len() as f64).collect()
    }
}

impl Deref for Profile {
    type Target = [f64];
    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl FromIterator<f64> for Profile {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Add for &Profile {
    type Output = Profile;
    fn add(self, other: Self) -> Profile {
        self.zip(other, Add::add)
    }
}

impl Sub for &Profile {
    type Output = Profile;
    fn sub(self, other: Self) -> Profile {
        self.zip(other, Sub::sub)
    }
}

impl Mul<f64> for &Profile {
    type Output = Profile;
    fn mul(self, factor: f64) -> Profile {
        self.map(|value| value * factor)
    }
}

/// A mean of profiles in which the older count less.
#[derive(Clone, Debug)]
pub struct Average {
    pub profile: Profile,
    count: f64,
    /// The least share that the latest profile gets.
    pace: f64,
}

impl Average {
    /// Starts as if it had seen `count` profiles like `start`.
    pub fn new(start: Profile, count: f64, pace: f64) -> Self {
        Self { profile: start, count, pace }
    }

    pub fn add(&mut self, latest: &Profile) {
        self.count += 1.0;
        self.profile.approach(latest, self.pace.max(1.0 / self.count));
    }
}
