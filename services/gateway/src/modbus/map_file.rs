//! A register map as people write it.

use serde::Deserialize;

use super::map::{Constant, Expiry, Fault, FaultWhen, Map, Measure, Watchdog, WatchdogKind};
use super::register::{Register, Table, Type};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MapFile {
    power: Power,
    level: Option<Level>,
    #[serde(default)]
    faults: Vec<FaultEntry>,
    #[serde(default)]
    prepare: Vec<ConstantEntry>,
    setpoint: Setpoint,
    watchdog: Option<WatchdogEntry>,
    fallback: Option<Setpoint>,
    #[serde(default)]
    enable: Vec<ConstantEntry>,
    #[serde(default)]
    release: Vec<ConstantEntry>,
}

/// A table of the file: where its register is, and fields of its own.
macro_rules! entry {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* }) => {
        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct $name {
            address: u16,
            #[serde(rename = "type")]
            of_type: Type,
            word_order: Option<WordOrder>,
            $($(#[$attribute])* $field: $type),*
        }

        impl $name {
            fn register(&self, name: &str, factor: f64) -> Result<Register, String> {
                register(name, self.address, self.of_type, self.word_order, factor)
            }
        }
    };
}

entry!(Power {
    #[serde(default)] table: Table,
    scale: Option<f64>,
    scale_factor_address: Option<u16>,
    unit: PowerUnit,
    positive: Direction
});
entry!(Level {
    #[serde(default)] table: Table,
    scale: Option<f64>,
    scale_factor_address: Option<u16>,
    unit: EnergyUnit
});
entry!(FaultEntry {
    #[serde(default)] table: Table,
    name: Option<String>,
    mask: Option<u32>,
    values: Option<Vec<u32>>
});
entry!(Setpoint { scale: Option<f64>, unit: PowerUnit, positive: Direction, read_back: Option<bool> });
entry!(ConstantEntry { value: f64, read_back: Option<bool> });
entry!(WatchdogEntry { kind: WatchdogKind, scale: Option<f64>, then: Then, read_back: Option<bool> });

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WordOrder {
    HighFirst,
    LowFirst,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum PowerUnit {
    #[serde(rename = "W")]
    Watt,
    #[serde(rename = "kW")]
    Kilowatt,
    #[serde(rename = "MW")]
    Megawatt,
    #[serde(rename = "%")]
    Percent,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum EnergyUnit {
    #[serde(rename = "Wh")]
    WattHour,
    #[serde(rename = "kWh")]
    KilowattHour,
    #[serde(rename = "MWh")]
    MegawattHour,
    #[serde(rename = "%")]
    Percent,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Delivery,
    Absorption,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Then {
    Own,
    Stop,
    Fallback,
}

impl MapFile {
    /// The map for one device, since percentages are of that device's rating and capacity.
    pub(crate) fn for_device(&self, max_mw: f64, capacity_mwh: Option<f64>) -> Result<Map, String> {
        let in_mw = |scale: Option<f64>, unit, positive| {
            let unit = match unit {
                PowerUnit::Watt => 1e-6,
                PowerUnit::Kilowatt => 1e-3,
                PowerUnit::Megawatt => 1.0,
                PowerUnit::Percent => max_mw / 100.0,
            };
            let sign = if matches!(positive, Direction::Delivery) { 1.0 } else { -1.0 };
            (scale.unwrap_or(1.0) * unit, sign)
        };
        let setpoint = |name, it: &Setpoint| {
            let (size, sign) = in_mw(it.scale, it.unit, it.positive);
            let is_read_back = it.read_back.unwrap_or(true);
            Ok::<_, String>(Register {
                factor: size * sign,
                is_read_back,
                ..it.register(name, size)?
            })
        };
        let it = &self.power;
        let (size, sign) = in_mw(it.scale, it.unit, it.positive);
        let power = Register { factor: size * sign, ..it.register("power", size)? };
        let fallback = self.fallback.as_ref().map(|it| setpoint("fallback", it)).transpose()?;
        let map = Map {
            power: measure(power, it.table, it.scale_factor_address)?,
            level: self.level.as_ref().map(|it| it.measure(capacity_mwh)).transpose()?,
            faults: self.faults.iter().map(FaultEntry::fault).collect::<Result<_, _>>()?,
            prepare: constants("prepare", &self.prepare)?,
            setpoint: vec![setpoint("setpoint", &self.setpoint)?],
            ceiling_mw: None,
            watchdog: watchdog(self.watchdog.as_ref(), fallback)?,
            enable: constants("enable", &self.enable)?,
            release: constants("release", &self.release)?,
            found: None,
        };
        refuse_overlaps(&map).map(|()| map)
    }
}

/// What is written with a set-point must not overwrite it, or the watchdog.
fn refuse_overlaps(map: &Map) -> Result<(), String> {
    let mut own = Vec::from_iter(&map.setpoint);
    if let Some(Watchdog { register, then, .. }) = &map.watchdog {
        own.push(register);
        if let Expiry::Setpoint(fallback) = then {
            own.push(fallback);
        }
    }
    for (at, one) in own.iter().enumerate() {
        let enable = map.enable.iter().map(|it| &it.register);
        for other in own[at + 1..].iter().copied().chain(enable) {
            if u32::from(one.address.max(other.address)) < one.end().min(other.end()) {
                return Err(format!("{one} overlaps {other}. Check their `address` and `type`."));
            }
        }
    }
    Ok(())
}

impl Level {
    fn measure(&self, capacity_mwh: Option<f64>) -> Result<Measure, String> {
        let unit = match self.unit {
            EnergyUnit::WattHour => 1e-6,
            EnergyUnit::KilowattHour => 1e-3,
            EnergyUnit::MegawattHour => 1.0,
            EnergyUnit::Percent => {
                capacity_mwh.ok_or("`level` is in %, so the device needs `capacity_mwh`.")? / 100.0
            }
        };
        let value = self.register("level", self.scale.unwrap_or(1.0) * unit)?;
        measure(value, self.table, self.scale_factor_address)
    }
}

impl FaultEntry {
    fn fault(&self) -> Result<Fault, String> {
        let register = self.register(self.name.as_deref().unwrap_or("fault"), 1.0)?;
        let register = Register { table: self.table, ..register };
        let when = match (self.mask, self.values.clone()) {
            (Some(_), Some(_)) => {
                return Err(format!("{register} takes `mask` or `values`, not both."));
            }
            (mask, None) => FaultWhen::AnyBitOf(mask.unwrap_or(u32::MAX)),
            (None, Some(values)) => FaultWhen::OneOf(values),
        };
        Ok(Fault { register, when })
    }
}

fn watchdog(
    entry: Option<&WatchdogEntry>,
    fallback: Option<Register>,
) -> Result<Option<Watchdog>, String> {
    let (entry, then) = match (entry.map(|it| (it, it.then)), fallback) {
        (None, None) => return Ok(None),
        (Some((it, Then::Own)), None) => (it, Expiry::OwnControl),
        (Some((it, Then::Stop)), None) => (it, Expiry::Stop),
        (Some((it, Then::Fallback)), Some(register)) => (it, Expiry::Setpoint(register)),
        _ => {
            return Err(
                "[fallback] and a watchdog with `then = \"fallback\"` need each other.".into()
            );
        }
    };
    let is_timer = entry.kind == WatchdogKind::Timer;
    let register = entry.register("watchdog", entry.scale.filter(|_| is_timer).unwrap_or(1.0))?;
    if register.factor > 1.0 {
        return Err(format!("{register} counts in more than seconds, too coarse to end a permit."));
    }
    let register = Register { is_read_back: entry.read_back.unwrap_or(is_timer), ..register };
    Ok(Some(Watchdog { register, kind: entry.kind, then }))
}

fn constants(name: &str, entries: &[ConstantEntry]) -> Result<Vec<Constant>, String> {
    let constant = |it: &ConstantEntry| {
        let is_read_back = it.read_back.unwrap_or(true);
        let register = Register { is_read_back, ..it.register(name, 1.0)? };
        register.encode(it.value)?;
        Ok(Constant { register, value: it.value })
    };
    entries.iter().map(constant).collect()
}

fn measure(value: Register, table: Table, scale_factor: Option<u16>) -> Result<Measure, String> {
    let name = format!("scale factor of {}", value.name);
    let scale_factor =
        scale_factor.map(|at| register(&name, at, Type::I16, None, 1.0)).transpose()?;
    let scale_factor = scale_factor.map(|it| Register { table, ..it });
    Ok(Measure { value: Register { table, ..value }, scale_factor })
}

fn register(
    name: &str,
    address: u16,
    of_type: Type,
    word_order: Option<WordOrder>,
    factor: f64,
) -> Result<Register, String> {
    let unfit = |cause| Err(format!("`{name}` at {address} {cause}"));
    if of_type.words() > 1 && word_order.is_none() {
        return unfit("has two words. Give `word_order`: \"high_first\" or \"low_first\".");
    }
    if address.checked_add(of_type.words() - 1).is_none() {
        return unfit("reaches past the last address.");
    }
    if !(factor.is_normal() && factor > 0.0) {
        return unfit("needs a `scale` above 0. For the other sign, change `positive`.");
    }
    Ok(Register {
        name: name.into(),
        table: Table::Holding,
        address,
        of_type,
        is_low_word_first: word_order == Some(WordOrder::LowFirst),
        factor,
        model: None,
        is_read_back: true,
    })
}
