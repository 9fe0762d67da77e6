//! What the gateway, the alert forwarder and the narrator share: a durable feed of events, a small
//! database, and HTTP.

pub mod backoff;
pub mod db;
mod error;
pub mod feed;
pub mod http;
pub mod server;

pub use error::Error;
pub use feed::Place;
