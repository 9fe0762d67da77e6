//! The forecasts of sun and load that a day's bids and plans rest on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::power_forecast::PowerBasis;
use vppflow_domain::series::Series;
use vppflow_domain::units::Mw;

/// The forecast of one resource's output, or of one connection's load.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PowerForecastItem {
    /// `null` for a load.
    pub resource_id: Option<Id>,
    /// `null` for an output.
    pub connection_id: Option<Id>,
    pub basis: PowerBasis,
    /// Zero or more, for output and for load alike.
    pub mw: Series<Mw>,
}
