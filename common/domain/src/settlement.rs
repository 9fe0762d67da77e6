//! What a day earned, interval by interval: Qc·Pc + (Qda − Qc)·Pda + ΣQi·Pi + (Qm − Qda − ΣQi)·Prt,
//! where Qi is an intraday award, a trade or an activation.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::by_product::ByProduct;
use crate::calendar::MarketDay;
use crate::own_use::OwnUseValue;
use crate::product::Product;
use crate::time::{Date, Timestamp};
use crate::units::{Money, Mwh, Price};

/// The figures that a day is settled on, one of each for every settled interval.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub interval_minutes: u16,
    pub contracted_mwh: Vec<Mwh>,
    /// Qc·Pc, summed over the contracts.
    pub contract_amount: Vec<Money>,
    /// In the day-ahead auction.
    pub awarded_mwh: Vec<Mwh>,
    /// The intraday awards, and the trades.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub intraday: BTreeMap<Product, Vec<Traded>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub activations: BTreeMap<Product, Vec<Traded>>,
    pub metered_mwh: Vec<Mwh>,
    /// It may be unknown only where nothing is traded at it.
    pub day_ahead: Vec<Option<Price>>,
    /// With `dual_prices`, that of the side on which the pool was.
    pub real_time: Vec<Price>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dual_prices: bool,
    /// It is left out of `metered_mwh`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_use: Option<OwnUseValue>,
}

/// What a product traded in a settled interval, and what that came to at its own prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Traded {
    pub mwh: Mwh,
    pub amount: Money,
}

/// One settled interval. Nothing in it is rounded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SettledInterval {
    pub start: Timestamp,
    pub contracted_mwh: Mwh,
    /// In the day-ahead auction.
    pub awarded_mwh: Mwh,
    /// ΣQi and ΣQi·Pi of each other product: an intraday auction, `TRADE`, or a reserve's activations.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub products: BTreeMap<Product, Traded>,
    pub metered_mwh: Mwh,
    /// `null` if it is unknown, and nothing was traded at it.
    pub day_ahead_price_per_mwh: Option<Price>,
    /// Where being long and being short have a price each, that of the side on which the pool was.
    pub real_time_price_per_mwh: Price,
    /// Qc·Pc, summed over the contracts.
    pub contract_amount: Money,
    /// (Qda − Qc)·Pda
    pub day_ahead_amount: Money,
    /// (Qm − Qda − ΣQi)·Prt
    pub real_time_amount: Money,
    /// The sum of the three, and of `products`.
    pub amount: Money,
    /// What this revision adds to the one before.
    pub change: Money,
}

/// A revision of a day's settlement, with all that it rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Breakdown {
    pub market_date: Date,
    /// 1 is the settlement, and each later one a correction.
    pub revision: u64,
    /// The `seq` of its ledger entry. `null` for a correction that left the total as it was.
    pub entry_seq: Option<u64>,
    /// What it booked: its total, less that of the revision before.
    pub amount: Money,
    /// The intervals' amounts, summed and then rounded.
    pub total: Money,
    /// The parts of `total`.
    #[serde(default)]
    pub by_product: ByProduct,
    /// What the day's reserve earns for its capacity, as it stands now. That has ledger entries of
    /// its own, and is not in `total`.
    #[serde(default, skip_serializing_if = "ByProduct::is_empty")]
    pub reserve_income: ByProduct,
    /// `<kind>/<id>` of each input that a figure came from.
    pub inputs: BTreeSet<String>,
    pub interval_minutes: u16,
    pub intervals: Vec<SettledInterval>,
}

impl Terms {
    /// The day's income, summed exactly and rounded once.
    pub fn total(&self) -> Money {
        (0..self.real_time.len()).map(|at| self.amount(at)).sum::<Money>().rounded()
    }

    /// The parts of that total.
    pub fn by_product(&self) -> ByProduct {
        let interval = |at: usize| {
            let own = [Product::CONTRACT, Product::DAY_AHEAD, Product::IMBALANCE];
            let others = self.others(at).map(|(product, it)| (product.clone(), it.amount));
            own.into_iter().zip(self.parts(at)).chain(others)
        };
        ByProduct::from_iter((0..self.real_time.len()).flat_map(interval)).rounded_together()
    }

    /// Whether energy was traded in anything but contracts and the day-ahead auction.
    pub fn has_other_products(&self) -> bool {
        !self.intraday.is_empty() || !self.activations.is_empty()
    }

    /// The meter, less the whole position. Positive is long.
    pub fn imbalance_mwh(&self, at: usize) -> Mwh {
        let beside_the_award = self.metered_mwh[at] - self.awarded_mwh[at];
        self.others(at).fold(beside_the_award, |rest, (_, it)| rest - it.mwh)
    }

    /// Each interval, and what it adds to the `earlier` terms of the day.
    pub fn intervals(&self, day: &MarketDay, earlier: Option<&Self>) -> Vec<SettledInterval> {
        let interval = |at: usize| {
            let [contract, day_ahead, real_time] = self.parts(at).map(Money::unrounded);
            let before = earlier.map_or(Money::ZERO, |earlier| earlier.amount(at));
            SettledInterval {
                start: day.start().plus_minutes(at as i64 * i64::from(self.interval_minutes)),
                contracted_mwh: self.contracted_mwh[at].unrounded(),
                awarded_mwh: self.awarded_mwh[at].unrounded(),
                products: (self.others(at).filter(|(_, it)| *it != Traded::default()))
                    .map(|(product, it)| (product.clone(), it.unrounded()))
                    .collect(),
                metered_mwh: self.metered_mwh[at].unrounded(),
                day_ahead_price_per_mwh: self.day_ahead[at].map(Price::unrounded),
                real_time_price_per_mwh: self.real_time[at].unrounded(),
                contract_amount: contract,
                day_ahead_amount: day_ahead,
                real_time_amount: real_time,
                amount: self.amount(at).unrounded(),
                change: (self.amount(at) - before).unrounded(),
            }
        };
        (0..self.real_time.len()).map(interval).collect()
    }

    /// The day-ahead and the real-time price at which an interval of the market is settled. The
    /// real-time price stands in for a day-ahead price that is unknown.
    pub fn prices_at(&self, day: &MarketDay, interval: usize) -> (Price, Price) {
        let at = interval / usize::from(self.interval_minutes / day.interval_minutes());
        (self.day_ahead[at].unwrap_or(self.real_time[at]), self.real_time[at])
    }

    fn amount(&self, at: usize) -> Money {
        self.parts(at).into_iter().chain(self.others(at).map(|(_, it)| it.amount)).sum()
    }

    fn others(&self, at: usize) -> impl Iterator<Item = (&Product, Traded)> {
        self.intraday.iter().chain(&self.activations).map(move |(product, all)| (product, all[at]))
    }

    fn parts(&self, at: usize) -> [Money; 3] {
        let (contracted, awarded) = (self.contracted_mwh[at], self.awarded_mwh[at]);
        [
            self.contract_amount[at],
            (awarded - contracted) * self.day_ahead[at].unwrap_or_default(),
            self.imbalance_mwh(at) * self.real_time[at],
        ]
    }
}

impl Traded {
    fn unrounded(self) -> Self {
        Self { mwh: self.mwh.unrounded(), amount: self.amount.unrounded() }
    }
}

impl Sum for Traded {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, it| Self {
            mwh: sum.mwh + it.mwh,
            amount: sum.amount + it.amount,
        })
    }
}

impl SettledInterval {
    /// One product's energy and amount in it.
    pub fn of(&self, product: &Product) -> Traded {
        let position = self.awarded_mwh + self.products.values().map(|it| it.mwh).sum();
        let own = [
            (Product::CONTRACT, self.contracted_mwh, self.contract_amount),
            (Product::DAY_AHEAD, self.awarded_mwh, self.day_ahead_amount),
            (Product::IMBALANCE, self.metered_mwh - position, self.real_time_amount),
        ];
        match own.into_iter().find(|it| it.0 == *product) {
            Some((_, mwh, amount)) => Traded { mwh, amount },
            None => self.products.get(product).copied().unwrap_or_default(),
        }
    }
}
