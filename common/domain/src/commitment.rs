//! What a pool has promised for a day. The day is planned and settled from this list.

use std::ops::Range;

use crate::calendar::MarketDay;
use crate::digest::Digest;
use crate::id::Id;
use crate::product::Product;
use crate::reserve::SoldReserve;
use crate::units::{Mw, Mwh, Price};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DealKind {
    /// A bilateral contract. It is settled against the day-ahead price, and moves no power.
    Contract,
    /// The result of the day-ahead auction, or of an intraday one.
    Award,
    Trade,
    /// Reserve that was called. The devices deliver it by themselves, on top of their set-points.
    Activation,
}

/// One deal: so much energy at such a price, in each interval of its window.
#[derive(Clone, Debug)]
pub struct Commitment {
    pub kind: DealKind,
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
    /// Capacity, by the name of its product.
    pub reserves: Vec<SoldReserve>,
}

impl Commitment {
    /// Its energy and price in an interval, if that is in its window.
    pub fn at(&self, interval: usize) -> Option<(Mwh, Price)> {
        let step = self.window.contains(&interval).then(|| interval - self.window.start)?;
        Some((self.mwh[step], self.price_per_mwh[step]))
    }
}

impl Commitments {
    pub fn of(&self, kind: DealKind) -> impl Iterator<Item = &Commitment> + Clone {
        self.list.iter().filter(move |it| it.kind == kind)
    }

    pub fn award(&self, product: &Product) -> Option<&Commitment> {
        self.of(DealKind::Award).find(|it| it.product == *product)
    }

    pub fn reserve(&self, product: &Product) -> Option<&SoldReserve> {
        self.reserves.iter().find(|it| it.product == *product)
    }

    /// Whether the result of that product's auction is known.
    pub fn has_result(&self, product: &Product) -> bool {
        self.award(product).is_some() || self.reserve(product).is_some()
    }

    /// Those that the fleet has to deliver.
    pub fn physical(&self) -> impl Iterator<Item = &Commitment> + Clone {
        self.list.iter().filter(|it| it.kind != DealKind::Contract)
    }

    /// Whether there is a position to plan for, even one of all zeros, or reserve to hold.
    pub fn has_position(&self) -> bool {
        self.physical().next().is_some() || self.reserves.iter().any(|it| !it.blocks.is_empty())
    }

    /// The net energy that the meter should show in an interval.
    pub fn position_mwh(&self, interval: usize) -> Mwh {
        sum_at(self.physical(), interval)
    }

    /// The power that delivers the position in each interval.
    pub fn position_mw(&self) -> Vec<Mw> {
        self.power(self.physical())
    }

    /// The part of that which set-points deliver: all but the activations.
    pub fn scheduled_mw(&self) -> Vec<Mw> {
        self.power(self.scheduled())
    }

    /// The same without that product's award, which is the position that a bid for it starts from.
    pub fn scheduled_before(&self, product: &Product) -> Vec<Mw> {
        self.power(self.scheduled().filter(|it| it.product != *product))
    }

    /// The prices at which the pool's day-ahead award cleared. They hold against any others.
    pub fn clearing_prices(&self) -> Option<&[Price]> {
        self.award(&Product::DAY_AHEAD).map(|award| &award.price_per_mwh[..])
    }

    fn scheduled(&self) -> impl Iterator<Item = &Commitment> + Clone {
        self.physical().filter(|it| it.kind != DealKind::Activation)
    }

    fn power<'a>(&self, deals: impl Iterator<Item = &'a Commitment> + Clone) -> Vec<Mw> {
        (0..self.day.intervals()).map(|at| sum_at(deals.clone(), at) / self.day.hours()).collect()
    }
}

fn sum_at<'a>(deals: impl Iterator<Item = &'a Commitment>, interval: usize) -> Mwh {
    let all = deals.filter_map(|it| it.at(interval)).map(|(mwh, _)| mwh);
    all.reduce(|sum, mwh| sum + mwh).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_position_sums_what_is_physical_over_its_windows() {
        let deal = |kind, window: Range<usize>, mwh| Commitment {
            kind,
            product: Product::DAY_AHEAD,
            mwh: vec![Mwh::whole(mwh); window.len()],
            price_per_mwh: vec![Price::ZERO; window.len()],
            window,
            bid: None,
            resource: None,
            input: String::new(),
        };
        let day = MarketDay::new("2026-03-15".parse().unwrap(), &"UTC".parse().unwrap(), 30);
        let list = vec![
            deal(DealKind::Contract, 0..48, 100),
            deal(DealKind::Award, 0..2, 3),
            deal(DealKind::Trade, 1..3, -1),
            deal(DealKind::Activation, 3..4, 1),
        ];
        let all = Commitments { day, list, reserves: Vec::new() };
        assert_eq!(all.position_mw()[..4], [6, 4, -2, 2].map(Mw::whole));
        assert_eq!(all.scheduled_mw()[..4], [6, 4, -2, 0].map(Mw::whole));
    }
}
