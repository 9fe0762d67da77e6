//! The device gateway: it keeps each unit's command in force, delivers it, and reports back.
//!
//! It never makes a permit. It does end them by itself, on a person's signed halt or a local stop.

mod courier;
mod finding;
mod held;
mod http_readings;
mod http_unit;
mod intervals;
mod journal;
mod latch;
mod local_stop;
mod metrics;
mod modbus;
mod mqtt;
mod order;
mod outbox;
mod readings;
mod signed_halt;
mod site;
mod station;
mod stop_file;
mod telemetry;
mod unit_readings;
mod units;
mod uplink;

use std::convert::Infallible;
use std::fmt;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::timeout;
use vppflow_client::{HaltListener, Heard};
use vppflow_domain::id::Token;
use vppflow_domain::input::Failure;
use vppflow_domain::time::Timestamp;

pub use self::finding::Finding;
use self::journal::Reporter;
pub use self::local_stop::LocalStop;
use self::order::Order;
use self::outbox::Outbox;
use self::signed_halt::SignedHalt;
pub use self::site::{ReadFile, Site};
use self::station::{Housekeeping, Station};
use self::telemetry::Telemetry;
pub use self::uplink::Uplink;
use vppflow_connector::db::{Change, ServiceDb};
use vppflow_connector::feed::Feed;
use vppflow_connector::{Error, Place, server};

/// That of the store's file, and the beginning of a consumer's name that is made up.
const NAME: &str = "gateway";
/// How often the commands of past days are removed from the store.
const TIDY_INTERVAL: Duration = Duration::from_secs(3_600);
/// How long a gateway that stops tries to put its devices into their fallbacks.
const FAREWELL: Duration = Duration::from_secs(7);

/// One way to reach a unit.
trait Device: Send + Sync + fmt::Debug {
    /// Shows it the command that is now in force for a day, even one that it accepted before the
    /// gateway restarted. It must not act on a permit until [`play`](Self::play).
    fn load(&self, _order: &Order) {}

    /// One attempt to have the loaded command accepted, which ends by itself in a bounded time. It
    /// is dropped when a newer revision arrives. `key` is the same for every attempt at one command.
    fn deliver<'a>(
        &'a self,
        key: &'a str,
        order: &'a Order,
    ) -> Pending<'a, Result<(), Undelivered>>;

    /// The gateway has heard of any halt that it can hear of.
    fn play(&self) {}

    /// The gateway is ending. A unit that needs it to follow a schedule goes into its fallback.
    fn stop(&self) -> Pending<'_, Result<(), Undelivered>> {
        Box::pin(async { Ok(()) })
    }

    /// Tries the unit, and does not command it.
    fn check(&self) -> Pending<'_, Vec<Finding>>;
}

type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
/// What runs for as long as the gateway does, once it is spawned.
type Task = Pending<'static, ()>;

/// Why an attempt failed, in words that hold no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Undelivered {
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

    fn during(self, what: impl fmt::Display) -> Self {
        match self {
            Self::Refused(why) => Self::Refused(format!("{what}: {why}")),
            Self::Unreachable(why) => Self::Unreachable(format!("{what}: {why}")),
        }
    }
}

#[derive(Debug)]
pub struct Gateway {
    /// Where it serves `/metrics`, `/healthz` and `/readyz`.
    pub metrics: Option<SocketAddr>,
    /// Where HTTP units post their readings.
    pub listen: Option<SocketAddr>,
    place: Place,
    store: Arc<ServiceDb>,
    /// Shared by futures of one task, so that a slow read of an event never has to be given up.
    station: Mutex<Station>,
    housekeeping: Housekeeping,
    telemetry: Arc<Telemetry>,
    /// It ends only with an error.
    collecting: JoinSet<Forever>,
    _servers: JoinSet<()>,
}

impl Gateway {
    /// Opens its directory and its ports, and begins to read the devices. It goes on with any halt
    /// that it knows of.
    pub async fn open(place: Place, mut site: Site) -> Result<Self, Error> {
        let store = Arc::new(ServiceDb::open(&place.dir, NAME)?);
        let (mut servers, mut metrics_at, mut listen) = (JoinSet::new(), None, None);
        let (metrics, readings) = (Arc::clone(&site.metrics), Arc::clone(&site.readings));
        if let Some(address) = site.metrics_address {
            let (listener, metrics) =
                (server::bind(address, "metrics").await?, Arc::clone(&metrics));
            metrics_at = listener.local_addr().ok();
            servers.spawn(server::serve(listener, move |it| metrics.respond(it.uri().path())));
        }
        if let Some(address) = site.listen {
            let listener = server::bind(address, "listen").await?;
            let posters = Arc::new(std::mem::take(&mut site.posters));
            listen = listener.local_addr().ok();
            let respond = move |it| posters.respond(&it, now().instant().as_second());
            servers.spawn(server::serve(listener, respond));
        }
        let (housekeeping, news) = Housekeeping::new();
        let station = Station::open(Arc::clone(&store), &place.dir, site, news)?;
        let telemetry = Arc::new(Telemetry {
            pool: station.units.site.pool.clone(),
            gateway: name(&store, &station.units.site)?,
            readings,
            period: station.units.site.report_period,
            outbox: Outbox::open(Arc::clone(&store))?,
            intervals: station.units.intervals.subscribe(),
            metrics,
            stored: Notify::new(),
        });
        let collector = Arc::clone(&telemetry);
        Ok(Self {
            metrics: metrics_at,
            listen,
            place,
            store,
            station: Mutex::new(station),
            housekeeping,
            telemetry,
            collecting: JoinSet::from_iter([async move { collector.collect().await }]),
            _servers: servers,
        })
    }

    /// What it calls itself in its telemetry.
    pub fn name(&self) -> &Token {
        &self.telemetry.gateway
    }

    /// Reads the commands that came while it was away, and then starts on those in force. Halts
    /// that it knows of and a local stop are carried out meanwhile.
    pub async fn join(&mut self) -> Result<Uplink, Error> {
        let Self { place, store, station, housekeeping, telemetry, collecting, .. } = self;
        let mut joined = pin!(Uplink::join(place, &telemetry.pool, store, station));
        let mut uplink = loop {
            tokio::select! {
                uplink = &mut joined => break uplink?,
                news = housekeeping.next() => lock(station).attend(news)?,
                error = failure(collecting) => return Err(error),
            }
        };
        for heard in uplink.halts.arrived() {
            hear(station, &uplink.halts, heard).await?;
        }
        lock(station).go_online(uplink.feed.client.clone())?;
        telemetry.metrics.client.get_or_init(|| uplink.feed.client.clone());
        Ok(uplink)
    }

    /// Serves until `stop`. What is not delivered by then is taken up at the next start.
    pub async fn run_until(
        &mut self,
        Uplink { mut feed, mut halts }: Uplink,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let Self { station, housekeeping, telemetry, collecting, .. } = self;
        let client = feed.client.clone();
        let reporter = Reporter::new(client.clone(), telemetry.pool.clone());
        tokio::select! {
            () = stop => {}
            Err(error) = follow_pool(station, &mut feed) => return Err(error),
            Err(error) = take_halts(station, &mut halts) => return Err(error),
            Err(error) = do_chores(station, housekeeping, reporter) => return Err(error),
            Err(error) = telemetry.send(&client) => return Err(error),
            error = failure(collecting) => return Err(error),
        }
        lock(station).attend(housekeeping.arrived())?;
        feed.close().await;
        Ok(())
    }

    /// Puts the devices whose schedules it plays into their fallbacks, since no watchdog is certain.
    pub async fn close(self) {
        let units = lock(&self.station).units.site.units.clone();
        let stop = async |(unit, device): (Token, Arc<dyn Device>)| {
            let late = |_| Err(Undelivered::Unreachable("no answer in time".into()));
            if let Err(failure) = timeout(FAREWELL, device.stop()).await.unwrap_or_else(late) {
                let why = failure.failure().message;
                tracing::warn!(%unit, "only its watchdog can put it into its fallback: {why}");
            }
        };
        join_all(units.into_iter().map(stop)).await;
    }
}

/// The name in the file. Otherwise it is that of its first unit, which the directory keeps when
/// units are added, and which a new directory arrives at again.
fn name(store: &ServiceDb, site: &Site) -> Result<Token, Error> {
    const KEY: &str = "name";
    if let Some(name) = site.name.clone().or(store.get(KEY)?) {
        return Ok(name);
    }
    let first = site.units.keys().next().expect("a site has a unit");
    let name = format!("{NAME}-{first:.56}").parse().expect("it is a short name with a prefix");
    store.write([Change::put(KEY, &name)])?;
    Ok(name)
}

async fn failure(task: &mut JoinSet<Forever>) -> Error {
    match task.join_next().await.expect("it has not ended") {
        Ok(Err(error)) => error,
        Err(ended) => std::panic::resume_unwind(ended.into_panic()),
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
    let (id, named) = (halt.id.clone(), halt.units.clone());
    let taken = lock(station).halt(halt)?;
    match (taken, is_awaited) {
        (Ok(()), true) => {
            let states = lock(station).answer(named.as_ref());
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
