//! The steps of a bid.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units::{Mw, Price};

/// One step of a bid. Positive `mw` sells at or above the price; negative buys at or below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Segment {
    pub mw: Mw,
    pub price_per_mwh: Price,
}

impl Segment {
    pub fn sells(&self) -> bool {
        self.mw > Mw::ZERO
    }

    pub fn clears_at(&self, price: Price) -> bool {
        if self.sells() { price >= self.price_per_mwh } else { price <= self.price_per_mwh }
    }
}

/// What an interval's segments sell if all of those clear: zero or more.
pub fn most_sold(segments: &[Segment]) -> Mw {
    segments.iter().map(|segment| segment.mw.max(Mw::ZERO)).sum()
}

/// What an interval's segments buy if all of those clear: zero or less.
pub fn most_bought(segments: &[Segment]) -> Mw {
    segments.iter().map(|segment| segment.mw.min(Mw::ZERO)).sum()
}

/// The net position that an interval's segments take at a clearing price.
pub fn cleared(segments: &[Segment], price: Price) -> Mw {
    segments.iter().filter(|segment| segment.clears_at(price)).map(|segment| segment.mw).sum()
}
