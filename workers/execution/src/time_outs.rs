//! Units that do not answer their commands in time.

use std::sync::Arc;

use vppflow_domain::event::AlertCode;
use vppflow_domain::input::Failure;
use vppflow_domain::time::Date;
use vppflow_proposals::commands;
use vppflow_state::{Awaited, Draft, Fact, Silence};

use crate::silence;

/// Gives up on the units that have not answered by the input's time.
pub fn pass(pool: &mut Draft<'_>) {
    let Some(now) = pool.time() else { return };
    for (date, until, awaited) in commands::waits(pool) {
        let latest = commands::deadline(pool, now);
        if until <= now {
            give_up(pool, date, Arc::unwrap_or_clone(awaited));
        } else if until > latest {
            // The wait began by a clock that was ahead, or under a more patient policy.
            pool.record(Fact::Awaiting { date, until: latest, awaited });
        }
    }
}

fn give_up(pool: &mut Draft<'_>, date: Date, mut awaited: Awaited) {
    // Until a gateway has answered for the day, there is nobody to give the work to instead.
    let can_move_work = pool.has_answers(date) && pool.plan_in_force(date).is_some();
    for unit in std::mem::take(&mut awaited.units) {
        if can_move_work && !pool.is_unit_halted(&unit) {
            silence::begin(pool, Silence { date: Some(date), unit: unit.clone() });
        }
        let silence = commands::alert_on_silence(pool, &unit, date);
        awaited.fail(&unit, Failure::new(AlertCode::ReceiptMissing, silence), pool.cause());
    }
    commands::conclude(pool, date, awaited, "timeout");
}
