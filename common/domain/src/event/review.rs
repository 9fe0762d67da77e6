//! What the review of a day finds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::{Id, Token};
use crate::reason::{self, Reason};
use crate::spelt_as_in_json;
use crate::time::Date;
use crate::units::{Money, Mwh, Percent, Ratio};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewCompleted {
    pub market_date: Date,
    /// Σ|metered − activated − awarded| ÷ Σ|awarded|, where all auctions and trades count as awarded.
    /// `null` when nothing was.
    pub deviation_pct: Option<Percent>,
    pub standing: Standing,
    /// Whether it replaces an earlier review of the day.
    pub corrected: bool,
    pub findings: Vec<Finding>,
    /// `null` until the day is settled and all its day-ahead prices are known.
    pub gap: Option<Gap>,
    pub updated_profiles: Vec<ProfileUpdate>,
    /// How many entries it wrote to the `memory` view.
    pub memory_entries: usize,
    pub report_id: Id,
    pub llm_used: bool,
    pub envelope_requests: Vec<RequestRef>,
}

/// Why a day earned less than it could have. The causes add up to `perfect_foresight` less
/// `earned`, and one that is negative worked in the pool's favour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    /// The most that the fleet could have earned with its contracts and in the day-ahead auction,
    /// knowing its prices.
    pub perfect_foresight: Money,
    /// The settlement and the income from reserve, less the resources' costs of what they delivered.
    pub earned: Money,
    /// Lost by a position other than the best for the prices that came.
    pub forecast: Money,
    /// Lost by power that could not be counted on, and by commands that fell short of the award.
    pub capacity: Money,
    /// Lost by delivering other than what was commanded.
    pub response: Money,
    /// On a day with reserve: what its room kept the fleet from earning day-ahead, less what its
    /// capacity and its activations earned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reserve: Option<Money>,
    /// On a day with intraday awards or trades: what they lost against the day-ahead position alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intraday: Option<Money>,
}

/// How a day counts toward a streak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Standing {
    Compliant,
    Deviating,
    /// Nothing was awarded, so the day neither adds to a streak nor ends one.
    Idle,
}

spelt_as_in_json!(Standing);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    #[serde(flatten)]
    pub detail: FindingDetail,
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FindingDetail {
    /// A unit under-delivered.
    Response { unit_id: Token, fulfilment: Ratio },
    /// What was commanded fell short of the award.
    Capacity { shortfall_mwh: Mwh, shortfall_pct: Percent },
    /// The meter and the units' reports disagree.
    Metering { difference_mwh: Mwh, difference_pct: Percent },
    /// The p50 forecast missed by more than a quarter of the mean absolute price.
    Forecast { error_pct: Percent },
    /// A commanded unit reported nothing.
    MissingReport { unit_id: Token },
}

impl FindingDetail {
    pub fn reason(&self) -> Reason {
        match self {
            Self::Response { unit_id, fulfilment } => {
                reason::under_delivered(unit_id, fulfilment.in_percent().rounded_to(1))
            }
            Self::Capacity { shortfall_mwh, .. } => reason::commanded_too_little(shortfall_mwh),
            Self::Metering { difference_mwh, .. } => {
                reason::meter_and_reports_apart(difference_mwh)
            }
            Self::Forecast { error_pct } => reason::forecast_missed(error_pct.rounded_to(1)),
            Self::MissingReport { unit_id } => reason::reported_nothing(unit_id),
        }
    }
}

impl From<FindingDetail> for Finding {
    fn from(detail: FindingDetail) -> Self {
        Self { summary: detail.reason().to_string(), detail }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProfileUpdate {
    pub resource_id: Id,
    pub unit_id: Token,
    pub previous_score: Ratio,
    pub reliability_score: Ratio,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceProfileUpdated {
    pub market_date: Date,
    pub profiles: Vec<ProfileUpdate>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RequestRef {
    /// The proposal.
    pub id: Id,
    pub envelope_id: Id,
}
