//! A pool's standing settings: its market, its policy and its people.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::baseline::BaselinePolicy;
use crate::evidence::Requirements;
use crate::id::{Id, Token};
use crate::market::Market;
use crate::owner_terms::{OwnerTerms, ShareBasis};
use crate::product::Product;
use crate::spelt_as_in_json;
use crate::units::{Mwh, Percent, Ratio};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub revision: u32,
    pub mode: Mode,
    pub market: Market,
    pub policy: Policy,
    pub people: Vec<Person>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Mode {
    /// Plans go to the built-in gateway, and an input's time is its `received_at`.
    Simulation,
    /// Plans go to real gateways.
    Live,
}

/// How autonomy shrinks and grows, and what a plan may miss.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// A day deviates if it misses its award by more than this. Findings use it too.
    pub deviation_threshold_pct: Percent,
    /// Deviating days in a row that suspend every envelope.
    pub suspend_after_deviations: usize,
    /// Compliant days in a row after which the pool asks for a wider envelope.
    pub widen_after_compliant_days: usize,
    /// What a widening multiplies each bound by.
    pub widen_factor: Ratio,
    /// Compliant days in a row after which the pool asks to reinstate a suspended envelope.
    pub reinstate_after_compliant_days: usize,
    /// The weight of one day's fulfilment in a reliability score.
    pub reliability_alpha: Ratio,
    /// How many of the latest reviews a unit's potential is based on.
    pub potential_window_days: usize,
    /// The shortfall that a plan may have and still be released unattended.
    pub shortfall_tolerance_mwh: Mwh,
    /// How many different people an approval takes.
    pub approvals_required: usize,
    /// The part that the aggregator keeps of what each resource earns in a month.
    pub aggregator_share_pct: Percent,
    /// What that is a part of. Left out, it is `INCOME`.
    #[serde(skip_serializing_if = "ShareBasis::is_default")]
    pub aggregator_share_of: ShareBasis,
    /// The terms of single owners, by the name in their resources' `owner`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub owner_terms: BTreeMap<String, OwnerTerms>,
    /// Which days the baseline of a flexible load is the mean of.
    pub baseline: BaselinePolicy,
    /// Whether a live pool asks for each day's bid by itself, at the market's `bid_time`.
    pub auto_bid: bool,
    /// The products that it bids for beside `DAY_AHEAD`. Left out, those that its envelopes name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub products: Option<BTreeSet<Product>>,
    /// How long a live pool waits for a unit to answer its command.
    pub receipt_timeout_seconds: u32,
    /// Whether the stack traces that gateways send are published.
    pub keep_stack_traces: bool,
    /// What the trace that comes with an agent's bid must show. Left out, an agent needs none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Requirements>,
    /// What counts as noise, and as silence, in what the plant says.
    #[serde(skip_serializing_if = "TelemetryPolicy::is_default")]
    pub telemetry: TelemetryPolicy,
    /// The units that each gateway may speak for, by its NATS user's name without `@POOL`. Left out,
    /// a unit belongs to the first user that speaks for it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gateways: BTreeMap<Token, BTreeSet<Token>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TelemetryPolicy {
    /// An interval is off its set-point if it misses it by more than this, and by more than 5% of
    /// the rating.
    pub power_band_pct: Percent,
    /// A store's level is corrected once it is off by more than this share of its capacity.
    pub level_band_pct: Percent,
    /// The least time from one re-plan for the plant's sake to the next. A fault does not wait.
    pub replan_seconds: u32,
    /// How long a device must be well before its alert resolves.
    pub steady_minutes: u32,
    /// A unit that has sent telemetry is silent after so many intervals and 5 minutes without any.
    pub silent_after_intervals: u32,
}

impl Default for TelemetryPolicy {
    fn default() -> Self {
        Self {
            power_band_pct: Percent::whole(15),
            level_band_pct: Percent::whole(3),
            replan_seconds: 300,
            steady_minutes: 30,
            silent_after_intervals: 2,
        }
    }
}

impl TelemetryPolicy {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            deviation_threshold_pct: Percent::whole(10),
            suspend_after_deviations: 3,
            widen_after_compliant_days: 20,
            widen_factor: Ratio::new(Decimal::new(12, 1)),
            reinstate_after_compliant_days: 5,
            reliability_alpha: Ratio::new(Decimal::new(2, 1)),
            potential_window_days: 5,
            shortfall_tolerance_mwh: Mwh::ZERO,
            approvals_required: 1,
            aggregator_share_pct: Percent::ZERO,
            aggregator_share_of: ShareBasis::default(),
            owner_terms: BTreeMap::new(),
            baseline: BaselinePolicy::default(),
            auto_bid: true,
            products: None,
            receipt_timeout_seconds: 120,
            keep_stack_traces: false,
            evidence: None,
            telemetry: TelemetryPolicy::default(),
            gateways: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Person {
    pub id: Id,
    pub kind: PersonKind,
    /// A `HUMAN` with `ops-lead` decides proposals and envelopes, one with `admin` signs a live
    /// pool's settings and resources, and one with `finance` books adjustments and closes months.
    /// One with `trader` may sign awards, prices and requests for a bid.
    #[serde(default)]
    pub roles: Vec<Id>,
    /// The NATS user nkey that the person signs with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_key: Option<Id>,
}

/// A person, and the key that they sign with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct PersonKey {
    pub id: Id,
    pub public_key: Id,
}

impl PersonKey {
    /// Whose that public key is.
    pub fn owner<'a>(keys: &'a [Self], public_key: &str) -> Option<&'a Id> {
        keys.iter().find(|key| key.public_key.as_str() == public_key).map(|key| &key.id)
    }
}

impl Person {
    /// The role that decides proposals and envelopes.
    pub const DECIDER: &str = "ops-lead";
    /// The role that changes a live pool's settings and resources.
    pub const ADMIN: &str = "admin";
    /// The role that books adjustments and closes months.
    pub const BOOKKEEPER: &str = "finance";
    /// The role that signs awards, prices and requests for a bid.
    pub const TRADER: &str = "trader";

    pub fn key(&self) -> Option<PersonKey> {
        Some(PersonKey { id: self.id.clone(), public_key: self.public_key.clone()? })
    }

    /// A role counts only in a human's hands.
    pub fn acts_as(&self, role: &str) -> bool {
        self.kind == PersonKind::Human && self.roles.iter().any(|held| held.as_str() == role)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PersonKind {
    Human,
    Agent,
}

spelt_as_in_json!(Mode);

impl Settings {
    pub fn is_live(&self) -> bool {
        self.mode == Mode::Live
    }

    pub fn person(&self, id: &Id) -> Option<&Person> {
        self.people.iter().find(|person| person.id == *id)
    }

    /// Those who can approve and halt in a live pool: they hold the role, and have a key.
    pub fn approvers(&self) -> Vec<PersonKey> {
        let deciders = self.people.iter().filter(|person| person.acts_as(Person::DECIDER));
        deciders.filter_map(Person::key).collect()
    }
}
