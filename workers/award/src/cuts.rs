//! Doing less never waits: a cut or an ended permit goes out at once, for the running interval too.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::{AlertCode, DispatchCommand};
use vppflow_domain::id::Token;
use vppflow_domain::input::Failure;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_plant::{FleetCapability, Scope};
use vppflow_proposals as proposals;
use vppflow_state::{Draft, Fact, alerts};

/// The commands that keep a day to what its resources can still do. They are not yet published.
#[must_use]
pub struct Cut {
    commands: Vec<DispatchCommand>,
    date: Date,
    /// The plan that it cuts.
    plan: Option<u64>,
}

impl Cut {
    /// Also gives the day's capability under the cut, which is where a new plan starts from.
    pub fn work_out(
        pool: &mut Draft<'_>,
        date: Date,
        changed: &Scope,
        now: Option<Timestamp>,
    ) -> (Self, FleetCapability) {
        let (mut capability, mut commands) = (pool.capability(date), Vec::new());
        if !changed.is_empty() {
            let (scope, now) =
                (capability.with_neighbours(changed.clone()), pool.time_reached(date, now));
            commands = vppflow_safety::cut(pool, &capability, &scope, now);
            if !commands.is_empty() {
                note_interruptions(pool, &capability, &commands, now);
                capability = capability.under(&commands, pool.read(&date));
            }
        }
        (Self { commands, date, plan: pool.day(date).plan }, capability)
    }

    /// Publishes it, unless a plan was released meanwhile: that one's commands contain it.
    pub fn publish(self, pool: &mut Draft<'_>) {
        if !self.commands.is_empty() && pool.day(self.date).plan == self.plan {
            proposals::commands::amend(pool, self.date, self.commands);
        }
    }
}

pub fn end_for_a_halt(pool: &mut Draft<'_>, date: Date, time: Option<Timestamp>) {
    let unanswered = Failure::new("halted", "The pool was halted before it answered.");
    end_permits(pool, date, pool.time_reached(date, time), ("halt", unanswered));
    alerts::resolve(pool, AlertCode::PermitOutlastsEnvelope, date);
}

/// Ends these units' permits. What that leaves too much for a connection is then cut.
pub fn end_for_units(
    pool: &mut Draft<'_>,
    date: Date,
    units: &BTreeSet<Token>,
    time: Option<Timestamp>,
) {
    let (capability, end) = (pool.capability_of(date, units), pool.time_reached(date, time));
    let commands = vppflow_safety::recall(pool, &capability, end);
    if commands.is_empty() {
        return;
    }
    if time.is_none() {
        pool.record(Fact::Reached { date, interval: capability.day().ended_by(end) });
    }
    note_interruptions(pool, &capability, &commands, end);
    proposals::commands::recall_units(pool, date, commands);
}

/// Ends a day's permits at `end`. `why` is the `resolved_by` of a plan that had no outcome yet,
/// and the failure of each unit that had not answered it.
pub fn end_permits(pool: &mut Draft<'_>, date: Date, end: Timestamp, why: (&str, Failure)) {
    let capability = pool.capability(date);
    let commands = vppflow_safety::recall(pool, &capability, end);
    if !commands.is_empty() {
        note_interruptions(pool, &capability, &commands, end);
        proposals::commands::recall(pool, date, commands, why);
    }
}

/// Keeps what the running interval's set-points were, since stores have followed them until now.
fn note_interruptions(
    pool: &mut Draft<'_>,
    before: &FleetCapability,
    commands: &[DispatchCommand],
    at: Timestamp,
) {
    let (day, running) = (before.day(), before.day().ended_by(at));
    if running == day.begun_before(at) {
        return;
    }
    let changed = commands.iter().flat_map(|command| &command.setpoints).filter_map(|new| {
        let (id, mw) = (&new.resource_id, new.mw.values[running].unwrap_or_default());
        let old = before.commanded(id)(running);
        (old != mw).then(|| (id.clone(), old))
    });
    let setpoints: BTreeMap<_, _> = changed.collect();
    if !setpoints.is_empty() {
        pool.record(Fact::Interrupted { date: day.date(), at, setpoints });
    }
}
