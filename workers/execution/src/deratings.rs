//! A resource that falls clearly short of its set-point is asked for no more than it did. That ends
//! by itself, since only a higher set-point can show that it is well again.

use vppflow_domain::resource::{Resource, ResourceKind};
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Derating, FleetCapability};
use vppflow_state::{Correction, Draft, Failing, ResourceStatus};

use crate::{corrections, levels, reports};

/// How long the first one lasts. Each that follows at once lasts twice as long as the last.
const FIRST_MINUTES: i64 = 60;
const MOST_DOUBLINGS: u32 = 3;
/// Clouds pass, and a solar park that is held down cannot show it.
const SUN_MINUTES: i64 = 30;
/// A share is carried with this many places, which gives any real power back to the kW.
const SHARE_PLACES: u32 = 9;

/// Judges what a resource delivered in one interval.
pub fn watch(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    resource: &Resource,
    (interval, delivered): (usize, Mw),
    now: Timestamp,
) {
    let (id, day) = (&resource.id, capability.day());
    let asked = capability.mean_setpoint_in(id, interval);
    let (absorbs, done) =
        (asked < Mw::ZERO, delivered.clamp(asked.min(Mw::ZERO), asked.max(Mw::ZERO)));
    if !reports::is_off(pool, asked, done, resource.rating())
        || pool
            .outage(&Failing::Resource(id.clone()))
            .is_some_and(|it| it.is_out() || it.since >= day.start_of(interval))
        || has_run_out(pool, resource, absorbs, day.start_of(interval))
    {
        return;
    }
    let (least, most) = capability.power_limits(resource, interval);
    let Some(share) = done.share_of(if absorbs { least[0] } else { most[0] }) else { return };
    let (start, end) = (day.start_of(interval), day.start_of(interval + 1));
    let count = match pool.get::<Derating>(id) {
        Some(earlier) => earlier.count + u32::from(earlier.until <= start),
        None => 1,
    };
    let minutes = match resource.kind {
        ResourceKind::Pv => SUN_MINUTES,
        _ => FIRST_MINUTES << (count - 1).min(MOST_DOUBLINGS),
    };
    let (share, until) =
        (share.min(Ratio::ONE).rounded_to(SHARE_PLACES), end.plus_minutes(minutes));
    let is_newest = pool
        .read::<Correction>(id)
        .derating
        .or(pool.get(id).as_deref().copied())
        .is_none_or(|it| it.from <= end);
    if now < until && is_newest {
        let derating = Derating { from: end, until, absorbs, share, count };
        let due = corrections::next_chance(pool, now);
        corrections::note(pool, id, due, |it| it.derating = Some(derating));
    }
}

/// A store that has been read as empty or full lacks energy, and not power.
fn has_run_out(pool: &Draft<'_>, resource: &Resource, absorbs: bool, since: Timestamp) -> bool {
    let level =
        pool.get::<ResourceStatus>(&resource.id).and_then(|it| it.level).filter(|it| it.at > since);
    resource.energy.as_ref().zip(level).is_some_and(|(energy, level)| {
        let room = if absorbs {
            energy.capacity_mwh - level.stored_mwh
        } else {
            level.stored_mwh - energy.min_mwh
        };
        room <= levels::band(pool, energy)
    })
}
