//! A resource with a fault, or a unit that refuses, is out until it is back.
//!
//! Going out never waits. Coming back does, and twice as long after each further failure, so a
//! device that flaps neither pages again nor has the fleet planned over and over.

use vppflow_domain::event::AlertCode;
use vppflow_domain::time::Timestamp;
use vppflow_state::alerts::unit_day;
use vppflow_state::{Draft, Failing, Outage, OutagePhase, PlantFact, Timer, alerts};

use crate::corrections;

/// A unit that takes only zeros shows nothing until it is given work, so it is tried less and less.
const LONGEST_REFUSAL_HOLD_MINUTES: i64 = 4 * 60;

/// Says whether this begins an outage, and is not more of one that has been told.
pub fn fail(pool: &mut Draft<'_>, of: Failing, now: Timestamp) -> bool {
    let earlier = pool.outage(&of);
    if earlier.as_ref().is_some_and(|it| it.phase == OutagePhase::Failed) {
        return false;
    }
    let count = earlier.map_or(1, |it| it.count.saturating_add(1));
    corrections::set_timer(pool, Timer::Outage(of.clone()), None);
    pool.record(PlantFact::OutageChanged(Outage {
        of,
        since: now,
        count,
        phase: OutagePhase::Failed,
    }));
    count == 1
}

/// The device says that it is well.
pub fn clear(pool: &mut Draft<'_>, of: Failing, now: Timestamp) {
    let Some(outage) = pool.outage(&of).filter(|it| it.phase == OutagePhase::Failed) else {
        return;
    };
    let policy = pool.settings().policy.telemetry;
    let longest = 60
        * match of {
            Failing::Resource(_) => policy.steady_minutes.into(),
            Failing::Unit(..) => LONGEST_REFUSAL_HOLD_MINUTES,
        };
    let hold = (i64::from(policy.replan_seconds) << (outage.count - 1).min(20)).min(longest);
    let back = outage.since.plus_seconds(hold).max(corrections::next_chance(pool, now));
    pool.record(PlantFact::OutageChanged(Outage {
        phase: OutagePhase::Cleared,
        ..Outage::clone(&outage)
    }));
    let due = if back <= now { move_on(pool, &of, now) } else { Some(back) };
    corrections::set_timer(pool, Timer::Outage(of), due);
}

/// Brings back one that is cleared, or forgets one that has stayed back. Gives the time for the next.
pub fn move_on(pool: &mut Draft<'_>, of: &Failing, now: Timestamp) -> Option<Timestamp> {
    let outage = pool.outage(of)?;
    match outage.phase {
        OutagePhase::Failed => None,
        OutagePhase::Cleared => {
            pool.record(PlantFact::OutageChanged(Outage {
                phase: OutagePhase::Back,
                ..Outage::clone(&outage)
            }));
            Some(now.plus_minutes(pool.settings().policy.telemetry.steady_minutes.into()))
        }
        OutagePhase::Back => {
            pool.record(PlantFact::OutageForgotten(of.clone()));
            match of {
                Failing::Resource(id) => alerts::resolve(pool, AlertCode::ResourceFault, id),
                Failing::Unit(date, unit) => {
                    alerts::resolve(pool, AlertCode::CommandRefused, unit_day(unit, *date))
                }
            }
            None
        }
    }
}
