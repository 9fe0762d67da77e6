//! The batteries, loads, roofs and generators of a pool.

mod check;
mod energy;

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::id::{Id, Token};
use crate::product::Product;
use crate::spelt_as_in_json;
use crate::time::Date;
use crate::units::{Figure, Money, Mw, Price, Ratio};

pub use energy::{Energy, Trip, Weekday};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    pub id: Id,
    /// The unit that a gateway commands it through.
    pub unit_id: Token,
    pub kind: ResourceKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Whose statement it is on. Left out, it stays as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The first day that belongs to that owner. Left out, it is the day on which they are named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner_since: Option<Date>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Labels>,
    /// The most that it delivers: zero or more.
    pub max_mw: PowerLimit,
    /// The most that it absorbs: zero or less.
    #[serde(default)]
    pub min_mw: PowerLimit,
    /// The cost of one delivered MWh.
    pub cost_per_mwh: Price,
    /// From 0 to 1. Left out, it stays as it is; at first it is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reliability_score: Option<Ratio>,
    /// Without it, only power limits the resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub energy: Option<Energy>,
    /// The connection that it hangs on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection_id: Option<Id>,
    /// The cost of one absorbed MWh, such as grid fees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub charge_cost_per_mwh: Option<Price>,
    /// Bounds the step from one interval's set-point to the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ramp_mw_per_minute: Option<Mw>,
    /// It is off, or delivers at least this much.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_run_mw: Option<Mw>,
    /// The shortest unbroken delivery.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_run_minutes: Option<u32>,
    /// Paid each time that it starts to deliver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_cost: Option<Money>,
    /// The longest unbroken delivery.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_call_minutes: Option<u32>,
    /// The shortest pause between two deliveries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_rest_minutes: Option<u32>,
    /// The MW of each reserve product that it is qualified for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reserves: BTreeMap<Product, Mw>,
    /// In degrees north, for the sun.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latitude: Option<Figure>,
    /// In degrees east.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longitude: Option<Figure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ResourceKind {
    Storage,
    EvFleet,
    FlexibleLoad,
    Pv,
    Generator,
}

spelt_as_in_json!(ResourceKind);

/// The user's own notes on a resource, kept as given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a list of texts, or an object of texts")]
pub enum Labels {
    Named(BTreeMap<Id, String>),
    Tags(Vec<String>),
}

/// One value, or one for each interval of an ordinary day. When the clocks change, the values
/// follow the wall clock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum PowerLimit {
    Constant(Mw),
    Daily(Vec<Mw>),
}

impl Resource {
    /// The most that it ever delivers or absorbs.
    pub fn rating(&self) -> Mw {
        self.max_mw.furthest().max(self.min_mw.furthest().abs())
    }

    /// Whether it has a limit on its runs or rests, or a cost for a start.
    pub fn switches(&self) -> bool {
        let minutes = [self.min_run_minutes, self.min_rest_minutes, self.max_call_minutes];
        minutes.into_iter().flatten().any(|minutes| minutes > 0)
            || self.min_run_mw > Some(Mw::ZERO)
            || self.start_cost > Some(Money::ZERO)
    }
}

impl PowerLimit {
    /// Its value that lies furthest from zero.
    pub fn furthest(&self) -> Mw {
        match self {
            Self::Constant(limit) => *limit,
            Self::Daily(all) => all.iter().copied().max_by_key(|mw| mw.abs()).unwrap_or_default(),
        }
    }

    /// The limit in that interval of an ordinary day.
    pub fn at(&self, slot: usize) -> Mw {
        match self {
            Self::Constant(limit) => *limit,
            Self::Daily(limits) => limits[slot],
        }
    }
}

impl Default for PowerLimit {
    fn default() -> Self {
        Self::Constant(Mw::ZERO)
    }
}

// Derived, an untagged enum would lose the position and the cause of a bad value.
impl<'de> Deserialize<'de> for PowerLimit {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(PowerLimitVisitor)
    }
}

struct PowerLimitVisitor;

impl<'de> Visitor<'de> for PowerLimitVisitor {
    type Value = PowerLimit;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a decimal number, or a list with one for each interval")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<PowerLimit, E> {
        Mw::deserialize(StrDeserializer::new(text)).map(PowerLimit::Constant)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<PowerLimit, E> {
        Ok(PowerLimit::Constant(Mw::whole(value)))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<PowerLimit, E> {
        Ok(PowerLimit::Constant(Mw::new(value.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, values: A) -> Result<PowerLimit, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(values)).map(PowerLimit::Daily)
    }
}
