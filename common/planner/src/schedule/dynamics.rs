//! What ties one interval of a resource to the next. That decides how it is planned.

use vppflow_plant::{Asset, Ramp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dynamics {
    None,
    Energy,
    /// A ramp, or limits on runs and rests.
    Runs,
    EnergyAndRuns,
}

impl Dynamics {
    pub fn of(asset: &Asset) -> Self {
        match (asset.store.is_some(), asset.switching.is_some() || binding_ramp(asset).is_some()) {
            (false, false) => Self::None,
            (true, false) => Self::Energy,
            (false, true) => Self::Runs,
            (true, true) => Self::EnergyAndRuns,
        }
    }
}

/// Its ramp, unless that is fast enough for every change that its power limits allow.
pub fn binding_ramp(asset: &Asset) -> Option<Ramp> {
    asset.ramp.filter(|ramp| {
        let spans = || asset.min_mw.iter().zip(&asset.max_mw);
        let earlier = [(&ramp.before, &ramp.before)].into_iter().chain(spans());
        earlier.zip(spans()).any(|(was, is)| (*is.1 - *was.0).max(*was.1 - *is.0) > ramp.step)
    })
}
