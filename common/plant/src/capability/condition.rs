//! What the plant has said of itself: which resources are out, weak or silent. People add the
//! units that they have halted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Mwh, Ratio};

use crate::{Asset, FleetCapability};

/// It names only those that are not well.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    /// Since when.
    pub faulted: BTreeMap<Id, Timestamp>,
    /// The units that refuse the day's commands, and since when.
    pub refusing: BTreeMap<Token, Timestamp>,
    /// The units that are halted by name.
    pub halted: BTreeSet<Token>,
    pub derated: BTreeMap<Id, Derating>,
    /// The set-points that each silent unit last accepted for the day.
    pub silent: BTreeMap<Token, BTreeMap<Id, Vec<Mw>>>,
}

/// A resource fell short of its set-point, and is asked for no more than it did, for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Derating {
    pub from: Timestamp,
    pub until: Timestamp,
    /// Whether it limits absorption, and not delivery.
    pub absorbs: bool,
    /// Of the power that it offers.
    pub share: Ratio,
    /// How often in a row it has been tried in full, and has fallen short.
    pub count: u32,
}

impl FleetCapability {
    pub const fn condition(&self) -> &Condition {
        &self.known.condition
    }

    pub fn is_silent(&self, unit: &Token) -> bool {
        self.known.condition.silent.contains_key(unit)
    }

    pub fn is_halted(&self, unit: &Token) -> bool {
        self.known.condition.halted.contains(unit)
    }

    /// Lowers a resource's limits for the whole day.
    pub(super) fn keep_to_condition(&self, resource: &Resource, least: &mut [Mw], most: &mut [Mw]) {
        let Condition { faulted, refusing, derated, .. } = &self.known.condition;
        for &since in faulted.get(&resource.id).into_iter().chain(refusing.get(&resource.unit_id)) {
            least[self.day.ended_by(since)..].fill(Mw::ZERO);
            most[self.day.ended_by(since)..].fill(Mw::ZERO);
        }
        if self.is_halted(&resource.unit_id) {
            // From where its permit ends, so the days before the halt stay as they were.
            let last =
                self.setpoints(&resource.id).and_then(|it| it.iter().rposition(Option::is_some));
            let from = last.map_or(0, |last| last + 1);
            least[from..].fill(Mw::ZERO);
            most[from..].fill(Mw::ZERO);
        }
        if let Some(derating) = derated.get(&resource.id) {
            let side = if derating.absorbs { least } else { most };
            let ahead = side.iter_mut().take(self.day.begun_before(derating.until));
            for mw in ahead.skip(self.day.ended_by(derating.from)) {
                *mw = (*mw * derating.share)
                    .rounded()
                    .clamp((*mw).min(Mw::ZERO), (*mw).max(Mw::ZERO));
            }
        }
    }

    /// Narrows a silent unit's asset to what it last accepted, as far as it can still do that. The
    /// sum of its two limits is then its set-point, and nothing else is asked of it.
    pub(super) fn keep_to_accepted(&self, asset: &mut Asset, from: usize) {
        let Some(accepted) = self.known.condition.silent.get(&asset.unit_id) else { return };
        let (accepted, hours) = (accepted.get(&asset.id), self.day.hours());
        let mut level = asset.store.map(|store| store.level).unwrap_or_default();
        for step in 0..asset.max_mw.len() {
            let mw = accepted.map_or(Mw::ZERO, |all| all[from + step]);
            let mut mw = mw.clamp(asset.min_mw[step], asset.max_mw[step]).truncated();
            if let Some(store) = asset.store {
                level = store.after_leaving(level, asset.departure_at(step));
                mw = store.sustainable(level, mw, hours).truncated();
                level = store.after(level, mw, hours);
            }
            (asset.min_mw[step], asset.max_mw[step]) = (mw.min(Mw::ZERO), mw.max(Mw::ZERO));
        }
        asset.store.iter_mut().for_each(|store| store.end_level = Mwh::ZERO);
        asset.departures.iter_mut().for_each(|departure| departure.ready = Mwh::ZERO);
        (asset.switching, asset.ramp, asset.deliverable) = (None, None, None);
    }
}
