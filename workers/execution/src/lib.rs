//! The execution worker: what units answer, and what they deliver.

#![deny(clippy::float_arithmetic)]

// Its inputs
pub mod execution;
pub mod receipt;
pub mod simulate;
pub mod telemetry;

// What the passing of time does
pub mod time_outs;
pub mod timers;

// Its stage of the pass
pub mod corrections;

pub mod views;

mod dead_band;
mod deratings;
mod levels;
mod outages;
mod released;
mod reports;
mod responses;
mod senders;
mod silence;
