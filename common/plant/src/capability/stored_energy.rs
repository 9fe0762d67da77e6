//! What the stores hold: the latest that is known, rolled forward through what they did since.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::resource::{Energy, Resource};
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Mwh};

use super::trips;
use crate::{Asset, Departure, EnergyStore, FleetCapability, Restriction, Scope};

/// What each store was read to hold within a day, in order: the latest so far, and any ahead.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Readings(pub BTreeMap<Id, Vec<Reading>>);

impl Readings {
    pub fn add(&mut self, resource: &Id, new: Reading, now: Timestamp) {
        let all = self.0.entry(resource.clone()).or_default();
        all.retain(|old| old.at != new.at);
        all.insert(all.partition_point(|old| old.at < new.at), new);
        all.drain(..all.partition_point(|reading| reading.at <= now).saturating_sub(1));
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub at: Timestamp,
    pub stored_mwh: Mwh,
}

/// What each store holds when a day ends, if it does as it is commanded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClosingLevels(pub BTreeMap<Id, Level>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    pub mwh: Mwh,
    /// Whether it goes back to a reading, and not only to `initial_mwh`.
    pub measured: bool,
}

/// The set-points of a day that were changed or ended within their interval. A command has one value
/// for an interval, so it no longer shows what a resource did before then.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Interruptions(pub BTreeMap<Id, Vec<Interruption>>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Interruption {
    pub at: Timestamp,
    /// What held until then.
    pub mw: Mw,
}

impl FleetCapability {
    /// What each store holds at the day's end if the commands in force are carried out.
    pub fn closing_levels(&self, scope: &Scope) -> ClosingLevels {
        let closing = self.resources_in(scope).filter_map(|Resource { id, energy, .. }| {
            Some((id.clone(), self.level(id, energy.as_ref()?, self.day.end())))
        });
        ClosingLevels(closing.collect())
    }

    /// What the stores hold in all when each interval starts, and then when the day ends.
    pub fn stored_total(&self) -> Vec<Mwh> {
        let mut total = vec![Mwh::ZERO; self.day.intervals() + 1];
        for (id, resource) in &self.known.fleet.0 {
            let Some(energy) = &resource.energy else { continue };
            // One roll covers everything back to the latest reading.
            let mut levels = vec![None; total.len()];
            for until in (0..total.len()).rev() {
                if levels[until].is_none() {
                    let last = self.roll(id, energy, self.day.start_of(until), |at, mwh| {
                        levels[at] = Some(mwh)
                    });
                    levels[until] = Some(last.mwh);
                }
                total[until] += levels[until].unwrap_or_default();
            }
        }
        total
    }

    /// Gives an asset its store, as it is when the interval `from` starts.
    ///
    /// A reading that is still ahead cuts the day in two, and one plan cannot follow a store
    /// across the cut. So the store works in the longer part, and rests in the other.
    pub(super) fn add_store(
        &self,
        asset: &mut Asset,
        resource: &Resource,
        energy: &Energy,
        from: usize,
        now: Timestamp,
    ) {
        let mut store = self.store_at(&asset.id, energy, now);
        if now > self.day.start_of(from) {
            let passed = self.day.hours_between(self.day.start_of(from), now);
            let gained = store.after(Mwh::ZERO, self.commanded(&asset.id)(from), passed);
            store.level = (store.level - gained).clamp(store.floor, store.capacity);
            asset.departures.retain(|it| it.step > 0);
        }
        let for_tomorrow = self.level_for_tomorrow(resource, &EnergyStore::of(energy, store.level));
        store.end_level = store.end_level.max(for_tomorrow);
        let readings = self.readings_of(&asset.id);
        let mut ahead = readings.iter().filter(|it| it.at > now);
        if let Some(first) = ahead.next() {
            let (last, steps) = (ahead.next_back().unwrap_or(first), asset.max_mw.len());
            let (before, after) =
                (self.day.ended_by(first.at) - from, self.day.begun_before(last.at) - from);
            let resting = if before >= steps - after {
                store.end_level = Mwh::ZERO;
                before..steps
            } else {
                store = EnergyStore {
                    end_level: store.end_level,
                    ..self.store(&asset.id, energy, last.stored_mwh)
                };
                0..after
            };
            asset.departures.retain(|it| !resting.contains(&it.step));
            asset.max_mw[resting.clone()].fill(Mw::ZERO);
            asset.min_mw[resting].fill(Mw::ZERO);
        }
        asset.store = Some(store);
    }

    /// A resource's store at that time of the day.
    pub fn store_at(&self, id: &Id, energy: &Energy, time: Timestamp) -> EnergyStore {
        self.store(id, energy, self.level(id, energy, time).mwh)
    }

    /// What a store was read to hold within the day, in order. One that was read on a trip is taken
    /// to hold what it will come back with.
    pub fn readings_of(&self, id: &Id) -> Vec<Reading> {
        let mut all = self.known.readings.0.get(id).cloned().unwrap_or_default();
        if let Some(energy) = self.resource(id).and_then(|it| it.energy.as_ref()) {
            all.iter_mut().for_each(|it| it.stored_mwh = self.once_back(energy, *it));
        }
        all
    }

    /// The level of a reading, less what a trip that is under way has still to take.
    pub fn once_back(&self, energy: &Energy, Reading { at, stored_mwh }: Reading) -> Mwh {
        let left = stored_mwh - trips::still_to_use(energy, &self.day, at);
        left.max(energy.min_mwh.min(stored_mwh))
    }

    /// What a store holds at that time of the day.
    pub fn level(&self, id: &Id, energy: &Energy, time: Timestamp) -> Level {
        self.roll(id, energy, time, |_, _| {})
    }

    /// What a store holds at `end`. Tells `passing` the level after each interval on the way.
    fn roll(
        &self,
        id: &Id,
        energy: &Energy,
        end: Timestamp,
        mut passing: impl FnMut(usize, Mwh),
    ) -> Level {
        let (start, mut now) = match self.readings_of(id).iter().rfind(|read| read.at <= end) {
            Some(reading) => (Level { mwh: reading.stored_mwh, measured: true }, reading.at),
            None => (self.opening_level(id, energy), self.day.start()),
        };
        let restrictions = self.known.restrictions.0.get(id).map_or(&[][..], Vec::as_slice);
        let interruptions = self.known.interruptions.0.get(id).map_or(&[][..], Vec::as_slice);
        let edges = restrictions.iter().flat_map(|it| [Some(it.from), it.until]).flatten();
        let edges = edges.chain(interruptions.iter().map(|it| it.at));
        let (store, commanded) = (self.store(id, energy, start.mwh), self.commanded(id));
        let (mut mwh, departures) = (store.level, trips::departures(energy, &self.day));
        for at in self.day.ended_by(now)..self.day.begun_before(end) {
            let leaves = |it: &&Departure| it.step == at && now == self.day.start_of(at);
            mwh = store.after_leaving(mwh, departures.iter().find(leaves));
            let interval_end = self.day.start_of(at + 1);
            let over = interval_end.min(end);
            while now < over {
                let earlier = interruptions.iter().find(|it| now < it.at && it.at < interval_end);
                let mw = earlier.map_or_else(|| commanded(at), |it| it.mw);
                if mw.is_zero() && earlier.is_none() {
                    break;
                }
                let next = edges.clone().filter(|&edge| edge > now).fold(over, Timestamp::min);
                let possible = restricted(mw, restrictions, now, self.slots[at]);
                let after = store.after(mwh, possible, self.day.hours_between(now, next));
                (mwh, now) = (after.clamp(store.floor, store.capacity), next);
            }
            now = over;
            passing(at + 1, mwh);
        }
        Level { mwh, ..start }
    }

    /// A level lasts until a command, a reading or a trip changes it.
    fn opening_level(&self, id: &Id, energy: &Energy) -> Level {
        let Some(&carried) = self.known.opening.levels.0.get(id) else {
            return Level { mwh: energy.initial_mwh, measured: false };
        };
        let used = trips::used_before(energy, self.day.date(), self.known.opening.idle_days);
        Level { mwh: (carried.mwh - used).max(energy.min_mwh.min(carried.mwh)), ..carried }
    }

    /// The highest of the set-points that a resource had within an interval.
    pub(super) fn highest_setpoint(&self, id: &Id, interval: usize) -> Mw {
        let all = self.known.interruptions.0.get(id).into_iter().flatten();
        let earlier = all.filter(|it| self.day.ended_by(it.at) == interval).map(|it| it.mw);
        earlier.fold(self.commanded(id)(interval), Mw::max)
    }
}

/// As much of a set-point as the latest restriction on its direction allows at that time.
fn restricted(mw: Mw, restrictions: &[Restriction], time: Timestamp, slot: usize) -> Mw {
    let holding =
        restrictions.iter().filter(|it| it.from <= time && it.until.is_none_or(|end| time < end));
    let limit = holding
        .rev()
        .find_map(|it| if mw > Mw::ZERO { it.max_mw.as_ref() } else { it.min_mw.as_ref() });
    limit.map(|limit| limit.at(slot)).filter(|limit| limit.abs() < mw.abs()).unwrap_or(mw)
}
