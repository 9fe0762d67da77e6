//! How a `pool` input names its market.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, MapAccess, Visitor};

use crate::auction::ProductRules;
use crate::market::{Market, Profile};
use crate::product::Product;
use crate::time::{ClockTime, TimeZone};
use crate::units::{Mw, Price};

/// A profile's name, or a profile with figures that override it.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum MarketChoice {
    Named(Profile),
    Overridden(Box<MarketOverrides>),
}

macro_rules! overrides {
    ($($field:ident: $type:ty),+) => {
        /// A profile, and any of a market's figures in place of its own.
        #[derive(Clone, Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct MarketOverrides {
            #[serde(default)]
            profile: Profile,
            quantity_step_mw: Option<Mw>,
            price_step_per_mwh: Option<Price>,
            /// Each is added, or replaces the profile's product of that name. `null` removes it.
            #[serde(default)]
            products: BTreeMap<Product, Option<ProductRules>>,
            $($field: Option<$type>),+
        }

        impl From<MarketChoice> for Market {
            fn from(choice: MarketChoice) -> Self {
                match choice {
                    MarketChoice::Named(profile) => profile.into(),
                    MarketChoice::Overridden(given) => {
                        let mut base = Self::from(given.profile);
                        base.products.retain(|name, _| !given.products.contains_key(name));
                        let added = given.products.into_iter();
                        base.products.extend(added.filter_map(|(name, it)| Some((name, it?))));
                        Self {
                            profile: given.profile,
                            quantity_step_mw: given.quantity_step_mw.or(base.quantity_step_mw),
                            price_step_per_mwh: given.price_step_per_mwh.or(base.price_step_per_mwh),
                            products: base.products,
                            $($field: given.$field.unwrap_or(base.$field)),+
                        }
                    }
                }
            }
        }
    };
}

overrides! {
    time_zone: TimeZone,
    currency: String,
    interval_minutes: u16,
    min_bid_price_per_mwh: Price,
    max_bid_price_per_mwh: Price,
    min_clearing_price_per_mwh: Price,
    max_clearing_price_per_mwh: Price,
    max_segments: usize,
    ascending_prices: bool,
    min_quantity_mw: Mw,
    unlimited_real_time_prices: bool,
    dual_imbalance_prices: bool,
    hourly_settlement: bool,
    bid_time: ClockTime,
    gate_closure_time: ClockTime,
    award_time: ClockTime,
    metering_time: ClockTime
}

impl Default for MarketChoice {
    fn default() -> Self {
        Self::Named(Profile::default())
    }
}

// Derived, an untagged enum would lose the name of a misspelt field.
impl<'de> Deserialize<'de> for MarketChoice {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ChoiceVisitor)
    }
}

struct ChoiceVisitor;

impl<'de> Visitor<'de> for ChoiceVisitor {
    type Value = MarketChoice;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a profile's name, or an object with `profile`")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<MarketChoice, E> {
        Profile::deserialize(StrDeserializer::new(name)).map(MarketChoice::Named)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<MarketChoice, A::Error> {
        Box::deserialize(MapAccessDeserializer::new(fields)).map(MarketChoice::Overridden)
    }
}
