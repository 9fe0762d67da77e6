//! A limit on a store's cycles bounds what it delivers in a day.

use vppflow_domain::resource::Resource;
use vppflow_domain::units::{Mw, Mwh};

use crate::FleetCapability;

impl FleetCapability {
    /// What it may still deliver from the interval `from` on. An interval that was cut or raised
    /// counts whole.
    pub fn deliverable(&self, resource: &Resource, from: usize) -> Option<Mwh> {
        let energy = resource.energy.as_ref()?;
        let allowed = energy.capacity_mwh * energy.max_cycles_per_day?;
        let delivered: Mw =
            (0..from).map(|at| self.highest_setpoint(&resource.id, at).max(Mw::ZERO)).sum();
        Some((allowed - delivered * self.day.hours()).max(Mwh::ZERO))
    }
}
