//! The records of money: what each day earned, whose it is, and what has been paid out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::resource::{PowerLimit, Resource};
use vppflow_domain::settlement::Terms;
use vppflow_domain::statement::{Contribution, OwnerStatement};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Price};

/// Marks the event of a ledger entry.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LedgerLine;

/// A revision of a day's settlement, under its date and its number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settlement {
    pub terms: Terms,
    pub inputs: BTreeSet<String>,
    /// Its ledger entry, unless it left the total as it was.
    pub entry_seq: Option<u64>,
}

/// What each resource brought to a settled day, unrounded. Those that did nothing are left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contributions(pub BTreeMap<Id, Contribution>);

/// The fleet's power and costs when a day was first metered. Later days with the same fleet share the record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratings(pub BTreeMap<Id, Rating>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rating {
    pub max_mw: PowerLimit,
    pub min_mw: PowerLimit,
    #[serde(default)]
    pub costs: Option<RunningCosts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunningCosts {
    pub per_mwh: Price,
    pub charge_per_mwh: Option<Price>,
    pub start: Option<Money>,
}

impl Rating {
    pub(crate) fn of(it: &Resource) -> Self {
        Self {
            max_mw: it.max_mw.clone(),
            min_mw: it.min_mw.clone(),
            costs: Some(RunningCosts::of(it)),
        }
    }
}

impl RunningCosts {
    pub const fn of(it: &Resource) -> Self {
        Self {
            per_mwh: it.cost_per_mwh,
            charge_per_mwh: it.charge_cost_per_mwh,
            start: it.start_cost,
        }
    }
}

/// The ledger entries with an amount, for the days of a month.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MonthEntries(pub Vec<u64>);

/// Marks a month that has changed since a statement last covered it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Unstated;

/// Leads to the event that closed a month.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ClosedMonth(pub u64);

/// The statements of a closed month, by owner.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statements(pub Vec<OwnerStatement>);

/// A resource as it was when it left the fleet. Its days may still be metered and corrected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retired(pub Arc<Resource>);

/// Who owned each resource before its present owner, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FormerOwners(pub BTreeMap<Id, Vec<Tenure>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tenure {
    pub owner: Option<String>,
    /// The first day that is no longer theirs.
    pub until: Date,
}

impl FormerOwners {
    /// Ends the tenure of `last`. If that is dated back, the later tenures never were.
    pub(crate) fn hand_over(&mut self, resource: &Id, last: Tenure) {
        let tenures = self.0.entry(resource.clone()).or_default();
        match tenures.iter().position(|tenure| tenure.until >= last.until) {
            Some(at) => {
                tenures.truncate(at + 1);
                tenures[at].until = last.until;
            }
            None => tenures.push(last),
        }
    }
}
