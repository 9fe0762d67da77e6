//! What power is paid where a resource stands, behind connections that may be full.
//!
//! Beside a solar park on a full line, a battery's first MW of charge costs nothing: the park would
//! otherwise be curtailed. Only what it draws beyond that costs the market's price.

use super::merit_order::{MeritOrder, Span};
use crate::whole::Kw;

/// The price of power that a connection cannot do without. It outbids any market.
pub const PENALTY_PRICE: f64 = 1e9;

#[derive(Clone, Copy, Debug)]
pub struct Tier {
    pub kw: Kw,
    pub price: f64,
}

/// One interval's tiers, each side from zero outward. The resource cannot go beyond them.
#[derive(Clone, Debug)]
pub struct LocalPrice {
    pub absorbing: Vec<Tier>,
    pub delivering: Vec<Tier>,
}

impl LocalPrice {
    /// The market's price throughout `span`, and a penalty for staying nearer to zero.
    pub fn within((least, most): Span, price: f64) -> Self {
        let side = |needed: Kw, allowed: Kw, penalty: f64| {
            let needed = Tier { kw: needed.max(0), price: penalty };
            let tiers = [needed, Tier { kw: allowed - needed.kw, price }];
            tiers.into_iter().filter(|tier| tier.kw > 0).collect()
        };
        Self {
            absorbing: side(-most, -least, -PENALTY_PRICE),
            delivering: side(least, most, PENALTY_PRICE),
        }
    }

    /// For a resource with the power limits `span`, which trades with all the `others`.
    pub fn against(mut others: MeritOrder, (least, most): Span) -> Self {
        others.sort();
        let side = |from: Kw, until: Kw| {
            let tiers = others.offers.iter().scan(others.base, |position, offer| {
                let start = std::mem::replace(position, *position + offer.kw);
                let kw = until.min(*position) - from.max(start);
                Some(Tier { kw, price: offer.price as f64 / 1e3 })
            });
            Vec::from_iter(tiers.filter(|tier| tier.kw > 0))
        };
        let mut delivering = side(-most, 0);
        delivering.reverse();
        Self { absorbing: side(0, -least), delivering }
    }

    /// What a connection needs it to deliver.
    pub fn needed(&self) -> Kw {
        self.delivering.iter().filter(|tier| tier.price >= PENALTY_PRICE).map(|tier| tier.kw).sum()
    }

    pub fn span(&self) -> Span {
        let sum = |tiers: &[Tier]| tiers.iter().map(|tier| tier.kw).sum::<Kw>();
        (-sum(&self.absorbing), sum(&self.delivering))
    }
}

/// The prices of a day, as a store sees them.
#[derive(Clone, Copy, Debug)]
pub enum Prices<'a> {
    Market(&'a [f64]),
    Local(&'a [LocalPrice]),
}
