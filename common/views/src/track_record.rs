//! How resources and envelopes have fared in the latest reviews.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::Standing;
use vppflow_domain::proposal::EnvelopeAction;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::Ratio;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reliability {
    /// With its current `reliability_score`.
    pub resource: Resource,
    /// Those of the pool's latest 30 reviews that scored it, oldest first.
    pub days: Vec<ScoredDay>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScoredDay {
    pub market_date: Date,
    /// The score that the review started from.
    pub previous_score: Ratio,
    /// That of the resource's unit.
    pub fulfilment: Ratio,
}

/// The streak that counts for an envelope.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EnvelopeStreak {
    pub envelope: Envelope,
    /// `null` while no day counts.
    pub standing: Option<Standing>,
    /// How long it is, up to `needed`.
    pub days: usize,
    /// The length at which it suspends the envelope, or asks to widen or reinstate it.
    pub needed: usize,
    /// What compliant days ask for. `null` if the envelope has ended, or has no bound to widen.
    pub request: Option<EnvelopeAction>,
}
