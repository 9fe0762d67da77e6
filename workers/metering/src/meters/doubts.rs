//! Readings that are taken as they are, though a person should look at them.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::series::totals;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, Pool, alerts};

use super::Readout;
use crate::checks::pool_rating;

/// Nothing delivers this many times its rating.
const DOUBTFUL_RATINGS: i64 = 10;

pub fn watch(pool: &mut Draft<'_>, capability: &FleetCapability, readout: &Readout) {
    let date = capability.day().date();
    match oversized(pool, capability, readout).or_else(|| at_odds(pool, capability, readout)) {
        None => alerts::resolve(pool, AlertCode::ReadingDoubtful, date),
        Some(doubt) => {
            let reasons = [doubt, reason::reading_taken()];
            alerts::raise(pool, AlertCode::ReadingDoubtful, date, Severity::Warning, reasons);
        }
    }
}

fn peak(mw: &[Mw]) -> Mw {
    mw.iter().map(|mw| mw.abs()).max().unwrap_or_default()
}

fn oversized(pool: &Pool<'_>, capability: &FleetCapability, readout: &Readout) -> Option<Reason> {
    let date = capability.day().date();
    let doubtful = |mw: &[Mw], rating: Mw| {
        let is_doubtful = !rating.is_zero() && peak(mw) >= rating * Ratio::whole(DOUBTFUL_RATINGS);
        is_doubtful.then(|| peak(mw).rounded())
    };
    let register = pool.register();
    let of_a_resource = readout.own.iter().find_map(|(id, mw)| {
        let rating = register.get(id)?.rating();
        Some(reason::resource_oversized(date, id, doubtful(mw, rating)?, rating))
    });
    of_a_resource.or_else(|| {
        let rating = pool_rating(pool, capability);
        Some(reason::pool_oversized(date, doubtful(&readout.total, rating)?, rating))
    })
}

/// Owners share any difference between the total and the sum of their own meters.
fn at_odds(pool: &Pool<'_>, capability: &FleetCapability, readout: &Readout) -> Option<Reason> {
    if capability.working().next().is_none()
        || !capability
            .working()
            .chain(readout.activated.0.keys())
            .all(|id| readout.own.contains_key(id))
    {
        return None;
    }
    let sum = totals(readout.own.values().map(Vec::as_slice), readout.total.len());
    let pairs = || sum.iter().zip(&readout.total);
    let apart: Mw = pairs().map(|(&sum, &total)| (sum - total).abs()).sum();
    let share = apart.share_of(pairs().map(|(sum, total)| sum.abs().max(total.abs())).sum())?;
    (share.in_percent() > pool.settings().policy.deviation_threshold_pct).then(|| {
        let mwh = (apart * capability.day().hours()).rounded();
        reason::meters_apart(capability.day().date(), mwh)
    })
}
