//! The records of the fleet: what there is, what it holds, and what it did.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::event::FailedRecord;
use crate::id::{Id, Token};
use crate::input::{Failure, Receipt};
use crate::proposal::ProposalRef;
use crate::refusal::{Code, Refusal};
use crate::resource::{PowerLimit, Resource};
use crate::time::Timestamp;
use crate::units::{Mw, Mwh};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fleet(pub BTreeMap<Id, Arc<Resource>>);

impl Fleet {
    /// The resource that an input names at `path`.
    pub fn find(&self, id: &Id, path: impl Display) -> Result<&Resource, Refusal> {
        self.0.get(id).map(Arc::as_ref).ok_or_else(|| unknown_resource(id, path))
    }
}

pub(super) fn unknown_resource(id: &Id, path: impl Display) -> Refusal {
    Refusal::at(Code::UnknownResource, path, format!("names {id}, which is not in the pool"))
        .remedy("Check the id against the `resources` view.")
}

/// The limits that `availability` has put on each resource, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Restrictions(pub BTreeMap<Id, Vec<Restriction>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restriction {
    pub from: Timestamp,
    pub until: Option<Timestamp>,
    pub max_mw: Option<PowerLimit>,
    pub min_mw: Option<PowerLimit>,
}

impl Restrictions {
    /// Adds one, and drops those of the resource that no longer show from `horizon` on.
    pub(super) fn add(&mut self, resource: &Id, new: Restriction, horizon: Option<Timestamp>) {
        let all = self.0.entry(resource.clone()).or_default();
        all.retain(|old| !new.hides(old, horizon));
        all.push(new);
        // Only those that began by the horizon can have been passed by it, and they are few.
        let (mut at, has_begun) = (0, |it: &Restriction| Some(it.from) <= horizon);
        while let Some((old, later)) = all[at..].split_first() {
            let is_gone = has_begun(old)
                && (old.until.is_some_and(|until| Some(until) <= horizon)
                    || later.iter().any(|later| later.hides(old, horizon)));
            if is_gone {
                all.remove(at);
            } else {
                at += 1;
            }
        }
    }
}

impl Restriction {
    /// Whether nothing of `earlier` is left to see under this one, from `horizon` on.
    fn hides(&self, earlier: &Self, horizon: Option<Timestamp>) -> bool {
        Some(self.from) <= horizon.max(Some(earlier.from))
            && self.until.is_none_or(|until| earlier.until.is_some_and(|end| end <= until))
            && (self.max_mw.is_some() || earlier.max_mw.is_none())
            && (self.min_mw.is_some() || earlier.min_mw.is_none())
    }
}

/// What each store was read to hold within a day, in order: the latest so far, and any ahead.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Readings(pub BTreeMap<Id, Vec<Reading>>);

impl Readings {
    pub(super) fn add(&mut self, resource: &Id, new: Reading, now: Timestamp) {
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

/// The set-points of a day that were cut or ended within their interval. A command has one value
/// for an interval, so it no longer shows what a resource did before then.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Interruptions(pub BTreeMap<Id, Vec<Interruption>>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Interruption {
    pub at: Timestamp,
    /// What held until then.
    pub mw: Mw,
}

/// What each unit says that it delivered in a day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reports(pub BTreeMap<Token, Vec<Option<Mw>>>);

/// The units that have yet to answer a day's latest commands, and what the others said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Awaited {
    pub plan: ProposalRef,
    pub units: BTreeSet<Token>,
    /// The units that earlier commands of the day already waited for, and until when.
    pub owed: BTreeMap<Token, Timestamp>,
    pub has_accepted: bool,
    pub failed: Vec<FailedRecord>,
}

impl Awaited {
    /// Notes a unit's failure, unless it has one: the first wins.
    pub fn fail(&mut self, unit: &Token, error: Failure, cause: &str) {
        if !self.has_failed(unit) {
            self.failed.push(FailedRecord { record_id: unit.clone(), error, cause: cause.into() });
        }
    }

    pub(super) fn hear(&mut self, receipt: &Receipt, cause: &str) {
        if receipt.holds_revision.is_none() && self.units.remove(&receipt.unit_id) {
            match receipt.failure() {
                Some(error) => self.fail(&receipt.unit_id, error, cause),
                None => self.has_accepted |= !self.has_failed(&receipt.unit_id),
            }
        }
    }

    fn has_failed(&self, unit: &Token) -> bool {
        self.failed.iter().any(|record| record.record_id == *unit)
    }
}

/// Marks the event of a gateway's receipt.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ReceiptLine;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restrictions_do_not_pile_up_with_a_pools_age() {
        let (id, start): (Id, Timestamp) =
            ("r".parse().unwrap(), "2026-01-01T00:00:00Z".parse().unwrap());
        let hour = |hour: i64| start.plus_minutes(hour * 60);
        let limit = Some(PowerLimit::default());
        let mut restrictions = Restrictions::default();
        let no_charging =
            Restriction { from: hour(0), until: None, max_mw: None, min_mw: limit.clone() };
        restrictions.add(&id, no_charging, None);
        for now in 1..=1000 {
            let until = (now % 2 == 1).then(|| hour(now + 1));
            let notice =
                Restriction { from: hour(now), until, max_mw: limit.clone(), min_mw: None };
            restrictions.add(&id, notice, Some(hour(now - 2)));
        }
        let kept: Vec<_> = restrictions.0[&id].iter().map(|it| it.from).collect();
        assert_eq!(kept, [0, 998, 999, 1000].map(hour));
    }
}
