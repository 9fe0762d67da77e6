//! What the aggregator keeps of an owner's income.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits::{RESOURCES_IN_A_POOL, check_count, check_range, check_text};
use crate::refusal::{Code, Refusal, quoted};
use crate::spelt_as_in_json;
use crate::units::{Money, Percent};

/// What the aggregator's share is a share of, for each resource and month.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ShareBasis {
    /// Its income less its running costs, if that is positive.
    Margin,
    /// Its income, if that is positive.
    #[default]
    Income,
    /// Its income, whatever the sign: the aggregator also pays that part of a loss.
    IncomeOrLoss,
}

spelt_as_in_json!(ShareBasis);

/// What was agreed with one owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OwnerTerms {
    /// Left out, it is the pool's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aggregator_share_pct: Option<Percent>,
    /// Left out, it is the pool's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aggregator_share_of: Option<ShareBasis>,
    /// What the aggregator keeps each month, beside its share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fee_per_month: Option<Money>,
    /// The least that is payable to the owner for a month, after the share and the fee.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor_per_month: Option<Money>,
}

/// The terms that a statement was drawn up under: the owner's own, or else the pool's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StatedTerms {
    pub aggregator_share_pct: Percent,
    pub aggregator_share_of: ShareBasis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fee_per_month: Option<Money>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor_per_month: Option<Money>,
}

impl ShareBasis {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl OwnerTerms {
    /// With the pool's share and its basis wherever these are silent.
    pub fn or(self, share_pct: Percent, share_of: ShareBasis) -> StatedTerms {
        StatedTerms {
            aggregator_share_pct: self.aggregator_share_pct.unwrap_or(share_pct),
            aggregator_share_of: self.aggregator_share_of.unwrap_or(share_of),
            fee_per_month: self.fee_per_month.map(Money::rounded),
            floor_per_month: self.floor_per_month.map(Money::rounded),
        }
    }

    /// `path` is where a message has those terms, by owner.
    pub fn check_all(all: &BTreeMap<String, Self>, path: &str) -> Result<(), Refusal> {
        check_count(all.len(), RESOURCES_IN_A_POOL, path)?;
        for (owner, terms) in all {
            check_text(Some(owner), path)?;
            if owner.trim().is_empty() {
                return Err(Refusal::at(Code::InvalidValue, path, "has a blank name")
                    .remedy("Name the owner as the `owner` of their resources does."));
            }
            terms.check(&format!("{path}[{}]", quoted(owner)))?;
        }
        Ok(())
    }

    fn check(&self, path: &str) -> Result<(), Refusal> {
        if let Some(share) = self.aggregator_share_pct {
            let shares = Percent::ZERO..=Percent::whole(100);
            check_range(share, shares, format_args!("{path}.aggregator_share_pct"))?;
        }
        // A floor below zero caps what an owner who buys can owe.
        for (amount, least, field) in [
            (self.fee_per_month, Money::ZERO, "fee_per_month"),
            (self.floor_per_month, -Money::LARGEST, "floor_per_month"),
        ] {
            let (Some(amount), path) = (amount, format!("{path}.{field}")) else { continue };
            check_range(amount, least..=Money::LARGEST, &path)?;
            if amount != amount.rounded() {
                return Err(Refusal::at(Code::InvalidValue, path, format!("is {amount}"))
                    .remedy("Give it to two places at most."));
            }
        }
        Ok(())
    }
}

impl StatedTerms {
    pub fn counts_costs(&self) -> bool {
        self.aggregator_share_of == ShareBasis::Margin && !self.aggregator_share_pct.is_zero()
    }

    /// The aggregator's share of what one resource earned in a month, at that running cost.
    pub fn share(&self, income: Money, cost: Money) -> Money {
        let basis = match self.aggregator_share_of {
            ShareBasis::Margin => (income - cost).max(Money::ZERO),
            ShareBasis::Income => income.max(Money::ZERO),
            ShareBasis::IncomeOrLoss => income,
        };
        (basis * self.aggregator_share_pct.as_ratio()).rounded()
    }

    /// What the floor adds to a month's `payable`, from which the share and the fee are taken.
    pub fn top_up(&self, payable: Money) -> Money {
        self.floor_per_month.map_or(Money::ZERO, |floor| (floor - payable).max(Money::ZERO))
    }
}
