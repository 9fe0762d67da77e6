//! Runs the `vppflow` binary and real servers, for tests and benchmarks.

mod needs;
mod process;
mod server;

pub use needs::{checkout, nats_server, shared, skip};
pub use process::{Finished, Process, finish, run_lines, vppflow};
pub use server::{PATIENCE, Server};
