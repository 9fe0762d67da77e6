//! The metering worker: readings, baselines, settlements, reviews and the books.

#![deny(clippy::float_arithmetic)]

// Its inputs
pub mod adjustment;
pub mod closing;
pub mod metering;
pub mod site_readings;

// Its stages of the pass
pub mod days;

pub mod views;

mod baselines;
mod checks;
mod membership;
mod meters;
mod reserves;
mod review;
mod settlement;
mod statements;
