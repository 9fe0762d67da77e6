//! What a store may deliver in a day.

use vppflow_domain::event::CheckCode;
use vppflow_domain::reason;
use vppflow_domain::units::Mw;

use super::{Commanded, Schedule, Violation};
use crate::Objection;

pub fn check(schedule: &Schedule<'_>) -> Option<Violation> {
    let limit = schedule.asset.deliverable?;
    let power: Mw = schedule.mw.iter().map(|&mw| mw.max(Mw::ZERO)).sum();
    let mwh = power * schedule.capability.day().hours();
    (mwh > limit).then(|| {
        let (mwh, limit) = (mwh.unrounded(), limit.unrounded());
        let reason = reason::past_cycle_limit(&schedule.asset.id, mwh, limit);
        Violation::Breach(Objection::new(CheckCode::CycleLimit, reason).figures(mwh, limit))
    })
}

pub fn cut(commanded: &mut Commanded<'_>) {
    let Commanded { capability, resource, from, .. } = *commanded;
    let Some(left) = capability.deliverable(resource, from) else { return };
    let mut left = (left / capability.day().hours()).truncated();
    for mw in commanded.mw.iter_mut().filter(|mw| **mw > Mw::ZERO) {
        *mw = left.min(*mw);
        left -= *mw;
    }
}
