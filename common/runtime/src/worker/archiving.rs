//! A worker's work for the archive, which goes on beside its deciding and never holds that up.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use vppflow_client::wire::Link;

use crate::Error;
use crate::archive::{Archive, Archiver, Snapshots};
use crate::db::StateDb;
use crate::journal::ShardId;

const INTERVAL: Duration = Duration::from_millis(500);
/// The pause after a failure, and between two looks for an archive that another worker has made.
const LONG_INTERVAL: Duration = Duration::from_secs(5);
/// How often a worker makes sure that its place is still the archive.
const CHECK_INTERVAL: Duration = Duration::from_secs(10);

/// What the engine says that this worker is to do.
#[derive(Clone, Debug, Default)]
pub(super) struct Duties {
    pub(super) archives_streams: bool,
    /// The shards that it follows, and those of them whose snapshots it takes.
    pub(super) follows: BTreeSet<ShardId>,
    pub(super) takes_snapshots: BTreeSet<ShardId>,
}

/// How that goes.
#[derive(Clone, Debug, Default)]
pub(super) struct Health {
    /// Whether it may write to the archive, and has reached it.
    pub(super) archives: bool,
    pub(super) faults: [Option<String>; 2],
}

pub(super) struct Archiving {
    pub(super) link: Link,
    pub(super) named: Option<String>,
    pub(super) shards: u16,
    pub(super) store: Arc<StateDb>,
    pub(super) duties: watch::Receiver<Duties>,
    pub(super) health: watch::Sender<Health>,
}

impl Archiving {
    /// It ends only if the worker's own storage fails.
    pub(super) async fn run(self) -> Result<(), Error> {
        let archive = loop {
            match Archive::find(&self.link, self.named.as_deref()).await {
                Ok(Some(archive)) => break archive,
                found => self.report(0, found.map(drop))?,
            };
            sleep(LONG_INTERVAL).await;
        };
        tokio::try_join!(self.keep_streams(&archive), self.keep_snapshots(&archive)).map(drop)
    }

    async fn keep_streams(&self, archive: &Archive) -> Result<Infallible, Error> {
        if self.named.is_none() {
            return std::future::pending().await;
        }
        let (mut archiver, mut is_sound) = (Archiver::default(), false);
        let mut checked_at = Instant::now();
        loop {
            let round = async {
                if !is_sound || checked_at.elapsed() >= CHECK_INTERVAL {
                    checked_at = Instant::now();
                    // One that cannot reach it leaves the work to another.
                    let checked = archive.check().await;
                    self.health.send_modify(|health| health.archives = checked.is_ok());
                    checked?;
                }
                let is_mine = self.duties.borrow().archives_streams;
                if is_mine { archiver.round(archive, self.shards).await } else { Ok(()) }
            };
            is_sound = self.report(0, round.await)?;
            sleep(if is_sound { INTERVAL } else { LONG_INTERVAL }).await;
        }
    }

    async fn keep_snapshots(&self, archive: &Archive) -> Result<Infallible, Error> {
        let mut snapshots = Snapshots::new(Arc::clone(&self.store));
        loop {
            let (duties, mut outcome) = (self.duties.borrow().clone(), Ok(()));
            for &shard in &duties.follows {
                outcome = outcome.and(
                    snapshots
                        .keep_up(archive, shard, duties.takes_snapshots.contains(&shard))
                        .await,
                );
            }
            sleep(if self.report(1, outcome)? { 4 * INTERVAL } else { LONG_INTERVAL }).await;
        }
    }

    /// Says whether it went well.
    fn report(&self, task: usize, outcome: Result<(), Error>) -> Result<bool, Error> {
        let fault = match outcome {
            Err(error @ Error::Storage { .. }) => return Err(error),
            outcome => outcome.err().map(|error| error.to_string()),
        };
        if fault.is_some() && self.health.borrow().faults[task] != fault {
            tracing::error!(fault, "cannot archive; nothing leaves the streams until it can");
        }
        let went_well = fault.is_none();
        self.health.send_modify(|health| health.faults[task] = fault);
        Ok(went_well)
    }
}
