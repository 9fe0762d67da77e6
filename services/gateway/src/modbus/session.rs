//! What the gateway does with a device that it is connected to: read it, command it, release it.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::link::{Link, Words};
use super::map::{Constant, Expiry, Map, Measure, Watchdog, WatchdogKind};
use super::register::Register;
use super::settings::{Fallback, MapSource, Settings};
use super::sunspec;
use crate::Undelivered::{self, Refused};
use crate::readings::Sample;

/// Some devices show a new value only a moment after they have acknowledged it.
const READ_BACKS: u32 = 4;
const READ_BACK_PAUSE: Duration = Duration::from_millis(250);
/// A watchdog's counter goes from 1 to this, which fits every type.
const COUNTER_MOST: u16 = 30_000;

/// A register, and the words that were written to it.
type Written = (Register, Vec<u16>);

pub(crate) struct Session {
    link: Link,
    pub(crate) map: Map,
    settings: Arc<Settings>,
    /// What the device must still show, while it is commanded.
    standing: Vec<Written>,
    counter: u16,
}

#[derive(Debug)]
pub(crate) struct Polled {
    pub(crate) sample: Sample,
    /// Says which register no longer holds what was written, if one does not.
    pub(crate) undone: Option<String>,
}

impl Session {
    pub(crate) async fn open(settings: &Arc<Settings>) -> Result<Self, Undelivered> {
        let mut link = Link::open(settings).await?;
        let map = match &settings.map {
            MapSource::File(map) => Map::clone(map),
            MapSource::SunSpec(kind) => sunspec::discover(&mut link, *kind, settings).await?,
        };
        Ok(Self { link, map, settings: Arc::clone(settings), standing: Vec::new(), counter: 0 })
    }

    pub(crate) async fn poll(&mut self) -> Result<Polled, Undelivered> {
        let Map { power, level, faults, .. } = &self.map;
        let measures = [power].into_iter().chain(level);
        let measures = measures.flat_map(|it| [&it.value].into_iter().chain(&it.scale_factor));
        let states = faults.iter().map(|it| &it.register);
        let standing = self.standing.iter().map(|(register, _)| register);
        let words = self.link.read(measures.chain(states).chain(standing).collect()).await?;
        let fault = faults.iter().find_map(|it| it.text(words.of(&it.register)));
        let (mw, level) = (measured(&words, power), level.as_ref().map(|it| measured(&words, it)));
        let sample = match (mw, level.transpose()) {
            (Ok(mw), Ok(stored_mwh)) => Sample { mw: Some(mw), stored_mwh, fault },
            // A device that has tripped may well have no figures.
            (mw, level) if fault.is_some() => {
                Sample { mw: mw.ok(), stored_mwh: level.ok().flatten(), fault }
            }
            (Err(failure), _) | (_, Err(failure)) => return Err(failure),
        };
        Ok(Polled { sample, undone: self.standing.iter().find_map(|it| difference(&words, it)) })
    }

    /// Reads each register that a command would write, and gives the set-point that it holds.
    pub(crate) async fn read_controls(&mut self) -> Result<Option<f64>, Undelivered> {
        let Map { prepare, setpoint, watchdog, enable, release, .. } = &self.map;
        let constants = prepare.iter().chain(enable).chain(release).map(|it| &it.register);
        let mut registers = Vec::from_iter(constants.chain(setpoint));
        registers.extend(watchdog.iter().map(|it| &it.register));
        if let Some(Watchdog { then: Expiry::Setpoint(register), .. }) = watchdog {
            registers.push(register);
        }
        registers.retain(|it| it.is_read_back);
        let words = self.link.read(registers).await?;
        Ok(setpoint.first().filter(|it| it.is_read_back).and_then(|it| it.decode(words.of(it))))
    }

    /// Gives the device a set-point, which it is to drop by itself after `time`.
    pub(crate) async fn command(
        &mut self,
        mw: f64,
        time: Option<Duration>,
    ) -> Result<(), Undelivered> {
        self.standing.clear();
        self.settings.check(&self.map).map_err(Refused)?;
        let map = self.map.clone();
        let capped = |mw: f64| map.ceiling_mw.map_or(mw, |most| mw.min(most));
        let mut first = self.write_constants(&map.prepare).await?;
        if let Some(Watchdog { then: Expiry::Setpoint(register), .. }) = &map.watchdog {
            let fallback = if let Fallback::Mw(mw) = self.settings.fallback { mw } else { 0.0 };
            first.extend(self.write(std::slice::from_ref(register), capped(fallback)).await?);
        }
        first.extend(self.write(&map.setpoint, capped(mw)).await?);
        // Feeding the watchdog after a set-point that was not taken would keep the old one alive.
        self.read_back(&first).await?;
        if let Some(watchdog) = &map.watchdog {
            self.feed(watchdog, time).await?;
        }
        let last = self.write_constants(&map.enable).await?;
        self.read_back(&last).await?;
        first.retain(|(early, _)| last.iter().all(|(late, _)| late.address != early.address));
        self.standing = [first, last].concat();
        Ok(())
    }

    /// From then on the registers are the device's own, and are not watched.
    pub(crate) async fn release(&mut self) -> Result<(), Undelivered> {
        self.standing.clear();
        let written = self.write_constants(&self.map.release.clone()).await?;
        self.read_back(&written).await
    }

    async fn feed(
        &mut self,
        watchdog: &Watchdog,
        time: Option<Duration>,
    ) -> Result<(), Undelivered> {
        let register = &watchdog.register;
        self.counter = self.counter % COUNTER_MOST + 1;
        let value = match (watchdog.kind, time) {
            (WatchdogKind::Counter, Some(_)) => self.counter.into(),
            (WatchdogKind::Timer, Some(time)) => time.as_secs_f64(),
            (_, None) => return Ok(()),
        };
        let written = self.write(std::slice::from_ref(register), value).await?;
        match self.read_back(&written).await {
            // Some timers count down in the register that sets them.
            Err(Refused(why)) if watchdog.kind == WatchdogKind::Timer => {
                let left = self.link.read(vec![register]).await?.number(register)?;
                if 0.0 < left && left < value { Ok(()) } else { Err(Refused(why)) }
            }
            outcome => outcome,
        }
    }

    async fn write_constants(
        &mut self,
        constants: &[Constant],
    ) -> Result<Vec<Written>, Undelivered> {
        let mut written: Vec<Written> = Vec::new();
        for Constant { register, value } in constants {
            // Of a sequence of values for one register, the last stays.
            written.retain(|(earlier, _)| earlier.address != register.address);
            written.extend(self.write(std::slice::from_ref(register), *value).await?);
        }
        Ok(written)
    }

    /// Writes one value to registers in a row, and gives those that are to be read back.
    async fn write(
        &mut self,
        registers: &[Register],
        value: f64,
    ) -> Result<Vec<Written>, Undelivered> {
        let words = registers.iter().map(|it| it.encode(value).map_err(Refused));
        let words = words.collect::<Result<Vec<_>, _>>()?;
        self.link.write(&registers[0], &words.concat()).await?;
        Ok(registers.iter().cloned().zip(words).filter(|(it, _)| it.is_read_back).collect())
    }

    async fn read_back(&mut self, written: &[Written]) -> Result<(), Undelivered> {
        let mut left = READ_BACKS;
        loop {
            let words = self.link.read(written.iter().map(|(it, _)| it).collect()).await?;
            left -= 1;
            match written.iter().find_map(|it| difference(&words, it)) {
                None => return Ok(()),
                Some(why) if left == 0 => return Err(Refused(why)),
                Some(_) => sleep(READ_BACK_PAUSE).await,
            }
        }
    }
}

fn measured(words: &Words, Measure { value, scale_factor }: &Measure) -> Result<f64, Undelivered> {
    let scale = scale_factor.as_ref().map(|it| words.power_of_ten(it)).transpose()?;
    Ok(words.number(value)? * scale.unwrap_or(1.0))
}

fn difference(words: &Words, (register, written): &Written) -> Option<String> {
    let found = words.of(register);
    let same = found.iter().zip(written).filter(|(one, other)| one == other).count();
    let what =
        if same == 0 { "does not hold what was written" } else { "holds half of what was written" };
    (found != written).then(|| format!("{register} {what}: {found:?}, not {written:?}"))
}
