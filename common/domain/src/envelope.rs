//! An envelope is a standing approval by people: what lies inside it is released unattended.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::id::{Id, Token};
use crate::product::Product;
use crate::proposal_kind::{ProposalType, Timescale};
use crate::spelt_as_in_json;
use crate::time::Timestamp;
use crate::units::{Money, Mw, Mwh, Percent, Ratio};

/// Widened bounds print with this many places.
const WIDENED_PLACES: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Envelope {
    pub id: Id,
    pub revision: u32,
    pub scope: Scope,
    pub bounds: Bounds,
    pub approval: Approval,
    pub status: EnvelopeStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub valid_until: Option<Timestamp>,
}

/// The proposals that an envelope covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    /// `BID` or `DISPATCH_PLAN`.
    pub proposal_type: ProposalType,
    pub timescales: BTreeSet<Timescale>,
    /// The products whose bids it covers. Left out, `DAY_AHEAD` alone, which must also be among the
    /// `timescales`. A plan delivers whatever was sold, so this has no effect on plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub products: Option<BTreeSet<Product>>,
    /// The pool's id.
    pub resource_set: Token,
}

/// A bound that is left out sets no limit. `null` is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    /// The day's deliveries plus its absorptions; for a bid, if all of it clears.
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub max_energy_mwh: Option<Mwh>,
    /// In every interval, it limits the sum of the deliveries and, separately, the sum of the
    /// absorptions.
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub max_total_mw: Option<Mw>,
    /// A plan's `cost`. For a bid, what the pool would pay if its purchases, and its sales at
    /// negative prices, cleared at their own prices.
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<Money>,
    /// How far a bid's furthest price may lie from the p50 forecast, in percent of the day's mean
    /// absolute p50.
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub price_deviation_pct: Option<Percent>,
}

/// A bound that a program failed to work out arrives as `null`, and must not mean "no bound".
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    pub approved_by: Vec<Id>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EnvelopeStatus {
    #[default]
    Active,
    Suspended,
    Revoked,
}

spelt_as_in_json!(EnvelopeStatus);

impl Envelope {
    /// Whether it would let through anything that `earlier` does not.
    pub fn allows_more_than(&self, earlier: &Self) -> bool {
        self.status == EnvelopeStatus::Active
            && (earlier.status != EnvelopeStatus::Active
                || self.scope.proposal_type != earlier.scope.proposal_type
                || !self.scope.timescales.is_subset(&earlier.scope.timescales)
                || !self.scope.bid_products().is_subset(&earlier.scope.bid_products())
                || is_looser(self.valid_until, earlier.valid_until)
                || is_looser(self.bounds.max_energy_mwh, earlier.bounds.max_energy_mwh)
                || is_looser(self.bounds.max_total_mw, earlier.bounds.max_total_mw)
                || is_looser(self.bounds.max_cost, earlier.bounds.max_cost)
                || is_looser(self.bounds.price_deviation_pct, earlier.bounds.price_deviation_pct))
    }

    pub fn has_lapsed_by(&self, time: Option<Timestamp>) -> bool {
        self.valid_until.zip(time).is_some_and(|(until, time)| time >= until)
    }
}

fn is_looser<T: Ord>(new: Option<T>, old: Option<T>) -> bool {
    old.is_some_and(|old| new.is_none_or(|new| new > old))
}

impl Scope {
    /// `product` is a bid's.
    pub fn covers(&self, kind: ProposalType, timescale: Timescale, product: &Product) -> bool {
        self.proposal_type == kind
            && (kind != ProposalType::Bid || self.bid_products().contains(product))
            && (self.timescales.contains(&timescale) || !product.is_day_ahead())
    }

    /// It is empty for plans.
    pub fn bid_products(&self) -> BTreeSet<Product> {
        let all = self.products.clone().unwrap_or_else(|| [Product::DAY_AHEAD].into());
        if self.proposal_type == ProposalType::Bid { all } else { BTreeSet::new() }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let both_cover = |product: &Product| {
            let covers = |scope: &Self, at| scope.covers(other.proposal_type, at, product);
            other.timescales.iter().any(|&at| covers(self, at) && covers(other, at))
        };
        both_cover(&Product::DAY_AHEAD) || other.bid_products().iter().any(both_cover)
    }
}

impl Bounds {
    /// Each bound that there is, times `factor`. Rounding never narrows one.
    pub fn widened(self, factor: Ratio) -> Self {
        macro_rules! widen {
            ($bound:expr, $unit:ident) => {
                $bound.map(|old| {
                    let wider = (old * factor).min($unit::LARGEST).rounded_to(WIDENED_PLACES);
                    if wider > old { wider } else { old }
                })
            };
        }
        Self {
            max_energy_mwh: widen!(self.max_energy_mwh, Mwh),
            max_total_mw: widen!(self.max_total_mw, Mw),
            max_cost: widen!(self.max_cost, Money),
            price_deviation_pct: widen!(self.price_deviation_pct, Percent),
        }
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds = [
            self.max_total_mw.map(|mw| format!("{mw} MW")),
            self.max_energy_mwh.map(|mwh| format!("{mwh} MWh a day")),
            self.max_cost.map(|cost| format!("a cost of {cost} a day")),
            self.price_deviation_pct.map(|pct| format!("{pct}% from the forecast")),
        ];
        let bounds: Vec<_> = bounds.into_iter().flatten().collect();
        if bounds.is_empty() {
            return formatter.write_str("no bounds");
        }
        write!(formatter, "at most {}", bounds.join(", "))
    }
}
