//! What traders and the exchange send.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::Id;
use crate::prices::Quantiles;
use crate::product::Product;
use crate::reserve::ReserveBlock;
use crate::segment::Segment;
use crate::series::Series;
use crate::time::Date;
use crate::units::{CapacityPrice, Figure, Mwh, Price};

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
    /// In a market with `dual_imbalance_prices`: what a surplus is paid.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_time_long: Vec<Series<Option<Price>>>,
    /// And what a deficit costs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_time_short: Vec<Series<Option<Price>>>,
    /// The prices of the intraday auctions, by product.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub intraday: BTreeMap<Product, Vec<Series<Option<Price>>>>,
    /// The prices of reserve, by product.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reserves: BTreeMap<Product, Vec<ReservePrices>>,
    /// Figures that are known before the bid, such as a load forecast, by name.
    pub drivers: BTreeMap<Id, Vec<Series<Option<Figure>>>>,
    /// Your own forecast of one day, which replaces the built-in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Quantiles>,
}

/// How a day's auction of reserve cleared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReservePrices {
    pub date: Date,
    /// For each block, the highest price that was accepted, in the product's `price_unit`.
    pub marginal: Vec<Option<CapacityPrice>>,
    /// For a product that is paid as bid, the mean of the accepted prices. It helps the forecast.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub average: Vec<Option<CapacityPrice>>,
}

/// Asks for a day's bid.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BidRequest {
    pub market_date: Date,
    /// Left out, it is `DAY_AHEAD`.
    #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
    pub product: Product,
}

/// Asks for a day's price forecast.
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
    /// Left out, it is `DAY_AHEAD`.
    #[serde(default)]
    pub product: Product,
    /// For energy: a list of segments for each interval of the day.
    pub segments: Option<Vec<Vec<Segment>>>,
    /// For reserve: the offers.
    pub blocks: Option<Vec<ReserveBlock>>,
    /// One of the pool's `people`.
    pub by: Id,
    /// The trace of the run that made the bid: a list of records, a NeMo trajectory, or the text
    /// of a file that holds either.
    #[serde(default)]
    #[schemars(extend("type" = ["array", "object", "string", "null"]))]
    pub evidence: Option<String>,
}

/// The result of an auction of energy. A second one for the date and product replaces the first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Award {
    pub market_date: Date,
    /// Left out, it is `DAY_AHEAD`.
    #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
    pub product: Product,
    /// The digest of the bid that was cleared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bid_proposal_digest: Option<Digest>,
    /// What this auction traded, net. It adds to the day's position.
    pub awarded_mwh: Series<Mwh>,
    #[serde(alias = "clearing_price_yuan_per_mwh")]
    pub clearing_price_per_mwh: Series<Price>,
}

/// A deal that was made elsewhere. It adds to the day's position.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trade {
    pub market_date: Date,
    pub traded_mwh: Series<Mwh>,
    pub price_per_mwh: Series<Price>,
    /// The resource whose owner gains or loses by it. Left out, the whole pool shares that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_id: Option<Id>,
    /// The `id` of a trade for the same date that this one corrects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Id>,
}

/// The reserve that was sold for a day, here or elsewhere. A second one for the date and product
/// replaces the first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReserveAward {
    pub market_date: Date,
    pub product: Product,
    /// A block may come several times, at several prices. An empty list says that nothing was won.
    pub blocks: Vec<ReserveBlock>,
}

/// The energy that the grid operator called from a reserve. It counts as position, and not as
/// deviation. A second one for the date, product and resource replaces the first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Activation {
    pub market_date: Date,
    pub product: Product,
    /// Positive is delivery.
    pub activated_mwh: Series<Mwh>,
    pub price_per_mwh: Series<Price>,
    /// The resource that was called. Left out, those that held the product share it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_id: Option<Id>,
}
