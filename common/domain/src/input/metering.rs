//! What meters send, and what the people who keep the books do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::series::Series;
use crate::spelt_as_in_json;
use crate::time::{Date, Month};
use crate::units::{Figure, Money, Mw, Price};

/// The meter's readings for a day, which start its review and settlement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Metering {
    pub market_date: Date,
    /// The pool's total, net of baselines. Until one is given, it is the sum of the resources.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metered_mw: Option<Series<Mw>>,
    /// The real-time price. Without it the review runs now, and settlement waits for `prices`.
    #[serde(default, alias = "actual_price_yuan_per_mwh", skip_serializing_if = "Option::is_none")]
    pub actual_price_per_mwh: Option<Series<Price>>,
    /// Readings of single resources. Each replaces an earlier one with the same id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ResourceMetering>,
    /// Says that more of the day's readings follow, so the review waits for them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub more_parts: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceMetering {
    pub id: Id,
    pub metered_mw: Series<Mw>,
}

/// What the sites of flexible loads consumed on a day, as their meters read it. Baselines are made
/// from these. Each site's readings replace its earlier ones for that day.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct SiteReadings {
    pub market_date: Date,
    pub unit: ReadingUnit,
    /// Whether each value is the register at the end of its interval.
    #[serde(default)]
    pub cumulative: bool,
    pub sites: Vec<SiteReading>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ReadingUnit {
    #[serde(rename = "kW")]
    Kw,
    #[serde(rename = "kWh")]
    Kwh,
    #[serde(rename = "MW")]
    Mw,
    #[serde(rename = "MWh")]
    Mwh,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SiteReading {
    /// The resource, or else the connection. The readings of a PV resource and of a connection's
    /// own load make no baseline: they are what its forecast is made from.
    pub id: Id,
    /// Positive is consumption.
    pub readings: Series<Figure>,
    /// The register at the start of the day. Cumulative readings need it.
    pub opening: Option<Figure>,
    /// Keeps the day out of baselines, even though the pool did not command the site.
    #[serde(default)]
    pub event: bool,
}

/// Books a fee, a penalty or a credit: money that does not come from trading.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Adjustment {
    /// The day that it belongs to.
    pub market_date: Date,
    #[serde(rename = "type")]
    pub adjustment_type: AdjustmentType,
    /// Negative for a fee or a penalty, and positive for a credit.
    pub amount: Money,
    pub reason: String,
    /// The resource whose owner bears it. Left out, the whole pool shares it.
    pub resource_id: Option<Id>,
    /// A `HUMAN` with the role `finance`.
    pub by: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AdjustmentType {
    Fee,
    Penalty,
    /// A subsidy, a refund, or the reversal of a fee or a penalty.
    Credit,
}

spelt_as_in_json!(ReadingUnit, AdjustmentType);

/// Closes a month for good, and issues its statements.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Closing {
    pub month: Month,
    /// Closes it even if days of it are not settled. They then come in a later statement.
    #[serde(default)]
    pub allow_unsettled: bool,
    /// A `HUMAN` with the role `finance`.
    pub by: Id,
}
