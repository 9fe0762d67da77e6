//! A worker: the start-up checks, and then the engine on NATS.

mod driver;
mod report;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::{Semaphore, mpsc, oneshot, watch};
use tokio::task::{JoinSet, spawn_blocking};
use vppflow_client::wire::Link;
use vppflow_domain::digest::Digest;
use vppflow_state::Machine;

use self::driver::Driver;
use self::report::Reporter;
use crate::db::StateDb;
use crate::engine::{Engine, Settings};
use crate::members::Heartbeat;
use crate::metrics::Metrics;
use crate::nats::batch::Writer;
use crate::nats::queries::{self, Queries};
use crate::nats::streams::{self, Streams};
use crate::nats::{buckets, checks, presence};
use crate::{Error, WorkerConfig, http};

/// A run is committed after this long, which bounds what a backlog adds to its first result.
const RUN_BUDGET: Duration = Duration::from_millis(20);
/// Heartbeats and queries that may wait for the loop.
const EVENTS_MOST: usize = 1_024;

/// A running worker. Dropping it stops it as a crash would, which loses nothing.
#[derive(Debug)]
pub struct Worker {
    id: String,
    metrics_address: Option<SocketAddr>,
    stop: oneshot::Sender<()>,
    driver: JoinSet<Result<(), Error>>,
}

impl Worker {
    /// Makes the streams if there are none, checks them against the directory, and starts to work.
    /// Each shard joins as soon as it has caught up; inputs and queries wait for that.
    pub async fn start(config: WorkerConfig, machine: Arc<dyn Machine>) -> Result<Self, Error> {
        config.check()?;
        let (metrics, mut services) = (Arc::new(Metrics::default()), JoinSet::new());
        let mut metrics_address = None;
        if let Some(address) = config.metrics {
            let listener = TcpListener::bind(address).await;
            let listener = listener.map_err(|cause| Error::Listen { address, cause })?;
            metrics_address = listener.local_addr().ok();
            let metrics = Arc::clone(&metrics);
            services.spawn(async move { http::serve(listener, metrics).await });
        }
        let link = Link::open(&config.connection, "vppflow worker").await?;
        let limits = streams::limits(&link)?;
        let (store, streams, id) = prepare(&link, &config).await?;
        // Anyone can publish an input that breaks the connection which it is delivered on.
        let inputs_link = Link::open(&config.connection, "vppflow worker's inputs").await?;

        let (shards, threads) = (streams.shards, config.threads.get());
        let settings = Settings { shards, threads, limits, run_budget: RUN_BUDGET };
        let me = Heartbeat {
            id: id.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            roles: config.roles.iter().copied().collect(),
            cover: config.cover,
            ..Heartbeat::default()
        };
        let (events, inbox) = mpsc::channel(EVENTS_MOST);
        let (heartbeats, own) = watch::channel(me.clone());
        let (marks, folded) = watch::channel(Vec::new());

        let heard = presence::subscribe(&link).await?;
        let presence = presence::keep_up(link.clone(), heard, own, events.clone());
        services.spawn(async move {
            presence.await;
            Ok(())
        });
        let (alarms, to_ring) = watch::channel(Vec::new());
        let ringing = crate::nats::alarms::ring(link.clone(), to_ring);
        services.spawn(async move {
            ringing.await;
            Ok(())
        });
        let queries = Queries {
            link: link.clone(),
            settings,
            machine: Arc::clone(&machine),
            events,
            metrics: Arc::clone(&metrics),
            threads: Semaphore::new(threads),
        };
        services.spawn(queries.serve(queries::subscribe(&link, &id).await?));
        // A round trip, after which the server knows of the subscriptions.
        Streams::open(&link).await?;
        let overseer = checks::oversee(link.clone(), streams, folded, Arc::clone(&metrics));
        services.spawn(async move { Err(overseer.await) });

        let driver = Driver {
            engine: Engine::new(settings, me, Arc::new(store), Arc::clone(&metrics))?,
            shards,
            machine,
            reporter: Reporter::new(metrics, marks),
            writer: Writer { link, limits, bucket_bytes: config.bucket_bytes },
            inputs_link,
            heartbeats,
            alarms,
            inbox,
            services,
            tasks: JoinSet::new(),
            sources: Default::default(),
        };
        tracing::info!(worker = id, roles = ?config.roles, shards, threads, "the worker has started");
        let ((stop, stopped), mut running) = (oneshot::channel(), JoinSet::new());
        running.spawn(driver.run(stopped));
        Ok(Self { id, metrics_address, stop, driver: running })
    }

    /// Its name in `status` and in the logs. It is kept in its directory.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Where it serves metrics, which is of use when port 0 was asked for.
    pub const fn metrics_address(&self) -> Option<SocketAddr> {
        self.metrics_address
    }

    /// Works until `stop` is ready or a fault stops it. Then it hands its shards over, commits what
    /// it is deciding and writes its redb, in a few seconds at most.
    pub async fn run_until(mut self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let ended = tokio::select! {
            ended = self.driver.join_next() => ended,
            () = stop => {
                // If the loop has just ended by itself, its outcome is there all the same.
                let _ = self.stop.send(());
                self.driver.join_next().await
            }
        };
        ended.map_or(Ok(()), |ended| ended?)
    }
}

/// Opens the directory and the streams, checks each against the other, and gives the worker's id.
async fn prepare(link: &Link, config: &WorkerConfig) -> Result<(StateDb, Streams, String), Error> {
    let dir = config.dir.clone();
    let store = spawn_blocking(move || StateDb::open(&dir)).await??;
    let streams = Streams::provide(link, config).await?;
    if store.label("streams", &streams.id)? != streams.id {
        let cause = "their ids differ".into();
        return Err(Error::OtherStreams { dir: config.dir.clone(), cause });
    }
    buckets::raise_all(link, config).await?;
    checks::check_whole(link, &streams).await?;
    checks::check_positions(link, &store.positions(streams.shards)?, &config.dir).await?;
    // A worker that restarts takes up its old place at once, instead of waiting for its own silence.
    let id =
        store.label("worker", &format!("{:.12}", Digest::of_bytes(link.unique().as_bytes())))?;
    Ok((store, streams, id))
}
