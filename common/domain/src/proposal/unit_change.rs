//! What a plan changes for one unit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Token;
use crate::time::Timestamp;
use crate::units::{Mw, Mwh};

/// How a unit's work differs from the plan in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnitChange {
    pub unit_id: Token,
    /// When the first change takes effect.
    pub from: Timestamp,
    /// When the last one ends.
    pub until: Timestamp,
    /// Its deliveries plus its absorptions between those times, without this plan.
    pub before_mwh: Mwh,
    /// The same, with it.
    pub after_mwh: Mwh,
    /// The largest change of its set-point: negative if it delivers less, or absorbs more. It is
    /// zero if work only moves between the unit's own resources.
    pub largest_mw: Mw,
    /// Its set-point in each interval of the day, without this plan.
    pub before_mw: Vec<Mw>,
    /// The same, with it.
    pub after_mw: Vec<Mw>,
}
