//! A check that a proposal did not pass.

use std::fmt::Display;

use vppflow_domain::event::{Check, CheckCode, Stage};
use vppflow_domain::reason::{Reason, in_english};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    pub check: Check,
}

impl Objection {
    pub fn new(code: CheckCode, reason: Reason) -> Self {
        let (stage, reason_codes) = (stage_of(code), vec![reason]);
        Self { check: Check { stage, code, value: None, limit: None, reason_codes } }
    }

    pub fn in_english(&self) -> String {
        in_english(&self.check.reason_codes)
    }

    /// Adds the figure that was found, and the one that it was held against.
    pub fn figures(mut self, value: impl Display, limit: impl Display) -> Self {
        self.check.value = Some(value.to_string());
        self.check.limit = Some(limit.to_string());
        self
    }
}

const fn stage_of(code: CheckCode) -> Stage {
    use CheckCode::*;
    match code {
        Malformed | PowerLimit | PriceLimit | SegmentCount | SegmentSize | PriceOrder
        | CrossedPrices | NoPowerForecast | RampLimit | RunLimit | OffStep | OutsideAuction => {
            Stage::RuleCheck
        }
        EnergyLimit | FinalLevel | ReadyLevel | CycleLimit | ConnectionLimit | Shortfall
        | NotConverged | OtherBid | AwardExceedsBid | NoBid | LevelUnmeasured | ReserveLimit
        | AwardUnknown | AlreadySold => Stage::PowerBalance,
        EvidenceMissing | EvidenceDiffers | EvidenceFallsShort | EvidenceIncomplete => {
            Stage::Evidence
        }
        PoolHalted | NoEnvelope | EnvelopeSuspended | EnvelopeLapsed | MaxTotalMw | MaxCost
        | MaxEnergyMwh | PriceDeviationPct | ApprovalRequired => Stage::EnvelopeGate,
    }
}
