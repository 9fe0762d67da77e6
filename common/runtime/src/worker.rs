//! A worker: it joins the streams, and joins them again after they have been restored.

mod archiving;
mod driver;
mod joining;
mod report;

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use vppflow_client::wire::Link;
use vppflow_state::Machine;

use self::joining::{Joined, Joiner};
use crate::metrics::Metrics;
use crate::{Error, WorkerConfig, http};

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
        let joiner = Joiner { config, machine, metrics, link };
        let joined = joiner.join().await?;
        let (id, (stop, stopped), mut driver) =
            (joined.id.clone(), oneshot::channel(), JoinSet::new());
        driver.spawn(async move {
            let outcome = tokio::select! {
                outcome = work(&joiner, joined, stopped) => outcome,
                Some(ended) = services.join_next() => ended?,
            };
            match &outcome {
                Ok(()) => tracing::info!("the worker has stopped"),
                Err(error) => tracing::error!(%error, "the worker has stopped"),
            }
            outcome
        });
        Ok(Self { id, metrics_address, stop, driver })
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

async fn work(
    joiner: &Joiner,
    mut joined: Joined,
    mut stop: oneshot::Receiver<()>,
) -> Result<(), Error> {
    loop {
        let Err(error) = joined.driver.run(&mut stop).await else { return Ok(()) };
        // A restore pulls the streams from under it in many ways.
        if stop.is_terminated() || !joiner.is_restored_since(&joined.restored, &error).await {
            return Err(error);
        }
        joined = tokio::select! {
            joined = joiner.join_again() => joined?,
            _ = &mut stop => return Ok(()),
        };
    }
}
