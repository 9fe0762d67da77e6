//! The step from one set-point to the next.

use vppflow_domain::event::CheckCode;
use vppflow_domain::reason;
use vppflow_domain::units::Mw;
use vppflow_plant::Ramp;

use super::{Commanded, Schedule, Violation};
use crate::Objection;

pub fn check(schedule: &Schedule<'_>) -> Option<Violation> {
    let Ramp { step: limit, before } = schedule.asset.ramp?;
    let objection = |step: usize, change: Mw| {
        let (time, at) = schedule.when(step);
        let reason = reason::past_ramp_limit(time, at, &schedule.asset.id, change, limit);
        Objection::new(CheckCode::RampLimit, reason).figures(change, limit)
    };
    let changes = schedule.mw.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    if let Some((step, change)) = (1..).zip(changes).find(|&(_, change)| change > limit) {
        return Some(Violation::Breach(objection(step, change)));
    }
    let first = *schedule.mw.first()?;
    let change = Some((first - before).abs()).filter(|&change| change > limit)?;
    Some(match first == next_to(before, limit, first) || first.abs() <= limit {
        true => schedule.breaking_off(objection(0, change)),
        false => Violation::Breach(objection(0, change)),
    })
}

pub fn cut(commanded: &mut Commanded<'_>) {
    let Some(Ramp { step, before }) = commanded.capability.ramp(commanded.resource, commanded.from)
    else {
        return;
    };
    let follow = |neighbour: Mw, mw: &mut Mw| {
        *mw = next_to(neighbour, step, *mw);
        *mw
    };
    let last = commanded.mw.iter_mut().fold(before, follow);
    commanded.mw.iter_mut().rfold(last, follow);
}

/// As much of `mw` as is at most a step further from zero than its neighbour.
fn next_to(neighbour: Mw, step: Mw, mw: Mw) -> Mw {
    mw.clamp((neighbour - step).min(Mw::ZERO), (neighbour + step).max(Mw::ZERO))
}
