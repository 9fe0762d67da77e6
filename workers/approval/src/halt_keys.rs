//! What a live pool tells its gateways, so that they can carry out a halt by themselves.

use std::collections::BTreeSet;

use vppflow_domain::event::{ControlChanged, Event};
use vppflow_state::{Draft, Fact, HaltKeys};

/// Says who may halt the pool, if that has changed or a `control` has just been journalled. It
/// comes after the decision's commands, so a gateway that has read it holds none from before.
pub fn announce(pool: &mut Draft<'_>) {
    let taken = pool.facts().iter().find_map(|fact| match fact {
        Fact::ControlTaken { id, unit_ids } => Some((Some(id.clone()), unit_ids.clone())),
        _ => None,
    });
    let (control_id, unit_ids) = taken.unwrap_or_default();
    let keys = pool.settings().approvers().into_iter().chain(pool.may_veto());
    let keys = Vec::from_iter(keys.collect::<BTreeSet<_>>());
    if control_id.is_some() || pool.get::<HaltKeys>(&()).is_none_or(|told| told.0 != keys) {
        let halted = pool.head().halt.is_some();
        let halted_units = pool.halted_units().map(|it| it.unit_id.clone()).collect();
        let changed = ControlChanged { halted, halted_units, keys, control_id, unit_ids };
        pool.record(Event::ControlChanged(changed));
    }
}
