//! Alerts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reason::Reason;
use crate::spelt_as_in_json;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Alert {
    pub code: AlertCode,
    /// Unique across pools, and the same when the alert resolves.
    pub key: String,
    pub severity: Severity,
    pub state: AlertState,
    pub summary: String,
    /// What `summary` says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_codes: Vec<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertCode {
    ProposalSuspended,
    ProposalRejected,
    ProposalExpired,
    Shortfall,
    CommandRefused,
    BidMissing,
    AwardMissing,
    ReceiptMissing,
    MeteringMissing,
    SettlementMissing,
    PriceOutOfRange,
    ReadingDoubtful,
    EnvelopeSuspended,
    PoolHalted,
    InputRejected,
    DeliveryOff,
    PermitOutlastsEnvelope,
    QuorumLost,
    QuorumRecovery,
    ClockAhead,
    StoreNotReady,
    ConnectionOverloaded,
    EfficiencyMissing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AlertState {
    Firing,
    Resolved,
}

spelt_as_in_json!(AlertCode, Severity, AlertState);
