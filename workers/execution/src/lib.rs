//! The execution worker: what units answer, and what they deliver.

#![deny(clippy::float_arithmetic)]

// Its inputs
pub mod execution;
pub mod receipt;
pub mod simulate;

// What the passing of time does
pub mod time_outs;

pub mod views;

mod released;
mod reports;
