//! One Modbus device, as the gateway's file describes it.

use std::ops::RangeInclusive;
use std::time::Duration;

use vppflow_domain::id::Id;

use super::map::{Expiry, Map};
use crate::readings::decimal;

/// What a device does while it has no permit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fallback {
    OwnControl,
    Mw(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SunSpec {
    Battery,
    Pv,
}

#[derive(Clone, Debug)]
pub(crate) enum MapSource {
    File(Box<Map>),
    SunSpec(SunSpec),
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) resource: Id,
    /// A host and a port.
    pub(crate) address: String,
    pub(crate) device_id: u8,
    pub(crate) map: MapSource,
    pub(crate) rating_mw: RangeInclusive<f64>,
    pub(crate) capacity_mwh: Option<f64>,
    pub(crate) fallback: Fallback,
    pub(crate) connection: Option<Id>,
    /// `None` where the file says that the device does without.
    pub(crate) watchdog: Option<Duration>,
    pub(crate) poll: Duration,
    /// The time for one request.
    pub(crate) patience: Duration,
}

impl Settings {
    /// The least and the most that the device may do in its fallback.
    pub(crate) fn fallback_mw(&self) -> RangeInclusive<f64> {
        match self.fallback {
            Fallback::OwnControl => self.rating_mw.clone(),
            Fallback::Mw(mw) => mw..=mw,
        }
    }

    /// Refuses a map with which the device would not reach its fallback, even with no gateway.
    pub(crate) fn check(&self, map: &Map) -> Result<(), String> {
        if self.fallback == Fallback::OwnControl && map.release.is_empty() {
            return Err("its fallback is \"own\", but its map has no [[release]]. Add that, or \
                        give the fallback in MW."
                .into());
        }
        for register in &map.setpoint {
            for mw in [*self.rating_mw.start(), *self.rating_mw.end()] {
                register.encode(map.ceiling_mw.map_or(mw, |most| mw.min(most)))?;
            }
        }
        let Some(time) = self.watchdog else { return Ok(()) };
        let without = "`watchdog_seconds = 0` accepts that it keeps its last set-point instead";
        let Some(watchdog) = &map.watchdog else {
            return Err(format!(
                "it has no watchdog, so it would run past its permit if the gateway died. Give \
                 its map one; {without}."
            ));
        };
        watchdog.register.encode(time.as_secs_f64())?;
        match (self.fallback, &watchdog.then) {
            (Fallback::Mw(mw), Expiry::OwnControl) => Err(format!(
                "it would go to its own control if the gateway died, and not to its fallback of \
                 {} MW. Give it `fallback = \"own\"`; {without}.",
                decimal(mw)
            )),
            (Fallback::Mw(mw), Expiry::Stop) if mw != 0.0 => Err(format!(
                "it would stop if the gateway died, and not go to its fallback of {} MW. Give it \
                 `fallback = 0`; {without}.",
                decimal(mw)
            )),
            _ => Ok(()),
        }
    }
}
