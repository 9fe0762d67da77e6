//! What a worker shows to Prometheus, and whether it is healthy and ready.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use vppflow_domain::kind::Role;

use crate::journal::Outcome;

/// The loop reports every second. After this long without, it is taken to have stopped.
const LOOP_SILENCE: Duration = Duration::from_secs(15);

type By<const LABELS: usize, M> = Family<[(&'static str, String); LABELS], M>;

/// Why a worker decided an input that was not its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cover {
    Unstaffed,
    Unclaimed,
    Stuck,
}

#[derive(Debug)]
pub(crate) struct Metrics {
    registry: Registry,
    pub(crate) decided: Counter,
    pub(crate) folded: Counter,
    pub(crate) overtaken: Counter,
    pub(crate) restored: Counter,
    pub(crate) archive_failing: Gauge,
    pub(crate) queries: Counter,
    covers: By<2, Counter>,
    batches: By<1, Counter>,
    commit_seconds: Histogram,
    pub(crate) workers: Gauge,
    pub(crate) unstaffed: By<1, Gauge>,
    pub(crate) shard_ready: By<1, Gauge>,
    pub(crate) shard_owned: By<1, Gauge>,
    pub(crate) shard_waiting: By<1, Gauge>,
    pub(crate) shard_lag: By<1, Gauge>,
    pub(crate) stream_bytes: By<1, Gauge>,
    pub(crate) stream_max_bytes: By<1, Gauge>,
    /// When the loop last reported, and why the worker was not ready then.
    report: Mutex<(Option<Instant>, Option<String>)>,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("vppflow");
        let commit_seconds = Histogram::new(exponential_buckets(0.001, 2.0, 13));
        registry.register("commit_seconds", "From a batch to its ack", commit_seconds.clone());
        let to = &mut registry;
        Self {
            decided: add(to, "inputs_decided", "Inputs that this worker decided and committed"),
            folded: add(to, "inputs_folded", "Decisions that it folded from the journal"),
            overtaken: add(to, "runs_overtaken", "Runs dropped because another committed first"),
            restored: add(to, "snapshots_restored", "Snapshots that it went on from"),
            archive_failing: add(to, "archive_failing", "1 if its last use of the archive failed"),
            queries: add(to, "queries", "Queries answered"),
            covers: add(to, "covers", "Runs decided in another worker's place"),
            batches: add(to, "batches", "Atomic batches sent"),
            commit_seconds,
            workers: add(to, "workers", "Workers that this one hears, itself included"),
            unstaffed: add(to, "role_unstaffed", "1 if no worker has the role"),
            shard_ready: add(to, "shard_ready", "1 if it follows the shard and has caught up"),
            shard_owned: add(to, "shard_owned", "1 if it owns the shard for any role"),
            shard_waiting: add(to, "shard_waiting_inputs", "Inputs that are not decided yet"),
            shard_lag: add(to, "shard_lag_seconds", "The age of the oldest of those"),
            stream_bytes: add(to, "stream_bytes", "What the stream holds"),
            stream_max_bytes: add(to, "stream_max_bytes", "What the stream may hold"),
            report: Mutex::new((None, Some("starting".into()))),
            registry,
        }
    }
}

impl Metrics {
    pub(crate) fn count_cover(&self, role: Role, cover: Cover) {
        let reason = format!("{cover:?}").to_lowercase();
        self.covers.get_or_create(&[("role", role.to_string()), ("reason", reason)]).inc();
    }

    pub(crate) fn count_batch(&self, outcome: &Outcome, took: Duration) {
        let outcome = match outcome {
            Outcome::Stored => "stored",
            Outcome::Fenced => "fenced",
            Outcome::Unknown(_) => "unknown",
            Outcome::Refused(_) => "refused",
        };
        self.batches.get_or_create(&[("outcome", outcome.into())]).inc();
        self.commit_seconds.observe(took.as_secs_f64());
    }

    /// The OpenMetrics text.
    pub(crate) fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }

    pub(crate) fn report(&self, unready: Option<String>) {
        *self.report.lock().unwrap_or_else(PoisonError::into_inner) =
            (Some(Instant::now()), unready);
    }

    /// Why the worker should be restarted, if it should. A slow start is no reason.
    pub(crate) fn unhealthy(&self) -> Option<String> {
        let (reported, _) = *self.report.lock().unwrap_or_else(PoisonError::into_inner);
        (reported?.elapsed() > LOOP_SILENCE).then(|| "the loop has stopped".into())
    }

    /// Why the worker cannot do its share, if it cannot.
    pub(crate) fn unready(&self) -> Option<String> {
        let unready = self.report.lock().unwrap_or_else(PoisonError::into_inner).1.clone();
        self.unhealthy().or(unready)
    }
}

/// Sets the gauge that has that label.
pub(crate) fn set(gauges: &By<1, Gauge>, label: (&'static str, impl ToString), value: u64) {
    gauges
        .get_or_create(&[(label.0, label.1.to_string())])
        .set(value.try_into().unwrap_or(i64::MAX));
}
