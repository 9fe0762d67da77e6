//! A durable consumer, and the store that remembers what it handed out. They go together.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ring::rand::{self, SystemRandom};
use tokio::time::timeout;
use vppflow_client::{Client, Connection, Error as ClientError, Received, Start, Watch, Watcher};
use vppflow_domain::id::Token;

use crate::Error;
use crate::db::{Change, ServiceDb};

/// While it catches up, a silence this long makes it count again what is waiting.
const SILENCE: Duration = Duration::from_secs(1);
/// How long a connector that was told to stop waits for its last acknowledgement.
const FAREWELL: Duration = Duration::from_secs(2);

/// What to do about a directory that was made for another pool or consumer.
pub const REMEDY: &str = "Use the same as before, or another --dir.";
/// A record that a store has from its making until it has first caught up.
const IS_NEW: &str = "is-new";

/// Of the roles that `deploy/users` gives for one pool.
const ROLES_THAT_READ: [&str; 4] = ["gateway", "narrator", "operator", "subscriber"];

/// Where a connector reads, and where it keeps its state.
#[derive(Clone, Debug)]
pub struct Place {
    pub connection: Connection,
    pub dir: PathBuf,
    /// The consumer's name. Without one, a new directory gets its user's consumer, or a new one.
    pub durable: Option<String>,
}

impl Place {
    /// The pool of a user such as `subscriber-chat@north`. Such a user can read no other, and has
    /// one consumer, of its own name.
    pub fn pool_of_user(&self) -> Option<Token> {
        let (name, pool) = self.connection.user.as_ref()?.split_once('@')?;
        let role = name.split('-').next()?;
        pool.parse().ok().filter(|_| ROLES_THAT_READ.contains(&role))
    }
}

#[derive(Debug)]
pub struct Feed {
    pub client: Client,
    pub store: Arc<ServiceDb>,
    pub watcher: Watcher,
}

impl Feed {
    /// `name` is that of the store's file, and begins a consumer's name that is made up.
    pub async fn open(
        place: &Place,
        name: &str,
        pool: Option<Token>,
        topics: &[&str],
        from: Start,
    ) -> Result<Self, Error> {
        let store = Arc::new(ServiceDb::open(&place.dir, name)?);
        let client = Client::connect(&place.connection).await?;
        Self::on(client, store, place, name, pool, topics, from).await
    }

    /// The same, for a connector that has had a use for its store and its client already.
    pub async fn on(
        client: Client,
        store: Arc<ServiceDb>,
        place: &Place,
        name: &str,
        pool: Option<Token>,
        topics: &[&str],
        from: Start,
    ) -> Result<Self, Error> {
        store.require("pool", pool.as_ref().map_or("*", Token::as_str), REMEDY)?;
        let known = store.label("consumer")?;
        let durable = place.durable.clone().or_else(|| known.clone());
        let durable = durable.or_else(|| place.pool_of_user().and(place.connection.user.clone()));
        let durable = durable.unwrap_or_else(|| format!("{name}-{}", nonce()));
        if known.is_some() {
            store.require("consumer", &durable, REMEDY)?;
        }
        let topics = topics.iter().map(ToString::to_string).collect();
        let mark = store.label("mark")?.unwrap_or_else(nonce);
        store.require("mark", &mark, REMEDY)?;
        let watch = Watch { pool, topics, from, durable: Some(durable.clone()) };
        let watcher = client.watch_as(watch, &mark).await?;
        if watcher.is_anothers() || known.is_none() && watcher.progress().await?.has_begun {
            return Err(Error::DurableTaken(durable));
        }
        if known.is_none() {
            store.write([Change::put(IS_NEW, &true)])?;
        }
        store.require("consumer", &durable, REMEDY)?;
        Ok(Self { client, store, watcher })
    }

    /// Whether it has never caught up, so that what waits is history.
    pub fn is_new(&self) -> Result<bool, Error> {
        Ok(self.store.get::<bool>(IS_NEW)?.is_some())
    }

    /// The next event that can be read. Dropping the call loses nothing.
    pub async fn next(&mut self) -> Result<Received, Error> {
        loop {
            if let Some(received) = self.try_next().await? {
                return Ok(received);
            }
        }
    }

    /// Stopping at an event that cannot be read would keep back all that follow, a halt among them.
    async fn try_next(&mut self) -> Result<Option<Received>, Error> {
        match self.watcher.next().await {
            Err(error @ ClientError::BadEvent { .. }) => {
                tracing::error!("{error}");
                Ok(None)
            }
            received => Ok(Some(received?)),
        }
    }

    /// Takes events until none waits, so that nothing is sent that they overrule.
    pub async fn catch_up(
        &mut self,
        mut take: impl FnMut(&ServiceDb, Received) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut silence = SILENCE;
        loop {
            // More may have come while the last count was read, a halt among them.
            self.watcher.done().await?;
            let waiting = self.watcher.progress().await?.waiting;
            if waiting == 0 {
                return self.store.write([Change::remove(IS_NEW.into())]);
            }
            for _ in 0..waiting {
                let Ok(received) = timeout(silence, self.try_next()).await else {
                    // The data of a large event is fetched anew each time, and may take longer.
                    silence = silence.saturating_mul(2);
                    break;
                };
                if let Some(received) = received? {
                    take(&self.store, received)?;
                }
                silence = SILENCE;
            }
        }
    }

    pub async fn close(mut self) {
        if !matches!(timeout(FAREWELL, self.watcher.done()).await, Ok(Ok(()))) {
            tracing::warn!("the last event was not acknowledged, and will be read again");
        }
    }
}

/// Twelve hex digits that no other call gives.
pub fn nonce() -> String {
    let bytes = rand::generate(&SystemRandom::new()).expect("the system has random numbers");
    format!("{:012x}", u64::from_be_bytes(bytes.expose()) >> 16)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use tokio::task::block_in_place;
    use vppflow_client::wire::Link;
    use vppflow_client::wire::names::OUTPUTS;
    use vppflow_test_support::Server;

    use super::*;

    #[test]
    fn what_comes_while_it_catches_up_is_taken_too() {
        let Some(server) = Server::start() else { return };
        let (runtime, connection) = (&server.runtime, Connection::to(server.url()));
        let link = runtime.block_on(Link::open(&connection, "test")).unwrap();
        let (create, stream) = (
            format!("STREAM.CREATE.{OUTPUTS}"),
            json!({"name": OUTPUTS, "subjects": ["vpp.out.>"]}),
        );
        runtime.block_on(link.api::<Value>(&create, &stream)).unwrap();
        let publish = |seq: u64| {
            let event = json!({
                "specversion": "1.0", "id": format!("p-{seq}"), "source": "/vppflow/p",
                "type": "DispatchCommand", "seq": seq, "cause": "tick/t", "data": {},
            });
            let stored = link.nats().request("vpp.out.p.dispatch.a", event.to_string().into());
            runtime.block_on(stored).unwrap();
        };
        publish(1);

        let place = Place { connection, dir: server.path("state"), durable: None };
        let feed = Feed::open(&place, "gateway", None, &["dispatch"], Start::Beginning);
        let (mut feed, mut taken) = (runtime.block_on(feed).unwrap(), Vec::new());
        let catch_up = feed.catch_up(|_, received| {
            taken.push(received.event.seq);
            if taken.len() == 1 {
                block_in_place(|| publish(2));
            }
            Ok(())
        });
        runtime.block_on(catch_up).unwrap();
        assert_eq!(taken, [1, 2]);
    }
}
