//! The units that one gateway serves, and its file.

mod modbus_table;
mod mqtt_table;
mod toml_text;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::SocketAddr;
use std::num::{NonZeroU8, NonZeroU16, NonZeroU32};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::task::JoinSet;
use vppflow_connector::Error;
use vppflow_connector::http::{Endpoint, Http};
use vppflow_domain::id::{Id, Token};

use self::modbus_table::{ConnectionTable, DeviceReader};
use self::mqtt_table::MqttTable;
use crate::finding::Finding;
use crate::http_readings::HttpReadings;
use crate::http_unit::{HttpUnit, key_of};
use crate::metrics::Metrics;
use crate::mqtt::MqttUnit;
use crate::mqtt::broker::Broker;
use crate::readings::Readings;
use crate::unit_readings::UnitReadings;
use crate::{Device, Task, modbus};

const DEFAULT_ATTEMPTS: NonZeroU32 = NonZeroU32::new(5).unwrap();
const DEFAULT_TIMEOUT_SECONDS: u8 = 10;
const DEFAULT_POLL_SECONDS: u8 = 5;
/// Every interval of a market then has several polls.
const POLL_SECONDS_MOST: u8 = 60;
const CHECKS_AT_ONCE: usize = 256;

/// Gives the text of a file that the gateway's file names, or says why it cannot.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<String, String>;

pub struct Site {
    pub pool: Token,
    pub(crate) name: Option<Token>,
    /// The failures after which the pool is told that a unit cannot be reached.
    pub(crate) attempts: NonZeroU32,
    pub(crate) units: BTreeMap<Token, Arc<dyn Device>>,
    pub(crate) readings: Arc<Readings>,
    /// How often readings are also sent within an interval.
    pub(crate) report_period: Option<Duration>,
    pub(crate) metrics: Arc<Metrics>,
    pub metrics_address: Option<SocketAddr>,
    pub(crate) listen: Option<SocketAddr>,
    pub(crate) posters: HttpReadings,
    /// The tasks of the Modbus devices, which have not begun.
    drivers: Vec<Task>,
    /// The same for MQTT. They send nothing by themselves until the units play.
    listeners: Vec<Task>,
    resources: BTreeSet<Id>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    pool: Token,
    name: Option<Token>,
    attempts: Option<NonZeroU32>,
    timeout_seconds: Option<NonZeroU8>,
    poll_seconds: Option<NonZeroU8>,
    report_seconds: Option<NonZeroU16>,
    metrics: Option<SocketAddr>,
    listen: Option<SocketAddr>,
    #[serde(default)]
    connections: BTreeMap<Id, ConnectionTable>,
    /// These two are read in a second step, because the parser would quote a value of the wrong type.
    mqtt: Option<toml::Value>,
    units: BTreeMap<Token, toml::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MqttUnitTable {
    resources: BTreeSet<Id>,
}

impl Site {
    /// The pool that a gateway's file names, whatever else is wrong with it.
    pub fn pool_in(text: &str) -> Option<Token> {
        toml::from_str::<toml::Table>(text).ok()?.get("pool")?.as_str()?.parse().ok()
    }

    /// Reads a gateway's file, and the variables and files that it names. It contacts nothing.
    pub fn from_toml(text: &str, read: ReadFile<'_>) -> Result<Self, Error> {
        toml_text::parse(text).and_then(|file| Self::new(file, read)).map_err(Error::Settings)
    }

    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// Tries each unit, and commands none.
    pub async fn check(self) -> Vec<(Token, Finding)> {
        let _listening = JoinSet::from_iter(self.listeners);
        let mut checks = Vec::new();
        for (unit, device) in &self.units {
            checks.push(async move { (unit, device.check().await) });
        }
        let checked: Vec<_> = stream::iter(checks).buffered(CHECKS_AT_ONCE).collect().await;
        let named = |(unit, findings): (&Token, Vec<_>)| {
            Vec::from_iter(findings.into_iter().map(|it| (unit.clone(), it)))
        };
        checked.into_iter().flat_map(named).collect()
    }

    /// Whether it has devices to play or to read, and so has work even while NATS is away.
    pub(crate) fn has_resources(&self) -> bool {
        !self.resources.is_empty()
    }

    pub(crate) fn take_tasks(&mut self) -> Vec<Task> {
        self.drivers.drain(..).chain(self.listeners.drain(..)).collect()
    }

    fn new(file: File, read: ReadFile<'_>) -> Result<Self, String> {
        if file.units.is_empty() {
            return Err("there is no unit. Add a table [units.NAME].".into());
        }
        let seconds = |given: Option<NonZeroU8>, default| {
            Duration::from_secs(given.map_or(default, NonZeroU8::get).into())
        };
        let patience = seconds(file.timeout_seconds, DEFAULT_TIMEOUT_SECONDS);
        let poll = seconds(file.poll_seconds, DEFAULT_POLL_SECONDS);
        if poll.as_secs() > POLL_SECONDS_MOST.into() {
            return Err(format!("`poll_seconds` is at most {POLL_SECONDS_MOST}."));
        }
        let readings = Arc::<Readings>::default();
        let mut site = Self {
            pool: file.pool,
            name: file.name,
            attempts: file.attempts.unwrap_or(DEFAULT_ATTEMPTS),
            units: BTreeMap::new(),
            metrics: Arc::new(Metrics::new(Arc::clone(&readings))),
            readings,
            report_period: file.report_seconds.map(|it| Duration::from_secs(it.get().into())),
            metrics_address: file.metrics,
            listen: file.listen,
            posters: HttpReadings::default(),
            drivers: Vec::new(),
            listeners: Vec::new(),
            resources: BTreeSet::new(),
        };
        let (http, mut on_mqtt, mut on_modbus) = (Http::new(patience), Vec::new(), Vec::new());
        for (name, fields) in file.units {
            let only = |key| fields.as_table().filter(|it| it.len() == 1)?.get(key).cloned();
            match (only("mqtt"), only("modbus")) {
                (Some(table), _) => on_mqtt.push((name, table)),
                (_, Some(table)) => on_modbus.push((name, table)),
                _ => site.add_http_unit(name, &fields, &http)?,
            }
        }
        site.add_mqtt_units(on_mqtt, file.mqtt.as_ref(), read, patience)?;
        let reader = DeviceReader { read, maps: BTreeMap::new(), poll, patience };
        site.add_modbus_units(on_modbus, file.connections, reader)?;
        site.metrics.resources.set(site.resources.len() as i64);
        Ok(site)
    }

    fn add_http_unit(
        &mut self,
        name: Token,
        fields: &toml::Value,
        http: &Http,
    ) -> Result<(), String> {
        let unfit = |cause: &str| format!("units.{name}{cause}");
        let (text, resources) = (|key| fields.get(key)?.as_str(), fields.get("resources"));
        let texts = fields.as_table().map(|it| it.len() - usize::from(resources.is_some()));
        let (url, secret) = match ((texts, text("url")), text("secret"), text("secret_env")) {
            ((Some(2), Some(url)), Some(secret), None) => (url, secret.to_owned()),
            ((Some(2), Some(url)), None, Some(variable)) => {
                let unset = |_| unfit(".secret_env names a variable that is not set. Set it.");
                (url, std::env::var(variable).map_err(unset)?)
            }
            _ => {
                return Err(unfit(
                    " takes two texts: `url`, and either `secret` or `secret_env`. For another \
                     protocol, it has only a table `mqtt`, or only tables `modbus.RESOURCE`.",
                ));
            }
        };
        let weak = " has a secret that is not 24 bytes or more in base64. Make one with \
                    `openssl rand -base64 32`.";
        let key = key_of(&secret).ok_or_else(|| unfit(weak))?;
        let endpoint = Endpoint::new(url, &[], &unfit(".url")).map_err(|it| it.to_string())?;
        if let Some(resources) = resources {
            let unlisted = |_| unfit(".resources is not a list of ids, like [\"battery\"].");
            let readings = self.claim(resources.clone().try_into().map_err(unlisted)?)?;
            if self.listen.is_none() {
                return Err(unfit(" has `resources`, but nowhere to post them. Add `listen`."));
            }
            self.posters.add(name.clone(), key.clone(), readings);
        }
        self.units.insert(name, Arc::new(HttpUnit { http: http.clone(), endpoint, key }));
        Ok(())
    }

    fn add_mqtt_units(
        &mut self,
        units: Vec<(Token, toml::Value)>,
        broker: Option<&toml::Value>,
        read: ReadFile<'_>,
        patience: Duration,
    ) -> Result<(), String> {
        let table = broker.map(|it| toml_text::table::<MqttTable>("mqtt", it)).transpose()?;
        let Some((first, _)) = units.first() else { return Ok(()) };
        let table =
            table.ok_or_else(|| format!("units.{first} needs a broker. Add a table [mqtt]."))?;
        let (prefix, mut broker) = (table.prefix(&self.pool)?, Broker::new(table.options(read)?));
        for (name, fields) in units {
            let path = format!("units.{name}.mqtt");
            let MqttUnitTable { resources } = toml_text::table(&path, &fields)?;
            let unit =
                MqttUnit::new(&mut broker, (&prefix, &name), self.claim(resources)?, patience);
            self.listeners.push(Box::pin(Arc::clone(&unit).send_again_on_each_connection()));
            self.units.insert(name, unit);
        }
        self.listeners.push(Box::pin(broker.1.run(Arc::clone(&self.metrics))));
        Ok(())
    }

    fn add_modbus_units(
        &mut self,
        units: Vec<(Token, toml::Value)>,
        connections: BTreeMap<Id, ConnectionTable>,
        mut reader: DeviceReader<'_>,
    ) -> Result<(), String> {
        let (mut devices, mut places) = (Vec::new(), BTreeMap::new());
        for (unit, tables) in units {
            let path = format!("units.{unit}.modbus");
            let tables: BTreeMap<Id, toml::Value> = toml_text::table(&path, &tables)?;
            if tables.is_empty() || !tables.values().all(toml::Value::is_table) {
                return Err(format!("{path} takes a table for each device: [{path}.RESOURCE]."));
            }
            self.claim(tables.keys().cloned().collect())?;
            for (id, fields) in tables {
                let device = reader.device(&format!("{path}.{id}"), id.clone(), &fields)?;
                let map = fields.get("map").and_then(toml::Value::as_str).map(str::to_owned);
                if let Some(other) =
                    places.insert((device.address.clone(), device.device_id, map), id)
                {
                    let id = &device.resource;
                    return Err(format!(
                        "{other} and {id} are one device. Check `address` and `device_id`."
                    ));
                }
                devices.push((unit.clone(), device));
            }
        }
        let connections = modbus_table::connections(connections)?;
        let units;
        (units, self.drivers) =
            modbus::assemble(devices, &connections, &self.readings, &self.metrics)?;
        self.units
            .extend(units.into_iter().map(|(name, it)| (name, Arc::new(it) as Arc<dyn Device>)));
        Ok(())
    }

    /// Gives those resources to one unit.
    fn claim(&mut self, resources: BTreeSet<Id>) -> Result<UnitReadings, String> {
        if let Some(id) = resources.iter().find(|id| !self.resources.insert((*id).clone())) {
            return Err(format!("the resource {id} is in two units. Remove it from one."));
        }
        Ok(UnitReadings { resources, readings: Arc::clone(&self.readings) })
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut site = formatter.debug_struct("Site");
        site.field("pool", &self.pool).field("units", &self.units).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAP: &str = include_str!("../../../examples/maps/battery.toml");
    const PARK: &str = "[connections.line]\nexport_mw = 6\n\
        [units.park.modbus.solar]\naddress = 'pv'\nmap = 'sunspec-pv'\nmax_mw = 10\n\
        connection = 'line'\nfallback = 6\n\
        [units.park.modbus.store]\naddress = 'bess'\nmap = 'map.toml'\nmax_mw = 4\nmin_mw = -4\n\
        capacity_mwh = 8\nfallback = 0\nconnection = \"line\"";

    fn read(units: &str, map: &str) -> Result<Site, Error> {
        Site::from_toml(&format!("pool = 'p'\n{units}"), &|_| Ok(map.into()))
    }

    #[track_caller]
    fn refusal(units: &str, map: &str) -> String {
        read(units, map).unwrap_err().to_string()
    }

    #[test]
    fn fallbacks_that_could_overload_a_connection_are_refused() {
        assert_eq!(read(PARK, MAP).unwrap().unit_count(), 1);
        for (from, to, cause) in [
            (
                "fallback = 6",
                "fallback = 'own'",
                "on line could export 10 MW (solar 10), and it allows 6",
            ),
            ("fallback = 0", "fallback = 'own'", "could export 10 MW (solar 6, store 4)"),
            (
                "export_mw = 6",
                "parent = 'top'\n[connections.top]\nexport_mw = 5.5",
                "on top could export 6",
            ),
            ("export_mw = 6", "parent = 'line'", "line hangs on itself"),
            ("connection = 'line'", "", "solar: its fallback could overload its grid connection"),
            ("connection = 'line'", "connection = 'lime'", "there is no connection lime"),
            ("fallback = 6", "", "solar: say what it does without a permit"),
            ("fallback = 0", "fallback = -1", "would stop if the gateway died"),
            (
                "'bess'\nmap = 'map.toml'",
                "'pv:502'\nmap = 'sunspec-pv'",
                "solar and store are one device",
            ),
        ] {
            let error = refusal(&PARK.replace(from, to), MAP);
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_wrong_map_is_refused_by_its_register() {
        let unwatched = MAP.split("[watchdog]").next().unwrap();
        for (map, cause) in [
            (MAP.replacen("= 203", "= 201", 1), "overlaps holding register 201 (watchdog)"),
            (MAP.replacen("word_order = \"low_first\"", "", 1), "`power` at 100 has two words"),
            (
                MAP.replace("\"i32\"", "\"u32\""),
                "holding register 200 (setpoint) cannot hold -4000000",
            ),
            (MAP.replace("scale = 0.1", "scale = -0.1"), "`level` at 102 needs a `scale` above 0"),
            (MAP.replace("\"stop\"", "\"own\""), "would go to its own control if the gateway died"),
            (MAP.replace("positive", "sign"), "unknown field `sign`"),
            (unwatched.into(), "it has no watchdog"),
        ] {
            let error = refusal(PARK, &map);
            assert!(
                error.starts_with("units.park.modbus.store: ") && error.contains(cause),
                "{error}"
            );
        }
        assert!(read(&format!("{PARK}\nwatchdog_seconds = 0"), unwatched).is_ok());
    }

    #[test]
    fn a_faulty_file_is_explained_and_its_secrets_are_not_quoted() {
        let secret = "secret = 'HUSHHUSHHUSHHUSHHUSHHUSHHUSHHUSH'";
        let mqtt = |broker| format!("{broker}\n[units.a.mqtt]\nresources = ['r']");
        for (units, cause) in [
            ("[units]".to_owned(), "there is no unit"),
            ("[units]\na = 'https://host/HUSH'".into(), "units.a takes two texts"),
            ("[units.a]\nsecret = 'HUSH".into(), "line 3: "),
            (format!("{secret}\n[units.a]"), "line 2: unknown field `secret`"),
            (format!("[units.a]\n{secret}\nurl = 'ftp://HUSH'"), "units.a.url is not a URL"),
            (format!("[units.a]\n{secret}\nurl = 'http://h'\nx = 1"), "takes two texts"),
            ("[units.a]\nurl = 'http://h'\nsecret = 'HUSH'".into(), "24 bytes or more"),
            ("[units.a]\nurl = 'http://h'\nsecret_env = 'HUSH'".into(), "is not set"),
            (format!("[units.a]\n{secret}\nurl = 'http://h'\nresources = ['r']"), "Add `listen`"),
            (mqtt(""), "units.a needs a broker"),
            (mqtt("mqtt = 'mqtt://u:HUSH@h'"), "mqtt is not a table"),
            (mqtt("mqtt.url = 'mqtt://u:HUSH@h'"), "A login goes in"),
            (
                mqtt("mqtt = { url = 'mqtt://h', user = 'u', password = ['HUSH'] }"),
                "takes one text",
            ),
            (mqtt("mqtt = { url = 'mqtt://h', ca_file = 'ca' }"), "Use mqtts://"),
            (mqtt("mqtt = { url = 'mqtts://h', ca_file = 'ca' }"), "has no certificate"),
        ] {
            let error = refusal(&units, MAP);
            assert!(error.contains(cause) && !error.contains("HUSH"), "{error}");
        }
    }
}
