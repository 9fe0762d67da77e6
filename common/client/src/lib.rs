//! What an outsider does with vppflow on NATS: publish inputs, await their results, ask for views
//! and watch events.

mod connection;
mod error;
mod halt;
mod inputs;
mod pools;
mod publish;
mod query;
mod send;
mod services;
mod watch;
pub mod wire;

pub use connection::Connection;
pub use error::Error;
pub use halt::{HaltListener, HaltPatience, HaltReport, Heard, Journal, UnitState};
pub use inputs::{Inputs, StoredInput};
pub use services::{Service, ServiceStatus};
pub use watch::{Progress, Received, Start, Watch, Watcher};

/// A connection to the servers. It reconnects without end, and its clones share one socket.
#[derive(Clone, Debug)]
pub struct Client {
    link: wire::Link,
    is_a_console: bool,
}

impl From<wire::Link> for Client {
    fn from(link: wire::Link) -> Self {
        Self { link, is_a_console: false }
    }
}

impl Client {
    /// Fails at once if no server answers, or none takes the credentials.
    pub async fn connect(connection: &Connection) -> Result<Self, Error> {
        Ok(wire::Link::open(connection, "vppflow client").await?.into())
    }

    /// The same, for a console. It publishes the kinds that machines send unsigned as in
    /// `award@console`, which is all that its NATS user may do, and a live pool takes those only signed.
    pub fn for_a_console(self) -> Self {
        Self { is_a_console: true, ..self }
    }

    /// False while it is reconnecting.
    pub fn is_connected(&self) -> bool {
        self.link.is_connected()
    }
}
