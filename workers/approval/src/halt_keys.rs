//! What a live pool tells its gateways, so that they can carry out a halt by themselves.

use std::collections::BTreeSet;

use vppflow_domain::event::{ControlChanged, Event};
use vppflow_state::{Draft, Fact, HaltKeys};

/// Says who may halt the pool, if that has changed or a `control` has just been journalled. It
/// comes after the decision's commands, so a gateway that has read it holds none from before.
pub fn announce(pool: &mut Draft<'_>) {
    let control_id = pool.facts().iter().find_map(|fact| match fact {
        Fact::ControlTaken { id } => Some(id.clone()),
        _ => None,
    });
    let keys = pool.settings().approvers().into_iter().chain(pool.may_veto());
    let keys = Vec::from_iter(keys.collect::<BTreeSet<_>>());
    if control_id.is_some() || pool.get::<HaltKeys>(&()).is_none_or(|told| told.0 != keys) {
        let halted = pool.head().halt.is_some();
        pool.record(Event::ControlChanged(ControlChanged { halted, keys, control_id }));
    }
}
