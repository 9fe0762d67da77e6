//! Which records there are, and what each is looked up by.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::accounts::*;
use super::books::*;
use super::governance::*;
use super::learning::*;
use super::mentions::*;
use super::meters::*;
use super::plant::*;
use crate::digest::Digest;
use crate::id::Id;
use crate::input::Award;
use crate::output::Output;
use crate::prices::DayPrices;
use crate::settings::Settings;
use crate::time::{Date, Month};

/// What a table is looked up by. Its text sorts as its values do.
pub trait Index: Sized {
    fn encode(&self) -> String;
    fn decode(text: &str) -> Option<Self>;
}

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
    "removed-approvers": () => RemovedApprovers,
    "envelope": Id => EnvelopeState,
    "proposal": u64 => ProposalState,
    "proposal-id": Id => ProposalById,
    "proposal-digest": Digest => ProposalByDigest,
    "lineage": u64 => Lineage,
    "mentions": MentionKey => Mentions,

    "fleet": () => Fleet,
    "restrictions": () => Restrictions,
    "level-readings": Date => Readings,
    "closing-levels": Date => ClosingLevels,
    "interruptions": Date => Interruptions,
    "unit-reports": Date => Reports,
    "awaited": Date => Awaited,
    "receipt": u64 => ReceiptLine,

    "day": Date => Day,
    "prices": Date => DayPrices,
    "contracts": Date => Contracts,
    "award": Date => Award,
    "sources": Date => Sources,
    "meter": Date => Meter,
    "sites": Date => Sites,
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

macro_rules! index_by_text {
    ($($index:ty),+) => {$(
        impl Index for $index {
            fn encode(&self) -> String {
                self.to_string()
            }

            fn decode(text: &str) -> Option<Self> {
                text.parse().ok()
            }
        }
    )+};
}

index_by_text!(String, Id, Digest, Date, Month);

impl Index for () {
    fn encode(&self) -> String {
        String::new()
    }

    fn decode(_: &str) -> Option<Self> {
        Some(())
    }
}

impl Index for u64 {
    fn encode(&self) -> String {
        format!("{self:020}")
    }

    fn decode(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Index for ReviewKey {
    fn encode(&self) -> String {
        format!("{}.{:010}", self.date, self.rehearsal)
    }

    fn decode(text: &str) -> Option<Self> {
        let (date, rehearsal) = text.split_once('.')?;
        Some(Self { date: date.parse().ok()?, rehearsal: rehearsal.parse().ok()? })
    }
}

/// The first part has no '/'.
impl<A: Index, B: Index> Index for (A, B) {
    fn encode(&self) -> String {
        format!("{}/{}", self.0.encode(), self.1.encode())
    }

    fn decode(text: &str) -> Option<Self> {
        let (first, second) = text.split_once('/')?;
        A::decode(first).zip(B::decode(second))
    }
}
