//! What a pool has promised for a day. The day is planned and settled from this list.

use std::ops::Range;

use crate::calendar::MarketDay;
use crate::digest::Digest;
use crate::id::Id;
use crate::units::{Mw, Mwh, Price};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// A bilateral contract. It is settled against the day-ahead price, and moves no power.
    Contract,
    DayAhead,
}

/// One deal: so much energy at such a price, in each interval of its window.
#[derive(Clone, Debug)]
pub struct Commitment {
    pub product: Product,
    pub window: Range<usize>,
    /// From the window's first interval on. Positive is delivery.
    pub mwh: Vec<Mwh>,
    pub price_per_mwh: Vec<Price>,
    /// The bid that the exchange says it cleared.
    pub bid: Option<Digest>,
    /// The resource that it was made for.
    pub resource: Option<Id>,
    /// `<kind>/<id>` of the input that booked it.
    pub input: String,
}

/// All of one day's.
#[derive(Clone, Debug)]
pub struct Commitments {
    pub day: MarketDay,
    pub list: Vec<Commitment>,
}

impl Product {
    /// Whether the fleet has to deliver it.
    pub const fn is_physical(self) -> bool {
        !matches!(self, Self::Contract)
    }
}

impl Commitment {
    /// Its energy and price in an interval, if that is in its window.
    pub fn at(&self, interval: usize) -> Option<(Mwh, Price)> {
        let step = self.window.contains(&interval).then(|| interval - self.window.start)?;
        Some((self.mwh[step], self.price_per_mwh[step]))
    }
}

impl Commitments {
    pub fn of(&self, product: Product) -> impl Iterator<Item = &Commitment> + Clone {
        self.list.iter().filter(move |it| it.product == product)
    }

    /// Those that the fleet has to deliver.
    pub fn physical(&self) -> impl Iterator<Item = &Commitment> + Clone {
        self.list.iter().filter(|it| it.product.is_physical())
    }

    /// Whether there is a position to plan for, even one of all zeros.
    pub fn has_position(&self) -> bool {
        self.physical().next().is_some()
    }

    /// The net energy to deliver in an interval.
    pub fn position_mwh(&self, interval: usize) -> Mwh {
        let deals = self.physical().filter_map(|it| it.at(interval));
        deals.map(|(mwh, _)| mwh).reduce(|sum, mwh| sum + mwh).unwrap_or_default()
    }

    /// The power that delivers the position in each interval.
    pub fn position_mw(&self) -> Vec<Mw> {
        (0..self.day.intervals()).map(|at| self.position_mwh(at) / self.day.hours()).collect()
    }

    /// The prices at which the pool's day-ahead award cleared. They hold against any others.
    pub fn clearing_prices(&self) -> Option<&[Price]> {
        self.of(Product::DayAhead).next().map(|award| &award.price_per_mwh[..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_position_sums_what_is_physical_over_its_windows() {
        let deal = |product, window: Range<usize>, mwh| Commitment {
            product,
            mwh: vec![Mwh::whole(mwh); window.len()],
            price_per_mwh: vec![Price::ZERO; window.len()],
            window,
            bid: None,
            resource: None,
            input: String::new(),
        };
        let day = MarketDay::new("2026-03-15".parse().unwrap(), &"UTC".parse().unwrap(), 30);
        let list = vec![
            deal(Product::Contract, 0..48, 100),
            deal(Product::DayAhead, 0..2, 3),
            deal(Product::DayAhead, 1..3, -1),
        ];
        assert_eq!(Commitments { day, list }.position_mw()[..4], [6, 4, -2, 0].map(Mw::whole));
    }
}
