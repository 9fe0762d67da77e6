//! The bid role: the pure handlers of contracts, prices, forecasts and bids.

pub mod bid;
pub mod bid_request;
pub mod contract;
mod evidence;
pub mod prices;
pub mod situation_request;
