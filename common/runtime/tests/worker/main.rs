//! Workers and clients on a real nats-server.

/// The rig on that server configuration. Without a server, the test is skipped.
macro_rules! rig {
    ($($config:expr)?) => {
        match vppflow_test_support::nats_server() {
            Some(program) => crate::rig::Rig::start(program, concat!($($config)?)).await,
            None => return,
        }
    };
}

mod access;
mod client;
mod deciding;
mod faults;
mod refusals;
mod rig;
#[cfg(unix)]
mod script;
mod sharing;
mod slow_lines;
#[cfg(unix)]
mod stalls;
mod toy;
