//! The loop of a worker: read, decide, commit, fold. It is handed a
//! [`Machine`](vppflow_state::Machine), and knows no rule of the trade.
//!
//! `engine` is the loop's logic and does no I/O but to its `db`. `worker` runs it on JetStream
//! through `nats`, and `simulation` runs it on a model. `docs/protocols.md` gives the protocol.

mod archive;
pub mod audit;
pub mod backup;
mod config;
mod db;
mod engine;
mod error;
mod http;
mod inputs;
mod journal;
pub mod local;
mod members;
mod metrics;
mod nats;
pub mod readiness;
#[cfg(test)]
mod simulation;
mod skip;
mod status;
mod worker;

pub use config::WorkerConfig;
pub use error::Error;
pub use inputs::Inputs;
pub use skip::skip;
pub use status::{
    ArchiveStatus, NextInput, ShardStatus, Status, StorageStatus, WorkerStatus, status,
};
pub use worker::Worker;
