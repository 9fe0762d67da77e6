//! A gateway's way to the pool: connecting, and reading what came while it was away.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::sleep;
use vppflow_client::wire::{PATIENCE, persist};
use vppflow_client::{Client, Error as NatsError, HaltListener, Start};
use vppflow_domain::id::Token;

use crate::station::Station;
use crate::{NAME, lock};
use vppflow_connector::db::ServiceDb;
use vppflow_connector::feed::Feed;
use vppflow_connector::{Error, Place};

const TOPICS: [&str; 2] = ["dispatch", "control"];
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

/// A connection to NATS that has caught up with the pool.
#[derive(Debug)]
pub struct Uplink {
    pub(crate) feed: Feed,
    pub(crate) halts: HaltListener,
}

impl Uplink {
    /// While NATS is away this fails, unless the gateway has devices to tend or a halt to see through.
    pub(crate) async fn join(
        place: &Place,
        pool: &Token,
        store: &Arc<ServiceDb>,
        station: &Mutex<Station>,
    ) -> Result<Self, Error> {
        let mut failures = 0_u32;
        loop {
            match Self::try_join(place, pool, store, station).await {
                Err(Error::Client(error))
                    if is_away(&error) && lock(station).has_work_off_nats() =>
                {
                    if failures == 0 {
                        lock(station).play()?;
                    }
                    failures = failures.saturating_add(1);
                    if failures.is_power_of_two() {
                        tracing::warn!(%error, "keeping the units as they are, and waiting for NATS");
                    }
                    sleep(RECONNECT_PAUSE).await;
                }
                joined => return joined,
            }
        }
    }

    async fn try_join(
        place: &Place,
        pool: &Token,
        store: &Arc<ServiceDb>,
        station: &Mutex<Station>,
    ) -> Result<Self, Error> {
        let client = Client::connect(&place.connection).await?;
        // What it hears waits until the keys are up to date.
        let halts = client.listen_for_halts(pool).await?;
        let open = || {
            let (store, pool) = (Arc::clone(store), Some(pool.clone()));
            Feed::on(client.clone(), store, place, NAME, pool, &TOPICS, Start::Beginning)
        };
        let (consumer, position) = (store.label("consumer")?, lock(station).position()?);
        let found = match open().await {
            // It was made with fewer topics, and has passed over the others' events.
            Err(Error::Client(NatsError::DurableDiffers { .. })) if consumer.is_some() => None,
            // It has gone back with the streams, so the pool may have forgotten commands.
            Ok(feed) if feed.watcher.progress().await?.stream_seq < position => None,
            opened => Some(opened?),
        };
        let mut feed = match found {
            Some(feed) => feed,
            None => {
                check_access(&client, pool).await?;
                tracing::warn!("reading the pool's commands again from the start");
                client.delete_durable(&consumer.unwrap_or_default()).await?;
                lock(station).forget_position()?;
                open().await?
            }
        };
        feed.catch_up(|_, received| lock(station).read(received)).await?;
        Ok(Self { feed, halts })
    }
}

/// A pool's user can delete its consumer even when it could not make the next.
async fn check_access(client: &Client, pool: &Token) -> Result<(), Error> {
    match persist(PATIENCE, || client.control(pool)).await {
        Err(NatsError::Forbidden(cause)) => Err(Error::Settings(format!(
            "{cause}, and a gateway also reads `control`. Write the accounts again with \
             `deploy/users update`."
        ))),
        read => Ok(read.map(drop)?),
    }
}

const fn is_away(error: &NatsError) -> bool {
    error.is_passing() || matches!(error, NatsError::NoServer { .. } | NatsError::NoStreams)
}
