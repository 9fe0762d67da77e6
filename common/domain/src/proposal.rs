//! A proposal is a bid, a dispatch plan, or a change to an envelope or to the pool's settings.

mod plan;
mod pool_change;
mod status;
mod unit_change;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Value, json};

pub use plan::{Allocation, MissedLevel, Overload, Plan, Shortfall, ShortfallCause};
pub use pool_change::{ChangedSetting, PoolChange, Recovery};
pub use status::{CastVote, ProposalStatus};
pub use unit_change::UnitChange;

use crate::check::Check;
use crate::digest::Digest;
use crate::envelope::Envelope;
use crate::evidence::Audit;
use crate::id::Id;
use crate::input::Verdict;
use crate::product::Product;
pub use crate::proposal_kind::{ProposalType, Timescale};
use crate::reserve::ReserveBlock;
use crate::segment::Segment;
use crate::spelt_as_in_json;
use crate::time::Date;
use crate::units::{CapacityPrice, Mwh, Percent};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub id: Id,
    #[serde(rename = "type")]
    pub proposal_type: ProposalType,
    /// `null` for a change.
    pub timescale: Option<Timescale>,
    /// `null` for a change.
    pub market_date: Option<Date>,
    /// Of the canonical JSON of `pool`, `id`, `type`, `market_date` and `payload`.
    pub digest: Digest,
    pub payload: Payload,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Payload {
    Plan(Plan),
    Bid(Bid),
    EnvelopeChange(Box<EnvelopeChange>),
    PoolChange(Box<PoolChange>),
}

// Derived, an untagged enum would first copy the long lists, value by value, into a tree of its own.
impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Fields {
            allocations: Option<Vec<Allocation>>,
            segments: Option<Vec<Vec<Segment>>>,
            #[serde(flatten)]
            rest: Value,
        }
        let Fields { allocations, segments, mut rest } = Fields::deserialize(from)?;
        let payload = if let Some(allocations) = allocations {
            rest["allocations"] = json!([]);
            Plan::deserialize(rest).map(|plan| Self::Plan(Plan { allocations, ..plan }))
        } else if let Some(segments) = segments {
            rest["segments"] = json!([]);
            Bid::deserialize(rest).map(|bid| Self::Bid(Bid { segments, ..bid }))
        } else if rest.get("settings").is_some() {
            Box::deserialize(rest).map(Self::PoolChange)
        } else {
            Box::deserialize(rest).map(Self::EnvelopeChange)
        };
        payload.map_err(de::Error::custom)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "BidPayload")]
pub struct Bid {
    /// Left out, it is `DAY_AHEAD`.
    #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
    pub product: Product,
    /// The segments of each interval. A bid for reserve has none.
    pub segments: Vec<Vec<Segment>>,
    /// The offers of a bid for reserve.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<ReserveBlock>,
    /// The median of the pool's forecast of each block's marginal price, in the product's unit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected_prices: Vec<CapacityPrice>,
    /// The day's absolute energy, if all of it clears.
    pub energy_mwh: Mwh,
    /// The trader or agent whose own bid it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Id>,
    /// The audit of the trace that came with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Box<Audit>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EnvelopeChangePayload")]
pub struct EnvelopeChange {
    pub action: EnvelopeAction,
    /// The envelope as it would be.
    pub envelope: Envelope,
    /// As it was when this was asked for. `null` for a new envelope.
    pub previous: Option<Envelope>,
    pub evidence: RequestEvidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EnvelopeAction {
    Widen,
    Reinstate,
    /// A person sent the envelope, and it needs more approvals.
    Amend,
}

/// What speaks for a request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RequestEvidence {
    /// Reviewed days in a row that went the same way, oldest first.
    pub days: Vec<StreakDay>,
    /// Of the proposals that the envelope's present bounds held up, those that the wider ones
    /// would have released unattended, oldest first.
    pub would_release: Vec<HeldProposal>,
    /// How many others they held up, which would still have waited for a person.
    pub would_still_wait: usize,
}

/// A proposal that an envelope's bounds sent to the inbox.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HeldProposal {
    pub proposal_id: Id,
    pub market_date: Date,
    /// The bounds that it passed.
    pub checks: Vec<Check>,
    /// What people decided; `null` if they have not.
    pub decision: Option<Verdict>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StreakDay {
    pub market_date: Date,
    pub deviation_pct: Percent,
    pub report_id: Id,
}

spelt_as_in_json!(EnvelopeAction);

impl Bid {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.segments.iter().all(Vec::is_empty)
    }
}

impl Proposal {
    /// Names and digests a payload. `seq` is that of the event that will announce it.
    pub fn new(pool: &str, seq: u64, day: Option<(Date, Timescale)>, payload: Payload) -> Self {
        #[derive(Serialize)]
        struct Digested<'a> {
            pool: &'a str,
            id: &'a Id,
            #[serde(rename = "type")]
            proposal_type: ProposalType,
            market_date: Option<Date>,
            payload: &'a Payload,
        }
        let (market_date, timescale) = day.unzip();
        let (proposal_type, prefix) = match payload {
            Payload::Bid(_) => (ProposalType::Bid, "bid"),
            Payload::Plan(_) => (ProposalType::DispatchPlan, "plan"),
            Payload::EnvelopeChange(_) => (ProposalType::EnvelopeChange, "request"),
            Payload::PoolChange(_) => (ProposalType::PoolChange, "request"),
        };
        let id = match market_date {
            Some(date) => Id::made_of(format_args!("{prefix}-{date}-{seq}")),
            None => Id::made_of(format_args!("{prefix}-{seq}")),
        };
        let digested = Digested { pool, id: &id, proposal_type, market_date, payload: &payload };
        let digest = Digest::of_json(&digested);
        Self { id, proposal_type, timescale, market_date, digest, payload }
    }

    /// Whether its digest is that of what it says.
    pub fn is_intact(&self, pool: &str) -> bool {
        let seq = self.id.as_str().rsplit('-').next().and_then(|seq| seq.parse().ok());
        let day = self.market_date.zip(self.timescale);
        seq.is_some_and(|seq| Self::new(pool, seq, day, self.payload.clone()) == *self)
    }

    pub fn reference(&self) -> ProposalRef {
        ProposalRef {
            proposal_id: self.id.clone(),
            proposal_type: self.proposal_type,
            digest: self.digest,
        }
    }

    pub fn bid(&self) -> Option<&Bid> {
        if let Payload::Bid(bid) = &self.payload { Some(bid) } else { None }
    }

    /// That of a bid. For anything else it is `DAY_AHEAD`.
    pub fn product(&self) -> Product {
        self.bid().map(|bid| bid.product.clone()).unwrap_or_default()
    }

    pub fn plan(&self) -> Option<&Plan> {
        if let Payload::Plan(plan) = &self.payload { Some(plan) } else { None }
    }

    pub fn envelope_change(&self) -> Option<&EnvelopeChange> {
        if let Payload::EnvelopeChange(change) = &self.payload { Some(change) } else { None }
    }

    pub fn pool_change(&self) -> Option<&PoolChange> {
        if let Payload::PoolChange(change) = &self.payload { Some(change) } else { None }
    }
}

/// How later events name a proposal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalRef {
    pub proposal_id: Id,
    #[serde(rename = "type")]
    pub proposal_type: ProposalType,
    pub digest: Digest,
}
