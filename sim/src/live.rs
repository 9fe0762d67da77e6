//! A live pool on simulated devices, with a real gateway between them.

mod fleet;
mod operator;

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Child;

use nkeys::KeyPair;
use serde_json::json;
use tempfile::TempDir;
use tokio::task::JoinSet;
use vppflow_client::{Client, Connection, Watch, Watcher};
use vppflow_domain::kind::Kind;
use vppflow_domain::time::{ClockTime, TimeZone, Timestamp};

pub use self::fleet::{Devices, Member, Protocol};
use self::operator::Operator;
use crate::Error;
use crate::link::worker::{first_line, own_command};

pub const POOL: &str = "live-demo";
const INTERVAL_MINUTES: i64 = 15;
/// An award is for these intervals, from noon to 14:00.
const AWARDED: Range<i64> = 48..56;
const PRICE_PER_MWH: u32 = 400;

/// What a live plant is started on.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// A server that has a worker.
    pub nats_url: &'a str,
    pub nats_server: &'a Path,
    pub vppflow: &'a Path,
    pub poll_seconds: u8,
    pub report_seconds: Option<u16>,
    /// How long after the pool is founded its clocks show noon. A day's first plan cannot start within
    /// an interval, so the gateway must be up and the award planned by then.
    pub seconds_to_noon: u8,
}

/// All of it ends when it is dropped.
#[derive(Debug)]
pub struct LivePlant {
    gateway: Child,
    pub devices: Devices,
    operator: Operator,
    zone: TimeZone,
    /// Each solar park, and what the sun gives it all day.
    solar: Vec<(String, f64)>,
    approving: JoinSet<Result<(), Error>>,
    dir: TempDir,
}

impl LivePlant {
    /// Founds the pool, and waits until it has heard from its gateway.
    pub async fn start(setup: Setup<'_>, members: &[Member]) -> Result<Self, Error> {
        let dir = tempfile::Builder::new().prefix("vppflow-live-").tempdir()?;
        let client = Client::connect(&Connection::to(setup.nats_url)).await?;
        let pool = POOL.parse().expect("it is a name");
        let operator = Operator { client, pool, key: KeyPair::new_user() };
        let devices = Devices::start(POOL, members, dir.path(), setup.nats_server).await?;
        let noon = now().plus_seconds(setup.seconds_to_noon.into()).instant().as_second();
        let zone =
            TimeZone::fixed((43_200 - noon % 86_400) as i32).expect("it is within 12 hours of UTC");
        found(&operator, &zone, members).await?;

        let mut top = format!("pool = \"{POOL}\"\npoll_seconds = {}\n", setup.poll_seconds);
        top.extend(setup.report_seconds.map(|it| format!("report_seconds = {it}\n")));
        fs::write(dir.path().join("gateway.toml"), top + &devices.tables)?;
        let (mut results, log) =
            (watch(&operator, "result").await?, dir.path().join("gateway.log"));
        let approving = operator
            .clone()
            .approve_plans(zone.date_at(now()), watch(&operator, "suspension").await?);
        let gateway = own_command(setup.vppflow, dir.path())
            .args([
                "gateway",
                "gateway.toml",
                "--dir",
                "state",
                "--attached",
                "--nats",
                setup.nats_url,
            ])
            .stderr(File::create(&log)?)
            .spawn()?;
        let approving = JoinSet::from_iter([approving]);
        let solar = members.iter().filter(|it| it.machine.kind() == vppflow_devices::Kind::Solar);
        let solar = solar.map(|it| (it.id.clone(), it.machine.max_mw())).collect();
        let mut plant = Self { gateway, devices, operator, zone, solar, approving, dir };
        let mut key =
            File::options().write(true).create_new(true).mode(0o600).open(plant.key_file())?;
        key.write_all(plant.operator.key.seed().expect("it was made here").as_bytes())?;
        if first_line(&mut plant.gateway).await.is_err() {
            return Err(Error::Gateway(fs::read_to_string(log)?));
        }
        while !results.next().await?.event.cause.starts_with("telemetry/") {}
        Ok(plant)
    }

    /// Sells that many MW for two hours from noon. The plan is approved as it comes.
    pub async fn award(&self, mw: f64) -> Result<(), Error> {
        let date = self.zone.date_at(now());
        if self.zone.clock_at(now()) >= ClockTime::at(12, 0) {
            return Err(Error::Late);
        }
        let series = |value: &dyn Fn(i64) -> f64| {
            let values = Vec::from_iter((0..24 * 60 / INTERVAL_MINUTES).map(value));
            json!({"interval_minutes": INTERVAL_MINUTES, "date": date, "values": values})
        };
        let mwh = mw * INTERVAL_MINUTES as f64 / 60.0;
        let awarded = |at| if AWARDED.contains(&at) { mwh } else { 0.0 };
        let award = json!({
            "id": format!("{date}-{mw}"), "market_date": date, "awarded_mwh": series(&awarded),
            "clearing_price_per_mwh": series(&|_| PRICE_PER_MWH.into()),
        });
        let sun = |(id, mw): &(String, f64)| json!({"id": id, "expected_mw": series(&|_| *mw)});
        if !self.solar.is_empty() {
            let resources = Vec::from_iter(self.solar.iter().map(sun));
            let forecast = json!({"id": "sun", "market_date": date, "resources": resources});
            self.operator.send(Kind::PowerForecast, &forecast).await?;
        }
        self.operator.send(Kind::Award, &award).await
    }

    /// The pool's events on that topic, from now on.
    pub async fn watch(&self, topic: &str) -> Result<Watcher, Error> {
        watch(&self.operator, topic).await
    }

    /// Why the pool's plans are no longer approved. It waits for as long as they are.
    pub async fn failure(&mut self) -> Error {
        match self.approving.join_next().await {
            Some(Ok(Err(error))) => error,
            _ => Error::Interrupted,
        }
    }

    /// The key of the pool's one person, with which the console lets one in.
    pub fn key_file(&self) -> PathBuf {
        self.dir.path().join(format!("{}.nk", operator::NAME))
    }

    pub fn gateway_file(&self) -> PathBuf {
        self.dir.path().join("gateway.toml")
    }

    pub fn gateway_pid(&self) -> u32 {
        self.gateway.id()
    }
}

impl Drop for LivePlant {
    fn drop(&mut self) {
        if self.gateway.kill().is_ok() {
            drop(self.gateway.wait());
        }
    }
}

async fn found(operator: &Operator, zone: &TimeZone, members: &[Member]) -> Result<(), Error> {
    let person = json!({
        "id": operator::NAME, "kind": "HUMAN", "roles": ["ops-lead", "admin"],
        "public_key": operator.key.public_key(),
    });
    // Tomorrow's deadlines are late, so that no alert about them comes between.
    let market = json!({
        "time_zone": zone, "interval_minutes": INTERVAL_MINUTES,
        "bid_time": "00:00", "gate_closure_time": "23:00", "award_time": "23:30",
    });
    let pool = json!({
        "id": POOL, "mode": "LIVE", "market": market, "policy": {"auto_bid": false}, "people": [person],
    });
    operator.sign_and_send(Kind::Pool, pool).await?;
    let resources = Vec::from_iter(members.iter().map(Member::resource));
    operator.sign_and_send(Kind::Resources, json!({"id": "fleet", "resources": resources})).await
}

async fn watch(operator: &Operator, topic: &str) -> Result<Watcher, Error> {
    let watch =
        Watch { pool: Some(operator.pool.clone()), topics: vec![topic.into()], ..Watch::default() };
    Ok(operator.client.watch(watch).await?)
}

fn now() -> Timestamp {
    Timestamp::new(jiff::Timestamp::now())
}
