//! The results of inputs, forecasts and bookings.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::by_product::ByProduct;
use crate::digest::Digest;
use crate::id::{Id, Token};
use crate::input::AdjustmentType;
use crate::prices::{Basis, Quantiles};
use crate::product::Product;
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
    /// Whose signature a live pool verified on an accepted input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signed_by: Option<Id>,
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
    /// The fulfilment so far of each unit in this input that has reported on intervals with a command.
    pub fulfilment: BTreeMap<Token, Ratio>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LedgerEntry {
    pub kind: LedgerKind,
    pub market_date: Date,
    /// Of a bid, an award, a trade, reserve or an activation. Left out, it is `DAY_AHEAD`, or the
    /// entry is not for one product.
    #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
    pub product: Product,
    /// The id of the contract, bid, award, review report or adjustment behind the entry.
    pub reference: Id,
    /// The absolute energy that was contracted, bid or awarded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub energy_mwh: Option<Mwh>,
    /// For a settlement, the day's income. For a correction, the difference. For an adjustment, its
    /// amount.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount: Option<Money>,
    /// The parts of a settlement's or a correction's `amount`, on a day with intraday awards, trades
    /// or activations.
    #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
    pub by_product: ByProduct,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adjustment: Option<AdjustmentNote>,
}

/// What an adjustment is for, and on whose word it is booked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AdjustmentNote {
    #[serde(rename = "type")]
    pub adjustment_type: AdjustmentType,
    pub reason: String,
    /// `null` when the pool shares it.
    pub resource_id: Option<Id>,
    pub by: Id,
}

impl LedgerEntry {
    /// An entry with no figures yet.
    pub const fn new(kind: LedgerKind, market_date: Date, reference: Id) -> Self {
        let product = Product::DAY_AHEAD;
        Self {
            kind,
            market_date,
            product,
            reference,
            energy_mwh: None,
            amount: None,
            by_product: ByProduct::EMPTY,
            adjustment: None,
        }
    }

    /// The entry for a contract or an award.
    pub fn of_energy(kind: LedgerKind, reference: &Id, mwh: &Series<Mwh>) -> Self {
        let energy_mwh = Some(mwh.values.iter().map(|mwh| mwh.abs()).sum::<Mwh>().rounded());
        Self { energy_mwh, ..Self::new(kind, mwh.date, reference.clone()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum LedgerKind {
    Contract,
    BidSubmitted,
    Award,
    Trade,
    /// What capacity earns. For an award that replaces another, the difference.
    Reserve,
    Activation,
    Settlement,
    Correction,
    Adjustment,
}

spelt_as_in_json!(Outcome, LedgerKind);
