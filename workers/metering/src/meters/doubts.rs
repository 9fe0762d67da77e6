//! Readings that are taken as they are, though a person should look at them.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::series::totals;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Fleet, FleetCapability};
use vppflow_state::{Draft, Pool, alerts};

use super::Readout;

/// Nothing delivers this many times its rating.
const DOUBTFUL_RATINGS: i64 = 10;

pub fn watch(pool: &mut Draft<'_>, capability: &FleetCapability, readout: &Readout) {
    let date = capability.day().date();
    match oversized(pool, capability, readout).or_else(|| at_odds(pool, capability, readout)) {
        None => alerts::resolve(pool, AlertCode::ReadingDoubtful, date),
        Some(doubt) => {
            let summary = format!(
                "On {date} {doubt}. It was taken as it is: check the readings and their unit."
            );
            alerts::raise(pool, AlertCode::ReadingDoubtful, date, Severity::Warning, summary);
        }
    }
}

fn peak(mw: &[Mw]) -> Mw {
    mw.iter().map(|mw| mw.abs()).max().unwrap_or_default()
}

fn oversized(pool: &Pool<'_>, capability: &FleetCapability, readout: &Readout) -> Option<String> {
    let doubt = |who: &str, mw: &[Mw], rating: Mw| {
        let is_doubtful = !rating.is_zero() && peak(mw) >= rating * Ratio::whole(DOUBTFUL_RATINGS);
        is_doubtful.then(|| {
            format!("{who} is metered at {} MW, and rated at {rating}", peak(mw).rounded())
        })
    };
    let register = pool.register();
    let of_a_resource =
        readout.own.iter().find_map(|(id, mw)| doubt(id.as_str(), mw, register.get(id)?.rating()));
    // Resources may have been retired since they were commanded.
    let fleet: Mw = pool.read::<Fleet>(&()).0.values().map(|resource| resource.rating()).sum();
    of_a_resource.or_else(|| {
        doubt("the pool", &readout.total, fleet.max(peak(&capability.commanded_total())))
    })
}

/// Owners share any difference between the total and the sum of their own meters.
fn at_odds(pool: &Pool<'_>, capability: &FleetCapability, readout: &Readout) -> Option<String> {
    if capability.working().next().is_none()
        || !capability.working().all(|id| readout.own.contains_key(id))
    {
        return None;
    }
    let sum = totals(readout.own.values().map(Vec::as_slice), readout.total.len());
    let pairs = || sum.iter().zip(&readout.total);
    let apart: Mw = pairs().map(|(&sum, &total)| (sum - total).abs()).sum();
    let share = apart.share_of(pairs().map(|(sum, total)| sum.abs().max(total.abs())).sum())?;
    (share.in_percent() > pool.settings().policy.deviation_threshold_pct).then(|| {
        let mwh = (apart * capability.day().hours()).rounded();
        format!("the pool's total and the sum of its resources are {mwh} MWh apart")
    })
}
