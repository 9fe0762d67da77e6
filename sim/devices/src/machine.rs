//! The physics of one resource, in real time. Power is in MW, and positive is delivery.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

/// A battery loses this much each way.
const EFFICIENCY: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// By itself it stands still.
    Battery { capacity_mwh: f64, stored_mwh: f64 },
    /// Its set-point is a limit. By itself it makes all that the sun gives.
    Solar,
    /// It delivers by shedding. By itself it sheds nothing.
    Load,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// It does nothing, and says so.
    Trip,
    /// It does only this share of what it should, as under a cloud, and does not say so.
    Derate(f64),
    /// It takes connections, and never answers.
    Hang,
    /// It refuses every set-point.
    Refuse,
    /// On Modbus, it takes only the first word of a longer write.
    HalfWrite,
    /// On Modbus, something else takes it out of remote control before each poll.
    Undo,
    /// On Modbus, its watchdog never runs out.
    DeadWatchdog,
}

/// Its clones are the same machine.
#[derive(Clone, Debug)]
pub struct Machine(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    kind: Kind,
    max_mw: f64,
    fault: Option<Fault>,
    /// `None` is its own control.
    setpoint: Option<f64>,
    changed_at: Instant,
    /// When its watchdog runs out, and its set-point from then on.
    expiry: Option<(Instant, Option<f64>)>,
    /// The time that `kind` holds the level for.
    at: Instant,
}

impl Machine {
    pub fn new(kind: Kind, max_mw: f64) -> Self {
        let (at, fault, setpoint, expiry) = (Instant::now(), None, None, None);
        Self(Arc::new(Mutex::new(State {
            kind,
            max_mw,
            fault,
            setpoint,
            changed_at: at,
            expiry,
            at,
        })))
    }

    /// Gives it that fault in place of any other. `None` mends it.
    pub fn inject(&self, fault: Option<Fault>) {
        self.now().fault = fault;
    }

    pub fn fault(&self) -> Option<Fault> {
        self.now().fault
    }

    /// With a battery's level as it is now.
    pub fn kind(&self) -> Kind {
        self.now().kind
    }

    pub fn max_mw(&self) -> f64 {
        self.now().max_mw
    }

    pub fn mw(&self) -> f64 {
        self.now().mw()
    }

    /// `None` while it is under its own control.
    pub fn setpoint(&self) -> Option<f64> {
        self.now().setpoint
    }

    /// When it was last given another set-point.
    pub fn changed_at(&self) -> Instant {
        self.now().changed_at
    }

    pub(crate) fn command(&self, setpoint: Option<f64>, expiry: Option<(Instant, Option<f64>)>) {
        let mut state = self.now();
        if std::mem::replace(&mut state.setpoint, setpoint) != setpoint {
            state.changed_at = state.at;
        }
        state.expiry = expiry;
    }

    fn now(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().expect("nothing here panics");
        state.advance(Instant::now());
        state
    }
}

impl State {
    fn mw(&self) -> f64 {
        let (least, most, by_itself) = match self.kind {
            Kind::Battery { capacity_mwh, stored_mwh } => {
                let power = |can: bool| if can { self.max_mw } else { 0.0 };
                (-power(stored_mwh < capacity_mwh), power(stored_mwh > 0.0), 0.0)
            }
            Kind::Solar => (0.0, self.max_mw, self.max_mw),
            Kind::Load => (0.0, self.max_mw, 0.0),
        };
        let share = match self.fault {
            Some(Fault::Trip) => 0.0,
            Some(Fault::Derate(share)) => share,
            _ => 1.0,
        };
        self.setpoint.unwrap_or(by_itself).clamp(least, most) * share + 0.0
    }

    fn advance(&mut self, now: Instant) {
        if let Some((at, then)) = self.expiry.take_if(|(at, _)| *at <= now) {
            self.flow_until(at);
            self.setpoint = then;
        }
        self.flow_until(now);
    }

    fn flow_until(&mut self, time: Instant) {
        let mwh = self.mw() * time.saturating_duration_since(self.at).as_secs_f64() / 3_600.0;
        if let Kind::Battery { capacity_mwh, stored_mwh } = &mut self.kind {
            let drawn = if mwh > 0.0 { mwh / EFFICIENCY } else { mwh * EFFICIENCY };
            *stored_mwh = (*stored_mwh - drawn).clamp(0.0, *capacity_mwh);
        }
        self.at = self.at.max(time);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_battery_has_losses_and_stops_at_its_watchdog_and_when_it_is_empty() {
        let machine = Machine::new(Kind::Battery { capacity_mwh: 8.0, stored_mwh: 4.0 }, 2.0);
        let mut state = machine.now();
        let start = state.at;
        let hours = |count: u64| start + Duration::from_secs(3_600 * count);
        let holds = |state: &State, mwh: f64| matches!(state.kind, Kind::Battery { stored_mwh, .. } if (stored_mwh - mwh).abs() < 1e-9);
        (state.setpoint, state.expiry) = (Some(-3.0), Some((hours(1), None)));
        state.advance(hours(2));
        assert!(holds(&state, 5.9), "an hour at its 2 MW stores 1.9 MWh");
        state.setpoint = Some(1.9);
        state.advance(hours(3));
        assert!(holds(&state, 3.9));
        state.advance(hours(6));
        assert!(holds(&state, 0.0) && state.mw() == 0.0);
    }
}
