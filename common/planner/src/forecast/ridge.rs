//! Weighted least squares that takes in one day at a time.

use multiversion::multiversion;

use crate::lanes::{LANES, Lanes};

/// The normal equations of a regression.
#[derive(Clone, Debug)]
pub struct Ridge {
    features: usize,
    /// The lower triangle of Σ weight · x·xᵀ and, as one more row, Σ weight · y·xᵀ. It is kept
    /// column by column, in blocks of rows. What a block has above the diagonal means nothing.
    sums: Vec<Lanes>,
}

/// A pivot below this share of its diagonal is rounding noise, and its feature is left out.
const LEAST_PIVOT: f64 = 1e-12;

pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// How many blocks a column has.
const fn blocks(features: usize) -> usize {
    features / LANES + 1
}

impl Ridge {
    pub fn new(features: usize) -> Self {
        Self { features, sums: vec![Lanes::ZERO; features * blocks(features)] }
    }

    pub fn observe(&mut self, features: &[f64], target: f64, weight: f64) {
        observe(&mut self.sums, features, target, weight);
    }

    /// Takes in all that `other` has observed.
    pub fn absorb(&mut self, other: &Self) {
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, &more)| *sum += more);
    }

    /// Makes all that was observed so far count `kept` times as much.
    pub fn forget(&mut self, kept: f64) {
        self.sums.iter_mut().for_each(|sum| *sum = *sum * kept);
    }

    /// The coefficients, each drawn toward its `prior` by `pull` of its feature's sum of squares.
    pub fn solve(&self, prior: &[f64], pull: impl Fn(f64) -> f64) -> Vec<f64> {
        let (mut lower, last) = (self.sums.clone(), self.features);
        let mut least_pivots = Vec::with_capacity(last);
        for (at, (column, prior)) in lower.chunks_mut(blocks(last)).zip(prior).enumerate() {
            let squares = entry(column, at);
            column[at / LANES].0[at % LANES] += pull(squares);
            column[last / LANES].0[last % LANES] += pull(squares) * prior;
            least_pivots.push(LEAST_PIVOT * squares);
        }
        let inverse_pivots = factor(&mut lower, &least_pivots);
        let mut solution = vec![0.0; last];
        for (at, column) in lower.chunks(blocks(last)).enumerate().rev() {
            let less_known = |rest, row| rest - solution[row] * entry(column, row);
            let rest = (at + 1..last).rev().fold(entry(column, last), less_known);
            solution[at] = rest * inverse_pivots[at];
        }
        solution
    }
}

#[inline(always)]
fn entry(column: &[Lanes], row: usize) -> f64 {
    column[row / LANES].0[row % LANES]
}

// A forecast spends most of its time in these two, so each is compiled for every instruction set.

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn observe(sums: &mut [Lanes], features: &[f64], target: f64, weight: f64) {
    let blocks = blocks(features.len());
    for block in 0..blocks {
        let rows = &features[block * LANES..];
        let rows = match rows.first_chunk() {
            Some(&whole) => whole,
            None => std::array::from_fn(|lane| rows.get(lane).copied().unwrap_or(target)),
        };
        let weighted = Lanes(rows) * weight;
        for (column, &feature) in features.iter().enumerate().take((block + 1) * LANES) {
            sums[column * blocks + block] += weighted * feature;
        }
    }
}

/// Cholesky's factorisation in place, which on the last row is the forward substitution. Gives the
/// inverse of each pivot, or zero for one that is not above its least.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn factor(lower: &mut [Lanes], least_pivots: &[f64]) -> Vec<f64> {
    let (blocks, mut inverses) = (blocks(least_pivots.len()), vec![0.0; least_pivots.len()]);
    for (at, &least) in least_pivots.iter().enumerate() {
        let (earlier, own) = lower.split_at_mut(at * blocks);
        for block in at / LANES..blocks {
            let mut known = Lanes::ZERO;
            for first in (0..at).map(|column| column * blocks) {
                known += earlier[first + block] * entry(&earlier[first..], at);
            }
            own[block] -= known;
        }
        if entry(own, at) > least {
            inverses[at] = 1.0 / entry(own, at).sqrt();
        }
        for block in &mut own[..blocks] {
            *block = *block * inverses[at];
        }
    }
    inverses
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
