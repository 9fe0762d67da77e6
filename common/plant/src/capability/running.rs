//! The interval that is running. A command has one set-point for it, so a change within it is kept
//! as an interruption.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::Id;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Ratio};

use crate::{Asset, FleetCapability, Interruption, Scope};

impl FleetCapability {
    /// Each resource from the start of the interval that is running at `now`. A store gets the level
    /// from which its present set-point leads to what it holds now, so a set-point that it can keep
    /// up for the whole interval it can also keep up for the rest.
    pub fn running_assets(&self, scope: &Scope, now: Timestamp) -> Vec<Asset> {
        let from = self.day.ended_by(now);
        self.resources_in(scope).map(|resource| self.asset(resource, from, now)).collect()
    }

    /// Ramps, shortest runs and rests are counted in whole intervals, so they change only between two.
    pub fn can_change_within(&self, resource: &Resource, interval: usize) -> bool {
        let Some(mw) = self.setpoints(&resource.id).and_then(|all| all[interval]) else {
            return false;
        };
        let is_resting = resource.min_rest_minutes > Some(0)
            && mw <= Mw::ZERO
            && self.has_run_in(&resource.id, interval);
        self.is_silent(&resource.unit_id)
            || !(resource.ramp_mw_per_minute.is_some()
                || resource.min_run_minutes > Some(0)
                || is_resting)
    }

    /// The same, once those resources have been given these set-points for the rest of the interval.
    pub fn changed_at(&self, now: Timestamp, setpoints: &BTreeMap<Id, Mw>) -> Self {
        let (mut changed, running) = (self.clone(), self.day.ended_by(now));
        let interruptions = Arc::make_mut(&mut changed.known.interruptions);
        for id in setpoints.keys() {
            let earlier = Interruption { at: now, mw: self.commanded(id)(running) };
            interruptions.0.entry(id.clone()).or_default().push(earlier);
        }
        let is_changed = |it: &&mut Arc<DispatchCommand>| {
            it.setpoints.iter().any(|it| setpoints.contains_key(&it.resource_id))
        };
        for command in changed.known.commands.iter_mut().filter(is_changed) {
            set(Arc::make_mut(command), running, |id| setpoints.get(id).copied());
        }
        changed.gather_setpoints();
        changed
    }

    /// The mean of what a resource was told between two times of one interval.
    pub fn mean_setpoint(&self, id: &Id, from: Timestamp, until: Timestamp) -> Mw {
        let interval = self.day.ended_by(from);
        let (last, end) = (self.commanded(id)(interval), self.day.start_of(interval + 1));
        let all = self.known.interruptions.0.get(id).into_iter().flatten();
        let (mut since, mut more) = (from, Mw::ZERO);
        for earlier in all.filter(|it| from < it.at && it.at < end) {
            let over = earlier.at.clamp(since, until);
            more += (earlier.mw - last) * Ratio::whole(over.seconds_since(since));
            since = over;
        }
        let seconds = Ratio::whole(until.seconds_since(from));
        match Ratio::ONE.share_of(seconds).filter(|_| !more.is_zero()) {
            Some(each) => (last + more * each).rounded(),
            None => last,
        }
    }

    /// The same for a whole interval.
    pub fn mean_setpoint_in(&self, id: &Id, interval: usize) -> Mw {
        self.mean_setpoint(id, self.day.start_of(interval), self.day.start_of(interval + 1))
    }

    /// A command as its unit is held to it: a set-point that was raised within its interval counts
    /// only for the time that it held.
    pub fn as_owed<'a>(&self, command: &'a DispatchCommand) -> Cow<'a, DispatchCommand> {
        let mut owed = Cow::Borrowed(command);
        for id in command.setpoints.iter().map(|it| &it.resource_id) {
            for interruption in self.known.interruptions.0.get(id).into_iter().flatten() {
                let at = self.day.ended_by(interruption.at);
                let (told, mean) = (self.commanded(id)(at), self.mean_setpoint_in(id, at));
                let mean = mean.clamp(told.min(Mw::ZERO), told.max(Mw::ZERO));
                if mean != told {
                    set(owed.to_mut(), at, |it| (it == id).then_some(mean));
                }
            }
        }
        owed
    }
}

/// Replaces some of a command's set-points for one interval.
fn set(command: &mut DispatchCommand, interval: usize, new: impl Fn(&Id) -> Option<Mw>) {
    for row in &mut command.setpoints {
        let mw = &mut row.mw.values[interval];
        *mw = mw.map(|old| new(&row.resource_id).unwrap_or(old));
    }
    let rows = command.setpoints.iter().filter_map(|row| row.mw.values[interval]);
    command.mw.values[interval] = rows.reduce(|a, b| a + b);
}
