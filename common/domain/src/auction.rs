//! A product's rules, and its auction for one day.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::product::Product;
use crate::reserve::ReserveRules;
use crate::time::{ClockTime, Date, Timestamp};

/// An intraday auction or, with `reserve`, an auction of capacity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProductRules {
    /// When the bid is made.
    pub bid_time: ClockTime,
    /// When bidding closes.
    pub gate_closure_time: ClockTime,
    /// When the result is due.
    pub award_time: ClockTime,
    /// Whether those times are on the day of delivery, and not on the day before.
    #[serde(default)]
    pub same_day: bool,
    /// It delivers from this time to the end of the day.
    #[serde(default = "midnight")]
    pub delivery_from: ClockTime,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reserve: Option<ReserveRules>,
}

const fn midnight() -> ClockTime {
    ClockTime::MIDNIGHT
}

/// One product's auction for one day of delivery.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Auction {
    pub product: Product,
    pub date: Date,
    pub bid_due: Timestamp,
    pub gate_closure: Timestamp,
    pub award_due: Timestamp,
    /// The intervals that it delivers in.
    pub window: Range<usize>,
    pub reserve: Option<ReserveRules>,
}

impl Auction {
    pub fn is_intraday(&self) -> bool {
        self.reserve.is_none() && !self.product.is_day_ahead()
    }

    /// Names it in an alert's key or an input's id. For the day-ahead auction that is its date.
    pub fn name(&self) -> String {
        name(&self.product, self.date)
    }
}

/// As [`Auction::name`].
pub fn name(product: &Product, date: Date) -> String {
    if product.is_day_ahead() { date.to_string() } else { format!("{date}-{product}") }
}
