//! What a pool publishes.

mod alert;
mod command;
mod governance;
mod outcome;
mod review;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use alert::*;
pub use command::*;
pub use governance::*;
pub use outcome::*;
pub use review::*;

pub use crate::check::{Check, CheckCode, Stage};
use crate::envelope::Envelope;
use crate::input::Receipt;
use crate::narration::NarrationFiled;
use crate::proposal::{Proposal, ProposalRef};
use crate::settings::Mode;
use crate::statement::MonthSummary;
use crate::time::Date;

/// Declares each event once: its type, its data and its topic.
macro_rules! events {
    ($($(#[doc = $doc:literal])+ $name:ident($data:ty) on $topic:literal,)+) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(tag = "type", content = "data")]
        pub enum Event {
            $($(#[doc = $doc])+ $name($data)),+
        }

        impl Event {
            /// Its CloudEvents `type`.
            pub const fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name)),+
                }
            }

            const fn family(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => $topic),+
                }
            }

            /// Its CloudEvents `data`, as JSON.
            pub fn data(&self) -> Box<serde_json::value::RawValue> {
                let json = match self {
                    $(Self::$name(data) => serde_json::value::to_raw_value(data)),+
                };
                json.expect("messages have text keys and no floats")
            }

            /// Every type of event, for documents that are generated from them.
            pub fn catalogue() -> Vec<EventType> {
                vec![$(EventType {
                    name: stringify!($name),
                    topic: $topic,
                    summary: concat!($($doc),+).trim(),
                    data_schema: <$data>::json_schema,
                }),+]
            }
        }
    };
}

events! {
    /// The result of an input: one for every input, and its last event.
    InputHandled(InputHandled) on "result",
    /// A bid, a dispatch plan or a change that needs approval was made. It has no effect until released.
    ProposalCreated(Arc<Proposal>) on "proposal",
    /// An envelope or people let a proposal take effect.
    ProposalReleased(ProposalReleased) on "proposal",
    /// Every commanded unit has had its time to answer, and one that has work accepted.
    ProposalConfirmed(ProposalResolved) on "proposal",
    /// No unit that has work took the plan.
    ProposalFailed(ProposalResolved) on "proposal",
    /// A proposal breached a physical or market limit, or a person rejected it.
    ProposalRejected(ProposalRejected) on "proposal",
    /// A proposal's deadline passed while it was in the inbox.
    ProposalExpired(ProposalRef) on "proposal",
    /// A proposal gave way to a later one, or was withdrawn.
    ProposalSuperseded(ProposalSuperseded) on "proposal",
    /// A proposal waits in the inbox for a person.
    ProposalSuspended(ProposalSuspended) on "suspension",
    /// An envelope no longer releases anything, until a person reinstates it.
    EnvelopeSuspended(EnvelopeSuspended) on "suspension",
    /// A person stopped the pool.
    PoolHalted(PoolControlled) on "suspension",
    /// A person started the pool again.
    PoolResumed(PoolControlled) on "suspension",
    /// A person stopped some units. The rest of the pool goes on.
    UnitsHalted(UnitsControlled) on "suspension",
    /// A person brought halted units back.
    UnitsResumed(UnitsControlled) on "suspension",
    /// Results earned a request for more autonomy, which only a person can grant.
    EnvelopeRequested(EnvelopeRequested) on "envelope_request",
    /// An envelope's first revision took effect.
    EnvelopeRegistered(Envelope) on "envelope",
    /// A later revision of an envelope took effect.
    EnvelopeChanged(Envelope) on "envelope",
    /// One unit's set-points for a day. The command with the highest revision holds. A re-plan
    /// commands only the units whose set-points it changes.
    DispatchCommand(Arc<DispatchCommand>) on "dispatch",
    /// A live pool journalled a halt or a resume, or other people may now halt it.
    ControlChanged(ControlChanged) on "control",
    /// A gateway answered a command.
    GatewayReceipt(Receipt) on "execution",
    /// Units reported what they delivered.
    ExecutionRecorded(ExecutionRecorded) on "execution",
    /// What each unit can be counted on to deliver, assessed for a plan.
    PotentialAssessed(Arc<PotentialAssessed>) on "resource",
    /// A review moved reliability scores.
    ResourceProfileUpdated(ResourceProfileUpdated) on "resource",
    /// The forecast of a day's day-ahead prices.
    SituationForecast(SituationForecast) on "situation",
    /// Something was booked.
    LedgerEntryAdded(LedgerEntry) on "ledger",
    /// A person closed a month. Its statements never change.
    MonthClosed(Arc<MonthSummary>) on "ledger",
    /// A metered day was reviewed, or reviewed again after a correction.
    ReviewCompleted(ReviewCompleted) on "review",
    /// A model put a review or a day's situation into words.
    NarrationFiled(NarrationFiled) on "narration",
    /// Something needs a person's attention, or no longer does.
    Alert(Alert) on "alert",
    /// A person has seen a firing alert. That holds until it resolves, or rises in severity.
    AlertAcknowledged(AlertAcknowledged) on "alert.acknowledged",
}

/// The description of one type of event.
#[derive(Clone, Copy, Debug)]
pub struct EventType {
    pub name: &'static str,
    /// For a command, the unit follows it, and it is `simulated` in a simulation.
    pub topic: &'static str,
    pub summary: &'static str,
    pub data_schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema,
}

impl Event {
    /// Its CloudEvents `data`, for whoever reads it without knowing its type.
    pub fn data_as_value(&self) -> serde_json::Value {
        serde_json::from_str(self.data().get()).expect("messages nest less deeply than JSON may")
    }

    /// The proposal that it creates, if that is for this day.
    pub fn proposal_for(&self, date: Date) -> Option<&Proposal> {
        match self {
            Self::ProposalCreated(it) if it.market_date == Some(date) => Some(it),
            _ => None,
        }
    }

    /// What follows the pool in its subject.
    pub fn topic(&self) -> String {
        match self {
            Self::DispatchCommand(command) => match command.mode {
                Mode::Live => format!("{}.{}", self.family(), command.unit_id),
                Mode::Simulation => format!("simulated.{}", command.unit_id),
            },
            _ => self.family().to_owned(),
        }
    }
}
