//! Joining the streams: the start-up checks, and then the engine with all that runs beside it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::sleep;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::{Link, RETRY_PAUSE};
use vppflow_domain::digest::Digest;
use vppflow_state::Machine;

use super::archiving::{Archiving, Health};
use super::driver::Driver;
use super::report::Reporter;
use crate::archive::Archive;
use crate::db::StateDb;
use crate::engine::{Engine, Settings};
use crate::journal::FORMAT;
use crate::members::Heartbeat;
use crate::metrics::Metrics;
use crate::nats::batch::Writer;
use crate::nats::feeds::Origin;
use crate::nats::queries::{self, Queries};
use crate::nats::streams::{self, Streams};
use crate::nats::{alarms, buckets, checks, presence};
use crate::{Error, WorkerConfig};

/// A run is committed after this long, which bounds what a backlog adds to its first result.
const RUN_BUDGET: Duration = Duration::from_millis(20);
/// Heartbeats and queries that may wait for the loop.
const EVENTS_MOST: usize = 1_024;

pub(super) struct Joiner {
    pub(super) config: WorkerConfig,
    pub(super) machine: Arc<dyn Machine>,
    pub(super) metrics: Arc<Metrics>,
    pub(super) link: Link,
}

pub(super) struct Joined {
    pub(super) id: String,
    /// Which restore the streams are of.
    pub(super) restored: String,
    pub(super) driver: Driver,
}

impl Joiner {
    /// It waits for a restore that is under way.
    pub(super) async fn join(&self) -> Result<Joined, Error> {
        loop {
            if streams::is_being_restored(&self.link).await? {
                tracing::warn!("waiting, since {}", Error::BeingRestored);
            }
            while streams::is_being_restored(&self.link).await? {
                self.metrics.report(Some(Error::BeingRestored.to_string()));
                sleep(RETRY_PAUSE).await;
            }
            match self.try_join().await {
                Err(_) if streams::is_being_restored(&self.link).await? => {}
                joined => return joined,
            }
        }
    }

    /// A decision of its last life may still have the directory open.
    pub(super) async fn join_again(&self) -> Result<Joined, Error> {
        loop {
            match self.join().await {
                Err(
                    Error::DirectoryInUse(_) | Error::Nats(vppflow_client::Error::Unavailable(_)),
                ) => sleep(RETRY_PAUSE).await,
                joined => return joined,
            }
        }
    }

    pub(super) async fn is_restored_since(&self, restored: &str, error: &Error) -> bool {
        let is_so = async {
            let outputs = || streams::find(&self.link, OUTPUTS);
            Ok::<_, Error>(
                streams::is_being_restored(&self.link).await?
                    || outputs().await?.is_some_and(|it| streams::restored(&it) != restored),
            )
        };
        matches!(error, Error::BeingRestored)
            || (self.link.is_connected() && is_so.await.unwrap_or(false))
    }

    async fn try_join(&self) -> Result<Joined, Error> {
        let Self { config, machine, metrics, link } = self;
        let limits = streams::limits(link)?;
        let (store, streams, id) = self.prepare().await?;
        // Anyone can publish an input that breaks the connection which it is delivered on.
        let inputs_link = Link::open(&config.connection, "vppflow worker's inputs").await?;

        let (shards, threads, restored) =
            (streams.shards, config.threads.get(), streams.restored.clone());
        let settings = Settings { shards, threads, limits, run_budget: RUN_BUDGET };
        let me = Heartbeat {
            id: id.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            format: FORMAT,
            roles: config.roles.iter().copied().collect(),
            cover: config.cover,
            ..Heartbeat::default()
        };
        let ((events, inbox), mut services) = (mpsc::channel(EVENTS_MOST), JoinSet::new());
        let (heartbeats, own) = watch::channel(me.clone());
        let (marks, folded) = watch::channel(Vec::new());

        let presence =
            presence::keep_up(link.clone(), presence::subscribe(link).await?, own, events.clone());
        services.spawn(async move {
            presence.await;
            Ok(())
        });
        let (alarms, to_ring) = watch::channel(Vec::new());
        let ringing = alarms::ring(link.clone(), to_ring);
        services.spawn(async move {
            ringing.await;
            Ok(())
        });
        let queries = Queries {
            link: link.clone(),
            settings,
            machine: Arc::clone(machine),
            events,
            metrics: Arc::clone(metrics),
            threads: Semaphore::new(threads),
        };
        services.spawn(queries.serve(queries::subscribe(link, &id).await?));
        // After this round trip the server knows of the subscriptions, and so a restore waits for it.
        if streams::is_being_restored(link).await? {
            return Err(Error::BeingRestored);
        }
        let overseer = checks::oversee(link.clone(), streams, folded, Arc::clone(metrics));
        services.spawn(async move { Err(overseer.await) });

        let ((archive_duties, duties), (health, archive_health)) =
            (watch::channel(Default::default()), watch::channel(Default::default()));
        let origin = Origin {
            link: link.clone(),
            shards,
            store: Arc::clone(&store),
            archive: config.archive.clone(),
        };
        // A chunk's reading must not queue in front of a commit, and may meet such an input too.
        health.send_modify(|health: &mut Health| health.archives = config.archive.is_some());
        let archiving = Archiving {
            link: Link::open(&config.connection, "vppflow worker's archive").await?,
            named: config.archive.clone(),
            shards,
            store: Arc::clone(&store),
            duties,
            health,
        };
        services.spawn(archiving.run());

        let driver = Driver {
            engine: Engine::new(settings, me, store, Arc::clone(metrics))?,
            origin,
            machine: Arc::clone(machine),
            reporter: Reporter::new(Arc::clone(metrics), marks),
            writer: Writer::new(link.clone(), limits, config.bucket_bytes),
            inputs_link,
            heartbeats,
            alarms,
            archive_duties,
            archive_health,
            inbox,
            services,
            tasks: JoinSet::new(),
            sources: Default::default(),
        };
        tracing::info!(worker = id, roles = ?config.roles, shards, threads, "the worker has started");
        Ok(Joined { id, restored, driver })
    }

    /// Opens the directory and the streams, checks each against the other, and gives the worker's id.
    async fn prepare(&self) -> Result<(Arc<StateDb>, Streams, String), Error> {
        let Self { config, link, .. } = self;
        let dir = config.dir.clone();
        let store = spawn_blocking(move || StateDb::open(&dir)).await??;
        let streams = Streams::provide(link, config).await?;
        if store.label("restored", "")? != streams.restored && !streams.restored.is_empty() {
            tracing::info!("the streams are from a restore; rebuilding the directory");
            store.clear(&[("restored", &streams.restored), ("streams", &streams.id)])?;
        }
        if store.label("streams", &streams.id)? != streams.id {
            let cause = "their ids differ".into();
            return Err(Error::OtherStreams { dir: config.dir.clone(), cause });
        }
        buckets::raise_all(link, config).await?;
        checks::check_whole(link, &streams).await?;
        let positions = store.positions(streams.shards)?;
        checks::check_positions(link, &positions, &config.dir).await?;
        if let Some(named) = &config.archive {
            match Archive::provide(link, &streams, named).await {
                // A worker that has its state goes on deciding while the archive is away.
                Err(Error::Archive { .. })
                    if streams.catalogue.is_some() && positions.iter().any(|it| it.seq > 0) => {}
                provided => provided?,
            }
        }
        // A worker that restarts takes up its old place at once, instead of waiting for its own silence.
        let id = store
            .label("worker", &format!("{:.12}", Digest::of_bytes(link.unique().as_bytes())))?;
        Ok((store.into(), streams, id))
    }
}
