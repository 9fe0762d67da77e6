//! A device's registers, and what its firmware does with them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use crate::machine::Machine;

#[derive(Debug, Default)]
pub(crate) struct Registers(BTreeMap<u16, u16>);

impl Registers {
    pub(crate) fn get(&self, address: u16) -> u16 {
        self.0[&address]
    }

    /// `None` if it lacks one of them.
    pub(crate) fn read(&self, address: u16, count: u16) -> Option<Vec<u16>> {
        (0..count).map(|at| self.0.get(&address.checked_add(at)?).copied()).collect()
    }

    pub(crate) fn set(&mut self, address: u16, words: &[u16]) {
        self.0.extend((address..).zip(words.iter().copied()));
    }
}

/// What a device has been told.
#[derive(Debug)]
pub(crate) struct Control {
    pub(crate) setpoint: Option<f64>,
    /// The time on its watchdog, and its set-point when that has run out.
    pub(crate) watchdog: Option<(Duration, Option<f64>)>,
}

pub(crate) trait Firmware: Send + Sync + std::fmt::Debug {
    /// The register that its power begins in.
    fn power_address(&self) -> u16;
    fn writable(&self) -> Range<u16>;
    fn is_setpoint(&self, address: u16) -> bool;
    /// Whether a write there starts the watchdog's time again.
    fn feeds_watchdog(&self, address: u16) -> bool;
    /// Puts the machine's state into the registers.
    fn show(&self, machine: &Machine, registers: &mut Registers);
    fn control(&self, registers: &Registers) -> Control;
    /// What it does to the registers when its watchdog runs out.
    fn expire(&self, registers: &mut Registers);
    fn leave_remote_control(&self, registers: &mut Registers);
}
