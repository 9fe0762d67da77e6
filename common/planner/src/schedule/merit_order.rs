//! What some resources do together in one interval, as the price rises.
//!
//! Power is in kW and prices are in ticks, thousandths of the currency, so that sums are exact.

use rust_decimal::{Decimal, RoundingStrategy};
use vppflow_domain::units::Price;
use vppflow_plant::Asset;

use crate::whole::{Kw, kilowatts};

pub type Ticks = i64;

/// More than any fleet's power, with room to add and to negate.
pub const UNBOUNDED: Kw = Kw::MAX / 16;

/// The least and the most power in an interval.
pub type Span = (Kw, Kw);

#[derive(Clone, Debug, Default)]
pub struct MeritOrder {
    /// The net position at the lowest prices.
    pub base: Kw,
    pub offers: Vec<Offer>,
}

/// From `price` on, the net position is higher by `kw`: a sale begins, or a purchase ends.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    pub price: Ticks,
    pub kw: Kw,
    /// Whose it is, by the caller's numbering.
    pub owner: usize,
}

pub fn ticks_at_least(price: Price) -> Ticks {
    whole_thousandths(price.value(), RoundingStrategy::ToPositiveInfinity)
}

pub fn whole_thousandths(value: Decimal, strategy: RoundingStrategy) -> i64 {
    let mut value = value.round_dp_with_strategy(3, strategy);
    value.rescale(3);
    value.mantissa() as i64
}

pub fn power_limits(asset: &Asset, interval: usize) -> Span {
    (kilowatts(asset.min_mw[interval]), kilowatts(asset.max_mw[interval]))
}

/// The limit prices of a resource that stores nothing.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    selling: Ticks,
    buying: Ticks,
}

impl Costs {
    /// Absorbing brings it nothing, so it does that only when it is paid more than that costs.
    pub fn of(asset: &Asset) -> Self {
        let selling = ticks_at_least(asset.cost);
        Self { selling, buying: selling.min(-ticks_at_least(asset.charge_cost)) - 1 }
    }
}

impl MeritOrder {
    /// Sells at `price` or above.
    pub fn sell(&mut self, owner: usize, kw: Kw, price: Ticks) {
        if kw > 0 {
            self.offers.push(Offer { price, kw, owner });
        }
    }

    /// Buys at `price` or below.
    pub fn buy(&mut self, owner: usize, kw: Kw, price: Ticks) {
        self.base -= kw.max(0);
        self.sell(owner, kw, price + 1);
    }

    /// Offers any power in `span` at its cost. What the span leaves no choice about is firm.
    pub fn offer_at_cost(&mut self, owner: usize, (least, most): Span, costs: Costs) {
        let firm = 0.clamp(least, most);
        self.base += firm;
        self.buy(owner, firm - least, costs.buying);
        self.sell(owner, most - firm, costs.selling);
    }

    pub fn merge(&mut self, mut other: Self) {
        self.base += other.base;
        self.offers.append(&mut other.offers);
    }

    pub fn sort(&mut self) {
        self.offers.sort_by_key(|offer| offer.price);
    }

    pub fn position_at(&self, price: Ticks) -> Kw {
        let taken = self.offers.iter().filter(|offer| offer.price <= price);
        self.base + taken.map(|offer| offer.kw).sum::<Kw>()
    }

    /// Keeps the position in `span` at every price, as far as the offers can. The dearest are
    /// dropped, and the cheapest become firm: `made_firm` is told their owners and power.
    pub fn clip(&mut self, (least, most): Span, mut made_firm: impl FnMut(usize, Kw)) {
        if self.base >= least && self.position_at(Ticks::MAX) <= most {
            return;
        }
        self.sort();
        let (mut position, base) = (self.base, &mut self.base);
        self.offers.retain_mut(|offer| {
            offer.kw = offer.kw.min((most - position).max(0));
            let firm = offer.kw.min((least - position).max(0));
            position += offer.kw;
            if firm > 0 {
                made_firm(offer.owner, firm);
                (*base, offer.kw) = (*base + firm, offer.kw - firm);
            }
            offer.kw > 0
        });
    }
}
