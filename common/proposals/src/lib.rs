//! The life that bids, plans and changes share: create, check, wait, release, end.
//!
//! Each step reads a [`Draft`](vppflow_state::Draft), and records facts on it.

#![deny(clippy::float_arithmetic)]

pub mod commands;
mod life;
pub mod potential;
pub mod power_forecast;
pub mod reminders;

pub use life::*;
