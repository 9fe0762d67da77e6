//! The bid worker: contracts, prices, forecasts and bids.

#![deny(clippy::float_arithmetic)]

// Its inputs
pub mod bid;
pub mod bid_request;
pub mod contract;
pub mod prices;
pub mod situation_request;

// Its stage of the pass
pub mod price_alerts;

mod bidding;
mod evidence;
mod forecasts;
mod intraday;
mod reserve;
