//! Alerts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::reason::{self, Reason};
use crate::spelt_as_in_json;
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Alert {
    pub code: AlertCode,
    /// Unique across pools, and the same when the alert resolves.
    pub key: String,
    pub severity: Severity,
    pub state: AlertState,
    pub summary: String,
    /// The same as `summary`, as codes with figures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_codes: Vec<Reason>,
    /// Which reminder of a waiting proposal this is, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reminder: Option<u8>,
}

impl Alert {
    /// The proposal that a `proposal_suspended` is about. Its key may name an earlier one, since a
    /// plan that replaces a waiting plan takes over its alert.
    pub fn waiting_proposal(&self) -> Option<&str> {
        let in_the_key = || self.key.splitn(3, '/').nth(2);
        (self.code == AlertCode::ProposalSuspended)
            .then(|| reason::waiting_proposal(&self.reason_codes).or_else(in_the_key))?
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AlertAcknowledged {
    #[serde(flatten)]
    pub alert: Alert,
    pub by: Id,
    pub note: Option<String>,
}

/// Who is dealing with an alert.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Acknowledged {
    pub by: Id,
    pub note: Option<String>,
    pub at: Option<Timestamp>,
}

// The manual lists each with its doc comment: give the severity, the cause, and what resolves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertCode {
    /// A proposal waits in the inbox. It is raised again as its deadline nears. A bid or a plan is a
    /// warning, and critical from an hour before. A request is info, and a warning from three days
    /// before. Resolves when it leaves the inbox, unless another plan waits in its place.
    ProposalSuspended,
    /// Critical. The safety chain rejected a proposal. Resolves when another one for that day is
    /// released.
    ProposalRejected,
    /// Nobody decided a proposal in time. A warning, or info for a request. Resolves when another
    /// one for that day or envelope is released.
    ProposalExpired,
    /// Critical. The day misses its award by more than the policy tolerates, because the plan is
    /// short, was approved late, or was refused by units. Resolves when that is no longer so, or
    /// when the day is reviewed.
    Shortfall,
    /// Critical. A unit refused a command, and is taken out of that day. Resolves when it accepts the
    /// day's latest command or, if it has refused again, once it has been back for `steady_minutes`.
    /// Also resolves when the day is reviewed.
    CommandRefused,
    /// Critical. Bidding closed with no released bid. Resolves when an award comes, or when the day
    /// begins.
    BidMissing,
    /// Critical. A day with a bid has no award at `award_time`. Resolves when the award comes, or
    /// when the day is reviewed.
    AwardMissing,
    /// Critical. A unit did not answer a command, a cut or a halt in time, or its gateway cannot
    /// reach it. Resolves when it answers the day's latest command, or when the day is reviewed.
    ReceiptMissing,
    /// Warning. An awarded day has no metering at `metering_time`, or its readings are too few to
    /// make a total. Resolves when the day is reviewed.
    MeteringMissing,
    /// Warning. A metered day is still not settled 7 days after its `metering_time`. Resolves when
    /// it is settled.
    SettlementMissing,
    /// Warning. A price is outside the market's clearing limits. Resolves when the next prices are
    /// inside them.
    PriceOutOfRange,
    /// Warning. The pool or a resource is metered at 10 times its rating, or the pool's total
    /// differs from the sum of its resources by more than the policy's threshold. Resolves when the
    /// day is corrected.
    ReadingDoubtful,
    /// Critical. An envelope was suspended. Resolves when it is reinstated or revoked.
    EnvelopeSuspended,
    /// Critical. A person halted the pool. Resolves when a person resumes it.
    PoolHalted,
    /// Warning. A person halted a unit by name. Resolves when a person resumes it by name.
    UnitHalted,
    /// An input was rejected. A warning, or critical for an `internal_error`. Resolves when an
    /// input of the same kind and id is accepted. For a `decision`, a `control`, an
    /// `acknowledgement`, a `telemetry`, an upload from the console or an input with no id, any
    /// accepted input of that kind resolves it.
    InputRejected,
    /// Critical, or a warning if the sun explains it. A unit missed its set-point by more than the
    /// dead band, or reports power while it or the pool was halted. Resolves when the report is corrected,
    /// or when the day is reviewed. Unless it worked against its command or in a halt, it also
    /// resolves when it has kept to its set-points for `steady_minutes`.
    DeliveryOff,
    /// Critical. A resource reports a fault, and is taken out. Resolves when it has been back for
    /// `steady_minutes`, or is retired.
    ResourceFault,
    /// Critical. A unit's telemetry has stopped, though its gateway's has not. Resolves with its next
    /// reading, or after 7 days.
    UnitSilent,
    /// Critical. A gateway's telemetry has stopped. Resolves with its next one, or after 7 days.
    GatewaySilent,
    /// Warning. A reading was impossible, or was of a resource that is not the sender's, and was
    /// dropped. Resolves when there has been no other for `steady_minutes` and an interval.
    ReadingDropped,
    /// Critical. The envelope that released today's plan was revoked or narrowed, and today's
    /// permits still hold. Resolves when the day ends, another plan is released, or the pool is
    /// halted.
    PermitOutlastsEnvelope,
    /// Critical. A live pool has fewer approvers than `approvals_required`. Resolves when it has
    /// enough.
    QuorumLost,
    /// Critical. A change to the pool is about to take effect without a quorum. It fires each day,
    /// and also once for each person who can veto the change, with their id at the end of its
    /// `key`. Resolves when the change leaves the inbox.
    QuorumRecovery,
    /// Critical. A live pool's time is more than 5 minutes ahead of the server's. Any freshly
    /// signed input sets the pool's time back, which resolves it.
    ClockAhead,
    /// Critical. Under the day's plan, a store leaves on a trip with less than its `ready_mwh`.
    /// Resolves when a later plan fills it, or when the day is reviewed.
    StoreNotReady,
    /// Critical. The load at a connection exceeds its import limit, even after all that the plan
    /// can do. Resolves when a later plan keeps to the limit, or when the day is reviewed.
    ConnectionOverloaded,
    /// Critical. Reserve that was sold is not in the commands in force, or a store lacks the energy or
    /// the room for it. Resolves when all of it is held again, or when the day is reviewed.
    ReserveNotHeld,
    /// Warning. A store in a simulation states no efficiency, and is planned as if it lost nothing.
    /// Resolves when it is given one, or is retired.
    EfficiencyMissing,
    /// Warning. A PV resource offers nothing on a day, because it has no forecast, readings, place
    /// or daily shape. Resolves when the day has a forecast for it, or is over.
    PowerForecastMissing,
    /// Warning. A site is not called on that day, since it has too few days for a baseline. Send the
    /// `site_readings` of earlier days, or wait: the days on which it is left alone count.
    SiteRested,
    /// Warning. A site was called, and has too few days for a baseline. The day is settled without its
    /// readings, and is corrected once earlier `site_readings` or its own `metered_mw` come.
    BaselineMissing,
    /// Critical. A durable consumer has yet to read messages that are due to leave their stream. They
    /// leave once it is three quarters full. Resolves when the consumer has caught up, or is deleted.
    ConsumerBehind,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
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
