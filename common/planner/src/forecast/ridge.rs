//! Weighted least squares that takes in one day at a time.

/// The normal equations of a regression.
#[derive(Clone, Debug)]
pub struct Ridge {
    /// The lower triangle of Σ weight · x·xᵀ, row by row.
    gram: Vec<f64>,
    /// Σ weight · x · y.
    moments: Vec<f64>,
}

/// A pivot below this share of its diagonal is rounding noise, and its feature is left out.
const LEAST_PIVOT: f64 = 1e-12;

const fn row_start(row: usize) -> usize {
    row * (row + 1) / 2
}

pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

fn add_scaled(sums: &mut [f64], values: &[f64], factor: f64) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

impl Ridge {
    pub fn new(features: usize) -> Self {
        Self { gram: vec![0.0; row_start(features)], moments: vec![0.0; features] }
    }

    pub fn observe(&mut self, features: &[f64], target: f64, weight: f64) {
        for (row, feature) in features.iter().enumerate() {
            add_scaled(&mut self.gram[row_start(row)..], &features[..=row], weight * feature);
        }
        add_scaled(&mut self.moments, features, weight * target);
    }

    /// Takes in all that `other` has observed.
    pub fn absorb(&mut self, other: &Self) {
        add_scaled(&mut self.gram, &other.gram, 1.0);
        add_scaled(&mut self.moments, &other.moments, 1.0);
    }

    /// Makes all that was observed so far count `kept` times as much.
    pub fn forget(&mut self, kept: f64) {
        self.gram.iter_mut().chain(&mut self.moments).for_each(|sum| *sum *= kept);
    }

    /// The coefficients, each drawn toward its `prior` by `pull` of its feature's sum of squares.
    pub fn solve(&self, prior: &[f64], pull: impl Fn(f64) -> f64) -> Vec<f64> {
        let (mut lower, mut solution) = (self.gram.clone(), self.moments.clone());
        let mut inverse_pivots = vec![0.0; prior.len()];
        // Cholesky's factorisation, with the forward substitution on the way.
        for row in 0..prior.len() {
            let (above, own) = lower.split_at_mut(row_start(row));
            for column in 0..row {
                let known = dot(&own[..column], &above[row_start(column)..]);
                own[column] = (own[column] - known) * inverse_pivots[column];
            }
            let penalty = pull(own[row]);
            let pivot = own[row] + penalty - dot(&own[..row], &own[..row]);
            if pivot > LEAST_PIVOT * own[row] {
                inverse_pivots[row] = 1.0 / pivot.sqrt();
            }
            let rest = solution[row] + penalty * prior[row] - dot(&own[..row], &solution);
            solution[row] = rest * inverse_pivots[row];
        }
        for row in (0..prior.len()).rev() {
            solution[row] *= inverse_pivots[row];
            let found = solution[row];
            add_scaled(&mut solution[..row], &lower[row_start(row)..], -found);
        }
        solution
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(values: Vec<f64>) -> Vec<f64> {
        values.iter().map(|value| (value * 1e9).round() / 1e9).collect()
    }

    #[test]
    fn finds_a_plane_and_leaves_out_a_feature_that_repeats_another() {
        let mut ridge = Ridge::new(4);
        for (x, y) in [(0.0, 1.0), (1.0, 3.0), (2.0, -1.0), (5.0, 4.0)] {
            ridge.observe(&[1.0, x, x, y], 7.0 + 2.0 * x - 3.0 * y, 1.0 + x);
        }
        assert_eq!(rounded(ridge.solve(&[0.0; 4], |_| 0.0)), [7.0, 2.0, 0.0, -3.0]);
    }

    #[test]
    fn a_pull_as_strong_as_the_evidence_goes_half_way_to_the_prior() {
        let mut ridge = Ridge::new(1);
        ridge.observe(&[2.0], 20.0, 1.0);
        assert_eq!(rounded(ridge.solve(&[4.0], |squares| squares)), [7.0]);
    }
}
