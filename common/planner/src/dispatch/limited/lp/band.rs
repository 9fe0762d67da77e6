//! L·D·Lᵀ for a narrow band. Its width is a constant here, so the rows at hand stay in registers.
//!
//! A row has N entries, and ends with its diagonal. N rows of zeros come before the first.

use std::ops::{Add, Mul, Sub};

use crate::lanes::lane_by_lane_only;

/// A pivot below this share of its diagonal is rounding error. Its row then says nothing that the
/// earlier ones do not, and is left out.
const SMALLEST_PIVOT: f64 = 1e-15;

/// One right side's member for a row, or those of several.
pub trait Member:
    Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<f64, Output = Self>
{
}

impl Member for f64 {}

#[inline(always)]
pub fn inverse_pivot(pivot: f64, diagonal: f64) -> f64 {
    if pivot > SMALLEST_PIVOT * diagonal.abs() { 1.0 / pivot } else { 0.0 }
}

pub fn factor<const N: usize>(entries: &mut [f64]) {
    let rows = entries.as_chunks_mut::<N>().0;
    for last in N..rows.len() {
        let window: &mut [[f64; N]; N] = rows[..=last].last_chunk_mut().expect("zeros come first");
        let (mut row, mut factors) = (window[N - 1], [0.0; N]);
        let mut pivot = row[N - 1];
        for column in 0..N - 1 {
            for earlier in 0..column {
                row[column] -= row[earlier] * window[column][N - 1 - column + earlier];
            }
            factors[column] = row[column] * window[column][N - 1];
            pivot -= factors[column] * row[column];
        }
        factors[N - 1] = inverse_pivot(pivot, row[N - 1]);
        window[N - 1] = factors;
    }
}

/// `right` is from the row `first` on, and zero before it.
#[inline(always)]
pub fn solve<const N: usize, M: Member>(entries: &[f64], first: usize, right: &mut [M]) {
    let rows = &entries.as_chunks::<N>().0[N + first..];
    let mut known = [M::default(); N];
    for (row, value) in rows.iter().zip(right.iter_mut()) {
        lane_by_lane_only();
        known[N - 1] = *value;
        for column in 0..N - 1 {
            known[N - 1] = known[N - 1] - known[column] * row[column];
            known[column] = known[column + 1];
        }
        *value = known[N - 1];
    }
    let mut owed = [M::default(); N];
    for (row, value) in rows.iter().zip(right).rev() {
        lane_by_lane_only();
        let solved = *value * row[N - 1] - owed[N - 1];
        for column in (1..N).rev() {
            owed[column] = owed[column - 1] + solved * row[column - 1];
        }
        *value = solved;
    }
}
