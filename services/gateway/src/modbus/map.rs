//! Which registers of a device mean what. It comes from a file, or from SunSpec's discovery.

use serde::Deserialize;

use super::register::Register;

#[derive(Clone, Debug)]
pub(crate) struct Map {
    pub(crate) power: Measure,
    pub(crate) level: Option<Measure>,
    pub(crate) faults: Vec<Fault>,
    /// Written before the set-point.
    pub(crate) prepare: Vec<Constant>,
    /// One register, or several in a row that are written together.
    pub(crate) setpoint: Vec<Register>,
    /// The set-point is a share of this many MW, and more is written as all of it.
    pub(crate) ceiling_mw: Option<f64>,
    pub(crate) watchdog: Option<Watchdog>,
    /// Written after the set-point and the watchdog.
    pub(crate) enable: Vec<Constant>,
    /// Gives the device back its own control.
    pub(crate) release: Vec<Constant>,
    /// What discovery found, for people.
    pub(crate) found: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Measure {
    pub(crate) value: Register,
    /// Holds a power of ten to multiply by, which may change from one poll to the next.
    pub(crate) scale_factor: Option<Register>,
}

#[derive(Clone, Debug)]
pub(crate) struct Constant {
    pub(crate) register: Register,
    pub(crate) value: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) register: Register,
    pub(crate) when: FaultWhen,
}

#[derive(Clone, Debug)]
pub(crate) enum FaultWhen {
    AnyBitOf(u32),
    OneOf(Vec<u32>),
}

#[derive(Clone, Debug)]
pub(crate) struct Watchdog {
    pub(crate) register: Register,
    pub(crate) kind: WatchdogKind,
    pub(crate) then: Expiry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WatchdogKind {
    /// It is given the time for which the set-point holds.
    Timer,
    /// It is given a number that changes, and the device has a time of its own.
    Counter,
}

/// What a device does when its watchdog runs out.
#[derive(Clone, Debug)]
pub(crate) enum Expiry {
    OwnControl,
    Stop,
    /// It goes to the set-point in this register.
    Setpoint(Register),
}

impl Fault {
    pub(crate) fn text(&self, words: &[u16]) -> Option<String> {
        self.register.decode(words)?;
        let bits = self.register.bits(words);
        let is_fault = match &self.when {
            FaultWhen::AnyBitOf(mask) => bits & mask != 0,
            FaultWhen::OneOf(values) => values.contains(&bits),
        };
        is_fault.then(|| {
            format!("{}: register {} is {bits}", self.register.name, self.register.address)
        })
    }
}
