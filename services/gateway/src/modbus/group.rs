//! The devices below one limited connection, and what each is to do now. Most groups have one.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::watch;
use vppflow_domain::time::Date;

use super::connections::{self, Flow, Limit};
use super::schedule::{NEVER, Schedule, Step};
use super::settings::{Fallback, Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    /// The gateway does not know yet whether the permit still holds, and writes nothing.
    Untouched,
    Fallback,
    Setpoint {
        mw: f64,
        permitted_until: i64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    Well,
    /// It takes commands, but may do nothing.
    Faulted,
    /// It does not take its set-point, which it is offered again with each poll.
    Refusing,
    /// It is silent, or cannot be read.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Starting,
    Playing,
    Stopping,
}

#[derive(Debug)]
pub(crate) struct Group {
    limits: Vec<Limit>,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Debug)]
struct State {
    phase: Phase,
    members: Vec<Member>,
    targets: Vec<Target>,
    /// The time for which those hold.
    valid: Range<i64>,
}

#[derive(Debug)]
struct Member {
    settings: Arc<Settings>,
    schedule: Schedule,
    health: Health,
}

/// One device's place in its group.
#[derive(Clone, Debug)]
pub(crate) struct Seat {
    group: Arc<Group>,
    at: usize,
}

impl Group {
    pub(crate) fn seats(
        devices: &[Arc<Settings>],
        limits: Vec<Limit>,
    ) -> impl Iterator<Item = Seat> + use<> {
        let member = |settings: &Arc<Settings>| Member {
            settings: Arc::clone(settings),
            schedule: Schedule::default(),
            health: Health::Well,
        };
        let members = devices.iter().map(member).collect();
        let state = State { phase: Phase::Starting, members, targets: Vec::new(), valid: 0..0 };
        let group =
            Arc::new(Self { limits, state: Mutex::new(state), changed: watch::Sender::new(()) });
        (0..devices.len()).map(move |at| Seat { group: Arc::clone(&group), at })
    }
}

impl Seat {
    /// What the device is to do, and when to ask again.
    pub(crate) fn target(&self, now: i64) -> (Target, i64) {
        let mut state = self.lock();
        if !state.valid.contains(&now) {
            state.work_out(&self.group.limits, now);
        }
        (state.targets[self.at], state.valid.end)
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.group.changed.subscribe()
    }

    pub(crate) fn set_day(&self, date: Date, steps: Vec<Step>) {
        self.change(|state| {
            state.members[self.at].schedule.set(date, steps);
            true
        });
    }

    pub(crate) fn set_health(&self, health: Health) {
        self.change(|state| {
            std::mem::replace(&mut state.members[self.at].health, health) != health
        });
    }

    /// It is that of the whole group. One that never played has nothing to stop.
    pub(crate) fn set_phase(&self, phase: Phase) {
        self.change(|state| {
            let is_next = matches!(
                (state.phase, phase),
                (Phase::Starting, Phase::Playing) | (Phase::Playing, Phase::Stopping)
            );
            state.phase = if is_next { phase } else { state.phase };
            is_next
        });
    }

    fn change(&self, change: impl FnOnce(&mut State) -> bool) {
        let mut state = self.lock();
        if change(&mut state) {
            state.valid = 0..0;
            self.group.changed.send_replace(());
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.group.state.lock().expect("a panic ends the gateway")
    }
}

impl State {
    fn work_out(&mut self, limits: &[Limit], now: i64) {
        let due = Vec::from_iter(self.members.iter().map(|it| it.schedule.at(now)));
        let mut flows =
            Vec::from_iter(self.members.iter().zip(&due).map(|(it, due)| it.flow(due.mw)));
        connections::keep(limits, &mut flows);
        self.valid = now..due.iter().map(|it| it.changes_at).min().unwrap_or(NEVER);
        self.targets.clear();
        for ((member, due), flow) in self.members.iter().zip(due).zip(flows) {
            self.targets.push(match (self.phase, due.mw) {
                (Phase::Playing, Some(planned)) => {
                    let mw = if let Flow::Planned(kept) = flow {
                        kept
                    } else {
                        member.while_unwell(planned)
                    };
                    Target::Setpoint { mw, permitted_until: due.ends_at }
                }
                (Phase::Starting, mw) if mw.is_some() || !member.schedule.has_a_day() => {
                    Target::Untouched
                }
                _ => Target::Fallback,
            });
        }
    }
}

impl Member {
    fn flow(&self, planned: Option<f64>) -> Flow {
        let fallback = self.settings.fallback_mw();
        let Some(mw) = planned else { return Flow::Anywhere(fallback) };
        let mw = if self.health == Health::Faulted { self.while_unwell(mw) } else { mw };
        let (least, most) = (mw.min(0.0), mw.max(0.0));
        match self.health {
            Health::Well => Flow::Planned(mw),
            Health::Faulted => Flow::Anywhere(least..=most),
            Health::Refusing | Health::Unknown => {
                Flow::Anywhere(least.min(*fallback.start())..=most.max(*fallback.end()))
            }
        }
    }

    /// A device that may come back at any moment cannot be counted on to give way. So where it shares
    /// a connection, it is asked for no more than its fallback, for which there is room.
    fn while_unwell(&self, planned: f64) -> f64 {
        match self.settings.fallback {
            Fallback::Mw(mw)
                if self.settings.connection.is_some() && self.health != Health::Refusing =>
            {
                planned.clamp(mw.min(0.0), mw.max(0.0))
            }
            _ => planned,
        }
    }
}
