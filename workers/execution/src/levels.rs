//! Holding what a store is found to hold against what its plans take it to.

use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::{EnergyStore, FleetCapability, Reading, Readings};
use vppflow_state::{Correction, Draft, ResourceStatus};

use crate::{corrections, dead_band, responses};

/// What a level calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Nothing,
    /// It goes into the next plan that is made for another reason.
    NextPlan,
    Replan,
}

/// A gauge's reading. The first one counts however close it is to the level that was assumed.
pub fn read(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    resource: &Resource,
    reading: Reading,
    now: Timestamp,
) {
    let Some(energy) = &resource.energy else { return };
    let expected = capability.level(&resource.id, energy, reading.at);
    let found = capability.once_back(energy, reading).min(energy.capacity_mwh);
    let (drift, band) = ((found - expected.mwh).abs(), dead_band::of_level(pool, energy));
    let response = responses::news(pool, capability.day().date(), &resource.id);
    // A drift that the store's power explains is no error of its gauge, and will only grow.
    let is_explained = response.is_some_and(|it| it.is_clear) && drift * Ratio::whole(3) > band;
    let need = match !expected.measured || drift > band || is_explained {
        true => Need::Replan,
        false if response.is_some() => Need::NextPlan,
        false => Need::Nothing,
    };
    correct(pool, capability, resource, reading, need, now);
}

/// Whether it is a store whose level has not been read since then.
pub fn lacks_a_gauge(pool: &Draft<'_>, resource: &Resource, since: Timestamp) -> bool {
    let level = || pool.get::<ResourceStatus>(&resource.id)?.level;
    resource.energy.is_some() && level().is_none_or(|it| it.at <= since)
}

/// Where no gauge has spoken, a store holds what its reports add up to. `delivered` gives its part
/// in the report of an interval, and `last` is the latest that has one.
pub fn infer(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    resource: &Resource,
    (last, delivered): (usize, impl Fn(usize) -> Option<Mw>),
    now: Timestamp,
) {
    let (Some(energy), id, day) = (&resource.energy, &resource.id, capability.day()) else {
        return;
    };
    // A report of the running interval is not yet the whole of it.
    let until = (last + 1).min(day.ended_by(now));
    let at = day.start_of(until);
    let gauged = pool.get::<ResourceStatus>(id).and_then(|status| status.level).map(|it| it.at);
    let known = capability.readings_of(id).iter().map(|it| it.at).rfind(|&it| it <= at).max(gauged);
    let from = known.map_or(0, |it| day.begun_before(it));
    // The end of a day is read on the next.
    let next = pool.read::<Readings>(&day.zone().date_at(at));
    if from >= until || next.0.get(id).into_iter().flatten().any(|it| it.at == at) {
        return;
    }
    let store = capability.store_at(id, energy, at);
    let planned = |at| store.after(Mwh::ZERO, capability.mean_setpoint_in(id, at), day.hours());
    let gain = |mw| EnergyStore::of(energy, store.level).after(Mwh::ZERO, mw, day.hours());
    let more = (from..until).filter_map(|at| Some(gain(delivered(at)?) - planned(at)));
    let found = (store.level + more.sum()).clamp(store.floor, store.capacity);
    let is_off = (found - store.level).abs() > dead_band::of_level(pool, energy);
    let need = if is_off { Need::Replan } else { Need::Nothing };
    // On a trip the level says what it comes back with, which is not what a gauge would read.
    if !capability.absences(resource).any(|away| away.start < until && until < away.end) {
        correct(pool, capability, resource, Reading { at, stored_mwh: found.rounded() }, need, now);
    }
}

fn correct(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    resource: &Resource,
    reading: Reading,
    need: Need,
    now: Timestamp,
) {
    let (id, waiting) = (&resource.id, pool.read::<Correction>(&resource.id).level);
    if need == Need::Nothing && waiting.is_none() {
        return;
    }
    let of_its_day = pool.read::<Readings>(&pool.settings().market.time_zone.date_at(reading.at));
    let known = of_its_day.0.get(id).into_iter().flatten().chain(&waiting);
    if known.into_iter().any(|it| reading.at < it.at && it.at <= now) {
        return;
    }
    let next = corrections::next_chance(pool, now);
    let due = if fails_before(capability, resource, reading, next) { now } else { next };
    let level = (need != Need::Nothing).then_some(reading);
    corrections::note(pool, id, (need == Need::Replan).then_some(due), |it| it.level = level);
}

/// Whether its set-points run it empty or full by that time. The cut for that does not wait.
fn fails_before(
    capability: &FleetCapability,
    resource: &Resource,
    reading: Reading,
    time: Timestamp,
) -> bool {
    let (Some(energy), day) = (&resource.energy, capability.day()) else { return false };
    let store = EnergyStore::of(energy, reading.stored_mwh);
    let mut level = store.level;
    (day.ended_by(reading.at)..day.begun_before(time)).any(|at| {
        let hours =
            day.hours_between(day.start_of(at).max(reading.at), day.start_of(at + 1).min(time));
        level = store.after(level, capability.commanded(&resource.id)(at), hours);
        !(store.floor..=store.capacity).contains(&level)
    })
}
