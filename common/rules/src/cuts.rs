//! Doing less never waits: a cut or an ended permit goes out at once, for the running interval too.

use std::collections::BTreeMap;

use vppflow_domain::draft::Draft;
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::fact::Fact;
use vppflow_domain::input::Failure;
use vppflow_domain::state::{Day, Order, Outlook, Pool, Reports};
use vppflow_domain::time::{Date, Timestamp};

use crate::{gateway, levels};

/// The commands that keep a day to what its resources can still do. They are not yet published.
#[must_use]
pub struct Cut {
    commands: Vec<DispatchCommand>,
    date: Date,
    revision: u32,
}

impl Cut {
    /// Also gives the day's outlook under the cut, which is where a new plan starts from.
    pub fn work_out(pool: &mut Draft<'_>, date: Date, now: Option<Timestamp>) -> (Self, Outlook) {
        let (mut outlook, now) = (pool.outlook(date), time_reached(pool, date, now));
        let commands = vppflow_safety::cut(pool, &outlook, now);
        if !commands.is_empty() {
            note_interruptions(pool, &outlook, &commands, now);
            outlook = pool.outlook(date).under(&commands);
        }
        (Self { commands, date, revision: pool.day(date).revision }, outlook)
    }

    /// Publishes it, unless a plan was released meanwhile: that one's commands contain it.
    pub fn publish(self, pool: &mut Draft<'_>) {
        if !self.commands.is_empty() && pool.day(self.date).revision == self.revision {
            gateway::amend(pool, self.date, self.commands);
            levels::carry(pool, self.date);
        }
    }
}

/// Ends a day's permits at `end`. `why` is the `resolved_by` of a plan that had no outcome yet,
/// and the failure of each unit that had not answered it.
pub fn end_permits(pool: &mut Draft<'_>, date: Date, end: Timestamp, why: (&str, Failure)) {
    let outlook = pool.outlook(date);
    let commands = vppflow_safety::recall(pool, &outlook, end);
    if !commands.is_empty() {
        note_interruptions(pool, &outlook, &commands, end);
        gateway::recall(pool, date, commands, why);
        levels::carry(pool, date);
    }
}

/// Keeps what the running interval's set-points were, since stores have followed them until now.
fn note_interruptions(
    pool: &mut Draft<'_>,
    before: &Outlook,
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

/// The days whose commands are not over at `now`, however many days are open. Without a time, a
/// simulation's are those that are open.
pub fn commanded_days(pool: &Pool<'_>, now: Option<Timestamp>) -> Vec<Date> {
    let days = match now {
        Some(now) => {
            let today = pool.settings().market.time_zone.date_at(now);
            pool.scan::<Day>(today.., Order::Ascending, usize::MAX)
        }
        None => pool.head().open_days.iter().map(|&date| (date, pool.day(date))).collect(),
    };
    // A live pool's day is reviewed early only if its clock was wrong, and is then still running.
    let is_running = |day: &Day| !day.commands.is_empty() && (pool.is_live() || !day.reviewed);
    days.into_iter().filter(|(_, day)| is_running(day)).map(|(date, _)| date).collect()
}

/// How far a day has got. For an input without a time, that is what is known to have happened.
pub fn time_reached(pool: &Pool<'_>, date: Date, now: Option<Timestamp>) -> Timestamp {
    now.unwrap_or_else(|| {
        let reports = pool.read::<Reports>(&date);
        let reported =
            reports.0.values().filter_map(|unit| Some(unit.iter().rposition(Option::is_some)? + 1));
        pool.market_day(date).start_of(reported.fold(pool.day(date).reached, usize::max))
    })
}
