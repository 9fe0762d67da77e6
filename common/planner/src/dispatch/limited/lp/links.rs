//! B: how the parent's prices enter a block's rows, and so how those rows enter the parent's.

use std::ops::{Add, Mul, Sub};

use super::band::Member;
use super::cholesky::Skyline;
use crate::lanes::{LANES, Lanes, lane_by_lane_only};

/// Stands for zero in a right side, since subnormal numbers are slow.
const NEARLY_ZERO: Lanes = Lanes::all(1e-100);

/// The parent's price for interval t enters the row's member for t + `lag`.
#[derive(Debug)]
struct Link {
    row: usize,
    lag: usize,
    factors: Vec<Lanes>,
}

#[derive(Debug)]
pub struct Links {
    intervals: usize,
    /// The block's rows in each interval.
    rows: usize,
    links: Vec<Link>,
}

/// Sixteen right sides, which are solved for together so that their additions overlap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wide(Lanes, Lanes);

impl Links {
    pub fn new(intervals: usize, rows: usize) -> Self {
        Self { intervals, rows, links: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn clear(&mut self) {
        self.links.iter_mut().for_each(|link| link.factors.fill(Lanes::ZERO));
    }

    pub fn factors(&mut self, row: usize, lag: usize) -> &mut [Lanes] {
        let at =
            self.links.iter().position(|it| (it.row, it.lag) == (row, lag)).unwrap_or_else(|| {
                self.links.push(Link {
                    row,
                    lag,
                    factors: vec![Lanes::ZERO; self.intervals.div_ceil(LANES)],
                });
                self.links.len() - 1
            });
        &mut self.links[at].factors
    }

    /// Adds Bᵀ·`solution` to `sums`.
    #[inline(always)]
    pub fn pass_up(&self, solution: &[f64], sums: &mut [Lanes]) {
        for Link { row, lag, factors } in &self.links {
            for (t, solved) in
                solution[lag * self.rows + row..].iter().step_by(self.rows).enumerate()
            {
                sums[t / LANES].0[t % LANES] += factors[t / LANES].0[t % LANES] * solved;
            }
        }
    }

    /// Takes B·`prices` from `right`.
    #[inline(always)]
    pub fn pass_down(&self, prices: &[Lanes], right: &mut [f64]) {
        for Link { row, lag, factors } in &self.links {
            for (t, right) in
                right[lag * self.rows + row..].iter_mut().step_by(self.rows).enumerate()
            {
                *right -= factors[t / LANES].0[t % LANES] * prices[t / LANES].0[t % LANES];
            }
        }
    }

    /// Adds Bᵀ·M⁻¹·B to the lower triangle of `sums`, which is laid out row by row.
    #[inline(always)]
    pub fn add_complement(&self, matrix: &Skyline, sums: &mut [Lanes], space: &mut Vec<Wide>) {
        let Self { intervals, rows, ref links } = *self;
        let chunks = intervals.div_ceil(LANES);
        space.resize(space.len().max(intervals * rows), Wide::default());
        for first in (0..intervals).step_by(2 * LANES) {
            let solutions = &mut space[..(intervals - first) * rows];
            for solution in solutions.iter_mut() {
                lane_by_lane_only();
                *solution = Wide(NEARLY_ZERO, NEARLY_ZERO);
            }
            for Link { row, lag, factors } in links {
                for t in first..(first + 2 * LANES).min(intervals - lag) {
                    let Wide(low, high) = &mut solutions[(t + lag - first) * rows + row];
                    let half = if t - first < LANES { low } else { high };
                    half.0[t % LANES] = factors[t / LANES].0[t % LANES];
                }
            }
            matrix.solve_from(first * rows, solutions);
            for Link { row, lag, factors } in links {
                for t in first..intervals - lag {
                    lane_by_lane_only();
                    let Wide(low, high) =
                        solutions[(t + lag - first) * rows + row] * factors[t / LANES].0[t % LANES];
                    let sums = &mut sums[t * chunks + first / LANES..(t + 1) * chunks];
                    sums[0] += low;
                    if let Some(sum) = sums.get_mut(1) {
                        *sum += high;
                    }
                }
            }
        }
    }
}

impl Member for Wide {}

impl Add for Wide {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Wide {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul<f64> for Wide {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}
