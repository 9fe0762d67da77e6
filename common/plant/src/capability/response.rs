//! Stores that steadily do a little less than they are told. For the rest of that day their levels
//! follow what they do, and the fleet is asked for as much more as they will miss.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::resource::Energy;
use vppflow_domain::units::{Mw, Mwh, Ratio};

use crate::{EnergyStore, FleetCapability};

/// An efficiency that allows for a response is carried with this many places.
const PLACES: u32 = 6;

/// Those of one day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Responses(pub BTreeMap<Id, Response>);

/// The share of its set-points that a store does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    pub charging: Ratio,
    pub discharging: Ratio,
}

/// What a day's plans ask for beyond its position, in each interval.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trim(pub Vec<Mw>);

impl Response {
    pub const FULL: Self = Self { charging: Ratio::ONE, discharging: Ratio::ONE };

    fn miss(self, setpoint: Mw) -> Mw {
        setpoint - setpoint * if setpoint < Mw::ZERO { self.charging } else { self.discharging }
    }
}

impl FleetCapability {
    pub fn response(&self, id: &Id) -> Response {
        self.known.responses.0.get(id).copied().unwrap_or(Response::FULL)
    }

    /// A resource's store at that level. Its efficiencies lead from a set-point to what is stored.
    pub fn store(&self, id: &Id, energy: &Energy, level: Mwh) -> EnergyStore {
        let mut store = EnergyStore::of(energy, level);
        if let Some(Response { charging, discharging }) = self.known.responses.0.get(id) {
            let discharge = store.discharge_efficiency.share_of(*discharging);
            store.charge_efficiency = (store.charge_efficiency * *charging).rounded_to(PLACES);
            store.discharge_efficiency = discharge.unwrap_or(Ratio::ONE).rounded_to(PLACES);
        }
        store
    }

    /// By how much the stores will miss their set-points in force, in one interval.
    pub fn expected_miss(&self, interval: usize) -> Mw {
        let all = self.known.responses.0.iter();
        all.map(|(id, it)| it.miss(self.commanded(id)(interval))).sum::<Mw>().rounded()
    }

    /// A store's record already allows for its response, so that must not lower its set-points too.
    pub(super) fn before_response(&self, id: &Id, factor: Ratio) -> Ratio {
        let Some(it) = self.known.responses.0.get(id) else { return factor };
        let raised = factor.share_of(it.charging.min(it.discharging));
        raised.map_or(factor, |it| it.rounded_to(PLACES).min(Ratio::ONE))
    }
}
