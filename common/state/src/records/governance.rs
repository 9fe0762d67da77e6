//! The records of who may do what, what was proposed, and what went wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vppflow_domain::digest::Digest;
use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::{Acknowledged, Alert, Authority, PoolControlled};
use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::{CastVote, ProposalRef, ProposalStatus, ProposalType, Timescale};
use vppflow_domain::settings::PersonKey;
use vppflow_domain::time::{Date, Timestamp};

/// What every decision reads and writes. It stays small however old the pool is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    /// The `seq` of the latest event.
    pub seq: u64,
    /// The time of the latest input that had one.
    pub time: Option<Timestamp>,
    /// The hash of the latest decision.
    pub chain: Digest,
    /// The envelopes that hold a scope: all but the revoked.
    pub envelopes: BTreeSet<Id>,
    /// The proposals that wait for a person.
    pub inbox: BTreeSet<u64>,
    /// The latest days that are awarded and not reviewed.
    pub open_days: BTreeSet<Date>,
    pub halt: Option<PoolControlled>,
    /// Deadlines up to this time have acted.
    pub ticked: Option<Timestamp>,
    /// A live pool's next deadline.
    pub alarm: Option<Arc<Alarm>>,
    /// The days whose commands lack receipts, and until when those are waited for.
    pub awaiting: BTreeMap<Date, Timestamp>,
    pub firing_alerts: u64,
    /// How many reviews there are. A correction adds none.
    pub reviews: usize,
    /// The `seq` of the latest `SituationForecast`.
    pub last_forecast: Option<u64>,
    /// The `seq` of the latest `ResourceProfileUpdated`.
    pub last_profiles: Option<u64>,
    /// The edition of the rules that decides. Release 0.1.0 recorded none.
    pub rules: Option<u32>,
    /// When the first of the plant's timers falls due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_timer: Option<Timestamp>,
    /// Until then, only a fault has the pool plan again for the plant's sake.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_correction: Option<Timestamp>,
}

/// The keys that gateways were last told to take a halt from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HaltKeys(pub Vec<PersonKey>);

/// The approvers whom one person removed since a quorum last changed the pool's settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RemovedApprovers(pub Vec<PersonKey>);

/// An input for the workers to publish once the stream's clock has passed `at`, and again each
/// second until the pool sets another alarm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alarm {
    pub at: Timestamp,
    pub kind: Kind,
    pub body: String,
    /// The auction that a `bid_request` is for, unless that is the next day's day-ahead one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auction: Option<(Date, Product)>,
}

/// The digest of what was accepted under a kind and id.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct UsedName(pub Digest);

/// Leads from the `seq` of an event to that of the latest narration of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Narrated(pub u64);

/// Marks the event that rejected an input.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RejectionLine;

/// An alert as it stands, under the `seq` of the event that raised it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlertLine {
    pub alert: Alert,
    pub raised_at: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acknowledged: Option<Acknowledged>,
}

/// Leads from the key of an alert that is firing to its line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Firing(pub u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EnvelopeState {
    pub envelope: Envelope,
    /// The event that gave it its status.
    pub seq: u64,
    /// Only days first reviewed after this event count toward its streaks.
    pub counted_from: u64,
}

/// Where a proposal stands, under the `seq` of the event that holds its payload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProposalState {
    pub seq: u64,
    pub reference: ProposalRef,
    pub timescale: Option<Timescale>,
    pub market_date: Option<Date>,
    /// A bid's.
    #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
    pub product: Product,
    /// The envelope that it would change.
    pub envelope_id: Option<Id>,
    pub status: ProposalStatus,
    /// The event that suspended it.
    pub suspension: Option<u64>,
    pub expires_at: Option<Timestamp>,
    pub votes: Vec<CastVote>,
    /// Set once it has been released.
    pub authority: Option<Authority>,
    /// The event that confirmed a plan, or said that it had failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<u64>,
    /// Set once it has been suspended, unless release 0.1.0 did that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait: Option<Wait>,
}

/// How far the reminders of a waiting proposal have come. A plan takes over that of the one it replaces.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    /// The subject of its alert: the first proposal that waited.
    pub first: Id,
    /// When waiting begins to cost, if it ever does.
    pub due: Option<Timestamp>,
    /// How many of the times for a reminder have passed.
    pub passed: usize,
}

impl ProposalState {
    /// Its day, if it is a dispatch plan.
    pub fn planned_day(&self) -> Option<Date> {
        self.market_date.filter(|_| self.reference.proposal_type == ProposalType::DispatchPlan)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ProposalById(pub u64);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ProposalByDigest(pub u64);

/// The tool whose `inputs.trace` is the canonical text of a bid's evidence.
pub const EVIDENCE_AUDIT: &str = "evidence-audit";

/// The tool calls that made a proposal, in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lineage(pub Vec<ToolCall>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: String,
    pub inputs: Value,
    pub outputs: ToolOutputs,
}

/// What a tool returned. What was published is kept once, in its event.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolOutputs {
    /// The data of the event with this `seq`.
    Event(u64),
    /// The payload of the proposal.
    Payload,
    Unpublished(Value),
}
