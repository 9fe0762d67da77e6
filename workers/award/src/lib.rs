//! The award worker: what the fleet is to do, and what it can still do.

#![deny(clippy::float_arithmetic)]

// Its inputs
pub mod activation;
pub mod availability;
pub mod award;
pub mod power_forecast;
pub mod reserve_award;
pub mod trade;

// Its stages of the pass
pub mod days;
pub mod reserve_alert;
pub mod shortfall;

pub mod views;

mod causes;
mod changes;
mod cuts;
mod deals;
pub mod dispatch;
mod levels;
mod planning;
mod plant_alerts;
mod stale;
mod withdrawal;
