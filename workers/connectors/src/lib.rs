//! The programs that carry a pool's events to the world: commands to devices, alerts to people,
//! reviews to a model that puts them into words.
//!
//! They are subscribers like any other, and change a pool only by publishing inputs.

pub mod alerts;
mod backoff;
mod error;
mod feed;
pub mod gateway;
mod http;
pub mod narrator;
mod store;

pub use error::Error;
pub use feed::Place;
