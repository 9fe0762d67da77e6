//! What a gateway shows to Prometheus, and whether it is healthy and ready.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use hyper::Response;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use vppflow_client::Client;
use vppflow_connector::server::{add, monitor};

use crate::readings::Readings;

/// The loop reports many times a second. After this long without, it is taken to have stopped.
const LOOP_SILENCE: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub(crate) struct Metrics {
    registry: Registry,
    readings: Arc<Readings>,
    looped: Mutex<Instant>,
    /// It has one once it has caught up with the pool.
    pub(crate) client: OnceLock<Client>,
    pub(crate) polls: Counter,
    pub(crate) polls_failed: Counter,
    pub(crate) writes: Counter,
    pub(crate) writes_failed: Counter,
    pub(crate) telemetry_dropped: Counter,
    pub(crate) telemetry_waiting: Gauge,
    pub(crate) broker_away: Gauge,
    pub(crate) resources: Gauge,
    nats_away: Gauge,
    answering: Gauge,
    faulted: Gauge,
}

impl Metrics {
    pub(crate) fn new(readings: Arc<Readings>) -> Self {
        let mut registry = Registry::with_prefix("vppflow_gateway");
        let to = &mut registry;
        Self {
            polls: add(to, "polls", "Polls of Modbus devices"),
            polls_failed: add(to, "polls_failed", "Those that gave no reading"),
            writes: add(to, "writes", "Set-points and fallbacks written to Modbus devices"),
            writes_failed: add(to, "writes_failed", "Those that the device did not take"),
            telemetry_dropped: add(to, "telemetry_dropped", "Messages that will never be sent"),
            telemetry_waiting: add(to, "telemetry_waiting", "Messages that wait on the disk"),
            broker_away: add(to, "broker_away", "1 if it has an MQTT broker and cannot use it"),
            resources: add(to, "resources", "The resources in its file"),
            nats_away: add(to, "nats_away", "1 if it is not connected to NATS, or is catching up"),
            answering: add(to, "resources_answering", "Those that give readings"),
            faulted: add(to, "resources_faulted", "Those that have a fault"),
            registry,
            readings,
            looped: Mutex::new(Instant::now()),
            client: OnceLock::new(),
        }
    }

    pub(crate) fn note_loop(&self) {
        *self.looped.lock().expect("a panic ends the gateway") = Instant::now();
    }

    pub(crate) fn respond(&self, path: &str) -> Response<String> {
        let (answering, faulted) = self.readings.counts();
        self.answering.set(answering as i64);
        self.faulted.set(faulted as i64);
        self.nats_away.set((!self.client.get().is_some_and(Client::is_connected)).into());
        monitor(path, &self.registry, self.unhealthy(), self.unready())
    }

    /// Why it should be restarted, if it should. NATS being away is no reason.
    fn unhealthy(&self) -> Option<&'static str> {
        let looped = *self.looped.lock().expect("a panic ends the gateway");
        (looped.elapsed() > LOOP_SILENCE).then_some("the loop has stopped")
    }

    fn unready(&self) -> Option<&'static str> {
        match self.client.get() {
            None => Some("it has not caught up with the pool"),
            Some(client) if !client.is_connected() => Some("it is not connected to NATS"),
            Some(_) => (self.broker_away.get() > 0).then_some("it is not connected to its broker"),
        }
    }
}
