//! A resource that falls clearly short of its set-point is asked for no more than it did. That ends
//! by itself, since only a higher set-point can show that it is well again.

mod clouds;

use vppflow_domain::resource::{Resource, ResourceKind};
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Derating, FleetCapability};
use vppflow_state::{Correction, Draft, Failing, ResourceStatus};

use crate::{corrections, dead_band};

/// How long the first one lasts. Each that follows at once lasts twice as long as the last.
const FIRST_MINUTES: i64 = 60;
const MOST_DOUBLINGS: u32 = 3;
/// A share is carried with this many places, which gives any real power back to the kW.
const SHARE_PLACES: u32 = 9;

/// What a resource was asked for in an interval, and how much of that it did.
#[derive(Clone, Copy)]
struct Work {
    interval: usize,
    asked: Mw,
    done: Mw,
}

/// Judges what a resource delivered in one interval.
pub fn watch(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    resource: &Resource,
    (interval, delivered): (usize, Mw),
    now: Timestamp,
) {
    let (id, start) = (&resource.id, capability.day().start_of(interval));
    let outage = pool.outage(&Failing::Resource(id.clone()));
    if outage.is_some_and(|it| it.is_out() || it.since >= start) {
        return;
    }
    let asked = capability.mean_setpoint_in(id, interval);
    let delivered = capability.without_calls(id, interval, delivered);
    let done = delivered.clamp(asked.min(Mw::ZERO), asked.max(Mw::ZERO));
    let judge = if resource.kind == ResourceKind::Pv { clouds::judge } else { judge };
    let Some(new) = judge(pool, capability, resource, Work { interval, asked, done }) else {
        return;
    };
    let latest = pool.read::<Correction>(id).derating.or(pool.get(id).as_deref().copied());
    if now < new.until && latest.is_none_or(|it| it.from <= new.from) {
        let share = new.share.min(Ratio::ONE).rounded_to(SHARE_PLACES);
        let due = corrections::next_chance(pool, now);
        corrections::note(pool, id, Some(due), |it| it.derating = Some(Derating { share, ..new }));
    }
}

fn judge(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    resource: &Resource,
    Work { interval, asked, done }: Work,
) -> Option<Derating> {
    let [start, end] = [interval, interval + 1].map(|at| capability.day().start_of(at));
    let level = || pool.get::<ResourceStatus>(&resource.id)?.level;
    if !dead_band::is_off(pool, asked, done, resource.rating())
        || dead_band::has_run_out(pool, resource, level(), asked, start)
    {
        return None;
    }
    let (absorbs, (least, most)) = (asked < Mw::ZERO, capability.power_limits(resource, interval));
    let share = done.share_of(if absorbs { least[0] } else { most[0] })?;
    let earlier = pool.get::<Derating>(&resource.id);
    let count = earlier.map_or(1, |it| it.count + u32::from(it.until <= start));
    let until = end.plus_minutes(FIRST_MINUTES << (count - 1).min(MOST_DOUBLINGS));
    Some(Derating { from: end, until, absorbs, share, count })
}
