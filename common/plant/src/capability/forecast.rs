//! A day's forecast bounds what a resource can deliver, and sets the load at a connection.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Id;
use vppflow_domain::power_forecast::PowerBasis;
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::units::Mw;

use crate::FleetCapability;

/// Those of one day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PowerForecasts {
    pub resources: BTreeMap<Id, Arc<ExpectedPower>>,
    pub connections: BTreeMap<Id, Arc<ExpectedPower>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExpectedPower {
    pub basis: PowerBasis,
    /// Zero or more, for each interval of the day.
    pub mw: Vec<Mw>,
    /// Of the resource's limits and place, where the pool has made the forecast from them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made_for: Option<Digest>,
}

impl PowerForecasts {
    /// The resources that offer nothing, for want of anything to forecast them from.
    pub fn unforecast(&self) -> impl Iterator<Item = &Id> {
        self.resources.iter().filter(|(_, it)| it.basis == PowerBasis::Nothing).map(|(id, _)| id)
    }
}

impl FleetCapability {
    pub fn power_forecasts(&self) -> &PowerForecasts {
        &self.known.forecasts
    }

    pub(super) fn keep_to_forecast(&self, id: &Id, most: &mut [Mw]) {
        let expected = self.known.forecasts.resources.get(id).into_iter().flat_map(|it| &it.mw);
        most.iter_mut().zip(expected).for_each(|(most, &expected)| *most = expected.min(*most));
    }

    /// Its forecast allows for the weather, so past cloudy days must not count a second time.
    pub fn is_forecast_sun(&self, id: &Id) -> bool {
        self.known.forecasts.resources.contains_key(id)
            && self.resource(id).is_some_and(|it| it.kind == ResourceKind::Pv)
    }
}
