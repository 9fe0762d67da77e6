//! A market is data: its clock, its price limits and what a bid may look like.

mod products;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::auction::{Auction, ProductRules};
use crate::calendar::MarketDay;
use crate::product::Product;
use crate::refusal::{Code, Refusal};
use crate::reserve::ReserveRules;
use crate::spelt_as_in_json;
use crate::time::{ClockTime, Date, TimeZone, Timestamp};
use crate::units::{Mw, Price};

/// The built-in markets. A pool can override each of their figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    #[default]
    Hubei,
    Shandong,
    Shanxi,
    Guangdong,
    DeLu,
    Nl,
}

impl Profile {
    pub const ALL: [Self; 6] =
        [Self::Hubei, Self::Shandong, Self::Shanxi, Self::Guangdong, Self::DeLu, Self::Nl];
}

spelt_as_in_json!(Profile);

/// The rules of the market that a pool trades in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Market {
    pub profile: Profile,
    pub time_zone: TimeZone,
    /// An ISO 4217 code.
    pub currency: String,
    /// 15, 30 or 60.
    pub interval_minutes: u16,
    /// A bid with a lower price is rejected.
    pub min_bid_price_per_mwh: Price,
    /// A bid with a higher price is rejected.
    pub max_bid_price_per_mwh: Price,
    /// A lower published price is accepted, and raises an alert.
    pub min_clearing_price_per_mwh: Price,
    /// A higher published price is accepted, and raises an alert.
    pub max_clearing_price_per_mwh: Price,
    /// How many selling segments an interval may have, and as many buying ones.
    pub max_segments: usize,
    /// Whether the segments of each direction must be listed by rising price.
    pub ascending_prices: bool,
    /// The smallest size of a segment.
    pub min_quantity_mw: Mw,
    /// The size of a segment is a multiple of this. Left out, it can be any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity_step_mw: Option<Mw>,
    /// The price of a segment is a multiple of this. Left out, it can be any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price_step_per_mwh: Option<Price>,
    /// Whether real-time prices are imbalance prices, which the clearing limits do not bind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unlimited_real_time_prices: bool,
    /// Whether being long and being short have a real-time price each.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dual_imbalance_prices: bool,
    /// Whether each hour is settled as one: on its energy, at the mean of its prices.
    pub hourly_settlement: bool,
    /// When bids are made, on the day before delivery.
    pub bid_time: ClockTime,
    /// When bidding closes, on the day before delivery.
    pub gate_closure_time: ClockTime,
    /// When awards are due, on the day before delivery.
    pub award_time: ClockTime,
    /// When meter readings are due, on the day after delivery.
    pub metering_time: ClockTime,
    /// What it trades beside the day-ahead auction, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub products: BTreeMap<Product, ProductRules>,
}

impl Market {
    pub fn day(&self, date: Date) -> MarketDay {
        MarketDay::new(date, &self.time_zone, self.interval_minutes)
    }

    /// When bidding for `date` closes.
    pub fn gate_closure(&self, date: Date) -> Timestamp {
        self.time_zone.instant(date.plus_days(-1), self.gate_closure_time)
    }

    /// When the bid for `date` is made.
    pub fn bid_due(&self, date: Date) -> Timestamp {
        self.time_zone.instant(date.plus_days(-1), self.bid_time)
    }

    pub fn award_due(&self, date: Date) -> Timestamp {
        self.time_zone.instant(date.plus_days(-1), self.award_time)
    }

    pub fn metering_due(&self, date: Date) -> Timestamp {
        self.time_zone.instant(date.plus_days(1), self.metering_time)
    }

    /// `None` for a product that the market does not have.
    pub fn auction(&self, product: &Product, date: Date) -> Option<Auction> {
        let day_ahead = ProductRules {
            bid_time: self.bid_time,
            gate_closure_time: self.gate_closure_time,
            award_time: self.award_time,
            same_day: false,
            delivery_from: ClockTime::MIDNIGHT,
            reserve: None,
        };
        let rules = if product.is_day_ahead() { &day_ahead } else { self.products.get(product)? };
        let (day, held_on) = (self.day(date), date.plus_days(i16::from(rules.same_day) - 1));
        let at = |time| self.time_zone.instant(held_on, time);
        let first = day.begun_before(self.time_zone.instant(date, rules.delivery_from));
        Some(Auction {
            product: product.clone(),
            date,
            bid_due: at(rules.bid_time),
            gate_closure: at(rules.gate_closure_time),
            award_due: at(rules.award_time),
            window: first..day.intervals(),
            reserve: rules.reserve,
        })
    }

    /// The auction of the product that a message names at `path`.
    pub fn find_auction(
        &self,
        product: &Product,
        date: Date,
        path: &str,
    ) -> Result<Auction, Refusal> {
        self.auction(product, date).ok_or_else(|| self.unknown_product(product, path))
    }

    pub fn check_product(&self, product: &Product, path: &str) -> Result<(), Refusal> {
        let is_known = product.is_day_ahead() || self.products.contains_key(product);
        if is_known { Ok(()) } else { Err(self.unknown_product(product, path)) }
    }

    pub fn unknown_product(&self, product: &Product, path: &str) -> Refusal {
        let names = Vec::from_iter(self.products.keys().map(Product::as_str));
        let remedy = match names.is_empty() {
            true => "It has only DAY_AHEAD. Describe others in `market.products`.".to_owned(),
            false => format!("It has DAY_AHEAD, {}.", names.join(", ")),
        };
        let cause = format!("names {product}, which the pool's market does not have");
        Refusal::at(Code::UnknownProduct, path, cause).remedy(remedy)
    }

    /// The rules of the reserve that a message names at `path`.
    pub fn find_reserve(&self, product: &Product, path: &str) -> Result<ReserveRules, Refusal> {
        self.check_product(product, path)?;
        self.products.get(product).and_then(|it| it.reserve).ok_or_else(|| {
            Refusal::at(
                Code::InvalidValue,
                path,
                format!("names {product}, which is not a reserve"),
            )
            .remedy("Name one of the market's products that has `reserve`.")
        })
    }

    /// The day's auctions of those products and the day-ahead one, in the order of their gates. A
    /// bid waits for the results of the earlier auctions, if they are due before its own gate. Those
    /// for the day before count too, since they move the stores' levels.
    pub fn timetable(&self, products: &BTreeSet<Product>, date: Date) -> Vec<Auction> {
        let on = |date| {
            let others = products.iter().filter(|it| !it.is_day_ahead()).cloned();
            let all = [Product::DAY_AHEAD].into_iter().chain(others);
            Vec::from_iter(all.filter_map(|it| self.auction(&it, date)))
        };
        let (mut all, the_day_before) = (on(date), on(date.plus_days(-1)));
        let results = Vec::from_iter(
            all.iter().chain(&the_day_before).map(|it| (it.gate_closure, it.award_due)),
        );
        for auction in &mut all {
            let in_time =
                results.iter().filter(|(gate, due)| *gate.max(due) < auction.gate_closure);
            auction.bid_due = in_time.map(|it| it.1).fold(auction.bid_due, Timestamp::max);
        }
        all.sort_by_key(|it| it.gate_closure);
        all
    }

    pub fn bid_prices(&self) -> RangeInclusive<Price> {
        self.min_bid_price_per_mwh..=self.max_bid_price_per_mwh
    }

    pub fn clearing_prices(&self) -> RangeInclusive<Price> {
        self.min_clearing_price_per_mwh..=self.max_clearing_price_per_mwh
    }

    pub fn trades_in_yuan(&self) -> bool {
        self.currency == "CNY"
    }
}

impl From<Profile> for Market {
    fn from(profile: Profile) -> Self {
        let zone = |name: &str| name.parse().expect("the zone database is compiled in");
        let limited = |bid: RangeInclusive<i64>, clearing: RangeInclusive<i64>| Self {
            profile,
            time_zone: zone("Asia/Shanghai"),
            currency: "CNY".into(),
            interval_minutes: 15,
            min_bid_price_per_mwh: Price::whole(*bid.start()),
            max_bid_price_per_mwh: Price::whole(*bid.end()),
            min_clearing_price_per_mwh: Price::whole(*clearing.start()),
            max_clearing_price_per_mwh: Price::whole(*clearing.end()),
            max_segments: 10,
            ascending_prices: false,
            min_quantity_mw: Mw::thousandths(1),
            quantity_step_mw: None,
            price_step_per_mwh: None,
            unlimited_real_time_prices: false,
            dual_imbalance_prices: false,
            hourly_settlement: false,
            bid_time: ClockTime::at(8, 0),
            gate_closure_time: ClockTime::at(9, 30),
            award_time: ClockTime::at(16, 0),
            metering_time: ClockTime::at(12, 0),
            products: BTreeMap::new(),
        };
        let european = |time_zone, products| Self {
            time_zone: zone(time_zone),
            currency: "EUR".into(),
            min_quantity_mw: Mw::thousandths(100),
            quantity_step_mw: Some(Mw::thousandths(100)),
            price_step_per_mwh: Some(Price::thousandths(10)),
            unlimited_real_time_prices: true,
            gate_closure_time: ClockTime::at(12, 0),
            award_time: ClockTime::at(14, 0),
            products,
            ..limited(-600..=4000, -600..=4000)
        };
        match profile {
            Profile::Hubei => limited(0..=1000, 0..=1200),
            Profile::Shanxi => limited(0..=1500, 0..=1500),
            Profile::Guangdong => limited(-50..=1800, -50..=1800),
            Profile::Shandong => Self {
                max_segments: 5,
                ascending_prices: true,
                min_quantity_mw: Mw::thousandths(200),
                gate_closure_time: ClockTime::at(15, 0),
                award_time: ClockTime::at(17, 0),
                ..limited(-80..=1300, -100..=1500)
            },
            Profile::DeLu => european("Europe/Berlin", products::german()),
            Profile::Nl => Self {
                dual_imbalance_prices: true,
                ..european("Europe/Amsterdam", products::dutch())
            },
        }
    }
}
