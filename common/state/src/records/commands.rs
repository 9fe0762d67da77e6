//! The records of commands that wait for their receipts.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vppflow_domain::event::FailedRecord;
use vppflow_domain::id::Token;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::proposal::ProposalRef;
use vppflow_domain::time::Timestamp;

/// The units that have yet to answer a day's latest commands, and what the others said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Awaited {
    pub plan: ProposalRef,
    pub units: BTreeSet<Token>,
    /// The units that earlier commands of the day already waited for, and until when.
    pub owed: BTreeMap<Token, Timestamp>,
    pub has_accepted: bool,
    pub failed: Vec<FailedRecord>,
}

impl Awaited {
    /// Notes a unit's failure, unless it has one: the first wins.
    pub fn fail(&mut self, unit: &Token, error: Failure, cause: &str) {
        if !self.has_failed(unit) {
            self.failed.push(FailedRecord { record_id: unit.clone(), error, cause: cause.into() });
        }
    }

    pub(crate) fn hear(&mut self, receipt: &Receipt, cause: &str) {
        if receipt.holds_revision.is_none() && self.units.remove(&receipt.unit_id) {
            match receipt.failure() {
                Some(error) => self.fail(&receipt.unit_id, error, cause),
                None => self.has_accepted |= !self.has_failed(&receipt.unit_id),
            }
        }
    }

    fn has_failed(&self, unit: &Token) -> bool {
        self.failed.iter().any(|record| record.record_id == *unit)
    }
}

/// Marks the event of a gateway's receipt.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ReceiptLine;
