//! The device gateway: it keeps each unit's command in force, delivers it, and reports back.

mod courier;
mod held;
mod http_unit;
mod site;

use std::collections::BTreeMap;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{AbortHandle, JoinSet};
use vppflow_client::{Received, Start};
use vppflow_domain::id::Token;
use vppflow_domain::input::Failure;
use vppflow_domain::output::CloudEvent;

use self::courier::Courier;
use self::held::{Held, Taken};
pub use self::site::Site;
use crate::feed::{Feed, nonce};
use crate::{Error, Place};

/// How often the commands of past days are removed from the store.
const TIDY_INTERVAL: Duration = Duration::from_secs(3_600);

/// One way to hand a unit its command.
pub trait Device: Send + Sync + std::fmt::Debug {
    /// One attempt, which ends by itself in a bounded time. It is dropped when a newer revision
    /// arrives. `key` is the same for every attempt at one command.
    fn deliver<'a>(&'a self, key: &'a str, command: &'a CloudEvent) -> Attempt<'a>;
}

pub type Attempt<'a> = Pin<Box<dyn Future<Output = Result<(), Undelivered>> + Send + 'a>>;

/// Why an attempt failed, in words that hold no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undelivered {
    /// The unit answered, and said no.
    Refused(String),
    Unreachable(String),
}

#[derive(Debug)]
pub struct Gateway {
    feed: Feed,
    courier: Arc<Courier>,
    units: BTreeMap<Token, Arc<dyn Device>>,
    /// Each gives back its command, if it was delivered and its receipt is stored.
    errands: JoinSet<Option<Held>>,
    /// The latest errand for each unit and date, by its command's key in the store.
    latest: BTreeMap<String, AbortHandle>,
}

impl Gateway {
    /// Reads the commands that came while it was away, and then starts on those in force.
    pub async fn start(place: &Place, site: Site) -> Result<Self, Error> {
        let Site { pool, attempts, units } = site;
        let mut feed =
            Feed::open(place, "gateway", Some(pool.clone()), &["dispatch"], Start::Beginning)
                .await?;
        let mut unfit = Vec::new();
        feed.catch_up(|store, received| {
            if let Taken::Unfit(held, failure) = held::take(store, &pool, received)? {
                unfit.push((held, failure));
            }
            Ok(())
        })
        .await?;
        let courier =
            Arc::new(Courier { client: feed.client.clone(), pool, attempts, run: nonce() });
        let (errands, latest) = (JoinSet::new(), BTreeMap::new());
        let mut gateway = Self { feed, courier, units, errands, latest };
        unfit.into_iter().for_each(|(held, failure)| gateway.refuse(held, failure));
        held::undelivered(&gateway.feed.store)?.into_iter().for_each(|held| gateway.send(held));
        Ok(gateway)
    }

    /// Serves until `stop`. What is not delivered by then is taken up at the next start.
    pub async fn run_until(mut self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (mut stop, mut tidy) = (pin!(stop), tokio::time::interval(TIDY_INTERVAL));
        loop {
            tokio::select! {
                biased;
                Some(ended) = self.errands.join_next() => match ended {
                    Ok(Some(held)) => held::mark_delivered(&self.feed.store, held)?,
                    Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
                    _ => {}
                },
                () = &mut stop => break,
                _ = tidy.tick() => {
                    held::forget_past_days(&self.feed.store)?;
                    self.latest.retain(|_, errand| !errand.is_finished());
                }
                received = self.feed.watcher.next() => self.take(received?)?,
            }
        }
        self.errands.abort_all();
        self.feed.close().await;
        Ok(())
    }

    fn take(&mut self, received: Received) -> Result<(), Error> {
        match held::take(&self.feed.store, &self.courier.pool, received)? {
            Taken::InForce(held) => self.send(held),
            Taken::Unfit(held, failure) => self.refuse(held, failure),
            Taken::Ignored => {}
        }
        Ok(())
    }

    fn send(&mut self, held: Held) {
        let Some(device) = self.units.get(&held.unit).cloned() else { return };
        if let Some(overruled) = self.latest.remove(&held.key()) {
            overruled.abort();
        }
        let (key, courier) = (held.key(), Arc::clone(&self.courier));
        let errand = async move { courier.deliver(&*device, &held).await.then_some(held) };
        self.latest.insert(key, self.errands.spawn(errand));
    }

    fn refuse(&mut self, held: Held, failure: Failure) {
        if self.units.contains_key(&held.unit) {
            let courier = Arc::clone(&self.courier);
            self.errands.spawn(async move {
                courier.report(&held, Some(failure)).await;
                None
            });
        }
    }
}
