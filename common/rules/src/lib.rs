//! The steps that several roles take: propose, plan again, release, review, settle, expire.
//!
//! Each reads a [`Draft`](vppflow_domain::draft::Draft) and records facts on it.

#![deny(clippy::float_arithmetic)]

pub mod alerts;
mod answers;
pub mod baselines;
pub mod bidding;
pub mod clock;
pub mod control;
mod cuts;
pub mod deadlines;
pub mod dispatch;
pub mod envelopes;
pub mod gateway;
pub mod halting;
pub mod inbox;
pub mod levels;
mod membership;
mod meters;
pub mod people;
pub mod planning;
mod potential;
mod proposing;
pub mod quorum;
pub mod reports;
pub mod review;
pub mod settlement;
mod shortfall;
pub mod statements;
mod timetable;
mod withdrawal;
