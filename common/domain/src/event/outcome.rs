//! The results of inputs, forecasts and bookings.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::{Id, Token};
use crate::prices::{Basis, Quantiles};
use crate::refusal::Refusal;
use crate::series::Series;
use crate::spelt_as_in_json;
use crate::time::Date;
use crate::units::{Money, Mw, Mwh, Ratio};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InputHandled {
    pub kind: String,
    /// `null` when the input has no readable id.
    pub id: Option<Id>,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Refusal>,
    /// Top-level fields of an accepted input that vppflow does not know, and did not read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored_fields: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Outcome {
    Accepted,
    /// The same input was accepted before. Nothing changed.
    Duplicate,
    /// Nothing changed, and the id is still free.
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SituationForecast {
    pub market_date: Date,
    pub quantiles: Quantiles,
    pub basis: Basis,
    /// How many earlier days it rests on.
    pub history_days: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PotentialAssessed {
    pub market_date: Date,
    /// Each unit's offered power times its recent fulfilment, for each interval.
    pub units: BTreeMap<Token, Vec<Mw>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ExecutionRecorded {
    pub market_date: Date,
    pub proposal_digest: Digest,
    /// The fulfilment so far of each unit that has reported on intervals with a command.
    pub fulfilment: BTreeMap<Token, Ratio>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LedgerEntry {
    pub kind: LedgerKind,
    pub market_date: Date,
    /// The id of the contract, bid, award or review report behind the entry.
    pub reference: Id,
    /// The absolute energy that was contracted, bid or awarded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub energy_mwh: Option<Mwh>,
    /// Of a settlement, the day's income; of a correction, the difference.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount: Option<Money>,
}

impl LedgerEntry {
    /// The entry for a contract or an award.
    pub fn of_energy(kind: LedgerKind, reference: &Id, mwh: &Series<Mwh>) -> Self {
        let energy_mwh = Some(mwh.values.iter().map(|mwh| mwh.abs()).sum::<Mwh>().rounded());
        Self { kind, market_date: mwh.date, reference: reference.clone(), energy_mwh, amount: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum LedgerKind {
    Contract,
    BidSubmitted,
    Award,
    Settlement,
    Correction,
}

spelt_as_in_json!(Outcome, LedgerKind);
