//! Finding a SunSpec device's models, and making a map of them.
//!
//! A point is given by its model, its offset after the model's id and length, and its name.

use std::collections::BTreeMap;

use super::link::Link;
use super::map::{Constant, Expiry, Fault, FaultWhen, Map, Measure, Watchdog, WatchdogKind};
use super::register::Type::{F32, I16, I32, U16, U32};
use super::register::{Register, Table, Type};
use super::settings::{Fallback, Settings, SunSpec};
use crate::Undelivered::{self, Refused};

const BASES: [u16; 3] = [40_000, 0, 50_000];
/// "SunS"
const MARKER: [u16; 2] = [0x5375, 0x6E53];
const END: u16 = 0xFFFF;
const MODELS_MOST: usize = 100;
const MW_IN_A_WATT: f64 = 1e-6;

type Found<T> = Result<T, Undelivered>;

struct Models<'a> {
    link: &'a mut Link,
    /// The first address of each one's points, and their length.
    places: BTreeMap<u16, (u16, u16)>,
}

pub(crate) async fn discover(link: &mut Link, kind: SunSpec, settings: &Settings) -> Found<Map> {
    let mut models = Models::scan(link).await?;
    let mut map = Map {
        power: models.power()?,
        level: None,
        faults: models.faults(),
        prepare: Vec::new(),
        setpoint: Vec::new(),
        ceiling_mw: None,
        watchdog: None,
        enable: Vec::new(),
        release: Vec::new(),
        found: Some(format!("SunSpec models {}", models.listed())),
    };
    match kind {
        SunSpec::Battery => {
            map.level = Some(models.level(settings.capacity_mwh).await?);
            match models.first_of(&[704, 124], "a battery's set-point")? {
                704 => models.set_power(&mut map, settings.fallback).await?,
                _ => models.set_rates(&mut map).await?,
            }
        }
        SunSpec::Pv => models.limit_power(&mut map, settings.fallback).await?,
    }
    models.drop_what_is_unimplemented(&mut map).await?;
    Ok(map)
}

impl<'a> Models<'a> {
    async fn scan(link: &'a mut Link) -> Found<Self> {
        let (mut at, mut places) = (Self::base(link).await? + 2, BTreeMap::new());
        for _ in 0..MODELS_MOST {
            let what = format!("the SunSpec model at holding register {at}");
            let (id, length) = match link.read_words(Table::Holding, at, 2, what).await {
                Ok(header) if ![0, END].contains(&header[0]) => (header[0], header[1]),
                // Some devices leave out the end's marker, or its length.
                Ok(_) | Err(Refused(_)) => break,
                Err(silence) => return Err(silence),
            };
            let Some(next) = at.checked_add(2).and_then(|it| it.checked_add(length)) else { break };
            places.entry(id).or_insert((at + 2, length));
            at = next;
        }
        Ok(Self { link, places })
    }

    async fn base(link: &mut Link) -> Found<u16> {
        for base in BASES {
            let what = format!("SunSpec's marker at holding register {base}");
            match link.read_words(Table::Holding, base, 2, what).await {
                Ok(words) if words == MARKER => return Ok(base),
                Ok(_) | Err(Refused(_)) => {}
                Err(silence) => return Err(silence),
            }
        }
        Err(Refused(
            "SunSpec's marker is at none of the holding registers 40000, 0 and 50000. Check \
             `device_id`, turn SunSpec on in the device, or give it a map file."
                .into(),
        ))
    }

    fn listed(&self) -> String {
        Vec::from_iter(self.places.keys().map(u16::to_string)).join(", ")
    }

    fn first_of(&self, models: &[u16], purpose: &str) -> Found<u16> {
        models.iter().copied().find(|it| self.places.contains_key(it)).ok_or_else(|| {
            let has = self.listed();
            Refused(format!(
                "for {purpose} it needs one of the SunSpec models {models:?}, but has {has}. \
                 Check `map`."
            ))
        })
    }

    fn point(&self, model: u16, offset: u16, name: &str, of_type: Type) -> Found<Register> {
        let place =
            self.places.get(&model).filter(|(_, length)| offset + of_type.words() <= *length);
        let (first, _) =
            place.ok_or_else(|| Refused(format!("its model {model} has no {name}")))?;
        Ok(Register {
            name: format!("{model} {name}"),
            table: Table::Holding,
            address: first + offset,
            of_type,
            is_low_word_first: false,
            factor: 1.0,
            model: Some(model),
            is_read_back: true,
        })
    }

    fn constant(&self, model: u16, offset: u16, name: &str, value: u8) -> Found<Constant> {
        Ok(Constant { register: self.point(model, offset, name, U16)?, value: value.into() })
    }

    /// The scale factor of a point that is written, which does not change.
    async fn scale(&mut self, model: u16, offset: u16, name: &str) -> Found<f64> {
        let register = self.point(model, offset, name, I16)?;
        self.link.read(vec![&register]).await?.power_of_ten(&register)
    }

    /// The first of these ratings that the device gives, in MW or MWh. The last offset is that of
    /// its scale factor.
    async fn rating(&mut self, points: &[(u16, u16, &str, u16)]) -> Found<Option<f64>> {
        for &(model, offset, name, scale_at) in points {
            let Ok(register) = self.point(model, offset, name, U16) else { continue };
            let counts = register.decode(self.link.read(vec![&register]).await?.of(&register));
            if let Some(counts) = counts.filter(|it| *it > 0.0) {
                let scale = self.scale(model, scale_at, &format!("scale factor of {name}")).await?;
                return Ok(Some(counts * scale * MW_IN_A_WATT));
            }
        }
        Ok(None)
    }

    fn power(&self) -> Found<Measure> {
        let model = self.first_of(&[701, 103, 102, 101, 113, 112, 111], "its power")?;
        let (offset, of_type, scale_at) = match model {
            701 => (8, I16, Some(114)),
            101..=103 => (12, I16, Some(13)),
            _ => (20, F32, None),
        };
        Ok(Measure {
            value: scaled(self.point(model, offset, "W", of_type)?, MW_IN_A_WATT),
            scale_factor: scale_at.map(|at| self.point(model, at, "W_SF", I16)).transpose()?,
        })
    }

    /// The states that mean a fault. Alarm bits do not count: many are set while a device works.
    fn faults(&self) -> Vec<Fault> {
        let states = [(701, 2, "InvSt", 6), (713, 4, "Sta", 2), (802, 20, "State", 99)];
        let older = [101, 102, 103].map(|model| (model, 36, "St", 7));
        let floats = [111, 112, 113].map(|model| (model, 46, "St", 7));
        let fault = |(model, offset, name, value)| {
            let register =
                self.point(model, offset, &format!("{name} reports a fault"), U16).ok()?;
            Some(Fault { register, when: FaultWhen::OneOf(vec![value]) })
        };
        [states, older, floats].concat().into_iter().filter_map(fault).collect()
    }

    async fn level(&mut self, capacity_mwh: Option<f64>) -> Found<Measure> {
        let model = self.first_of(&[713, 802, 124], "a battery's level")?;
        let ratings = [(713, 0, "WHRtg", 5), (802, 1, "WHRtg", 51), (120, 17, "WHRtg", 18)];
        let capacity = match capacity_mwh {
            Some(given) => given,
            None => self.rating(&ratings).await?.ok_or_else(|| {
                Refused("it does not say what it can store. Give it `capacity_mwh`.".into())
            })?,
        };
        let (offset, name, scale_at, scale_name) = match model {
            713 => (2, "SoC", 6, "Pct_SF"),
            802 => (9, "SoC", 54, "SoC_SF"),
            _ => (6, "ChaState", 20, "ChaState_SF"),
        };
        Ok(Measure {
            value: scaled(self.point(model, offset, name, U16)?, capacity / 100.0),
            scale_factor: Some(self.point(model, scale_at, scale_name, I16)?),
        })
    }

    /// Model 704's set-point in watts.
    async fn set_power(&mut self, map: &mut Map, fallback: Fallback) -> Found<()> {
        const IN_WATTS: u8 = 1;
        let factor = self.scale(704, 53, "WSet_SF").await? * MW_IN_A_WATT;
        map.prepare.push(self.constant(704, 21, "WSetMod", IN_WATTS)?);
        map.setpoint.push(scaled(self.point(704, 22, "WSet", I32)?, factor));
        let reversion = scaled(self.point(704, 24, "WSetRvrt", I32)?, factor);
        let then = self.revert(map, fallback, reversion, (28, "WSetEnaRvrt"))?;
        map.watchdog = Some(timer(self.point(704, 29, "WSetRvrtTms", U32)?, then));
        switch(map, self.constant(704, 20, "WSetEna", 1)?);
        Ok(())
    }

    /// Model 124 has a limit for each direction. Where one is negative, the store must go the other
    /// way, so two opposite limits leave it one power.
    async fn set_rates(&mut self, map: &mut Map) -> Found<()> {
        const BOTH_LIMITS: u8 = 0b11;
        let most = self.rating(&[(124, 0, "WChaMax", 16)]).await?;
        let most = most.ok_or_else(|| Refused("its model 124 gives no WChaMax".into()))?;
        let factor = self.scale(124, 23, "InOutWRte_SF").await? * most / 100.0;
        map.setpoint.push(scaled(self.point(124, 10, "OutWRte", I16)?, factor));
        map.setpoint.push(scaled(self.point(124, 11, "InWRte", I16)?, -factor));
        let register = self.point(124, 13, "InOutWRte_RvrtTms", U16)?;
        map.watchdog = Some(timer(register, Expiry::OwnControl));
        switch(map, self.constant(124, 3, "StorCtl_Mod", BOTH_LIMITS)?);
        Ok(())
    }

    /// A limit in percent of the inverter's most power, in model 704 or 123.
    async fn limit_power(&mut self, map: &mut Map, fallback: Fallback) -> Found<()> {
        let model = self.first_of(&[704, 123], "curtailment")?;
        let ratings = [
            (702, 24, "WMax", 43),
            (702, 0, "WMaxRtg", 43),
            (121, 0, "WMax", 20),
            (120, 1, "WRtg", 2),
        ];
        let most = self.rating(&ratings).await?.ok_or_else(|| {
            Refused(
                "none of the models 702, 121 and 120 gives its most power. Give it a map file."
                    .into(),
            )
        })?;
        let (offset, scale_at) = if model == 704 { (13, 52) } else { (3, 21) };
        let factor = self.scale(model, scale_at, "WMaxLimPct_SF").await? * most / 100.0;
        map.setpoint.push(scaled(self.point(model, offset, "WMaxLimPct", U16)?, factor));
        map.ceiling_mw = Some(most);
        if model == 704 {
            let reversion = scaled(self.point(704, 14, "WMaxLimPctRvrt", U16)?, factor);
            let then = self.revert(map, fallback, reversion, (15, "WMaxLimPctEnaRvrt"))?;
            map.watchdog = Some(timer(self.point(704, 16, "WMaxLimPctRvrtTms", U32)?, then));
            switch(map, self.constant(704, 12, "WMaxLimPctEna", 1)?);
        } else {
            let register = self.point(123, 5, "WMaxLimPct_RvrtTms", U16)?;
            map.watchdog = Some(timer(register, Expiry::OwnControl));
            switch(map, self.constant(123, 7, "WMaxLim_Ena", 1)?);
        }
        Ok(())
    }

    /// Model 704 is told whether it goes to `value` when its timer ends.
    fn revert(
        &self,
        map: &mut Map,
        fallback: Fallback,
        value: Register,
        (offset, name): (u16, &str),
    ) -> Found<Expiry> {
        let is_fixed = fallback != Fallback::OwnControl;
        map.prepare.push(self.constant(704, offset, name, is_fixed.into())?);
        Ok(if is_fixed { Expiry::Setpoint(value) } else { Expiry::OwnControl })
    }

    /// Reversion is optional, in whole and in its parts.
    async fn drop_what_is_unimplemented(&mut self, map: &mut Map) -> Found<()> {
        let watchdog = map.watchdog.take().expect("each model has one");
        let mut registers = Vec::from_iter(map.prepare.iter().map(|it| &it.register));
        registers.push(&watchdog.register);
        let words = self.link.read(registers).await?;
        let has = |register: &Register| register.decode(words.of(register)).is_some();
        let can_revert_to_a_value = map.prepare.last().is_some_and(|it| has(&it.register));
        map.prepare.retain(|it| has(&it.register));
        if has(&watchdog.register) {
            let then = if can_revert_to_a_value { watchdog.then } else { Expiry::OwnControl };
            map.watchdog = Some(Watchdog { then, ..watchdog });
        }
        Ok(())
    }
}

fn scaled(register: Register, factor: f64) -> Register {
    Register { factor, ..register }
}

const fn timer(register: Register, then: Expiry) -> Watchdog {
    Watchdog { register, kind: WatchdogKind::Timer, then }
}

/// The point that turns the control on, and off with a zero.
fn switch(map: &mut Map, on: Constant) {
    map.release.push(Constant { value: 0.0, ..on.clone() });
    map.enable.push(on);
}
