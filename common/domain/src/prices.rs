//! What is known of a day's prices.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::Id;
use crate::product::Product;
use crate::series::{Series, overlay};
use crate::units::{CapacityPrice, Figure, Price};

/// The prices of one day. Each list is empty, or has an entry for every interval.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DayPrices {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub day_ahead: Vec<Option<Price>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_time: Vec<Option<Price>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_time_long: Vec<Option<Price>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_time_short: Vec<Option<Price>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub intraday: BTreeMap<Product, Vec<Option<Price>>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reserves: BTreeMap<Product, BlockPrices>,
    /// Figures that were known before the bid, such as a load forecast, in any unit.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub drivers: BTreeMap<Id, Vec<Option<Figure>>>,
    /// The user's own forecast, which replaces the built-in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Quantiles>,
}

/// How an auction of reserve cleared. Each list is empty, or has an entry for every block.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BlockPrices {
    pub marginal: Vec<Option<CapacityPrice>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub average: Vec<Option<CapacityPrice>>,
}

impl DayPrices {
    /// Of all that a later day's forecast learns from it. `None` without a day-ahead price.
    pub fn fingerprint(&self) -> Option<Digest> {
        self.day_ahead.iter().any(Option::is_some).then(|| {
            let json = serde_json::to_vec(&(&self.day_ahead, &self.drivers));
            Digest::of_bytes(&json.expect("drivers have text keys"))
        })
    }

    /// Takes in what `newer` knows, and keeps the rest.
    pub fn overlay(&mut self, newer: &Self) {
        overlay(&mut self.day_ahead, &newer.day_ahead);
        overlay(&mut self.real_time, &newer.real_time);
        overlay(&mut self.real_time_long, &newer.real_time_long);
        overlay(&mut self.real_time_short, &newer.real_time_short);
        for (product, values) in &newer.intraday {
            overlay(self.intraday.entry(product.clone()).or_default(), values);
        }
        for (product, new) in &newer.reserves {
            let known = self.reserves.entry(product.clone()).or_default();
            overlay(&mut known.marginal, &new.marginal);
            overlay(&mut known.average, &new.average);
        }
        for (name, values) in &newer.drivers {
            overlay(self.drivers.entry(name.clone()).or_default(), values);
        }
        if newer.forecast.is_some() {
            self.forecast.clone_from(&newer.forecast);
        }
    }
}

/// A forecast of day-ahead prices. The real price should be below `p10` one time in ten, below
/// `p50` half of the time, and below `p90` nine times in ten.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Quantiles {
    pub p10: Series<Price>,
    pub p50: Series<Price>,
    pub p90: Series<Price>,
}

/// What a forecast rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Basis {
    /// The prices of earlier days.
    History,
    /// The user's own forecast.
    Supplied,
    /// Nothing but the market's clearing limits, since no earlier price is known.
    MarketLimits,
}
