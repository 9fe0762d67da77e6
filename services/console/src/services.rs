//! Whether the gateways and the forwarders are running. Finding that one is not takes two seconds,
//! so it is done beside the pages, for as long as any is open.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep};
use vppflow_client::{Service, ServiceStatus};
use vppflow_domain::id::Token;

use crate::pools::Pools;

const PAUSE: Duration = Duration::from_secs(3);
/// What was found longer ago than this is not shown.
const FRESH: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Services {
    wanted: Notify,
    found: Mutex<Option<(Instant, Vec<ServiceStatus>)>>,
}

impl Services {
    /// Those that serve the pool, any that is not running first. `None` until they have been looked for.
    pub fn of(&self, pool: &Token) -> Option<Vec<ServiceStatus>> {
        self.wanted.notify_one();
        let found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, all) = found.as_ref().filter(|(at, _)| at.elapsed() < FRESH)?;
        let mut own = Vec::from_iter(all.iter().filter(|it| it.serves(pool.as_str())).cloned());
        own.sort_by_key(|it| it.running);
        Some(own)
    }

    pub async fn watch(&self, pools: &Pools) -> Infallible {
        loop {
            self.wanted.notified().await;
            if let Ok(client) = pools.client()
                && let Ok(all) = client.services(&[Service::Gateway, Service::Forwarder]).await
            {
                *self.found.lock().unwrap_or_else(PoisonError::into_inner) =
                    Some((Instant::now(), all));
            }
            sleep(PAUSE).await;
        }
    }
}
