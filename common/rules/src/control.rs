//! What a live pool tells its gateways, so that they can carry out a halt by themselves.

use std::collections::BTreeSet;

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{ControlChanged, Event};
use vppflow_domain::id::Id;
use vppflow_domain::state::HaltKeys;

/// Says who may halt the pool, if that has changed or a `control` has just been journalled. It
/// comes after the decision's commands, so a gateway that has read it holds none from before.
pub fn announce(pool: &mut Draft<'_>, control_id: Option<Id>) {
    let keys = pool.settings().approvers().into_iter().chain(pool.may_veto());
    let keys = Vec::from_iter(keys.collect::<BTreeSet<_>>());
    if control_id.is_some() || pool.get::<HaltKeys>(&()).is_none_or(|told| told.0 != keys) {
        let halted = pool.head().halt.is_some();
        pool.record(Event::ControlChanged(ControlChanged { halted, keys, control_id }));
    }
}
