//! A trading day, in totals.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::by_product::ByProduct;
use vppflow_domain::event::Standing;
use vppflow_domain::id::Id;
use vppflow_domain::own_use::OwnUseValue;
use vppflow_domain::prices::Quantiles;
use vppflow_domain::product::Product;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mw, Mwh, Percent, Price};

use crate::Narrative;

/// How far a day has come. What has not happened yet is `null`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DaySummary {
    pub market_date: Date,
    /// The released day-ahead bid.
    pub bid_id: Option<Id>,
    /// The released bids of the other products.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bid_ids: BTreeMap<Product, Id>,
    /// The plan in force.
    pub plan_id: Option<Id>,
    /// The bid and the plan that wait for a person.
    pub waiting_ids: Vec<Id>,
    /// Absolute energy.
    pub awarded_mwh: Option<Mwh>,
    /// Absolute energy.
    pub metered_mwh: Option<Mwh>,
    pub standing: Option<Standing>,
    pub deviation_pct: Option<Percent>,
    /// The `seq` of its latest `ReviewCompleted`.
    pub review_seq: Option<u64>,
    /// The settlement, its corrections and `reserve_income`, summed.
    pub booked: Option<Money>,
    /// What its reserve earns for its capacity. That is booked as soon as it is awarded.
    #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
    pub reserve_income: ByProduct,
}

/// A day's curves. Each list is empty, or has a value for every interval.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DayCurves {
    #[serde(flatten)]
    pub summary: DaySummary,
    /// `null` unless there is one that rests on prices.
    pub forecast: Option<Quantiles>,
    pub day_ahead_price_per_mwh: Vec<Option<Price>>,
    pub real_time_price_per_mwh: Vec<Option<Price>>,
    /// What the released bid sells if all of that clears.
    pub most_sold_mw: Vec<Mw>,
    /// What it buys if all of that clears.
    pub most_bought_mw: Vec<Mw>,
    pub awarded_mw: Vec<Mw>,
    /// The sum of the commands in force.
    pub commanded_mw: Vec<Mw>,
    /// The part of that which sites with a retail price use themselves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_use_mw: Vec<Mw>,
    /// The sum of the units' reports; `null` where none has reported.
    pub delivered_mw: Vec<Option<Mw>>,
    pub metered_mw: Vec<Mw>,
    /// What the fleet's present stores hold when each interval starts, and then when the day ends:
    /// the latest readings, rolled forward through the commands.
    pub stored_mwh: Vec<Mwh>,
    pub capacity_mwh: Mwh,
    /// `null` until it is settled.
    pub settlement: Option<SettlementParts>,
    /// The words on its latest review.
    pub narrative: Option<Narrative>,
}

/// The parts of a day's latest settlement, each summed and then rounded.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SettlementParts {
    /// 1 is the settlement, and each later one a correction.
    pub revision: u64,
    pub contract_amount: Money,
    pub day_ahead_amount: Money,
    pub real_time_amount: Money,
    /// Those of the intraday auctions, of `TRADE`, and of each reserve's activations.
    #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
    pub other_amounts: ByProduct,
    /// What sites with a retail price used themselves. It is in none of the amounts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_use: Option<OwnUseValue>,
}
