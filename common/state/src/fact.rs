//! What a decision establishes. State is nothing but the fold of these.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::baseline::Baseline;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Alert, Event};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::{
    Activation, Availability, Award, Contract, FleetChange, Metering, PowerForecast, Report, Trade,
    Verdict,
};
use vppflow_domain::prices::DayPrices;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::SoldReserve;
use vppflow_domain::settings::{PersonKey, Settings};
use vppflow_domain::statement::Contribution;
use vppflow_domain::time::{Date, Month, Timestamp};
use vppflow_domain::units::Mw;
use vppflow_plant::{
    ClosingLevels, ClosingRunStates, Derating, ExpectedPower, Reading, Response, Trim, ValidUntil,
};

use crate::{
    Accepted, Alarm, Awaited, Correction, Exposure, Failing, Lineage, Memory, Outage,
    PowerReadings, Replan, ResourceStatus, Review, ReviewKey, Scoring, Settlement, Silence,
    SiteDay, Statements, Tenure, Timer, UnitResults, UnitStatus, Wait,
};

/// A fact is an event wherever subscribers have a use for it. The rest are only journalled.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Event(Event),
    /// From this decision on, the pool is decided by that edition of the rules.
    RulesAdopted {
        edition: u32,
    },
    /// An input was accepted under this name.
    NameUsed {
        name: String,
        content: Digest,
    },
    Configured(Arc<Settings>),
    /// All the approvers who were removed since a quorum last changed the pool's settings.
    ApproversRemoved(Vec<PersonKey>),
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
    Traded {
        id: Id,
        trade: Arc<Trade>,
    },
    ReserveSold {
        date: Date,
        sold: Arc<SoldReserve>,
    },
    Activated(Arc<Activation>),
    /// The limits of an `availability`, without its readings.
    Restricted(Availability),
    PowerForecastGiven(PowerForecast),
    /// The pool's own forecasts that are new. `None` for one that no longer has any.
    PowerForecastMade {
        date: Date,
        resources: BTreeMap<Id, Option<Arc<ExpectedPower>>>,
        connections: BTreeMap<Id, Option<Arc<ExpectedPower>>>,
    },
    LevelsRead {
        date: Date,
        readings: BTreeMap<Id, Reading>,
    },
    LevelsPlanned {
        date: Date,
        levels: Arc<ClosingLevels>,
    },
    RunStatesPlanned {
        date: Date,
        run_states: Arc<ClosingRunStates>,
    },
    Traced {
        proposal_id: Id,
        lineage: Arc<Lineage>,
    },
    Weighed {
        proposal_id: Id,
        exposure: Exposure,
    },
    Replanned {
        proposal_id: Id,
        replan: Arc<Replan>,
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
    Waiting {
        proposal_id: Id,
        wait: Wait,
    },
    /// A firing alert now says this, which is no news to anyone whom it has paged.
    Reworded(Alert),
    /// A live pool has a halt or a resume with this id in its journal.
    ControlTaken {
        id: Id,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unit_ids: Option<Vec<Token>>,
    },
    /// All of the day's permits were ended, and not by a halt.
    Recalled {
        date: Date,
    },
    /// An input without a time has ended permits at the start of this interval.
    Reached {
        date: Date,
        interval: usize,
    },
    /// The day's intervals from this one on are halted, or no longer are.
    Halted {
        date: Date,
        from_interval: usize,
        halted: bool,
    },
    /// These set-points held until `at`, within an interval, and are then changed or ended.
    Interrupted {
        date: Date,
        at: Timestamp,
        setpoints: BTreeMap<Id, Mw>,
    },
    Reported {
        date: Date,
        reports: Vec<Report>,
    },
    Plant(PlantFact),
    Metered(Metering),
    SitesRead {
        date: Date,
        sites: BTreeMap<Id, Arc<SiteDay>>,
    },
    PowerRead {
        date: Date,
        readings: PowerReadings,
    },
    Baselined {
        date: Date,
        /// `None` for a site that no longer has one.
        baselines: BTreeMap<Id, Option<Arc<Baseline>>>,
    },
    BaselinesRenewed {
        /// `None` for a site that needs no baseline.
        changed: BTreeMap<Id, Option<ValidUntil>>,
    },
    Settled {
        date: Date,
        revision: u64,
        settlement: Arc<Settlement>,
    },
    /// A metered day cannot be settled on its present figures, or now can.
    Pending {
        date: Date,
        pending: bool,
    },
    /// The fleet's present ratings hold for that day, whatever becomes of it.
    Rated {
        date: Date,
    },
    /// Of the resources whose contribution to the day is new or has changed.
    Contributed {
        date: Date,
        changed: BTreeMap<Id, Contribution>,
    },
    /// Each of these resources has had its last day with its former owner.
    HandedOver {
        tenures: BTreeMap<Id, Tenure>,
    },
    Stated {
        month: Month,
        statements: Arc<Statements>,
    },
    RehearsalBegun {
        date: Date,
    },
    Reviewed {
        key: ReviewKey,
        review: Arc<Review>,
        units: Arc<UnitResults>,
        memories: Vec<Memory>,
    },
    Scored {
        key: ReviewKey,
        scoring: Arc<Scoring>,
    },
    /// Deadlines up to this time have acted.
    Ticked {
        until: Timestamp,
    },
    AlarmSet(Arc<Alarm>),
    /// A live pool's own request for the day's bid has had its result.
    BidAsked {
        date: Date,
        #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
        product: Product,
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

/// What the plant has said, and what is made of that. `None` removes a record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlantFact {
    Heard {
        /// The input's time, or that of its readings if it has none.
        at: Timestamp,
        gateway: Option<Token>,
        resources: BTreeMap<Id, Arc<ResourceStatus>>,
        units: BTreeMap<Token, Arc<UnitStatus>>,
    },
    /// One interval of these units' reports, from their telemetry.
    Measured {
        date: Date,
        interval: usize,
        units: BTreeMap<Token, Mw>,
    },
    /// That NATS user speaks for these units.
    Claimed {
        user: Token,
        units: BTreeSet<Token>,
    },
    Answered {
        date: Date,
        unit: Token,
        accepted: Accepted,
    },
    OutageChanged(Outage),
    OutageForgotten(Failing),
    Derated {
        id: Id,
        derating: Option<Derating>,
    },
    Responded {
        date: Date,
        stores: BTreeMap<Id, Response>,
    },
    Trimmed {
        date: Date,
        trim: Trim,
    },
    Silenced {
        of: Silence,
        is_silent: bool,
    },
    LevelsApproved(Vec<Id>),
    CorrectionNoted {
        id: Id,
        correction: Option<Correction>,
    },
    /// The plans follow the plant from `at` on, and do so again at `next` at the earliest.
    Corrected {
        at: Timestamp,
        next: Option<Timestamp>,
    },
    TimersSet(Vec<(Timer, Option<Timestamp>)>),
}

impl From<PlantFact> for Fact {
    fn from(fact: PlantFact) -> Self {
        Self::Plant(fact)
    }
}

impl Fact {
    pub const fn plant(&self) -> Option<&PlantFact> {
        if let Self::Plant(fact) = self { Some(fact) } else { None }
    }

    pub const fn event(&self) -> Option<&Event> {
        if let Self::Event(event) = self { Some(event) } else { None }
    }
}

impl From<Event> for Fact {
    fn from(event: Event) -> Self {
        Self::Event(event)
    }
}
