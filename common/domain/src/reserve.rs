//! Capacity that is kept ready for the grid operator: its rules, its blocks, and who holds it.

use std::iter::Sum;
use std::ops::{Add, Mul, Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calendar::MarketDay;
use crate::id::Id;
use crate::limits::{OFFERS_IN_A_DAY, check_count, check_range};
use crate::product::Product;
use crate::refusal::{Code, Refusal};
use crate::series::Series;
use crate::time::Timestamp;
use crate::units::{CapacityPrice, Hours, Money, Mw, Mwh, Ratio};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReserveRules {
    pub direction: Direction,
    /// A day is sold in blocks of so many hours by the wall clock, from midnight on.
    pub block_hours: u8,
    pub pricing: Pricing,
    pub price_unit: PriceUnit,
    /// An offer is a multiple of this.
    pub step_mw: Mw,
    /// The power to keep free for each MW that is sold.
    pub power_per_mw: Ratio,
    /// How long a store must be able to deliver it in full.
    pub energy_minutes: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Direction {
    /// More delivery, or less absorption.
    Up,
    Down,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Pricing {
    /// Every accepted offer gets the marginal price.
    AsCleared,
    /// An accepted offer gets its own price.
    AsBid,
}

/// What the market's prices are for. The pool's own bids, and the prices that it learns from, use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PriceUnit {
    /// A MW for the whole block.
    PerMw,
    /// A MW for an hour.
    PerMwHour,
}

/// Capacity in one block, as it is offered or awarded. It has one of the two prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReserveBlock {
    /// From 1.
    pub block: usize,
    pub mw: Mw,
    /// For the whole block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price_per_mw: Option<CapacityPrice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price_per_mw_hour: Option<CapacityPrice>,
}

/// One product's capacity for a day, with the rules under which it was sold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SoldReserve {
    pub product: Product,
    pub rules: ReserveRules,
    pub blocks: Vec<ReserveBlock>,
}

/// The part of a product that one resource keeps ready.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HeldReserve {
    pub resource_id: Id,
    pub product: Product,
    pub mw: Series<Mw>,
}

/// A run of intervals in which some of a product is not backed by power, or by stored energy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReserveShortfall {
    pub product: Product,
    pub first_interval: usize,
    pub last_interval: usize,
    pub from: Timestamp,
    pub until: Timestamp,
    /// The most that is lacking.
    pub mw: Mw,
}

/// What reserve keeps free, at the grid. Every figure is zero or more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    pub up_mw: Mw,
    pub down_mw: Mw,
    pub up_mwh: Mwh,
    pub down_mwh: Mwh,
}

impl ReserveRules {
    pub fn block_count(&self) -> usize {
        24 / usize::from(self.block_hours)
    }

    /// The intervals of each block. One is an hour shorter or longer when the clocks change.
    pub fn windows(&self, day: &MarketDay) -> Vec<Range<usize>> {
        let length = usize::from(self.block_hours) * 60 / usize::from(day.interval_minutes());
        let slots = day.wall_clock_slots();
        let start = |block: usize| {
            slots.iter().position(|&slot| slot >= block * length).unwrap_or(slots.len())
        };
        (0..self.block_count()).map(|block| start(block)..start(block + 1)).collect()
    }

    pub fn room(&self, mw: Mw) -> Room {
        let side = |unless| if self.direction == unless { Mw::ZERO } else { mw };
        let (up, down) = (side(Direction::Down), side(Direction::Up));
        let hours = Hours::from_minutes(self.energy_minutes);
        Room {
            up_mw: up * self.power_per_mw,
            down_mw: down * self.power_per_mw,
            up_mwh: up * hours,
            down_mwh: down * hours,
        }
    }

    /// An offer at a price in the market's own unit.
    pub fn offer(&self, block: usize, mw: Mw, price: CapacityPrice) -> ReserveBlock {
        let priced = |unit| (self.price_unit == unit).then_some(price);
        let (price_per_mw, price_per_mw_hour) =
            (priced(PriceUnit::PerMw), priced(PriceUnit::PerMwHour));
        ReserveBlock { block, mw, price_per_mw, price_per_mw_hour }
    }

    /// The price of an offer, if it is in the market's own unit.
    pub fn price_of(&self, offer: &ReserveBlock) -> Option<CapacityPrice> {
        match self.price_unit {
            PriceUnit::PerMw => offer.price_per_mw,
            PriceUnit::PerMwHour => offer.price_per_mw_hour,
        }
    }

    /// Refuses a message's `blocks` that are not blocks of this product.
    pub fn check_blocks(&self, blocks: &[ReserveBlock]) -> Result<(), Refusal> {
        check_count(blocks.len(), OFFERS_IN_A_DAY, "blocks")?;
        for (at, it) in blocks.iter().enumerate() {
            let path = |field: &str| format!("blocks[{at}].{field}");
            check_range(it.block, 1..=self.block_count(), path("block"))?;
            check_range(it.mw, Mw::ZERO..=Mw::LARGEST, path("mw"))?;
            let (price, field) = match (it.price_per_mw, it.price_per_mw_hour) {
                (Some(price), None) => (price, "price_per_mw"),
                (None, Some(price)) => (price, "price_per_mw_hour"),
                (given, _) => {
                    let (code, cause) = match given {
                        None => (Code::MissingField, "is missing, and so is price_per_mw_hour"),
                        Some(_) => (Code::InvalidValue, "is given beside price_per_mw_hour"),
                    };
                    return Err(Refusal::at(code, path("price_per_mw"), cause)
                        .remedy("Give the price for the whole block, or the one for an hour."));
                }
            };
            check_range(price, -CapacityPrice::LARGEST..=CapacityPrice::LARGEST, path(field))?;
        }
        Ok(())
    }
}

impl ReserveBlock {
    /// What it earns in a block that lasts so long.
    pub fn amount(&self, hours: Hours) -> Money {
        let by_the_hour = self.price_per_mw_hour.unwrap_or_default() * Ratio::new(hours.value());
        self.mw * self.price_per_mw.unwrap_or(by_the_hour)
    }
}

impl SoldReserve {
    /// In each interval.
    pub fn mw(&self, day: &MarketDay) -> Vec<Mw> {
        let (mut all, windows) = (vec![Mw::ZERO; day.intervals()], self.rules.windows(day));
        for it in &self.blocks {
            all[windows[it.block - 1].clone()].iter_mut().for_each(|mw| *mw += it.mw);
        }
        all
    }

    /// The intervals of each of its `blocks`, and what it earns. Nothing is rounded.
    pub fn amounts(&self, day: &MarketDay) -> impl Iterator<Item = (Range<usize>, Money)> {
        let windows = self.rules.windows(day);
        self.blocks.iter().map(move |it| {
            let window = windows[it.block - 1].clone();
            let hours = day.hours_between(day.start_of(window.start), day.start_of(window.end));
            (window, it.amount(hours))
        })
    }

    /// The day's income, summed exactly and rounded once.
    pub fn amount(&self, day: &MarketDay) -> Money {
        self.amounts(day).map(|(_, amount)| amount).sum::<Money>().rounded()
    }
}

impl HeldReserve {
    /// A list of them is in this order, and has each once.
    pub const fn key(&self) -> (&Id, &Product) {
        (&self.resource_id, &self.product)
    }

    pub fn is_empty(&self) -> bool {
        self.mw.values.iter().all(|mw| mw.is_zero())
    }
}

impl Add for Room {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            up_mw: self.up_mw + other.up_mw,
            down_mw: self.down_mw + other.down_mw,
            up_mwh: self.up_mwh + other.up_mwh,
            down_mwh: self.down_mwh + other.down_mwh,
        }
    }
}

impl Mul<Ratio> for Room {
    type Output = Self;

    fn mul(self, times: Ratio) -> Self {
        Self {
            up_mw: self.up_mw * times,
            down_mw: self.down_mw * times,
            up_mwh: self.up_mwh * times,
            down_mwh: self.down_mwh * times,
        }
    }
}

impl Sum for Room {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
