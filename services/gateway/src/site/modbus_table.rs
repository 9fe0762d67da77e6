//! The tables `[units.UNIT.modbus.RESOURCE]` and `[connections.NAME]` of a gateway's file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::Duration;

use serde::Deserialize;
use url::Url;
use vppflow_domain::id::Id;

use super::{ReadFile, toml_text};
use crate::modbus::connections::{Connection, Connections};
use crate::modbus::map_file::MapFile;
use crate::modbus::settings::{Fallback, MapSource, Settings, SunSpec};

const DEFAULT_PORT: u16 = 502;
const DEFAULT_WATCHDOG_SECONDS: u16 = 60;
/// It is fed at half its time, which must leave room for a request or two.
const WATCHDOG_SECONDS_LEAST: u16 = 2;
/// A device on a site's own network answers well within this, and a halt waits behind it.
const LONGEST_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConnectionTable {
    parent: Option<Id>,
    export_mw: Option<f64>,
    import_mw: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DeviceTable {
    address: String,
    device_id: Option<u8>,
    map: String,
    max_mw: f64,
    min_mw: Option<f64>,
    capacity_mwh: Option<f64>,
    fallback: Option<toml::Value>,
    connection: Option<Id>,
    watchdog_seconds: Option<u16>,
}

pub(crate) fn connections(tables: BTreeMap<Id, ConnectionTable>) -> Result<Connections, String> {
    let mut all = Connections::default();
    for (id, ConnectionTable { parent, export_mw, import_mw }) in tables {
        if export_mw.into_iter().chain(import_mw).any(|mw| !(0.0..f64::MAX).contains(&mw)) {
            return Err(format!("connections.{id}: `export_mw` and `import_mw` are 0 or more."));
        }
        all.0.insert(id, Connection { parent, export_mw, import_mw });
    }
    all.0.keys().try_for_each(|id| all.above(Some(id)).map(drop))?;
    Ok(all)
}

pub(crate) struct DeviceReader<'a> {
    pub(crate) read: ReadFile<'a>,
    /// Each file is read once, however many devices name it.
    pub(crate) maps: BTreeMap<String, MapFile>,
    pub(crate) poll: Duration,
    pub(crate) patience: Duration,
}

impl DeviceReader<'_> {
    pub(crate) fn device(
        &mut self,
        path: &str,
        resource: Id,
        fields: &toml::Value,
    ) -> Result<Settings, String> {
        let table = toml_text::table(path, fields)?;
        self.settings(resource, table).map_err(|cause| format!("{path}: {cause}"))
    }

    fn settings(&mut self, resource: Id, table: DeviceTable) -> Result<Settings, String> {
        let (least, most) = (table.min_mw.unwrap_or(0.0), table.max_mw);
        if !(least <= 0.0 && 0.0 <= most && (most - least).is_normal()) {
            return Err("`max_mw` is 0 or more, `min_mw` is 0 or less, and they differ.".into());
        }
        if table.capacity_mwh.is_some_and(|it| !(it.is_normal() && it > 0.0)) {
            return Err("`capacity_mwh` is above 0.".into());
        }
        let watchdog = match table.watchdog_seconds.unwrap_or(DEFAULT_WATCHDOG_SECONDS) {
            0 => None,
            seconds @ WATCHDOG_SECONDS_LEAST.. => Some(Duration::from_secs(seconds.into())),
            _ => return Err("`watchdog_seconds` is 2 or more, or 0 for none.".into()),
        };
        let settings = Settings {
            resource,
            address: address(&table.address)?,
            device_id: table.device_id.unwrap_or(1),
            map: self.map(&table)?,
            rating_mw: least..=most,
            capacity_mwh: table.capacity_mwh,
            fallback: table.fallback(least, most)?,
            connection: table.connection,
            watchdog,
            poll: self.poll,
            patience: self.patience.min(LONGEST_PATIENCE),
        };
        if let MapSource::File(map) = &settings.map {
            settings.check(map)?;
        }
        Ok(settings)
    }

    fn map(&mut self, table: &DeviceTable) -> Result<MapSource, String> {
        let name = table.map.as_str();
        let file = match (name, self.maps.entry(name.into())) {
            ("sunspec-battery", _) => return Ok(MapSource::SunSpec(SunSpec::Battery)),
            ("sunspec-pv", _) => return Ok(MapSource::SunSpec(SunSpec::Pv)),
            (_, Entry::Occupied(known)) => known.into_mut(),
            (_, Entry::Vacant(new)) => {
                let text = (self.read)(name).map_err(|cause| {
                    format!("`map` is \"sunspec-battery\", \"sunspec-pv\" or a file: {cause}")
                })?;
                new.insert(toml_text::parse(&text).map_err(|cause| format!("{name}: {cause}"))?)
            }
        };
        let size = table.max_mw.max(-table.min_mw.unwrap_or(0.0));
        let map = file
            .for_device(size, table.capacity_mwh)
            .map_err(|cause| format!("{name}: {cause}"))?;
        Ok(MapSource::File(Box::new(map)))
    }
}

impl DeviceTable {
    fn fallback(&self, least: f64, most: f64) -> Result<Fallback, String> {
        let fallback = match &self.fallback {
            Some(toml::Value::String(word)) if word == "own" => Fallback::OwnControl,
            Some(toml::Value::Integer(mw)) => Fallback::Mw(*mw as f64),
            Some(toml::Value::Float(mw)) => Fallback::Mw(*mw),
            _ => {
                return Err("say what it does without a permit: `fallback = 0` to stand still, \
                            another number of MW, or \"own\" for its own control."
                    .into());
            }
        };
        match fallback {
            Fallback::Mw(mw) if !(least..=most).contains(&mw) => {
                Err("`fallback` is not between `min_mw` and `max_mw`.".into())
            }
            _ if self.connection.is_none() && fallback != Fallback::Mw(0.0) => {
                Err("its fallback could overload its grid connection. Name that in `connection`, \
                     and give its limits in a table [connections.NAME]."
                    .into())
            }
            _ => Ok(fallback),
        }
    }
}

fn address(text: &str) -> Result<String, String> {
    let is_bare = |url: &Url| !text.contains(['/', '@', '?', '#']) && url.port() != Some(0);
    let url = Url::parse(&format!("modbus://{}", text.trim())).ok().filter(is_bare);
    let host_and_port =
        |url: Url| Some(format!("{}:{}", url.host()?, url.port().unwrap_or(DEFAULT_PORT)));
    Ok(url.and_then(host_and_port).ok_or("`address` is not like 10.0.0.5:502.")?)
}
