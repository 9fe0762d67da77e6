//! Canonical traces: one format for what a run did, whether the run was an agent's or a proposal's.
//!
//! [`decode`] reads any of the forms, and [`audit`] holds an agent's claim against its own trace.
//! A trace is untrusted: whatever it does not plainly show counts as not done.

#![deny(clippy::float_arithmetic)]

mod audit;
mod codec;
mod completion;
mod error;
mod event;
mod history;
mod json;
mod linkage;
mod trace;

pub use audit::audit;
pub use codec::{Naming, decode};
pub use error::TraceError;
pub use event::*;
pub use history::history;
pub use json::Json;
pub use trace::Trace;
