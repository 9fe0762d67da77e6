//! A live pool's stores whose level is only what was typed in for them.

use vppflow_domain::event::CheckCode;
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{Allocation, Plan};
use vppflow_domain::reason;
use vppflow_domain::units::Mwh;
use vppflow_plant::FleetCapability;
use vppflow_state::{LevelApproved, Pool};

use crate::Objection;

/// Those to which the plan gives their first work, and what each is taken to hold.
pub fn unmeasured_stores(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    plan: &Plan,
) -> Vec<(Id, Mwh)> {
    let (day, from) = (capability.day(), plan.first_open_interval);
    let unmeasured = |Allocation { resource_id: id, mw, .. }: &Allocation| {
        let energy = capability.resource(id)?.energy.as_ref()?;
        let is_first_work = !capability.is_working(id) && mw.values.iter().any(|mw| !mw.is_zero());
        let is_known = || {
            capability.level(id, energy, day.start()).measured
                || !capability.readings_of(id).is_empty()
                || pool.get::<LevelApproved>(id).is_some()
        };
        let level = || capability.level(id, energy, day.start_of(from)).mwh.rounded();
        (is_first_work && !is_known()).then(|| (id.clone(), level()))
    };
    if pool.is_live() {
        plan.allocations.iter().filter_map(unmeasured).collect()
    } else {
        Vec::new()
    }
}

pub fn objection(pool: &Pool<'_>, capability: &FleetCapability, plan: &Plan) -> Option<Objection> {
    let stores = unmeasured_stores(pool, capability, plan);
    let (id, mwh) = stores.first()?;
    Some(Objection::new(
        CheckCode::LevelUnmeasured,
        reason::level_unmeasured(id, mwh, stores.len()),
    ))
}
