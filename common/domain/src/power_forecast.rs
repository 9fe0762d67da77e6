//! What the sun will give, and what will be consumed behind each connection.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::series::Series;
use crate::spelt_as_in_json;
use crate::time::Date;
use crate::units::Mw;

/// A forecast of output and load for one day. It replaces any earlier forecast for the ids that it
/// names, cuts commands that ask too much, and plans the day again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PowerForecast {
    /// The day that it forecasts.
    pub market_date: Date,
    /// Resources whose output depends on the weather.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ExpectedOutput>,
    /// Connections that have a load.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub connections: Vec<ExpectedLoad>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedOutput {
    /// The resource.
    pub id: Id,
    /// The median of what it can deliver: zero or more. It offers this, up to its `max_mw`.
    pub expected_mw: Series<Mw>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedLoad {
    /// The connection.
    pub id: Id,
    /// Zero or more. On that day it takes the place of the connection's own `load_mw`.
    pub load_mw: Series<Mw>,
}

/// What a forecast of output or load rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PowerBasis {
    /// A `power_forecast` input.
    Supplied,
    /// Meter readings, and the sun's position if the resource has a place.
    Readings,
    /// The sun's position alone.
    Place,
    /// There is nothing to go by, so the resource offers nothing.
    Nothing,
}

spelt_as_in_json!(PowerBasis);
