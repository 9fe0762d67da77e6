//! Telling open pages that what they show has changed. They then ask for themselves again, so
//! nothing about a pool travels here but a number.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::sync::watch;
use vppflow_domain::id::Token;
use vppflow_views::Status;

use crate::error::PageError;
use crate::pools::{Counts, Pools};
use crate::visit::{PoolVisit, Visit};

const BEAT: Duration = Duration::from_millis(500);
/// A page that hears nothing for three of these says that it is out of date.
const PULSE: Duration = Duration::from_secs(5);
/// More pages than this do without, and are only reloaded at intervals.
const LISTENERS_MOST: usize = 1_000;

/// The stream's count of each pool's results, asked for once for all pages. Unlike a subscription,
/// it misses nothing during a fault. `None` while NATS does not answer.
pub struct ChangeFeed(watch::Sender<Option<Arc<Counts>>>);

impl ChangeFeed {
    pub fn new() -> Self {
        Self(watch::Sender::new(None))
    }

    pub async fn beat(&self, pools: &Pools) -> Infallible {
        loop {
            if self.0.receiver_count() > 0 {
                self.0.send_replace(pools.counts().await.ok().map(Arc::new));
            }
            tokio::time::sleep(BEAT).await;
        }
    }
}

/// A number that changes whenever one of those pools does.
pub fn version(pools: &[Arc<Status>]) -> u64 {
    pools.iter().map(|pool| pool.seq).sum()
}

pub async fn of_all(visit: Visit) -> Result<Response, PageError> {
    listen(visit, None)
}

pub async fn of_a_pool(at: PoolVisit) -> Result<Response, PageError> {
    listen(at.visit, Some(at.pool))
}

fn listen(visit: Visit, only: Option<Token>) -> Result<Response, PageError> {
    if visit.app.changes.0.receiver_count() >= LISTENERS_MOST {
        return Err(PageError::Busy);
    }
    let listener = Listener {
        beats: visit.app.changes.0.subscribe(),
        visit,
        only,
        said: None,
        services: None,
    };
    let events = stream::unfold(listener, async |mut listener: Listener| {
        let event = listener.news().await?;
        Some((Ok::<_, Infallible>(event), listener))
    });
    // nginx would otherwise hold events back to fill its buffer.
    let unbuffered = [("x-accel-buffering", "no")];
    let pulse = KeepAlive::new().interval(PULSE).event(Event::default().event("pulse").data("-"));
    Ok((unbuffered, Sse::new(events).keep_alive(pulse)).into_response())
}

struct Listener {
    visit: Visit,
    only: Option<Token>,
    beats: watch::Receiver<Option<Arc<Counts>>>,
    said: Option<String>,
    /// Whether each of the pool's gateways and forwarders was running.
    services: Option<Vec<bool>>,
}

impl Listener {
    /// The next version, or `unknown`, or that a service has changed. `None` once the session ends, or no pool lists the person.
    async fn news(&mut self) -> Option<Event> {
        loop {
            self.beats.changed().await.ok()?;
            let (who, counts) = (self.visit.identity()?, self.beats.borrow().clone());
            let news = match self.pools(counts).await {
                Some(mut pools) => {
                    pools.retain(|pool| who.person(&pool.settings).is_some());
                    (!pools.is_empty()).then(|| version(&pools).to_string())?
                }
                None => "unknown".into(),
            };
            if self.said.replace(news.clone()).is_none_or(|said| said != news) {
                return Some(Event::default().data(news));
            }
            let services = self.only.as_ref().and_then(|pool| self.visit.app.services.of(pool));
            let services = services.map(|all| all.iter().map(|it| it.running).collect());
            if std::mem::replace(&mut self.services, services) != self.services {
                return Some(Event::default().event("services").data("-"));
            }
        }
    }

    async fn pools(&self, counts: Option<Arc<Counts>>) -> Option<Vec<Arc<Status>>> {
        let mut counts = counts?;
        if let Some(pool) = &self.only {
            counts = Arc::new(Counts::from([(pool.clone(), *counts.get(pool)?)]));
        }
        self.visit.app.pools.as_of(&counts).await.ok()
    }
}
