//! The batteries, loads, roofs and generators of a pool.

mod check;

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::id::{Id, Token};
use crate::spelt_as_in_json;
use crate::time::Date;
use crate::units::{Mw, Mwh, Price, Ratio};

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
    /// The first day that is that owner's. Left out, it is the day on which they are named.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Energy {
    pub capacity_mwh: Mwh,
    #[serde(default)]
    pub min_mwh: Mwh,
    /// What it holds until a reading or a plan says otherwise.
    pub initial_mwh: Mwh,
    /// The least that a day may end with. Left out, it is `initial_mwh`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_mwh: Option<Mwh>,
    #[serde(default = "lossless")]
    pub charge_efficiency: Ratio,
    #[serde(default = "lossless")]
    pub discharge_efficiency: Ratio,
}

const fn lossless() -> Ratio {
    Ratio::ONE
}

/// One value, or one for each interval of an ordinary day, laid on by wall clock.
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
