//! The words of vppflow: units, calendar, series, markets, messages, facts, state and its fold.
//!
//! Nothing here does I/O, reads a clock or uses a float.

#![deny(clippy::float_arithmetic)]

pub mod asset;
pub mod calendar;
pub mod digest;
pub mod id;
pub mod market;
pub mod number;
pub mod prices;
pub mod refusal;
pub mod segment;
pub mod series;
mod text;
pub mod time;
pub mod units;

pub use text::Malformed;
