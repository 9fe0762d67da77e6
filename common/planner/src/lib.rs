//! Forecast, bid and dispatch optimisation. Floats live here and nowhere else.
//!
//! Every function gives the same bytes for the same arguments, on any number of threads. Nothing
//! that it returns is trusted: the safety chain checks it again in decimals.

pub mod bid;
pub mod dispatch;
mod float;
pub mod forecast;
mod lanes;
pub mod power_forecast;
pub mod reserve;
pub mod schedule;
pub mod sites;
mod whole;
