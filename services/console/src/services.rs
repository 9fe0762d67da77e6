//! Whether the gateways and the forwarders are running. Finding that one is not takes two seconds,
//! so it is done beside the pages, for as long as any is open.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep};
use vppflow_client::{Service, ServiceStatus};

use crate::pools::Pools;

const PAUSE: Duration = Duration::from_secs(3);
/// What was found longer ago than this is not shown.
const FRESH: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Services {
    wanted: Notify,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    latest: Option<(Instant, Arc<[ServiceStatus]>)>,
    changes: u64,
}

impl Found {
    fn fresh(&self) -> Option<Arc<[ServiceStatus]>> {
        self.latest.clone().filter(|(at, _)| at.elapsed() < FRESH).map(|(_, all)| all)
    }
}

impl Services {
    /// `None` until they have been looked for.
    pub fn latest(&self) -> Option<Arc<[ServiceStatus]>> {
        self.asked().fresh()
    }

    /// How often one has come, gone, started or stopped.
    pub fn changes(&self) -> u64 {
        self.asked().changes
    }

    pub async fn watch(&self, pools: &Pools) -> Infallible {
        loop {
            self.wanted.notified().await;
            if let Ok(client) = pools.client()
                && let Ok(all) = client.services(&[Service::Gateway, Service::Forwarder]).await
            {
                let states = |all: &[ServiceStatus]| {
                    Vec::from_iter(all.iter().map(|it| (it.consumer.clone(), it.running)))
                };
                let mut found = self.found();
                found.changes +=
                    u64::from(found.fresh().is_none_or(|known| states(&known) != states(&all)));
                found.latest = Some((Instant::now(), all.into()));
            }
            sleep(PAUSE).await;
        }
    }

    fn asked(&self) -> MutexGuard<'_, Found> {
        self.wanted.notify_one();
        self.found()
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
