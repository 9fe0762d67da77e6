//! A month's statement: what the pool earned, and whose it is.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::by_product::ByProduct;
use crate::event::LedgerEntry;
use crate::id::Id;
use crate::owner_terms::{OwnerTerms, ShareBasis, StatedTerms};
use crate::spelt_as_in_json;
use crate::time::Month;
use crate::units::{Money, Mwh, Percent};

/// The pool's side of a month's statement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MonthSummary {
    pub month: Month,
    pub status: MonthStatus,
    pub closed_by: Option<Id>,
    pub currency: String,
    /// The sum of `entries`, which is also `aggregator_share` plus `payable`.
    pub income: Money,
    /// The part of `income` that is for months which were closed before.
    pub for_earlier_months: Money,
    /// The parts of `income`, but for the adjustments. A reserve has its capacity and its activations.
    #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
    pub by_product: ByProduct,
    pub aggregator_share_pct: Percent,
    /// Left out in a month that release 0.1.0 closed, where it is `INCOME_OR_LOSS`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aggregator_share_of: Option<ShareBasis>,
    /// The terms of the owners who have their own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub owner_terms: BTreeMap<String, OwnerTerms>,
    /// All that it keeps: its shares and fees, less what the floors add.
    pub aggregator_share: Money,
    /// The sum over all owners.
    pub payable: Money,
    /// The part of `payable` that is on the statement of no owner.
    pub without_owner: Money,
    /// The ledger entries that it pays out, and no other statement does.
    pub entries: Vec<StatedEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MonthStatus {
    /// Its figures are those that closing it would give, and may still change.
    Open,
    /// Its figures never change.
    Closed,
}

spelt_as_in_json!(MonthStatus);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StatedEntry {
    pub seq: u64,
    #[serde(flatten)]
    pub entry: LedgerEntry,
    /// Who bears an adjustment that names a resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

/// One owner's side of a month's statement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OwnerStatement {
    pub month: Month,
    pub status: MonthStatus,
    /// `null` for resources that have no owner, and for income that falls to no resource.
    pub owner: Option<String>,
    /// Those of the statement's own month. Left out in one that release 0.1.0 closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<StatedTerms>,
    /// The sums of its lines.
    #[serde(flatten)]
    pub total: Share,
    pub lines: Vec<StatementLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StatementLine {
    /// `null` for an owner's fee and floor, and for income that falls to no resource.
    pub resource_id: Option<Id>,
    /// The statement's own month, or a closed one that the line corrects.
    pub for_month: Month,
    #[serde(flatten)]
    pub share: Share,
}

fn is_zero<T: Default + PartialEq>(figure: &T) -> bool {
    *figure == T::default()
}

/// Declares a record of figures that add up field by field.
macro_rules! figures {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $unit:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $unit),+
        }

        impl $name {
            /// With each unit's fixed places.
            pub fn rounded(self) -> Self {
                Self { $($field: self.$field.rounded()),+ }
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self { $($field: self.$field + other.$field),+ }
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self { $($field: self.$field - other.$field),+ }
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
                all.fold(Self::default(), Add::add)
            }
        }
    };
}

figures! {
    /// What a resource did, and what that was worth to the pool.
    Contribution {
        delivered_mwh: Mwh,
        absorbed_mwh: Mwh,
        /// How far it strayed from its set-points, in either direction.
        imbalance_mwh: Mwh,
        /// What it delivered, less what it absorbed, at day-ahead prices.
        energy_amount: Money,
        /// What its straying earned or cost beyond that, at real-time prices.
        imbalance_amount: Money,
        /// What the reserve that it held earned for its capacity.
        #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
        reserves: ByProduct,
        /// What its own trades and its activations earned beyond day-ahead prices.
        #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
        trades: ByProduct,
        /// Its running costs, of what crossed the meter.
        #[serde(default, skip_serializing_if = "is_zero")]
        cost: Money,
        /// The energy, in either direction, that no meter of its own shows.
        #[serde(default, skip_serializing_if = "is_zero")]
        estimated_mwh: Mwh,
    }
}

figures! {
    /// A part of a month's income.
    Share {
        delivered_mwh: Mwh,
        absorbed_mwh: Mwh,
        /// How far it strayed from its set-points, in either direction.
        imbalance_mwh: Mwh,
        /// What it delivered, less what it absorbed, at day-ahead prices.
        energy_amount: Money,
        /// What its straying earned or cost beyond that, at real-time prices.
        imbalance_amount: Money,
        /// What the reserve that it held earned for its capacity. Left out if it is zero.
        #[serde(default, skip_serializing_if = "is_zero")]
        reserve_amount: Money,
        /// What its own trades and its activations earned beyond day-ahead prices. Left out if it is zero.
        #[serde(default, skip_serializing_if = "is_zero")]
        trading_amount: Money,
        /// Those two together, by product.
        #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
        by_product: ByProduct,
        /// The fees, penalties and credits that name it.
        adjustment_amount: Money,
        /// Its part of the pool's other income and costs, by its energy.
        pooled_amount: Money,
        /// The sum of the amounts.
        income: Money,
        /// Its running costs, where the aggregator takes a share of the margin. They are not paid out.
        #[serde(default, skip_serializing_if = "is_zero")]
        cost: Money,
        /// The owner's `fee_per_month`. Left out if it is zero.
        #[serde(default, skip_serializing_if = "is_zero")]
        fee: Money,
        /// What the aggregator adds to reach the owner's `floor_per_month`. Left out if it is zero.
        #[serde(default, skip_serializing_if = "is_zero")]
        floor_top_up: Money,
        /// All that the aggregator keeps: its share and `fee`, less `floor_top_up`.
        aggregator_share: Money,
        /// `income` less `aggregator_share`. When it is negative, the owner pays.
        payable: Money,
    }
}
