//! What the gateway, the alert forwarder and the narrator share: a durable feed of events, a small
//! database, and HTTP.

pub mod backoff;
mod error;
pub mod feed;
pub mod http;
pub mod store;

pub use error::Error;
pub use feed::Place;
