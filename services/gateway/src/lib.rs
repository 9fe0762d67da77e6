//! The device gateway: it keeps each unit's command in force, delivers it, and reports back.
//!
//! It never makes a permit. It does end them by itself, on a person's signed halt or a local stop.

mod courier;
mod held;
mod http_unit;
mod journal;
mod latch;
mod local_stop;
mod order;
mod signed_halt;
mod site;
mod station;
mod stop_file;
mod units;
mod uplink;

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use vppflow_client::{HaltListener, Heard};
use vppflow_domain::input::Failure;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::time::Timestamp;

use self::journal::Reporter;
pub use self::local_stop::LocalStop;
use self::signed_halt::SignedHalt;
pub use self::site::Site;
use self::station::{Housekeeping, Station};
use self::uplink::Uplink;
use vppflow_connector::db::ServiceDb;
use vppflow_connector::feed::Feed;
use vppflow_connector::{Error, Place};

/// That of the store's file, and the beginning of a consumer's name that is made up.
const NAME: &str = "gateway";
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

impl Undelivered {
    fn failure(&self) -> Failure {
        match self {
            Self::Refused(why) => Failure::new("unit_refused", why),
            Self::Unreachable(why) => Failure::new(Failure::UNREACHABLE, why),
        }
    }
}

#[derive(Debug)]
pub struct Gateway {
    /// Shared by futures of one task, so that a slow read of an event never has to be given up.
    station: Mutex<Station>,
    housekeeping: Housekeeping,
    uplink: Uplink,
    reporter: Reporter,
}

impl Gateway {
    /// Reads the commands that came while it was away, and then starts on those in force. Halts
    /// that it knows of and a local stop are carried out meanwhile.
    pub async fn start(place: &Place, site: Site) -> Result<Self, Error> {
        let (store, pool) = (Arc::new(ServiceDb::open(&place.dir, NAME)?), site.pool.clone());
        let (mut housekeeping, news) = Housekeeping::new();
        let station = Mutex::new(Station::open(Arc::clone(&store), &place.dir, site, news)?);
        let mut uplink = {
            let mut joined = pin!(Uplink::join(place, &pool, &store, &station));
            loop {
                tokio::select! {
                    uplink = &mut joined => break uplink?,
                    news = housekeeping.next() => lock(&station).attend(news)?,
                }
            }
        };
        for heard in uplink.halts.arrived() {
            hear(&station, &uplink.halts, heard).await?;
        }
        lock(&station).go_online(uplink.feed.client.clone())?;
        let reporter = Reporter::new(uplink.feed.client.clone(), pool);
        Ok(Self { station, housekeeping, uplink, reporter })
    }

    /// Serves until `stop`. What is not delivered by then is taken up at the next start.
    pub async fn run_until(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let Self { station, mut housekeeping, uplink: Uplink { mut feed, mut halts }, reporter } =
            self;
        tokio::select! {
            () = stop => {}
            Err(error) = follow_pool(&station, &mut feed) => return Err(error),
            Err(error) = take_halts(&station, &mut halts) => return Err(error),
            Err(error) = do_chores(&station, &mut housekeeping, reporter) => return Err(error),
        }
        lock(&station).attend(housekeeping.arrived())?;
        drop(station);
        feed.close().await;
        Ok(())
    }
}

type Forever = Result<Infallible, Error>;

async fn follow_pool(station: &Mutex<Station>, feed: &mut Feed) -> Forever {
    loop {
        let received = feed.next().await?;
        lock(station).read(received)?;
    }
}

async fn take_halts(station: &Mutex<Station>, halts: &mut HaltListener) -> Forever {
    loop {
        let heard = halts.next().await?;
        hear(station, halts, heard).await?;
    }
}

async fn do_chores(
    station: &Mutex<Station>,
    housekeeping: &mut Housekeeping,
    mut reporter: Reporter,
) -> Forever {
    let mut tidy = tokio::time::interval(TIDY_INTERVAL);
    loop {
        reporter.keep_to(lock(station).latch.untold());
        tokio::select! {
            news = housekeeping.next() => lock(station).attend(news)?,
            id = reporter.rejected() => lock(station).hear_rejection(id)?,
            _ = tidy.tick() => lock(station).tidy()?,
        }
    }
}

async fn hear(station: &Mutex<Station>, halts: &HaltListener, heard: Heard) -> Result<(), Error> {
    let (body, is_awaited) = match heard {
        Heard::Input(body) => (body, false),
        Heard::Request(body) => (body, true),
        Heard::KeysWanted => {
            let keys = lock(station).latch.keys.clone();
            halts.tell_keys(keys).await;
            return Ok(());
        }
    };
    let Some(halt) = SignedHalt::read(&body, now()) else { return Ok(()) };
    let (id, taken) = (halt.id.clone(), lock(station).halt(halt)?);
    match (taken, is_awaited) {
        (Ok(()), true) => {
            let states = lock(station).units.states();
            halts.tell_units(&id, states).await;
        }
        (Ok(()), false) => {}
        (Err(reason), true) => halts.refuse(id, reason).await,
        (Err(reason), false) => tracing::warn!(halt = id.as_str(), reason, "ignoring a halt"),
    }
    Ok(())
}

fn lock(station: &Mutex<Station>) -> MutexGuard<'_, Station> {
    station.lock().expect("a panic ends the gateway")
}

fn now() -> Timestamp {
    Timestamp::new(jiff::Timestamp::now())
}
