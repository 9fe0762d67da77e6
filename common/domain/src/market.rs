//! A market is data: its clock, its price limits and what a bid may look like.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calendar::MarketDay;
use crate::spelt_as_in_json;
use crate::time::{ClockTime, Date, TimeZone, Timestamp};
use crate::units::{Mw, Price};

/// The built-in markets. Their figures come from secondary sources; a pool can override each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    #[default]
    Hubei,
    Shandong,
    Shanxi,
    Guangdong,
    DeLu,
}

impl Profile {
    pub const ALL: [Self; 5] =
        [Self::Hubei, Self::Shandong, Self::Shanxi, Self::Guangdong, Self::DeLu];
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
            hourly_settlement: false,
            bid_time: ClockTime::at(8, 0),
            gate_closure_time: ClockTime::at(9, 30),
            award_time: ClockTime::at(16, 0),
            metering_time: ClockTime::at(12, 0),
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
            Profile::DeLu => Self {
                time_zone: zone("Europe/Berlin"),
                currency: "EUR".into(),
                gate_closure_time: ClockTime::at(12, 0),
                ..limited(-500..=4000, -500..=4000)
            },
        }
    }
}
