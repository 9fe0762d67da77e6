//! When what the plant has said reaches the plans.
//!
//! A fault does at once. A level or a power that is off waits for the least time between re-plans,
//! in a record of its resource alone, and all that have waited then share one re-plan.

use std::collections::BTreeMap;

use vppflow_domain::event::AlertCode;
use vppflow_domain::id::Id;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_plant::Reading;
use vppflow_state::{Correction, Draft, Fact, Order, PlantFact, Timer, alerts};

use crate::responses;

/// The first time from `now` on at which the plans may follow anything less than a fault.
pub(crate) fn next_chance(pool: &Draft<'_>, now: Timestamp) -> Timestamp {
    let latest = now.plus_seconds(pool.settings().policy.telemetry.replan_seconds.into());
    // One that is further off was set by a clock that has gone back since.
    let next = pool.head().next_correction.filter(|&next| next <= latest && pool.time().is_some());
    next.map_or(now, |next| next.max(now))
}

/// Changes what waits for a resource, and has it taken up by `due`, or else along with another.
pub(crate) fn note(
    pool: &mut Draft<'_>,
    id: &Id,
    due: Option<Timestamp>,
    change: impl FnOnce(&mut Correction),
) {
    let mut correction = *pool.read::<Correction>(id);
    change(&mut correction);
    let correction = Some(correction).filter(|it| it.level.is_some() || it.derating.is_some());
    pool.record(PlantFact::CorrectionNoted { id: id.clone(), correction });
    let is_sooner = |due| pool.timer(&Timer::Corrections).is_none_or(|set| due < set);
    if correction.is_some() && due.is_some_and(is_sooner) {
        set_timer(pool, Timer::Corrections, due);
    }
}

pub(crate) fn set_timer(pool: &mut Draft<'_>, timer: Timer, due: Option<Timestamp>) {
    if pool.timer(&timer) != due {
        pool.record(PlantFact::TimersSet(vec![(timer, due)]));
    }
}

/// Takes up what waits, if its time has come or a plan is about to be made anyway.
pub fn take_up(pool: &mut Draft<'_>) {
    let (resources, units) = pool.changes_of_condition();
    let has_changed = !(resources.is_empty() && units.is_empty());
    let (mut heard, mut is_awarded, mut retired) = (None, false, Vec::new());
    for fact in pool.facts() {
        match fact {
            Fact::Plant(PlantFact::Heard { at, .. }) => heard = Some(*at),
            Fact::Awarded(_) => is_awarded = true,
            Fact::FleetChanged(change) => retired.clone_from(&change.retire),
            _ => {}
        }
    }
    retired.iter().for_each(|id| alerts::resolve(pool, AlertCode::ResourceFault, id));

    let waiting = pool.timer(&Timer::Corrections);
    let Some(now) = pool.time().or(heard.max(waiting)) else { return };
    let is_due = waiting.is_some_and(|due| has_changed || is_awarded || due <= now);
    let has_applied = is_due && apply(pool);
    // A day's first plan is no re-plan, so nothing waits because of it.
    if has_changed || has_applied || (is_awarded && next_chance(pool, now) > now) {
        let least = pool.settings().policy.telemetry.replan_seconds.into();
        let next = pool.time().filter(|_| !is_awarded).map(|now| now.plus_seconds(least));
        pool.record(PlantFact::Corrected { at: pool.clock().unwrap_or(now), next });
    }
}

/// Says whether there was anything.
fn apply(pool: &mut Draft<'_>) -> bool {
    let (settings, all) =
        (pool.settings(), pool.scan::<Correction>(.., Order::Ascending, usize::MAX));
    let mut levels = BTreeMap::<Date, BTreeMap<Id, Reading>>::new();
    let mut timers = vec![(Timer::Corrections, None)];
    for (id, correction) in &all {
        pool.record(PlantFact::CorrectionNoted { id: id.clone(), correction: None });
        if let Some(reading) = correction.level {
            let date = settings.market.time_zone.date_at(reading.at);
            levels.entry(date).or_default().insert(id.clone(), reading);
        }
        if let Some(derating) = correction.derating {
            pool.record(PlantFact::Derated { id: id.clone(), derating: Some(derating) });
            // It is remembered for as long again and two intervals, in case it falls short anew.
            let minutes = 2 * i64::from(settings.market.interval_minutes);
            let length = derating.until.seconds_since(derating.from);
            timers.push((
                Timer::Derating(id.clone()),
                Some(derating.until.plus_seconds(length).plus_minutes(minutes)),
            ));
        }
    }
    pool.record(PlantFact::TimersSet(timers));
    for (date, readings) in levels {
        responses::take_up(pool, date, readings.keys());
        pool.record(Fact::LevelsRead { date, readings });
    }
    !all.is_empty()
}
