//! What devices have measured.

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::id::{Id, Token};
use crate::time::Timestamp;
use crate::units::{Mw, Mwh};

/// What resources did, what they hold, and which have a fault. The pool corrects its plans by it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Telemetry {
    /// When it was measured. Left out, or if it is later than the input's time, it is that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// The sender's name. From then on the pool expects a `telemetry` from it in each interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gateway: Option<Token>,
    /// From a `gateway`, an empty list is a sign of life.
    pub resources: Vec<ResourceTelemetry>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceTelemetry {
    pub id: Id,
    /// The mean since the resource's last reading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Mw>")]
    pub mw: Option<Sensed<Mw>>,
    /// What its store holds. From 100% to 110% of the capacity, it counts as full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Mwh>")]
    pub stored_mwh: Option<Sensed<Mwh>>,
    /// What is wrong, for as long as it is. A reading without it says that there is no fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

/// A sensor's figure. One that is no number, such as `NaN`, must not cost the input its others.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Sensed<T> {
    Number(T),
    #[serde(skip_serializing)]
    Unreadable(IgnoredAny),
}
