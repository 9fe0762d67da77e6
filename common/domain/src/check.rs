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
    /// The proposal's figure, where the check has one.
    pub value: Option<String>,
    /// What that figure was compared with.
    pub limit: Option<String>,
    /// The same as the check's entry in `reasons`, as codes with figures.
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

// The manual lists each with its doc comment: say whether it rejects or suspends, and what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckCode {
    /// Rejects a proposal that does not fit the day or the fleet, or misstates one of its own
    /// figures.
    Malformed,
    /// Rejects a bid or a plan that asks for more power than the resources have.
    PowerLimit,
    /// Rejects a plan that would leave a store too full or too empty.
    EnergyLimit,
    /// Rejects a plan that ends the day with a store below a `final_mwh` that it could reach. If a
    /// connection, a ramp or a limit on runs may be the cause, and the plan says that it misses the
    /// level, it is suspended instead.
    FinalLevel,
    /// The same as `final_level`, for a store that leaves on a trip with less than its `ready_mwh`.
    ReadyLevel,
    /// Rejects a plan that exceeds a store's `max_cycles_per_day`.
    CycleLimit,
    /// Rejects a plan that changes a set-point faster than `ramp_mw_per_minute`. It is suspended
    /// instead if a store or a connection may leave no way to finish a ramp that has already begun.
    RampLimit,
    /// Rejects a plan that breaks a resource's `min_run_mw`, `min_run_minutes`, `min_rest_minutes`
    /// or `max_call_minutes`. It is suspended instead if a store or a connection may leave no way
    /// to finish a run that has already begun.
    RunLimit,
    /// Rejects a plan that takes a connection past its export or import limit.
    ConnectionLimit,
    /// Rejects a plan that uses the power or the energy which reserve needs, or holds less of it than
    /// the fleet can, and a bid for more reserve than the fleet can hold. If a connection or a ramp
    /// may keep a store from its level, and the plan says so, it is suspended instead.
    ReserveLimit,
    /// Rejects a bid whose quantity or price is not a multiple of the market's step.
    OffStep,
    /// Rejects a bid with orders for a time that its auction does not deliver in.
    OutsideAuction,
    /// Suspends a bid for energy while the result of an earlier one for that day is unknown.
    AwardUnknown,
    /// Suspends a bid for reserve of which some is sold already for that day.
    AlreadySold,
    /// Rejects a bid with a price outside the market's limits.
    PriceLimit,
    /// Rejects a bid with more than `max_segments` in one direction of an interval.
    SegmentCount,
    /// Rejects a bid with a segment below `min_quantity_mw`.
    SegmentSize,
    /// Rejects a bid whose prices fall, in a market with `ascending_prices`.
    PriceOrder,
    /// Rejects a bid that buys at a price at which it also sells in the same interval.
    CrossedPrices,
    /// Suspends a bid that is empty while a PV resource has no forecast.
    NoPowerForecast,
    /// Suspends a plan that misses its award by more than `shortfall_tolerance_mwh`.
    Shortfall,
    /// Suspends a plan on which the optimiser did not converge. It is safe, but may be costly.
    NotConverged,
    /// Suspends a plan whose award names a bid other than the day's released one.
    OtherBid,
    /// Suspends a plan whose award is larger than the bid in some interval.
    AwardExceedsBid,
    /// Suspends a live pool's plan for a day that has an award but no released bid. Like
    /// `other_bid` and `award_exceeds_bid`, it does not hold up a re-plan once people have released
    /// a plan for that award.
    NoBid,
    /// Suspends a live pool's plan that gives work to a store whose level nobody has measured, and
    /// on whose `initial_mwh` no person has approved a plan yet.
    LevelUnmeasured,
    /// Suspends an agent's bid that has no evidence, in a pool with `policy.evidence`.
    EvidenceMissing,
    /// Suspends a bid whose trace does not support what the agent claims.
    EvidenceDiffers,
    /// Suspends a bid whose trace shows a run that is `blocked` or `exhausted`.
    EvidenceFallsShort,
    /// Suspends a bid whose trace has no end, or has calls and results that do not pair up, in a
    /// pool with `policy.evidence`.
    EvidenceIncomplete,
    /// Suspends a bid or a plan while the pool is halted.
    PoolHalted,
    /// Suspends a bid or a plan that no envelope covers.
    NoEnvelope,
    /// Suspends a bid or a plan whose envelope is suspended.
    EnvelopeSuspended,
    /// Suspends a bid or a plan whose envelope is past its `valid_until`, and a plan whose day ends
    /// after that time.
    EnvelopeLapsed,
    /// Suspends a bid or a plan that exceeds the envelope's `max_total_mw`.
    MaxTotalMw,
    /// Suspends a bid or a plan that exceeds the envelope's `max_energy_mwh`.
    MaxEnergyMwh,
    /// Suspends a bid or a plan that exceeds the envelope's `max_cost`.
    MaxCost,
    /// Suspends a bid that exceeds the envelope's `price_deviation_pct`, or has no forecast to be
    /// compared with.
    PriceDeviationPct,
    /// Suspends a change that gives an envelope more autonomy or a person more power. Only people
    /// can approve it.
    ApprovalRequired,
}

spelt_as_in_json!(CheckCode);
