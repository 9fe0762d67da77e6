//! The records of what meters have read.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::baseline::Baseline;
use vppflow_domain::id::Id;
use vppflow_domain::units::Mw;

/// A day of one meter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metered {
    pub mw: Vec<Mw>,
    /// `<kind>/<id>` of the input that first gave these values.
    pub input: String,
}

/// What `metering` has said of a day. Positive is delivery.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Meter {
    pub total: Option<Metered>,
    pub resources: BTreeMap<Id, Arc<Metered>>,
}

/// What the sites of flexible loads drew on a day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sites(pub BTreeMap<Id, Arc<SiteDay>>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteDay {
    /// Positive is consumption.
    pub drawn: Metered,
    /// Whether its sender keeps it out of baselines.
    pub event: bool,
}

/// The baselines of the sites that were commanded on a day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Baselines(pub BTreeMap<Id, Arc<Baseline>>);

/// What `site_readings` have said of a day, for forecasts. Every value is zero or more, and a day
/// that its sender marks as an event has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PowerReadings {
    /// Of PV resources.
    pub outputs: BTreeMap<Id, Arc<[Mw]>>,
    /// Of connections.
    pub loads: BTreeMap<Id, Arc<[Mw]>>,
}
