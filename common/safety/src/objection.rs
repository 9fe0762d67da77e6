//! A check that a proposal did not pass.

use std::fmt::Display;

use vppflow_domain::event::{Check, CheckCode, Stage};

/// A failed check, and the sentence that explains it to a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    pub check: Check,
    pub reason: String,
}

impl Objection {
    pub fn new(code: CheckCode, reason: impl Into<String>) -> Self {
        let check = Check { stage: stage_of(code), code, value: None, limit: None };
        Self { check, reason: reason.into() }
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
        | CrossedPrices => Stage::RuleCheck,
        EnergyLimit | FinalLevel | Shortfall | NotConverged | OtherBid | AwardExceedsBid
        | NoBid => Stage::PowerBalance,
        EvidenceMissing | EvidenceDiffers | EvidenceFallsShort | EvidenceIncomplete => {
            Stage::Evidence
        }
        PoolHalted | NoEnvelope | EnvelopeSuspended | EnvelopeLapsed | MaxTotalMw | MaxCost
        | MaxEnergyMwh | PriceDeviationPct | ApprovalRequired => Stage::EnvelopeGate,
    }
}
