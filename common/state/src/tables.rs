//! Which records there are, and what each is looked up by.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Event, HaltedUnit};
use vppflow_domain::id::Id;
use vppflow_domain::input::Award;
use vppflow_domain::output::Output;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::settings::Settings;
use vppflow_domain::time::{Date, Month};
use vppflow_plant::{
    BaselineValidity, ClosingLevels, ClosingRunStates, Connections, Derating, Fleet, Interruptions,
    PowerForecasts, Readings, Responses, Restrictions, Trim, UnitReport,
};

use crate::{
    Accepted, AlertLine, Awaited, Baselines, ClosedMonth, Contracts, Contributions, Correction,
    Deals, EnvelopeState, Exposure, Faults, Firing, FormerOwners, GatewayHeard, HaltKeys, Head,
    Index, LedgerLine, LevelApproved, Lineage, Memory, MentionKey, Mentions, Meter, MonthEntries,
    Narrated, Outage, PowerReadings, PricedDays, ProposalByDigest, ProposalById, ProposalState,
    Ratings, ReceiptLine, RejectionLine, RemovedApprovers, Replan, ResourceStatus, Retired, Review,
    ReviewKey, Scores, Scoring, SetTimer, Settlement, Silence, Sites, Sources, Statements,
    TimerDue, TradingDay, UnitGateway, UnitResults, UnitStatus, Unstated, UsedName,
};

/// A type that has a table.
pub trait Stored: Clone {
    type Index: Index;
    const TABLE: &'static str;
    fn wrap(value: Arc<Self>) -> Record;
    fn unwrap(record: Record) -> Option<Arc<Self>>;
}

macro_rules! tables {
    ($($table:literal: $index:ty => $name:ident,)+) => {
        /// The value of any table. It is cheap to clone.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Record {
            $(#[serde(rename = $table)] $name(Arc<$name>)),+
        }

        impl Record {
            /// The name of every table.
            pub const TABLES: &[&str] = &[$($table),+];
        }

        $(impl Stored for $name {
            type Index = $index;
            const TABLE: &'static str = $table;

            fn wrap(value: Arc<Self>) -> Record {
                Record::$name(value)
            }

            fn unwrap(record: Record) -> Option<Arc<Self>> {
                if let Record::$name(value) = record { Some(value) } else { None }
            }
        })+
    };
}

tables! {
    "head": () => Head,
    "settings": () => Settings,
    "used": String => UsedName,
    "event": u64 => Output,
    "rejected": u64 => RejectionLine,
    "alert": u64 => AlertLine,
    "firing": String => Firing,
    "narrated": u64 => Narrated,

    "halt-keys": () => HaltKeys,
    "halted-unit": String => HaltedUnit,
    "removed-approvers": () => RemovedApprovers,
    "envelope": Id => EnvelopeState,
    "proposal": u64 => ProposalState,
    "proposal-id": Id => ProposalById,
    "proposal-digest": Digest => ProposalByDigest,
    "lineage": u64 => Lineage,
    "exposure": u64 => Exposure,
    "replan": u64 => Replan,
    "mentions": MentionKey => Mentions,

    "fleet": () => Fleet,
    "connections": () => Connections,
    "restrictions": () => Restrictions,
    "power-forecasts": Date => PowerForecasts,
    "level-readings": Date => Readings,
    "closing-levels": Date => ClosingLevels,
    "closing-run-states": Date => ClosingRunStates,
    "interruptions": Date => Interruptions,
    "unit-report": (Date, String) => UnitReport,
    "awaited": Date => Awaited,
    "receipt": u64 => ReceiptLine,

    "resource-status": Id => ResourceStatus,
    "faults": Id => Faults,
    "unit-status": String => UnitStatus,
    "unit-gateway": String => UnitGateway,
    "gateway-heard": String => GatewayHeard,
    "outage": String => Outage,
    "derating": Id => Derating,
    "responses": Date => Responses,
    "trim": Date => Trim,
    "silence": String => Silence,
    "accepted": String => Accepted,
    "level-approved": Id => LevelApproved,
    "correction": Id => Correction,
    "timer-due": String => TimerDue,
    "timer": (u64, String) => SetTimer,

    "day": Date => TradingDay,
    "prices": Date => DayPrices,
    "priced-days": Month => PricedDays,
    "contracts": Date => Contracts,
    "award": Date => Award,
    "deals": Date => Deals,
    "sources": Date => Sources,
    "meter": Date => Meter,
    "sites": Date => Sites,
    "power-readings": Date => PowerReadings,
    "baseline-validity": () => BaselineValidity,
    "baselines": Date => Baselines,

    "ledger": u64 => LedgerLine,
    "settlement": (Date, u64) => Settlement,
    "ratings": Date => Ratings,
    "contributions": Date => Contributions,
    "month-entries": Month => MonthEntries,
    "unstated": Month => Unstated,
    "closed-month": Month => ClosedMonth,
    "statements": Month => Statements,
    "retired": Id => Retired,
    "former-owners": () => FormerOwners,

    "scores": () => Scores,
    "review": ReviewKey => Review,
    "scoring": ReviewKey => Scoring,
    "unit-results": ReviewKey => UnitResults,
    "memory": (String, ReviewKey) => Memory,
}

impl Record {
    /// Whether a rule is likely to read it soon after it is written. Most events only views do.
    pub fn is_read_soon(&self) -> bool {
        match self {
            Self::Output(output) => matches!(output.event, Event::DispatchCommand(_)),
            Self::Mentions(_) | Self::ReceiptLine(_) | Self::UsedName(_) => false,
            Self::Lineage(_) | Self::Exposure(_) | Self::Replan(_) => false,
            _ => true,
        }
    }
}
