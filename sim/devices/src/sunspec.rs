//! A SunSpec inverter with the models 1, 701, 702 and 704, and 713 if it has a battery.

use std::ops::Range;
use std::time::Duration;

use crate::machine::{Fault, Kind, Machine};
use crate::registers::{Control, Firmware, Registers};

const BASE: u16 = 40_000;
/// Each model's id and length.
const MODELS: [(u16, u16); 5] = [(1, 66), (701, 153), (702, 50), (704, 65), (713, 7)];
const UNIMPLEMENTED: u16 = 0xFFFF;

/// The first point of each model, which follows its id and length.
const MEASUREMENTS: u16 = BASE + 2 + 2 + 66 + 2;
const CAPACITY: u16 = MEASUREMENTS + 153 + 2;
const CONTROLS: u16 = CAPACITY + 50 + 2;
const STORAGE: u16 = CONTROLS + 65 + 2;

/// The addresses of one of model 704's functions.
#[derive(Debug)]
struct Function {
    enable: u16,
    value: u16,
    reversion: u16,
    enable_reversion: u16,
    timer: u16,
    words: u16,
}

const LIMIT: Function = Function {
    enable: CONTROLS + 12,
    value: CONTROLS + 13,
    reversion: CONTROLS + 14,
    enable_reversion: CONTROLS + 15,
    timer: CONTROLS + 16,
    words: 1,
};
const SET: Function = Function {
    enable: CONTROLS + 20,
    value: CONTROLS + 22,
    reversion: CONTROLS + 24,
    enable_reversion: CONTROLS + 28,
    timer: CONTROLS + 29,
    words: 2,
};

#[derive(Debug)]
pub(crate) struct SunSpec {
    function: Function,
    /// The counts of that function's value in a MW.
    counts: f64,
}

impl SunSpec {
    /// Ratings and power are in kW, a set-point is in tens of watts, and shares are in hundredths
    /// of a percent. So it suits machines of up to 32 MW.
    pub(crate) fn new(machine: &Machine, registers: &mut Registers) -> Self {
        let is_solar = machine.kind() == Kind::Solar;
        let mut words = vec![0x5375, 0x6E53];
        for (id, length) in &MODELS[..if is_solar { 4 } else { 5 }] {
            words.extend([*id, *length]);
            words.resize(
                words.len() + usize::from(*length),
                if *id == 704 { 0 } else { UNIMPLEMENTED },
            );
        }
        registers.set(BASE, &[&words[..], &[0xFFFF, 0]].concat());
        let [kilo, hundredths] = [3_i16, -2].map(i16::cast_unsigned);
        registers.set(MEASUREMENTS + 114, &[kilo]);
        registers.set(CAPACITY, &[(machine.max_mw() * 1e3) as u16]);
        registers.set(CAPACITY + 43, &[kilo]);
        registers.set(CONTROLS + 52, &[hundredths, 1]);
        if let Kind::Battery { capacity_mwh, .. } = machine.kind() {
            registers.set(STORAGE, &[(capacity_mwh * 1e3) as u16]);
            registers.set(STORAGE + 4, &[0, kilo, hundredths]);
        }
        match is_solar {
            true => Self { function: LIMIT, counts: 1e4 / machine.max_mw() },
            false => Self { function: SET, counts: 1e5 },
        }
    }

    fn mw(&self, registers: &Registers, enable: u16, value: u16) -> Option<f64> {
        let counts = number(registers, value, self.function.words).cast_signed();
        (registers.get(enable) == 1).then(|| f64::from(counts) / self.counts)
    }
}

fn number(registers: &Registers, address: u16, words: u16) -> u32 {
    (address..address + words).fold(0, |bits, at| bits << 16 | u32::from(registers.get(at)))
}

impl Firmware for SunSpec {
    fn power_address(&self) -> u16 {
        MEASUREMENTS + 8
    }

    fn writable(&self) -> Range<u16> {
        CONTROLS..CONTROLS + 51
    }

    fn is_setpoint(&self, address: u16) -> bool {
        address == self.function.value
    }

    fn feeds_watchdog(&self, address: u16) -> bool {
        [self.function.enable, self.function.timer].contains(&address)
    }

    fn show(&self, machine: &Machine, registers: &mut Registers) {
        let state = if machine.fault() == Some(Fault::Trip) { 6 } else { 3 };
        registers.set(MEASUREMENTS + 2, &[state]);
        registers
            .set(self.power_address(), &[((machine.mw() * 1e3).round() as i16).cast_unsigned()]);
        if let Kind::Battery { capacity_mwh, stored_mwh } = machine.kind() {
            registers.set(STORAGE + 2, &[(stored_mwh / capacity_mwh * 1e4).round() as u16]);
        }
    }

    fn control(&self, registers: &Registers) -> Control {
        let Function { enable, value, reversion, enable_reversion, timer, .. } = self.function;
        let (setpoint, seconds) = (self.mw(registers, enable, value), number(registers, timer, 2));
        let watchdog =
            (Duration::from_secs(seconds.into()), self.mw(registers, enable_reversion, reversion));
        Control { setpoint, watchdog: (setpoint.is_some() && seconds > 0).then_some(watchdog) }
    }

    fn expire(&self, registers: &mut Registers) {
        let Function { enable, value, reversion, enable_reversion, words, .. } = self.function;
        registers.set(value, &registers.read(reversion, words).expect("it has them"));
        registers.set(enable, &[registers.get(enable_reversion)]);
    }

    fn leave_remote_control(&self, registers: &mut Registers) {
        registers.set(self.function.enable, &[0]);
    }
}
