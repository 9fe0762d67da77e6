//! The records of what reviews have taught.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;
use vppflow_domain::event::Standing;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mw, Mwh, Percent, Ratio};
use vppflow_plant::ByResource;

/// Orders reviews: by date, and the rehearsals of a date one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReviewKey {
    pub date: Date,
    pub rehearsal: u32,
}

impl ReviewKey {
    pub fn report_id(self) -> Id {
        Id::made_of(format_args!("rep-bid_backtest-{}-{}", self.date, self.rehearsal + 1))
    }

    pub fn of_report(id: &Id) -> Option<Self> {
        let (date, number) = id.as_str().strip_prefix("rep-bid_backtest-")?.rsplit_once('-')?;
        Some(Self {
            date: date.parse().ok()?,
            rehearsal: number.parse::<u32>().ok()?.checked_sub(1)?,
        })
    }
}

/// What later decisions need of a review.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    /// Where the pool's events stood when the day was first reviewed. A correction keeps it.
    pub since: u64,
    /// The latest `ReviewCompleted`, once there is one.
    pub event: Option<u64>,
    pub standing: Standing,
    pub deviation_pct: Option<Percent>,
    /// The pool's total, as it was given or summed.
    pub metered_mw: Vec<Mw>,
    /// Of each unit that was commanded, and reported or was metered.
    pub fulfilment: BTreeMap<Token, Ratio>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub by_resource: ByResource,
    /// The weight that the policy then gave to a day.
    pub alpha: Ratio,
    /// What it wrote to memory.
    pub topics: Vec<String>,
    pub foresight: Option<Foresight>,
}

impl Review {
    /// Of a resource that was commanded through that unit.
    pub fn fulfilment_of(&self, resource: &Id, unit: &Token) -> Option<Ratio> {
        self.by_resource
            .get(unit)
            .map_or(self.fulfilment.get(unit), |own| own.get(resource))
            .copied()
    }
}

/// What the best schedule would have earned. A correction keeps it unless the prices change,
/// since the fleet may be another by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Foresight {
    /// Of the day-ahead prices, and of any reserve that was held.
    pub prices: Digest,
    pub of_the_fleet: Money,
    /// Within each unit's potential, and outside a halt.
    pub of_its_potential: Money,
    /// The same, in the room that the day's reserve left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beside_reserve: Option<Money>,
}

/// How each commanded unit did on a reviewed day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UnitResults(pub Vec<UnitResult>);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UnitResult {
    pub unit_id: Token,
    /// In either direction.
    pub commanded_mwh: Mwh,
    /// `null` if it reported nothing.
    pub fulfilment: Option<Ratio>,
    /// Its part of the gap's `response`. `null` while the gap is.
    pub response_cost: Option<Money>,
}

/// The scores that a review started from, so that a correction need not go back further.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scoring(pub BTreeMap<Id, ScoreStep>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScoreStep {
    pub unit_id: Token,
    pub before: Ratio,
}

/// The reliability of each resource in the fleet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scores(pub BTreeMap<Id, Score>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Score {
    pub value: Ratio,
    /// Where the pool's events stood when a person last set it. Earlier reviews no longer move it.
    pub given_at: u64,
}

/// A lesson of one review.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    /// `response:<unit>`, `reporting:<unit>`, `capacity`, `metering` or `forecast`.
    pub topic: String,
    pub text: String,
    /// The part of the day's gap to perfect foresight that it stands for, where that is known.
    pub cost: Option<Money>,
    pub market_date: Date,
    pub report_id: Id,
}
