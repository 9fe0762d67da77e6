//! The words of vppflow: units, calendar, series, markets, and the messages that are made of them.
//!
//! Nothing here does I/O, reads a clock or uses a float.

#![deny(clippy::float_arithmetic)]

pub mod auction;
pub mod baseline;
pub mod by_product;
pub mod calendar;
mod check;
pub mod commitment;
pub mod connection;
pub mod digest;
pub mod envelope;
pub mod event;
pub mod evidence;
pub mod figure;
pub mod id;
pub mod input;
pub mod kind;
pub mod limits;
pub mod market;
pub mod members;
pub mod narration;
pub mod number;
pub mod output;
pub mod own_use;
pub mod owner_terms;
pub mod power_forecast;
pub mod prices;
pub mod product;
pub mod proposal;
mod proposal_kind;
pub mod reason;
pub mod refusal;
pub mod reserve;
pub mod resource;
pub mod segment;
pub mod series;
pub mod settings;
pub mod settlement;
pub mod signature;
pub mod statement;
mod text;
pub mod time;
pub mod units;

pub use text::Malformed;
