//! The words of vppflow: units, calendar, series, markets, messages, facts, state and its fold.
//!
//! Nothing here does I/O, reads a clock or uses a float.

#![deny(clippy::float_arithmetic)]

pub mod asset;
pub mod baseline;
pub mod calendar;
pub mod decision;
pub mod digest;
pub mod draft;
pub mod envelope;
pub mod event;
pub mod evidence;
pub mod fact;
pub mod figure;
pub mod id;
pub mod input;
pub mod kind;
pub mod limits;
pub mod machine;
pub mod market;
pub mod members;
pub mod narration;
pub mod number;
pub mod output;
pub mod prices;
pub mod proposal;
pub mod refusal;
pub mod resource;
pub mod segment;
pub mod series;
pub mod settings;
pub mod settlement;
pub mod signature;
pub mod state;
pub mod statement;
mod text;
pub mod time;
pub mod units;
pub mod view;

pub use text::Malformed;
