//! A battery with its maker's own registers: watts with the low word first, and charging positive.

use std::ops::Range;
use std::time::Duration;

use crate::machine::{Fault, Kind, Machine};
use crate::registers::{Control, Firmware, Registers};

const POWER: u16 = 100;
const SETPOINT: u16 = 200;
const MODE: u16 = 202;
const TIMER: u16 = 203;

#[derive(Debug)]
pub(crate) struct Maker;

impl Maker {
    pub(crate) fn new(registers: &mut Registers) -> Self {
        registers.set(SETPOINT, &[0; 4]);
        Self
    }
}

impl Firmware for Maker {
    fn power_address(&self) -> u16 {
        POWER
    }

    fn writable(&self) -> Range<u16> {
        SETPOINT..TIMER + 1
    }

    fn is_setpoint(&self, address: u16) -> bool {
        address == SETPOINT
    }

    fn feeds_watchdog(&self, address: u16) -> bool {
        address == TIMER
    }

    fn show(&self, machine: &Machine, registers: &mut Registers) {
        let watts = (machine.mw() * -1e6).round() as i32;
        let per_mille = match machine.kind() {
            Kind::Battery { capacity_mwh, stored_mwh } => (stored_mwh / capacity_mwh * 1e3).round(),
            Kind::Solar | Kind::Load => 0.0,
        };
        let has_tripped = machine.fault() == Some(Fault::Trip);
        registers.set(
            POWER,
            &[watts as u16, (watts >> 16) as u16, per_mille as u16, has_tripped.into()],
        );
    }

    fn control(&self, registers: &Registers) -> Control {
        let [low, high] = [SETPOINT, SETPOINT + 1].map(|at| u32::from(registers.get(at)));
        let mw = f64::from((high << 16 | low).cast_signed()) / -1e6 + 0.0;
        let (is_remote, seconds) = (registers.get(MODE) == 1, registers.get(TIMER));
        let watchdog = (Duration::from_secs(seconds.into()), Some(0.0));
        Control {
            setpoint: is_remote.then_some(mw),
            watchdog: (is_remote && seconds > 0).then_some(watchdog),
        }
    }

    fn expire(&self, registers: &mut Registers) {
        registers.set(SETPOINT, &[0, 0]);
    }

    fn leave_remote_control(&self, registers: &mut Registers) {
        registers.set(MODE, &[0]);
    }
}
