//! A solar park under clouds is planned for the share of its forecast that it last gave.
//!
//! Its set-point is a limit, so one that is held down cannot show that the sun is back. While it keeps
//! up, its share therefore rises step by step.

use vppflow_domain::resource::Resource;
use vppflow_domain::units::{Hours, Mw, Ratio};
use vppflow_plant::{Derating, FleetCapability};
use vppflow_state::Draft;

use super::Work;

/// For how long clouds are taken to stay.
const MINUTES: i64 = 120;
/// In thousandths of its rating: a miss of less is noise, even at dawn.
const NOISE: i64 = 10;
/// In thousandths of its set-point: under clouds, a miss of more is followed.
const CLOUDED_BAND: i64 = 30;
/// In thousandths: a step multiplies the share by the first, and adds the second.
const STEP: [i64; 2] = [1_200, 30];
/// Where nothing can make up for the park, a set-point that is too high loses nothing, and one that
/// is too low wastes sun. It then gets this step even after a miss.
const STEP_WHEN_SHORT: [i64; 2] = [1_300, 100];

pub fn judge(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    resource: &Resource,
    Work { interval, asked, done }: Work,
) -> Option<Derating> {
    let day = capability.day();
    let [start, end] = [interval, interval + 1].map(|at| day.start_of(at));
    let held = pool.get::<Derating>(&resource.id).filter(|it| start < it.until);
    let held = held.map(|it| it.share).filter(|&share| share < Ratio::ONE);
    let band = pool.settings().policy.telemetry.power_band_pct.as_ratio();
    let band = if held.is_some() { band.min(Ratio::thousandths(CLOUDED_BAND)) } else { band };
    let (missed, noise) = (asked - done, resource.rating() * Ratio::thousandths(NOISE));
    let has_missed = missed > noise && missed > asked * band;
    if !has_missed && (held.is_none() || missed > noise) {
        return None;
    }
    let forecast = capability.power_limits(resource, interval).1[0];
    let share = match has_missed {
        true => done.share_of(forecast)?,
        false => held.filter(|&it| forecast >= noise && done + noise >= forecast * it)?,
    };
    let raised =
        |[times, more]: [i64; 2]| share * Ratio::thousandths(times) + Ratio::thousandths(more);
    let share = match is_short(pool, capability, interval + 1, noise) {
        true => raised(STEP_WHEN_SHORT),
        false if has_missed => share,
        false => raised(STEP),
    };
    let until = end.plus_minutes(MINUTES).min(day.end());
    (share < Ratio::ONE || held.is_some()).then_some(Derating {
        from: end,
        until,
        absorbs: false,
        share,
        count: 1,
    })
}

/// Whether the plan in force misses the award then, by more than an hour of noise.
fn is_short(pool: &Draft<'_>, capability: &FleetCapability, interval: usize, noise: Mw) -> bool {
    let proposal = pool.plan_in_force(capability.day().date()).map(|it| pool.proposal(it.seq));
    let mut runs = proposal.iter().filter_map(|it| it.plan()).flat_map(|plan| &plan.shortfalls);
    runs.any(|run| {
        (run.first_interval..=run.last_interval).contains(&interval)
            && run.mwh > noise * Hours::from_minutes(60)
    })
}
