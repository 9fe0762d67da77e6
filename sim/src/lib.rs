//! The simulated exchange, and what plays inputs through the pipeline: scripts, the demo and the
//! backtest.

pub mod backtest;
pub mod demo;
pub mod desk;
mod error;
mod exchange;
pub mod history;
pub mod link;
pub mod live;
pub mod problem;
pub mod script;
pub mod timetable;
mod weather;

pub use error::Error;
