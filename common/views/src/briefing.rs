//! A proposal as a person needs it to decide. Its size does not grow with the fleet's.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::event::{Authority, ProposalSuspended};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::product::Product;
pub use vppflow_domain::proposal::UnitChange;
use vppflow_domain::proposal::{
    CastVote, EnvelopeChange, MissedLevel, Overload, PoolChange, ProposalRef, ProposalStatus,
    Shortfall,
};
use vppflow_domain::reason::Reason;
use vppflow_domain::reserve::{ReserveBlock, ReserveShortfall};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::{CapacityPrice, Money, Mw, Mwh};

use crate::Dated;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Briefing {
    #[serde(flatten)]
    pub proposal: ProposalRef,
    /// The `seq` of the event that holds its payload.
    pub seq: u64,
    pub market_date: Option<Date>,
    pub status: ProposalStatus,
    /// `null` unless it was released.
    pub authority: Option<Authority>,
    pub votes: Vec<CastVote>,
    /// Why it waits, or waited.
    pub suspension: Option<Dated<ProposalSuspended>>,
    /// How far a simulation has got: the time of the pool's latest event or, if that has none, of
    /// a recent alert.
    pub as_of: Option<Timestamp>,
    /// The released proposal of the same type and day, if that is another and its permits were not ended.
    pub in_force: Option<Id>,
    /// Why the day was planned again, the gravest first. It is empty for a day's first plan. A plan
    /// that replaces a waiting one has that one's causes too. After five, one more counts the rest.
    #[serde(default)]
    pub causes: Vec<Reason>,
    /// How it differed from the plan in force when it was made: at most 20 units, the largest
    /// change first.
    #[serde(default)]
    pub changes: Vec<UnitChange>,
    /// How many units it changes in all.
    #[serde(default)]
    pub changed_units: usize,
    /// The first 20 units that did not take a released plan.
    #[serde(default)]
    pub failed_units: Vec<FailedUnit>,
    /// How many did not in all.
    #[serde(default)]
    pub failed_count: usize,
    pub plan: Option<PlanOutline>,
    pub bid: Option<BidOutline>,
    pub envelope_change: Option<EnvelopeChange>,
    pub pool_change: Option<PoolChange>,
}

/// A unit that refused its command, or did not answer it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FailedUnit {
    pub unit_id: Token,
    pub code: Id,
    /// In the words of its gateway, or of the pool if no answer came.
    pub message: String,
}

/// A plan's totals, with a value for each interval in each list.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlanOutline {
    /// The award that it was made for.
    pub awarded_mw: Vec<Mw>,
    pub planned_mw: Vec<Mw>,
    pub potential_mw: Vec<Mw>,
    /// The award's absolute energy.
    pub awarded_mwh: Mwh,
    /// The award at the day's clearing prices. This and `shortfall_value` are `null` once another
    /// award has taken its place.
    pub award_value: Option<Money>,
    pub shortfall_mwh: Mwh,
    /// The absolute imbalance at the absolute clearing prices. Real-time prices will settle it.
    pub shortfall_value: Option<Money>,
    pub shortfalls: Vec<Shortfall>,
    /// The first 20 stores that miss a level. The plan's payload has them all.
    #[serde(default)]
    pub missed_levels: Vec<MissedLevel>,
    /// The first 20 times that load overloads a connection.
    #[serde(default)]
    pub overloads: Vec<Overload>,
    /// The most of each reserve product that it holds in any interval.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reserves_mw: BTreeMap<Product, Mw>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reserve_shortfalls: Vec<ReserveShortfall>,
    /// How many missed levels and overloads are not listed.
    #[serde(default)]
    pub unlisted: usize,
    pub cost: Money,
}

/// A bid's totals, with a value for each interval in each list.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BidOutline {
    /// Left out, it is `DAY_AHEAD`.
    #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
    pub product: Product,
    /// A bid for reserve has these, and its other lists are empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offers: Vec<OfferOutline>,
    /// What it sells if all of that clears.
    pub most_sold_mw: Vec<Mw>,
    /// What it buys if all of that clears: zero or less.
    pub most_bought_mw: Vec<Mw>,
    /// What clears at the p50 forecast. It is empty without one that rests on prices.
    pub expected_mw: Vec<Mw>,
    /// That, at the p50 forecast. For reserve, what it earns if all is accepted at its own prices.
    pub expected_value: Option<Money>,
    pub energy_mwh: Mwh,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OfferOutline {
    pub offer: ReserveBlock,
    pub from: Timestamp,
    pub until: Timestamp,
    /// The median of the forecast of the marginal price, in the product's unit.
    pub expected_price: Option<CapacityPrice>,
}
