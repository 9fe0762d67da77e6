//! What a decision establishes. State is nothing but the fold of these.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::event::Event;
use crate::id::Id;
use crate::input::{Availability, Award, Contract, FleetChange, Metering, Report, Verdict};
use crate::prices::DayPrices;
use crate::settings::Settings;
use crate::state::{
    Alarm, Awaited, ClosingLevels, Lineage, Memory, Reading, Review, ReviewKey, Scoring,
};
use crate::time::{Date, Timestamp};

/// A fact is an event wherever subscribers have a use for it. The rest are only journalled.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Event(Event),
    /// An input was accepted under this name.
    NameUsed {
        name: String,
        content: Digest,
    },
    Configured(Arc<Settings>),
    FleetChanged(FleetChange),
    Contracted {
        id: Id,
        contract: Contract,
    },
    PricesLearned {
        date: Date,
        prices: DayPrices,
    },
    Awarded(Arc<Award>),
    /// The limits of an `availability`, without its readings.
    Restricted(Availability),
    LevelsRead {
        date: Date,
        readings: BTreeMap<Id, Reading>,
    },
    LevelsPlanned {
        date: Date,
        levels: Arc<ClosingLevels>,
    },
    Traced {
        proposal_id: Id,
        lineage: Arc<Lineage>,
    },
    Voted {
        proposal_id: Id,
        by: Id,
        verdict: Verdict,
        comment: Option<String>,
    },
    /// The person no longer decides for this pool.
    VoteLapsed {
        proposal_id: Id,
        by: Id,
    },
    /// The day's intervals from this one on are halted, or no longer are.
    Halted {
        date: Date,
        from_interval: usize,
        halted: bool,
    },
    Reported {
        date: Date,
        reports: Vec<Report>,
    },
    Metered(Metering),
    RehearsalBegun {
        date: Date,
    },
    Reviewed {
        key: ReviewKey,
        review: Arc<Review>,
        memories: Vec<Memory>,
    },
    Scored {
        key: ReviewKey,
        scoring: Arc<Scoring>,
    },
    /// Deadlines up to this time have acted.
    Ticked(Timestamp),
    AlarmSet(Arc<Alarm>),
    /// A live pool's own request for the day's bid has had its result.
    BidAsked {
        date: Date,
    },
    Awaiting {
        date: Date,
        until: Timestamp,
        awaited: Arc<Awaited>,
    },
    AwaitingEnded {
        date: Date,
    },
}

impl From<Event> for Fact {
    fn from(event: Event) -> Self {
        Self::Event(event)
    }
}
