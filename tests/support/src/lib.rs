//! Runs the `vppflow` binary and real servers, for tests and benchmarks.

mod alertmanager;
mod cluster;
mod http;
mod leaf;
mod line;
mod needs;
mod process;
mod s3;
mod server;
mod units;
mod web;

pub use alertmanager::Alertmanager;
pub use cluster::node_settings;
pub use http::{Mock, Request};
pub use leaf::{HUB_SETTINGS, await_log, leaf_port, start_leaf};
pub use line::Line;
pub use needs::{
    Faketime, checkout, mosquitto, nats_server, program, python_with, shared, skip, succeeds,
};
pub use process::{Finished, Process, finish, run_lines, signal, vppflow};
pub use s3::S3;
pub use server::{PATIENCE, Server};
pub use units::Units;
pub use web::{Reply, WebClient};
