//! The records of a trading day.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::id::{Id, Token};
use crate::input::Contract;
use crate::units::{Money, Mw};

/// How far a day has come. Numbers are the `seq` of events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Day {
    /// The latest forecast.
    pub forecast: Option<u64>,
    /// Whether a live pool has asked for its own bid.
    pub bid_asked: bool,
    /// The released bid.
    pub bid: Option<u64>,
    /// The plan in force.
    pub plan: Option<u64>,
    /// The command in force for each unit.
    pub commands: BTreeMap<Token, u64>,
    /// The highest revision of any permit for the day.
    pub revision: u32,
    /// That of the commands that released the plan in force. A halt's come after it.
    pub plan_revision: Option<u32>,
    /// Where the pool's events stood when the latest award was booked.
    pub awarded_at: u64,
    /// The first open interval of the latest plan, halt or resume. For an input without a time,
    /// the day has got this far.
    pub reached: usize,
    pub halted_intervals: BTreeSet<usize>,
    /// How often the day was simulated again after a review.
    pub rehearsal: u32,
    /// Whether this rehearsal has been reviewed.
    pub reviewed: bool,
    /// The settlement and its corrections, summed.
    pub booked: Option<Money>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contracts(pub BTreeMap<Id, Contract>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Meter {
    pub total_mw: Vec<Mw>,
    pub resources: BTreeMap<Id, Vec<Mw>>,
}

/// Marks the event of a ledger entry.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LedgerLine;
