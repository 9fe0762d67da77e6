//! What a store holds: always, when it leaves on a trip, and when the day ends.

use vppflow_domain::event::CheckCode;
use vppflow_domain::reason;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};
use vppflow_plant::EnergyStore;

use super::{Commanded, Schedule, Violation};
use crate::Objection;

/// How far a store may pass its limits: one Wh, for the rounding of an efficiency's quotient.
fn slack() -> Mwh {
    Mwh::thousandths(1) * Ratio::thousandths(1)
}

/// How far it may stay below a level that it should reach.
fn tolerance() -> Mwh {
    Mwh::thousandths(1)
}

pub fn check(schedule: &Schedule<'_>) -> Option<Violation> {
    let (asset, hours) = (schedule.asset, schedule.capability.day().hours());
    let store = asset.store?;
    let (mut level, mut concern) = (store.level, None);
    for step in 0..=schedule.mw.len() {
        let departure = asset.departure_at(step);
        let wanted = if step == schedule.mw.len() {
            Some(store.end_level)
        } else {
            departure.map(|it| it.ready)
        };
        match wanted.and_then(|wanted| check_level(schedule, &store, step, level, wanted)) {
            Some(breach @ Violation::Breach(_)) => return Some(breach),
            violation => concern = concern.or(violation),
        }
        let Some(&mw) = schedule.mw.get(step) else { break };
        level = store.after(store.after_leaving(level, departure), mw, hours);
        if let Some(breach) = check_bounds(schedule, &store, step, level) {
            return Some(breach);
        }
    }
    concern
}

/// Holds the first set-point, from `now` to the end of its interval, against what the store holds now.
pub fn check_rest_of_interval(
    schedule: &Schedule<'_>,
    resource: &Resource,
    now: Timestamp,
) -> Option<Violation> {
    let day = schedule.capability.day();
    let store = schedule.capability.store_at(&resource.id, resource.energy.as_ref()?, now);
    let hours = day.hours_between(now, day.start_of(schedule.from + 1));
    check_bounds(schedule, &store, 0, store.after(store.level, schedule.mw[0], hours))
}

/// `level` is that after the step.
fn check_bounds(
    schedule: &Schedule<'_>,
    store: &EnergyStore,
    step: usize,
    level: Mwh,
) -> Option<Violation> {
    let limit = level.clamp(store.floor, store.capacity);
    ((level - limit).abs() > slack()).then(|| {
        let (level, (time, at)) = (level.rounded(), schedule.when(step));
        let reason = reason::past_energy_limit(time, at, &schedule.asset.id, level, limit);
        Violation::Breach(Objection::new(CheckCode::EnergyLimit, reason).figures(level, limit))
    })
}

/// Holds the level when `step` starts against what is `wanted`, as far as the store's own power
/// reaches. Whether another limit kept it lower is not worked out here: a plan that says so
/// goes to a person.
fn check_level(
    schedule: &Schedule<'_>,
    store: &EnergyStore,
    step: usize,
    level: Mwh,
    wanted: Mwh,
) -> Option<Violation> {
    if level + tolerance() >= wanted {
        return None;
    }
    let required = wanted.min(most_reachable(schedule, store, step));
    if level + tolerance() >= required {
        return None;
    }
    let (asset, day) = (schedule.asset, schedule.capability.day());
    let (level, required) = (level.rounded(), required.rounded());
    let leaves_at = (step < schedule.mw.len()).then(|| day.start_of(schedule.from + step));
    let objection = match leaves_at {
        None => Objection::new(
            CheckCode::FinalLevel,
            reason::below_final_level(&asset.id, level, required),
        ),
        Some(_) => {
            let reason = reason::not_ready_to_leave(
                &asset.id,
                schedule.when(step).0,
                day.date(),
                level,
                required,
            );
            Objection::new(CheckCode::ReadyLevel, reason)
        }
    };
    let is_stated = schedule.plan.missed_levels.iter().any(|it| {
        it.resource_id == asset.id
            && it.leaves_at == leaves_at
            && it.reached_mwh <= level + tolerance()
    });
    let violation = if is_stated { Violation::Concern } else { Violation::Breach };
    Some(violation(objection.figures(level, required)))
}

/// What the store would hold when `step` starts, if it charged as hard as it can be counted on to.
fn most_reachable(schedule: &Schedule<'_>, store: &EnergyStore, step: usize) -> Mwh {
    let (asset, capability) = (schedule.asset, schedule.capability);
    let dependable = asset.derated(capability.factor_of(asset));
    dependable.min_mw[..step].iter().enumerate().fold(store.level, |level, (step, &mw)| {
        let level = store.after_leaving(level, asset.departure_at(step));
        let most = asset.band.get(step).map_or(store.capacity, |band| band.1);
        store.after(level, mw, capability.day().hours()).min(most)
    })
}

/// Lowers each set-point to what the store can keep up, from its level now and from each reading
/// that is still ahead.
pub fn cut(commanded: &mut Commanded<'_>) {
    let Commanded { capability, resource, now, from, .. } = *commanded;
    let Some(energy) = &resource.energy else { return };
    let (day, mut store) = (capability.day(), capability.store_at(&resource.id, energy, now));
    let readings = capability.readings_of(&resource.id);
    let mut readings = readings.iter().filter(|it| it.at > now).peekable();
    let departures = capability.departures(resource, 0);
    for (at, mw) in (from..).zip(&mut commanded.mw) {
        let (mut since, end) = (now.max(day.start_of(at)), day.start_of(at + 1));
        if let Some(reading) = readings.next_if(|reading| reading.at == since) {
            store = capability.store(&resource.id, energy, reading.stored_mwh);
        }
        let departure = departures.iter().find(|it| it.step == at && since == day.start_of(at));
        store.level = store.after_leaving(store.level, departure);
        while let Some(reading) = readings.next_if(|reading| reading.at < end) {
            *mw = sustainable(&store, *mw, day.hours_between(since, reading.at));
            (store, since) =
                (capability.store(&resource.id, energy, reading.stored_mwh), reading.at);
        }
        let hours = day.hours_between(since, end);
        *mw = sustainable(&store, *mw, hours);
        store.level = store.after(store.level, *mw, hours).clamp(store.floor, store.capacity);
    }
}

fn sustainable(store: &EnergyStore, mw: Mw, hours: Hours) -> Mw {
    let level = store.after(store.level, mw, hours);
    if (level - level.clamp(store.floor, store.capacity)).abs() <= slack() {
        return mw;
    }
    store.sustainable(store.level, mw, hours).truncated()
}
