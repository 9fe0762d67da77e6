//! A symmetric matrix whose rows each reach back a known way, factored as L·D·Lᵀ in that space.

use std::ops::{Mul, SubAssign};

use crate::lanes::{LANES, Lanes};

/// A pivot below this share of its diagonal is rounding error. Its row then says nothing that the
/// earlier ones do not, and is left out.
const SMALLEST_PIVOT: f64 = 1e-15;

#[derive(Debug)]
pub struct Skyline {
    /// Where each row starts in `entries`, and then where the last ends.
    starts: Vec<u32>,
    /// Each row, up to its diagonal. Once factored: L, with 1/D on the diagonal.
    entries: Vec<f64>,
}

impl Skyline {
    /// Each row has up to its width of entries before the diagonal.
    pub fn new(widths: impl Iterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        for (row, width) in widths.enumerate() {
            starts.push(starts[row] + width.min(row) as u32 + 1);
        }
        Self { entries: vec![0.0; starts[starts.len() - 1] as usize], starts }
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn clear(&mut self) {
        self.entries.fill(0.0);
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    /// Adds to the entries `back` before the diagonal, in every `stride`th row from `first` on.
    #[inline(always)]
    pub fn add(
        &mut self,
        first: usize,
        stride: usize,
        back: usize,
        values: impl Iterator<Item = f64>,
    ) {
        let mut row = first;
        for value in values {
            let Some(&end) = self.starts.get(row + 1) else { break };
            self.entries[end as usize - 1 - back] += value;
            row += stride;
        }
    }

    /// `cancelled` is what has been taken from each diagonal already. It adds to the rounding error.
    #[inline(always)]
    pub fn factor(&mut self, cancelled: &[f64]) {
        for (at, bounds) in self.starts.windows(2).enumerate() {
            let (done, rest) = self.entries.split_at_mut(bounds[0] as usize);
            let (diagonal, row) =
                rest[..(bounds[1] - bounds[0]) as usize].split_last_mut().expect("a diagonal");
            let earlier = &self.starts[at - row.len()..=at];
            for (column, bounds) in earlier.windows(2).enumerate().skip(1) {
                let end = bounds[1] as usize - 1;
                let shared = column.min(end - bounds[0] as usize);
                row[column] -= dot(&row[column - shared..column], &done[end - shared..end]);
            }
            let mut pivot = *diagonal;
            for (entry, &end) in row.iter_mut().zip(&earlier[1..]) {
                let factor = *entry * done[end as usize - 1];
                pivot -= factor * *entry;
                *entry = factor;
            }
            let scale = *diagonal + cancelled.get(at).unwrap_or(&0.0);
            *diagonal = if pivot > SMALLEST_PIVOT * scale.abs() { 1.0 / pivot } else { 0.0 };
        }
    }

    /// Solves in place.
    #[inline(always)]
    pub fn solve(&self, right: &mut [f64]) {
        for (at, bounds) in self.starts.windows(2).enumerate() {
            let row = &self.entries[bounds[0] as usize..bounds[1] as usize - 1];
            right[at] -= dot(row, &right[at - row.len()..at]);
        }
        self.substitute_back(0, right);
    }

    /// Solves for a right side that is zero before the row `first`. `right` is from that row on, and
    /// so is the answer.
    #[inline(always)]
    pub fn solve_from<V: Copy + SubAssign + Mul<f64, Output = V>>(
        &self,
        first: usize,
        right: &mut [V],
    ) {
        for (at, bounds) in self.starts[first..].windows(2).enumerate() {
            let end = bounds[1] as usize - 1;
            let width = at.min(end - bounds[0] as usize);
            let mut left = right[at];
            for (&entry, &known) in
                self.entries[end - width..end].iter().zip(&right[at - width..at])
            {
                left -= known * entry;
            }
            right[at] = left;
        }
        self.substitute_back(first, right);
    }

    #[inline(always)]
    fn substitute_back<V: Copy + SubAssign + Mul<f64, Output = V>>(
        &self,
        first: usize,
        right: &mut [V],
    ) {
        for (value, &end) in right.iter_mut().zip(&self.starts[first + 1..]) {
            *value = *value * self.entries[end as usize - 1];
        }
        for (at, bounds) in self.starts[first..].windows(2).enumerate().rev() {
            let end = bounds[1] as usize - 1;
            let (width, known) = (at.min(end - bounds[0] as usize), right[at]);
            for (&entry, value) in
                self.entries[end - width..end].iter().zip(&mut right[at - width..at])
            {
                *value -= known * entry;
            }
        }
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_lanes, a_rest), (b_lanes, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sum = 0.0;
    if !a_lanes.is_empty() {
        let mut sums = Lanes::ZERO;
        a_lanes.iter().zip(b_lanes).for_each(|(&a, &b)| sums += Lanes(a) * Lanes(b));
        sum = sums.sum();
    }
    a_rest.iter().zip(b_rest).fold(sum, |sum, (a, b)| sum + a * b)
}
