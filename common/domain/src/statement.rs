//! A month's statement: what the pool earned, and whose it is.

use std::iter::Sum;
use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::LedgerEntry;
use crate::id::Id;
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
    pub aggregator_share_pct: Percent,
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
    /// The sums of its lines.
    #[serde(flatten)]
    pub total: Share,
    pub lines: Vec<StatementLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StatementLine {
    /// `null` for income that falls to no resource, since none moved any energy.
    pub resource_id: Option<Id>,
    /// The statement's own month, or a closed one that the line corrects.
    pub for_month: Month,
    #[serde(flatten)]
    pub share: Share,
}

/// Declares a record of figures that add up field by field.
macro_rules! figures {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $unit:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
        /// The fees, penalties and credits that name it.
        adjustment_amount: Money,
        /// Its part of the pool's other income and costs, by its energy.
        pooled_amount: Money,
        /// The sum of the four amounts.
        income: Money,
        aggregator_share: Money,
        /// `income` less `aggregator_share`. When it is negative, the owner pays.
        payable: Money,
    }
}
