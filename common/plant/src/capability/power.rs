//! Power limits: each resource's own, lowered by what `availability` and the plant have said of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::resource::{PowerLimit, Resource};
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Mw;

use crate::FleetCapability;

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
    pub fn add(&mut self, resource: &Id, new: Restriction, horizon: Option<Timestamp>) {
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

impl FleetCapability {
    /// The most that a resource can absorb, and deliver, in each interval from `from` on.
    pub fn power_limits(&self, resource: &Resource, from: usize) -> (Vec<Mw>, Vec<Mw>) {
        let mut least = self.limits(resource, &resource.min_mw, |given| &given.min_mw);
        let mut most = self.limits(resource, &resource.max_mw, |given| &given.max_mw);
        self.keep_to_forecast(&resource.id, &mut most);
        self.keep_to_condition(resource, &mut least, &mut most);
        for away in self.absences(resource) {
            least[away.clone()].fill(Mw::ZERO);
            most[away].fill(Mw::ZERO);
        }
        (least.split_off(from), most.split_off(from))
    }

    /// Whether an `availability` keeps it below its own limits in that interval.
    pub fn is_restricted(&self, resource: &Resource, interval: usize) -> bool {
        let is_lowered = |rated: &PowerLimit, side| {
            self.limits(resource, rated, side)[interval] != rated.at(self.slots[interval])
        };
        self.known.restrictions.0.contains_key(&resource.id)
            && (is_lowered(&resource.max_mw, |given| &given.max_mw)
                || is_lowered(&resource.min_mw, |given| &given.min_mw))
    }

    /// One side of a resource's limits. A later restriction replaces an earlier one in the
    /// intervals that it covers whole; in one that it only touches, the tighter holds.
    fn limits(
        &self,
        resource: &Resource,
        rated: &PowerLimit,
        side: fn(&Restriction) -> &Option<PowerLimit>,
    ) -> Vec<Mw> {
        let tighter = |one: Mw, other: Mw| if other.abs() < one.abs() { other } else { one };
        let mut limits: Vec<Mw> = self.slots.iter().map(|&slot| rated.at(slot)).collect();
        for restriction in self.known.restrictions.0.get(&resource.id).into_iter().flatten() {
            let Some(given) = side(restriction) else { continue };
            let (start, end) = (restriction.from, restriction.until.unwrap_or(self.day.end()));
            let whole = self.day.begun_before(start)..self.day.ended_by(end);
            let touched = self.day.ended_by(start)..self.day.begun_before(end);
            for (at, limit) in touched.clone().zip(&mut limits[touched.start..]) {
                let slot = self.slots[at];
                let before = if whole.contains(&at) { rated.at(slot) } else { *limit };
                *limit = tighter(before, given.at(slot));
            }
        }
        limits
    }
}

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
