//! What the passing of time does to what is known of the plant.

use vppflow_domain::event::AlertCode;
use vppflow_domain::time::Timestamp;
use vppflow_state::{Draft, Order, PlantFact, SetTimer, Timer, alerts};

use crate::{outages, silence};

/// Has each timer act that has fallen due by the input's time.
pub fn pass(pool: &mut Draft<'_>) {
    let Some(now) = pool.time().filter(|&now| pool.head().next_timer.is_some_and(|it| it <= now))
    else {
        return;
    };
    let end = (now.instant().as_microsecond().max(0) as u64 + 1, String::new());
    let due = pool.scan::<SetTimer>(..end, Order::Ascending, usize::MAX).into_iter();
    // The pass takes the corrections up, after the handler has added its own.
    let due =
        Vec::from_iter(due.map(|(_, it)| it.timer.clone()).filter(|it| *it != Timer::Corrections));
    let next = due.into_iter().map(|timer| (timer.clone(), act(pool, timer, now)));
    let next = Vec::from_iter(next);
    if !next.is_empty() {
        pool.record(PlantFact::TimersSet(next));
    }
}

/// Gives the time at which it falls due again.
fn act(pool: &mut Draft<'_>, timer: Timer, now: Timestamp) -> Option<Timestamp> {
    match timer {
        Timer::Outage(of) => return outages::move_on(pool, &of, now),
        Timer::Gateway(name) => return silence::miss_gateway(pool, &name, now),
        Timer::Unit(name) => return silence::miss_unit(pool, &name, now),
        Timer::SilenceOver(of) => silence::lift(pool, of),
        Timer::Derating(id) => pool.record(PlantFact::Derated { id, derating: None }),
        Timer::Dropped(subject) => alerts::resolve(pool, AlertCode::ReadingDropped, subject),
        Timer::Corrections => {}
    }
    None
}
