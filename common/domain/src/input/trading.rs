//! What traders and the exchange send.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::Id;
use crate::prices::Quantiles;
use crate::segment::Segment;
use crate::series::Series;
use crate::time::Date;
use crate::units::{Figure, Mwh, Price};

/// A bilateral contract's share of one day. A date's contracts add up.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Contract {
    pub market_date: Date,
    pub contracted_mwh: Series<Mwh>,
    #[serde(alias = "price_yuan_per_mwh")]
    pub price_per_mwh: Series<Price>,
    /// The number that its parties know it by. No two contracts of a date can share one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract_id: Option<Id>,
    /// The `id` or the `contract_id` of a contract for the same date that this one corrects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Id>,
    /// The resource whose owner gains or loses by it. Left out, the whole pool shares that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_id: Option<Id>,
}

/// Published prices, and figures that help to forecast them. Later values replace earlier ones.
/// Awards and metering add their prices too.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Prices {
    pub day_ahead: Vec<Series<Option<Price>>>,
    pub real_time: Vec<Series<Option<Price>>>,
    /// Figures that are known before the bid, such as a load forecast, by name.
    pub drivers: BTreeMap<Id, Vec<Series<Option<Figure>>>>,
    /// Your own forecast of one day, which replaces the built-in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Quantiles>,
}

/// Asks for a day's price forecast (`situation_request`), or for its bid (`bid_request`).
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DayRequest {
    pub market_date: Date,
}

/// A trader's or an agent's own bid. It passes the same safety chain as any other.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnBid {
    pub market_date: Date,
    /// A list of segments for each interval.
    pub segments: Vec<Vec<Segment>>,
    /// One of the pool's `people`.
    pub by: Id,
    /// The trace of the run that made the bid: a list of records, a NeMo trajectory, or the text
    /// of a file that holds either.
    #[serde(default)]
    #[schemars(extend("type" = ["array", "object", "string", "null"]))]
    pub evidence: Option<String>,
}

/// The exchange's result for a day. A second one for the date replaces the first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Award {
    pub market_date: Date,
    /// The digest of the bid that was cleared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bid_proposal_digest: Option<Digest>,
    /// The day's whole net position.
    pub awarded_mwh: Series<Mwh>,
    #[serde(alias = "clearing_price_yuan_per_mwh")]
    pub clearing_price_per_mwh: Series<Price>,
}
