//! What a forwarder shows to Prometheus, and whether it is ready.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::task::JoinSet;
use vppflow_client::Client;
use vppflow_connector::Error;
use vppflow_connector::server::{self, add};

#[derive(Debug)]
pub struct Metrics {
    registry: Registry,
    /// It has one once it has caught up.
    pub(crate) client: OnceLock<Client>,
    requests: Counter,
    requests_failed: Counter,
    receiver_failing: Gauge,
    nats_away: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("vppflow_forwarder");
        let to = &mut registry;
        Self {
            requests: add(to, "requests", "Requests to its receiver"),
            requests_failed: add(to, "requests_failed", "Those that the receiver did not take"),
            receiver_failing: add(to, "receiver_failing", "1 if the last one failed"),
            nats_away: add(to, "nats_away", "1 if it is not connected to NATS, or is catching up"),
            client: OnceLock::new(),
            registry,
        }
    }
}

impl Metrics {
    /// Serves `/metrics`, `/healthz` and `/readyz` until the task is dropped, and gives where.
    pub async fn serve(
        self: Arc<Self>,
        address: SocketAddr,
    ) -> Result<(SocketAddr, JoinSet<()>), Error> {
        let listener = server::bind(address, "--metrics").await?;
        let address = listener.local_addr().unwrap_or(address);
        let task = server::serve(listener, move |request| {
            self.nats_away.set((!self.client.get().is_some_and(Client::is_connected)).into());
            server::monitor(request.uri().path(), &self.registry, None, self.unready())
        });
        Ok((address, JoinSet::from_iter([task])))
    }

    pub(crate) fn count_request(&self, has_failed: bool) {
        self.requests.inc();
        self.requests_failed.inc_by(has_failed.into());
        self.receiver_failing.set(has_failed.into());
    }

    fn unready(&self) -> Option<&'static str> {
        match self.client.get() {
            None => Some("it has not caught up with the alerts"),
            Some(client) if !client.is_connected() => Some("it is not connected to NATS"),
            Some(_) => (self.receiver_failing.get() > 0).then_some("its receiver takes no alerts"),
        }
    }
}
