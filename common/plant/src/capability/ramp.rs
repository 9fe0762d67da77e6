//! A ramp bounds the step from one interval's set-point to the next.

use vppflow_domain::resource::Resource;
use vppflow_domain::units::{Mw, Ratio};

use crate::FleetCapability;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ramp {
    /// The largest change between two intervals, in whole kW: at least one.
    pub step: Mw,
    /// The set-point before the first interval. From it, power limits leave room to ramp to zero.
    pub before: Mw,
}

impl Ramp {
    /// Its set-point in that interval, if it makes for zero as fast as it may.
    pub fn nearest_to_zero(&self, step: usize) -> Mw {
        let change = self.step * Ratio::whole(step as i64 + 1);
        Mw::ZERO.clamp(self.before - change, self.before + change)
    }
}

impl FleetCapability {
    pub fn ramp(&self, resource: &Resource, from: usize) -> Option<Ramp> {
        let minutes = Ratio::whole(self.day.interval_minutes().into());
        let step = (resource.ramp_mw_per_minute? * minutes).truncated();
        // An outage or a cut does not wait for the ramp, so a plan goes on from where that leaves it.
        let (least, most) = self.power_limits(resource, from);
        let mut before = self.run_state_before(resource, from).mw;
        for (at, (least, most)) in least.into_iter().zip(most).enumerate() {
            let change = step * Ratio::whole(at as i64 + 1);
            before = before.clamp(least.truncated() - change, most.truncated() + change);
        }
        if (1..self.day.intervals()).contains(&from) {
            let next = self.commanded(&resource.id)(from);
            before = before.clamp(next.min(Mw::ZERO) - step, next.max(Mw::ZERO) + step);
        }
        Some(Ramp { step, before })
    }
}
