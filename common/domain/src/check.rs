//! The checks of the safety chain.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reason::Reason;
use crate::spelt_as_in_json;

/// A check that a proposal did not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub stage: Stage,
    pub code: CheckCode,
    pub value: Option<String>,
    pub limit: Option<String>,
    /// What the check's entry in `reasons` says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_codes: Vec<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    RuleCheck,
    PowerBalance,
    Evidence,
    EnvelopeGate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckCode {
    /// The payload does not fit the day or the fleet, or misstates one of its own figures.
    Malformed,
    PowerLimit,
    EnergyLimit,
    FinalLevel,
    /// A store would leave on a trip with less than its `ready_mwh`.
    ReadyLevel,
    CycleLimit,
    RampLimit,
    /// The least power or length of a run, the shortest rest, or the longest call.
    RunLimit,
    ConnectionLimit,
    PriceLimit,
    SegmentCount,
    SegmentSize,
    /// The market wants the segments of each direction by rising price.
    PriceOrder,
    /// An interval buys at a price at which it also sells.
    CrossedPrices,
    Shortfall,
    NotConverged,
    /// The award names a bid other than the day's released one.
    OtherBid,
    AwardExceedsBid,
    /// A live pool was awarded a day for which it released no bid.
    NoBid,
    /// An agent's bid has no evidence, and the policy requires it.
    EvidenceMissing,
    /// The evidence does not bear out its claim.
    EvidenceDiffers,
    /// The evidence shows a run that is blocked or exhausted.
    EvidenceFallsShort,
    /// The evidence has no end, or its tool calls and results do not pair up.
    EvidenceIncomplete,
    PoolHalted,
    NoEnvelope,
    EnvelopeSuspended,
    /// The envelope is past its `valid_until`, or will be before the plan's day ends.
    EnvelopeLapsed,
    MaxTotalMw,
    MaxEnergyMwh,
    MaxCost,
    PriceDeviationPct,
    /// Autonomy, and anyone's power, grows only by people.
    ApprovalRequired,
}

spelt_as_in_json!(CheckCode);
