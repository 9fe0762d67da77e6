//! Runs, rests and calls. A resource runs while its set-point is above zero.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vppflow_domain::calendar::MINUTES_IN_AN_ORDINARY_DAY;
use vppflow_domain::id::Id;
use vppflow_domain::resource::Resource;
use vppflow_domain::units::{Money, Mw};

use crate::FleetCapability;

/// Lengths are in intervals. The day's end may cut a run or a rest short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switching {
    /// The least that it delivers while it runs, in whole kW: at least one.
    pub min_mw: Mw,
    /// At least 1.
    pub min_run: usize,
    /// At least 1.
    pub min_rest: usize,
    /// At least `min_run`.
    pub max_call: Option<usize>,
    pub start_cost: Money,
    pub initial: InitialState,
}

/// What the past asks of the first intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InitialState {
    /// It stays off for so many more.
    Resting { must_rest: usize },
    /// It runs on for at least `must_run` more, which its power limits allow, and at most `may_run`.
    /// That is no new start.
    Running { must_run: usize, may_run: Option<usize> },
}

/// A resource's latest set-point, and how long it has been running, or not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunState {
    pub mw: Mw,
    pub minutes: u32,
}

/// How a day ends for the resources that switch or ramp. Any that is not here is off and rested.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClosingRunStates(pub BTreeMap<Id, RunState>);

impl InitialState {
    pub const fn is_running(self) -> bool {
        matches!(self, Self::Running { .. })
    }

    /// For how many intervals a run from the past must go on.
    pub const fn must_run(self) -> usize {
        match self {
            Self::Running { must_run, .. } => must_run,
            Self::Resting { .. } => 0,
        }
    }
}

impl Switching {
    pub fn starts(&self, setpoints: &[Mw]) -> usize {
        let running = setpoints.iter().map(|&mw| mw > Mw::ZERO);
        let before = [self.initial.is_running()].into_iter();
        before.chain(running.clone()).zip(running).filter(|&(was, is)| is && !was).count()
    }
}

impl ClosingRunStates {
    /// The same, after so many days on which nothing was commanded.
    pub fn after_idle_days(&self, days: usize) -> Self {
        let minutes = u32::try_from(days * MINUTES_IN_AN_ORDINARY_DAY).unwrap_or(u32::MAX);
        let later = |state: RunState| if days == 0 { state } else { state.then(Mw::ZERO, minutes) };
        Self(self.0.iter().map(|(id, &state)| (id.clone(), later(state))).collect())
    }
}

impl RunState {
    const RESTED: Self = Self { mw: Mw::ZERO, minutes: u32::MAX };

    fn then(self, mw: Mw, minutes: u32) -> Self {
        let so_far = if (self.mw > Mw::ZERO) == (mw > Mw::ZERO) { self.minutes } else { 0 };
        Self { mw, minutes: so_far.saturating_add(minutes) }
    }
}

impl FleetCapability {
    pub fn switching(&self, resource: &Resource, from: usize) -> Option<Switching> {
        if !resource.switches() {
            return None;
        }
        let interval = u32::from(self.day.interval_minutes());
        // What is left of a least or a most time, once so many minutes have passed.
        let at_least = |minutes: Option<u32>, passed: u32| {
            minutes.unwrap_or(0).saturating_sub(passed).div_ceil(interval) as usize
        };
        let call_left = |passed: u32| {
            resource
                .max_call_minutes
                .map(|minutes| (minutes.saturating_sub(passed) / interval) as usize)
        };
        let given = resource.min_run_mw.unwrap_or_default();
        let min_mw = match given.truncated() {
            whole if whole == given && !whole.is_zero() => whole,
            less => less + Mw::thousandths(1),
        };
        let state = self.run_state_before(resource, from);
        let initial = if state.mw > Mw::ZERO {
            let must_run = at_least(resource.min_run_minutes, state.minutes);
            let must_run = must_run.min(self.can_run_on(resource, from, min_mw));
            InitialState::Running { must_run, may_run: call_left(state.minutes) }
        } else {
            InitialState::Resting { must_rest: at_least(resource.min_rest_minutes, state.minutes) }
        };
        Some(Switching {
            min_mw,
            min_run: at_least(resource.min_run_minutes, 0).max(1),
            min_rest: at_least(resource.min_rest_minutes, 0).max(1),
            max_call: call_left(0),
            start_cost: resource.start_cost.unwrap_or_default(),
            initial,
        })
    }

    /// An outage ends a run early, and so does a cut of the commands that it follows.
    fn can_run_on(&self, resource: &Resource, from: usize, min_mw: Mw) -> usize {
        let commanded = self.commanded(&resource.id);
        let goes_on =
            |&(at, most): &(usize, Mw)| most >= min_mw && (from == 0 || commanded(at) > Mw::ZERO);
        (from..).zip(self.power_limits(resource, from).1).take_while(goes_on).count()
    }

    /// Whether it was to deliver in any part of an interval.
    pub fn has_run_in(&self, id: &Id, interval: usize) -> bool {
        self.highest_setpoint(id, interval) > Mw::ZERO
    }

    /// How each resource ends the day, if the commands in force are carried out.
    pub fn closing_run_states(&self) -> ClosingRunStates {
        let all = self.known.fleet.0.values();
        let limited = all.filter(|it| it.switches() || it.ramp_mw_per_minute.is_some());
        let closing = limited.filter_map(|resource| {
            let state = self.run_state_before(resource, self.day.intervals());
            let is_rested =
                state.mw.is_zero() && state.minutes >= resource.min_rest_minutes.unwrap_or(0);
            (!is_rested).then(|| (resource.id.clone(), state))
        });
        ClosingRunStates(closing.collect())
    }

    pub(super) fn run_state_before(&self, resource: &Resource, from: usize) -> RunState {
        let (id, interval) = (&resource.id, self.day.interval_minutes().into());
        let state = self.known.opening.run_states.0.get(id).copied().unwrap_or(RunState::RESTED);
        let commanded = self.commanded(id);
        (0..from).fold(state, |state, at| match commanded(at) {
            // It was stopped within the interval, so its rest counts from the next.
            mw if mw <= Mw::ZERO && self.has_run_in(id, at) => RunState { mw, minutes: 0 },
            mw => state.then(mw, interval),
        })
    }
}
