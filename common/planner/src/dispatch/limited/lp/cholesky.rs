//! A symmetric matrix whose rows each reach back a known way, factored as L·D·Lᵀ in that space.

use super::band::{self, Member, inverse_pivot};
use crate::lanes::{LANES, Lanes, lane_by_lane_only};

/// A matrix whose rows have no more entries than this is kept as a [`band`].
const WIDEST_BAND: usize = 8;

/// Evaluates `$call` with the constant `$n` for the entries in a band's row.
macro_rules! for_band {
    ($entries:expr, $n:ident => $call:expr) => {
        for_band!($entries, $n => $call, 2 3 4 5 6 7 8)
    };
    ($entries:expr, $n:ident => $call:expr, $($count:literal)*) => {
        match $entries {
            $($count => {
                const $n: usize = $count;
                $call
            })*
            _ => unreachable!("no band is wider"),
        }
    };
}

#[derive(Debug)]
pub struct Skyline {
    /// The entries in each row, if it is a band.
    band: Option<usize>,
    /// Where each row starts in `entries`, and then where the last ends.
    starts: Vec<u32>,
    /// Each row, up to its diagonal. Once factored: L, with 1/D on the diagonal.
    entries: Vec<f64>,
}

impl Skyline {
    /// Each row has up to its width of entries before the diagonal. The widths repeat.
    pub fn new(widths: &[usize], repeats: usize) -> Self {
        let widest = widths.iter().copied().fold(1, usize::max);
        let band = Some(widest + 1).filter(|&entries| entries <= WIDEST_BAND);
        let mut starts = vec![band.map_or(0, |entries| entries * entries) as u32];
        for (row, &width) in widths.iter().cycle().take(widths.len() * repeats).enumerate() {
            starts.push(starts[row] + band.unwrap_or(width.min(row) + 1) as u32);
        }
        Self { band, entries: vec![0.0; starts[starts.len() - 1] as usize], starts }
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn clear(&mut self) {
        self.entries.fill(0.0);
    }

    /// A whole row of a dense matrix, up to its diagonal.
    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f64] {
        let end = self.starts[row + 1] as usize;
        &mut self.entries[end - 1 - row..end]
    }

    /// Adds to the entries `back` before the diagonal, in every `stride`th row from `first` on.
    #[inline(always)]
    pub fn add(&mut self, first: usize, stride: usize, back: usize, factor: f64, values: &[Lanes]) {
        let mut row = first;
        for values in values {
            for value in (*values * factor).0 {
                let Some(&end) = self.starts.get(row + 1) else { return };
                self.entries[end as usize - 1 - back] += value;
                row += stride;
            }
        }
    }

    /// `cancelled` is what has been taken from each diagonal already. It adds to the rounding error.
    #[inline(always)]
    pub fn factor(&mut self, cancelled: &[f64]) {
        if let Some(entries) = self.band {
            return for_band!(entries, N => band::factor::<N>(&mut self.entries));
        }
        for (at, bounds) in self.starts.windows(2).enumerate() {
            let (done, rest) = self.entries.split_at_mut(bounds[0] as usize);
            let (diagonal, row) =
                rest[..(bounds[1] - bounds[0]) as usize].split_last_mut().expect("a diagonal");
            let earlier = &self.starts[at - row.len()..=at];
            let mut pivot = *diagonal;
            for (column, bounds) in earlier.windows(2).enumerate().skip(1) {
                let end = bounds[1] as usize - 1;
                let shared = column.min(end - bounds[0] as usize);
                row[column] -= dot(&row[column - shared..column], &done[end - shared..end]);
            }
            for (entry, &end) in row.iter_mut().zip(&earlier[1..]) {
                let factor = *entry * done[end as usize - 1];
                pivot -= factor * *entry;
                *entry = factor;
            }
            *diagonal = inverse_pivot(pivot, *diagonal + cancelled.get(at).unwrap_or(&0.0));
        }
    }

    /// Solves in place.
    pub fn solve(&self, right: &mut [f64]) {
        if let Some(entries) = self.band {
            return for_band!(entries, N => band::solve::<N, _>(&self.entries, 0, right));
        }
        for (at, bounds) in self.starts.windows(2).enumerate() {
            let row = &self.entries[bounds[0] as usize..bounds[1] as usize - 1];
            right[at] -= dot(row, &right[at - row.len()..at]);
        }
        self.substitute_back(0, right, || {});
    }

    /// Solves for right sides that are zero before the row `first`. `right` is from that row on, and
    /// so is the answer.
    #[inline(always)]
    pub fn solve_from<M: Member>(&self, first: usize, right: &mut [M]) {
        if let Some(entries) = self.band {
            return for_band!(entries, N => band::solve::<N, _>(&self.entries, first, right));
        }
        for (at, bounds) in self.starts[first..].windows(2).enumerate() {
            let end = bounds[1] as usize - 1;
            let width = at.min(end - bounds[0] as usize);
            let mut left = right[at];
            for (&entry, &known) in
                self.entries[end - width..end].iter().zip(&right[at - width..at])
            {
                lane_by_lane_only();
                left = left - known * entry;
            }
            right[at] = left;
        }
        self.substitute_back(first, right, lane_by_lane_only);
    }

    #[inline(always)]
    fn substitute_back<M: Member>(&self, first: usize, right: &mut [M], in_each_turn: impl Fn()) {
        for (value, &end) in right.iter_mut().zip(&self.starts[first + 1..]) {
            in_each_turn();
            *value = *value * self.entries[end as usize - 1];
        }
        for (at, bounds) in self.starts[first..].windows(2).enumerate().rev() {
            let end = bounds[1] as usize - 1;
            let (width, known) = (at.min(end - bounds[0] as usize), right[at]);
            for (&entry, value) in
                self.entries[end - width..end].iter().zip(&mut right[at - width..at])
            {
                in_each_turn();
                *value = *value - known * entry;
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
        for (&a, &b) in a_lanes.iter().zip(b_lanes) {
            lane_by_lane_only();
            sums += Lanes(a) * Lanes(b);
        }
        sum = sums.sum();
    }
    a_rest.iter().zip(b_rest).fold(sum, |sum, (a, b)| sum + a * b)
}
