//! A dispatch plan: its set-points, and where it misses what it should do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calendar::MarketDay;
use crate::id::{Id, Token};
use crate::own_use::OwnUse;
use crate::reason::{self, Reason};
use crate::reserve::{HeldReserve, ReserveShortfall};
use crate::series::Series;
use crate::time::Timestamp;
use crate::units::{Money, Mw, Mwh};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DispatchPlanPayload")]
pub struct Plan {
    pub allocations: Vec<Allocation>,
    /// The total absolute imbalance against the award.
    pub shortfall_mwh: Mwh,
    /// Of deliveries, of charging and of starts.
    pub cost: Money,
    /// The intervals before this one had begun, and are as they were commanded.
    #[serde(default)]
    pub first_open_interval: usize,
    /// Only in a plan that changes the running interval, which is then the first open one: the time
    /// from which it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts_at: Option<Timestamp>,
    /// What the plan asks for beyond the award, since stores have been doing that much less than they
    /// are told. It does not count as a shortfall.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trim_mw: Option<Series<Mw>>,
    /// Where the plan misses the award, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shortfalls: Vec<Shortfall>,
    /// The stores that cannot reach their final level, or the level for a trip.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missed_levels: Vec<MissedLevel>,
    /// Where load passes a connection's limit, after all that the plan does against it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overloads: Vec<Overload>,
    /// What each site with a retail price uses itself. The set-points deliver this and the award.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_use: Vec<OwnUse>,
    /// The reserve that each resource keeps ready beside its set-points.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reserves: Vec<HeldReserve>,
    /// Where the fleet cannot back the reserve that was sold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reserve_shortfalls: Vec<ReserveShortfall>,
    /// When false, the plan keeps to every limit but may be far from the best.
    pub converged: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Allocation {
    pub resource_id: Id,
    pub unit_id: Token,
    pub mw: Series<Mw>,
}

/// A run of intervals that miss the award for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shortfall {
    pub first_interval: usize,
    pub last_interval: usize,
    pub from: Timestamp,
    pub until: Timestamp,
    pub mwh: Mwh,
    pub cause: ShortfallCause,
    /// The connection or the resource whose limit it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit_of: Option<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ShortfallCause {
    /// The fleet's power does not reach the award.
    Power,
    /// The power is there, but the stores are too empty or too full.
    StoredEnergy,
    /// The award is finer than the whole kW that set-points come in.
    Resolution,
    /// The intervals had begun when the plan was made.
    Past,
    /// A connection is at its limit.
    Connection,
    /// A store has used the day's cycles.
    Cycles,
    Ramp,
    /// A resource's least power, shortest run or rest, or longest call.
    Runs,
    /// A store is away on a trip, or must be ready for one.
    Trip,
    /// A site with a tariff covers its own load first, and does not buy in the market.
    OwnUse,
    /// The power or the energy is kept for reserve that was sold.
    Reserve,
    /// A site is rested, since it has no baseline.
    Baseline,
}

impl Plan {
    /// What is left for the market of the `gross` power in each interval.
    pub fn traded(&self, mut gross: Vec<Mw>) -> Vec<Mw> {
        for site in &self.own_use {
            gross.iter_mut().zip(&site.mw.values).for_each(|(mw, &used)| *mw -= used);
        }
        gross
    }
}

impl Shortfall {
    pub fn reason(&self, day: &MarketDay) -> Reason {
        let (first, last, mwh) = (self.first_interval, self.last_interval, self.mwh);
        let (from, until) = (day.label(first), day.label(last + 1));
        let id = self.limit_of.as_ref().map_or("", Id::as_str);
        match self.cause {
            ShortfallCause::Power => reason::short_of_power(from, until, first, last, mwh),
            ShortfallCause::StoredEnergy => reason::short_of_energy(from, until, first, last, mwh),
            ShortfallCause::Resolution => {
                reason::short_by_resolution(from, until, first, last, mwh)
            }
            ShortfallCause::Past => reason::short_in_the_past(from, until, first, last, mwh),
            ShortfallCause::Connection => {
                reason::short_by_connection(from, until, first, last, mwh, id)
            }
            ShortfallCause::Cycles => reason::short_by_cycles(from, until, first, last, mwh, id),
            ShortfallCause::Ramp => reason::short_by_ramp(from, until, first, last, mwh, id),
            ShortfallCause::Runs => reason::short_by_runs(from, until, first, last, mwh, id),
            ShortfallCause::Trip => reason::short_by_trip(from, until, first, last, mwh, id),
            ShortfallCause::Reserve => reason::short_by_reserve(from, until, first, last, mwh),
            ShortfallCause::OwnUse => reason::short_by_own_use(from, until, first, last, mwh, id),
            ShortfallCause::Baseline => {
                reason::short_by_baseline(from, until, first, last, mwh, id)
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MissedLevel {
    pub resource_id: Id,
    /// The level that it should have.
    pub final_mwh: Mwh,
    pub reached_mwh: Mwh,
    /// When it leaves on a trip. Without it, the level is that of the day's end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leaves_at: Option<Timestamp>,
}

/// A run of intervals in which a connection imports more than its limit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overload {
    pub connection_id: Id,
    pub first_interval: usize,
    pub last_interval: usize,
    /// The most by which it does.
    pub mw: Mw,
}
