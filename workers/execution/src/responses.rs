//! How much of its set-points a store does, where it misses them by less than the dead band. That
//! causes no plan by itself. It explains a level that has drifted, and is taken up with that.

use std::collections::BTreeMap;

use vppflow_domain::id::Id;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{FleetCapability, Response, Responses};
use vppflow_state::{DaysWork, Draft, PlantFact, Pool, ResourceStatus};

use crate::dead_band;

/// In thousandths: what a store must have been asked for, of its rating, to say anything. At less,
/// its own consumption would pass for a share.
const LEAST_WORK: i64 = 200;
/// In thousandths: shares that differ by no more count as the same.
const METERS_DIFFER: i64 = 10;
/// In thousandths: a share that is further off than this, over several intervals, is no noise.
const CLEAR: i64 = 35;
/// In thousandths: less than this is never made up for, however wide the dead band.
const LEAST_SHARE: i64 = 800;

#[derive(Clone, Copy)]
pub struct News {
    response: Response,
    pub is_clear: bool,
}

/// Adds what a resource did in an interval to its day's work.
pub fn count(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    (resource, status): (&Resource, &mut ResourceStatus),
    (interval, done): (usize, Mw),
) {
    let (asked, day) = (capability.mean_setpoint_in(&resource.id, interval), capability.day());
    let done = capability.without_calls(&resource.id, interval, done);
    let band = pool.settings().policy.telemetry.power_band_pct.as_ratio();
    let band = band.min(Ratio::ONE - Ratio::thousandths(LEAST_SHARE));
    let is_telling = resource.energy.is_some()
        && asked.abs() >= resource.rating() * Ratio::thousandths(LEAST_WORK)
        && (done - asked).abs() < asked.abs() * band
        && status.fault.is_none()
        && !dead_band::has_run_out(pool, resource, status.level, asked, day.start_of(interval));
    if is_telling {
        let (date, side) = (day.date(), usize::from(asked > Mw::ZERO));
        let none = DaysWork { date, sides: Default::default() };
        let mut work = status.work.filter(|it| it.date == date).unwrap_or(none);
        let side = &mut work.sides[side];
        side.asked += asked;
        side.done += done.rounded();
        side.intervals += 1;
        status.work = Some(work);
    }
}

/// The levels of these stores are being corrected on that day.
pub fn take_up<'a>(pool: &mut Draft<'_>, date: Date, ids: impl Iterator<Item = &'a Id>) {
    let new = |id: &Id| Some((id.clone(), news(pool, date, id)?.response));
    let stores: BTreeMap<_, _> = ids.filter_map(new).collect();
    if !stores.is_empty() {
        pool.record(PlantFact::Responded { date, stores });
    }
}

/// `None` if the store's response on that day is what its plans take it to be.
pub fn news(pool: &Pool<'_>, date: Date, id: &Id) -> Option<News> {
    let status = pool.get::<ResourceStatus>(id).filter(|it| it.level.is_some())?;
    let work = status.work.filter(|it| it.date == date)?;
    let shares = work.sides.map(|side| {
        let share = side.done.share_of(side.asked).map(Ratio::rounded);
        share
            .filter(|&it| it < Ratio::ONE - Ratio::thousandths(METERS_DIFFER))
            .unwrap_or(Ratio::ONE)
    });
    let known = pool.read::<Responses>(&date).0.get(id).copied().unwrap_or(Response::FULL);
    let differs = |side: usize, thousandths| {
        (shares[side] - [known.charging, known.discharging][side]).abs()
            > Ratio::thousandths(thousandths)
    };
    (0..2).any(|side| differs(side, METERS_DIFFER)).then(|| News {
        response: Response { charging: shares[0], discharging: shares[1] },
        is_clear: (0..2).any(|side| work.sides[side].intervals > 1 && differs(side, CLEAR)),
    })
}
