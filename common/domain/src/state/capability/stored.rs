//! What the stores hold: the latest that is known, rolled forward through what they did since.

use super::Outlook;
use crate::asset::{Asset, Store};
use crate::id::Id;
use crate::resource::Energy;
use crate::state::{ClosingLevels, Level, Reading, Restriction};
use crate::time::Timestamp;
use crate::units::{Hours, Mw, Mwh};

impl Outlook {
    /// What each store holds at the day's end if the commands in force are carried out.
    pub fn closing_levels(&self) -> ClosingLevels {
        let closing = self.fleet.0.iter().filter_map(|(id, resource)| {
            Some((id.clone(), self.level(id, resource.energy.as_ref()?, self.day.intervals())))
        });
        ClosingLevels(closing.collect())
    }

    /// What the stores hold in all when each interval starts, and then when the day ends.
    pub fn stored_total(&self) -> Vec<Mwh> {
        let mut total = vec![Mwh::ZERO; self.day.intervals() + 1];
        for (id, resource) in &self.fleet.0 {
            let Some(energy) = &resource.energy else { continue };
            // One roll covers everything back to the latest reading.
            let mut levels = vec![None; total.len()];
            for until in (0..total.len()).rev() {
                if levels[until].is_none() {
                    let last = self.roll(id, energy, until, |at, mwh| levels[at] = Some(mwh));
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
    pub(super) fn add_store(&self, asset: &mut Asset, energy: &Energy, from: usize) {
        let mut store = store(energy, self.level(&asset.id, energy, from).mwh);
        let mut ahead =
            self.readings_of(&asset.id).iter().filter(|it| it.at > self.day.start_of(from));
        if let Some(first) = ahead.next() {
            let (last, steps) = (ahead.next_back().unwrap_or(first), asset.max_mw.len());
            let (before, after) =
                (self.day.ended_by(first.at) - from, self.day.begun_before(last.at) - from);
            let resting = if before >= steps - after {
                store.end_level = Mwh::ZERO;
                before..steps
            } else {
                store = self::store(energy, last.stored_mwh);
                0..after
            };
            asset.max_mw[resting.clone()].fill(Mw::ZERO);
            asset.min_mw[resting].fill(Mw::ZERO);
        }
        asset.store = Some(store);
    }

    fn readings_of(&self, id: &Id) -> &[Reading] {
        self.readings.0.get(id).map_or(&[], Vec::as_slice)
    }

    /// What a store holds when the interval `until` starts.
    fn level(&self, id: &Id, energy: &Energy, until: usize) -> Level {
        self.roll(id, energy, until, |_, _| {})
    }

    /// The same, and tells `passing` the level at the start of each interval on the way.
    fn roll(
        &self,
        id: &Id,
        energy: &Energy,
        until: usize,
        mut passing: impl FnMut(usize, Mwh),
    ) -> Level {
        let end = self.day.start_of(until);
        let (start, mut now) = match self.readings_of(id).iter().rfind(|read| read.at <= end) {
            Some(reading) => (Level { mwh: reading.stored_mwh, measured: true }, reading.at),
            None => (self.opening_level(id, energy), self.day.start()),
        };
        let restrictions = self.restrictions.0.get(id).map_or(&[][..], Vec::as_slice);
        let edges = restrictions.iter().flat_map(|it| [Some(it.from), it.until]).flatten();
        let (store, commanded) = (store(energy, start.mwh), self.commanded(id));
        let (mut mwh, whole) = (store.level, self.day.hours());
        for at in self.day.ended_by(now)..until {
            let (mw, over) = (commanded(at), self.day.start_of(at + 1));
            while now < over && !mw.is_zero() {
                let next = edges.clone().filter(|&edge| edge > now).fold(over, Timestamp::min);
                let seconds = next.seconds_since(now);
                let is_whole = seconds == i64::from(self.day.interval_minutes()) * 60;
                let hours = if is_whole { whole } else { Hours::from_seconds(seconds) };
                let possible = restricted(mw, restrictions, now, self.slots[at]);
                mwh = store.after(mwh, possible, hours).clamp(store.floor, store.capacity);
                now = next;
            }
            now = over;
            passing(at + 1, mwh);
        }
        Level { mwh, ..start }
    }

    /// A reading carries over days without a plan; a level that was only planned does not.
    fn opening_level(&self, id: &Id, energy: &Energy) -> Level {
        let carried = self.before.as_ref().and_then(|(date, levels)| {
            levels.0.get(id).filter(|level| level.measured || date.plus_days(1) == self.day.date())
        });
        carried.copied().unwrap_or(Level { mwh: energy.initial_mwh, measured: false })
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

/// A store that is found below its minimum may stay there, and go no lower.
fn store(energy: &Energy, level: Mwh) -> Store {
    let level = level.min(energy.capacity_mwh);
    Store {
        capacity: energy.capacity_mwh,
        floor: energy.min_mwh.min(level),
        level,
        end_level: energy.final_mwh.unwrap_or(energy.initial_mwh),
        charge_efficiency: energy.charge_efficiency,
        discharge_efficiency: energy.discharge_efficiency,
    }
}
