//! Power, which is none while a resource is away.

use vppflow_domain::event::CheckCode;
use vppflow_domain::reason;
use vppflow_domain::units::Mw;

use super::{Commanded, Schedule, Violation};
use crate::Objection;

pub fn check(schedule: &Schedule<'_>) -> Option<Violation> {
    let asset = schedule.asset;
    schedule.mw.iter().enumerate().find_map(|(step, &mw)| {
        let limit = mw.clamp(asset.min_mw[step], asset.max_mw[step]);
        (mw != limit).then(|| {
            let (time, at) = schedule.when(step);
            let reason = reason::past_power_limit(time, at, &asset.id, mw, limit);
            Violation::Breach(Objection::new(CheckCode::PowerLimit, reason).figures(mw, limit))
        })
    })
}

pub fn cut(commanded: &mut Commanded<'_>) {
    let (mut least, mut most) =
        commanded.capability.power_limits(commanded.resource, commanded.from);
    for ((least, most), room) in least.iter_mut().zip(&mut most).zip(&commanded.rooms) {
        (*least, *most) =
            ((*least + room.down_mw).min(Mw::ZERO), (*most - room.up_mw).max(Mw::ZERO));
    }
    for ((mw, least), most) in commanded.mw.iter_mut().zip(least).zip(most) {
        *mw = (*mw).clamp(least, most).truncated();
    }
}
