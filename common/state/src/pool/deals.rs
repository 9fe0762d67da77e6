//! The lookups of what a day has sold and bought, and of the bids that may still add to that.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::auction::Auction;
use vppflow_domain::commitment::{Commitment, Commitments, DealKind};
use vppflow_domain::id::Id;
use vppflow_domain::input::{Activation, Award};
use vppflow_domain::kind::Kind;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::{HeldReserve, Room, SoldReserve};
use vppflow_domain::series::{Series, totals};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mwh, Price};

use super::Pool;
use crate::records::{Booked, Contracts, Deals, Sources};

impl Pool<'_> {
    /// All that the pool has promised for a day.
    pub fn commitments(&self, date: Date) -> Commitments {
        let (day, deals) = (self.market_day(date), self.read::<Deals>(&date));
        let deal =
            |kind, product: &Product, mwh: &Series<Mwh>, price: &Series<Price>, input| Commitment {
                kind,
                product: product.clone(),
                window: 0..day.intervals(),
                mwh: mwh.values.clone(),
                price_per_mwh: price.values.clone(),
                bid: None,
                resource: None,
                input,
            };
        let award = |it: &Award, input| Commitment {
            bid: it.bid_proposal_digest,
            ..deal(DealKind::Award, &it.product, &it.awarded_mwh, &it.clearing_price_per_mwh, input)
        };
        let mut list = Vec::new();
        for (id, it) in &self.read::<Contracts>(&date).0 {
            let (kind, input) = (DealKind::Contract, format!("{}/{id}", Kind::Contract));
            let deal = deal(kind, &Product::CONTRACT, &it.contracted_mwh, &it.price_per_mwh, input);
            list.push(Commitment { resource: it.resource_id.clone(), ..deal });
        }
        let input = || self.read::<Sources>(&date).award.clone().unwrap_or_default();
        list.extend(self.get::<Award>(&date).map(|it| award(&it, input())));
        list.extend(deals.intraday.values().map(|it| award(&it.deal, it.input.clone())));
        for (id, it) in &deals.trades {
            let (kind, input) = (DealKind::Trade, format!("{}/{id}", Kind::Trade));
            let deal = deal(kind, &Product::TRADE, &it.traded_mwh, &it.price_per_mwh, input);
            list.push(Commitment { resource: it.resource_id.clone(), ..deal });
        }
        for Booked { deal: it, input } in &deals.activations {
            let (kind, input) = (DealKind::Activation, input.clone());
            let deal = deal(kind, &it.product, &it.activated_mwh, &it.price_per_mwh, input);
            list.push(Commitment { resource: it.resource_id.clone(), ..deal });
        }
        Commitments { list, reserves: self.sold_reserves(date), day }
    }

    pub fn sold_reserves(&self, date: Date) -> Vec<SoldReserve> {
        self.read::<Deals>(&date).reserves.values().map(|it| SoldReserve::clone(&it.deal)).collect()
    }

    /// The reserve that a bid for `product` must leave room for: that of the other products, and
    /// what their released bids offer while their results are unknown.
    pub fn reserves_beside(&self, date: Date, product: &Product) -> Vec<SoldReserve> {
        let (mut all, mut offered) = (self.sold_reserves(date), self.offered_reserves(date));
        offered.retain(|offer| all.iter().all(|it| it.product != offer.product));
        all.extend(offered);
        all.retain(|it| it.product != *product);
        all
    }

    /// What the day's released bids for reserve offer.
    pub(super) fn offered_reserves(&self, date: Date) -> Vec<SoldReserve> {
        let offer = |(product, &seq): (&Product, &_)| {
            let rules = self.settings().market.products.get(product)?.reserve?;
            let mut blocks = self.proposal(seq).bid().map_or(Vec::new(), |it| it.blocks.clone());
            blocks.retain(|it| it.block <= rules.block_count());
            Some(SoldReserve { product: product.clone(), rules, blocks })
        };
        self.day(date).bids.iter().filter_map(offer).collect()
    }

    /// What each resource holds by the day's commands in force.
    pub fn held_reserves(&self, date: Date) -> Vec<HeldReserve> {
        if self.read::<Deals>(&date).reserves.is_empty() {
            return Vec::new();
        }
        let day = self.day(date);
        let commands = day.commands.values().filter_map(|&seq| self.command_in(seq));
        commands.flat_map(|command| command.reserves.clone()).collect()
    }

    /// The room that each resource keeps when the day begins.
    pub(super) fn opening_rooms(&self, date: Date) -> BTreeMap<Id, Room> {
        let (deals, mut rooms) = (self.read::<Deals>(&date), BTreeMap::<Id, Room>::new());
        for held in self.held_reserves(date).into_iter().filter(|it| !it.mw.values[0].is_zero()) {
            let Some(sold) = deals.reserves.get(&held.product) else { continue };
            let room = rooms.entry(held.resource_id).or_default();
            *room = *room + sold.deal.rules.room(held.mw.values[0]);
        }
        rooms
    }

    /// Each resource's part of an activation, unrounded: all of it for the one that it names, and
    /// otherwise by what each held then. What nobody held is in no part.
    pub fn activation_shares(&self, activation: &Activation) -> BTreeMap<Id, Vec<Mwh>> {
        let called = &activation.activated_mwh.values;
        if let Some(id) = &activation.resource_id {
            return [(id.clone(), called.clone())].into();
        }
        let mut held = self.held_reserves(activation.market_date);
        held.retain(|it| it.product == activation.product);
        let total = totals(held.iter().map(|it| &it.mw.values[..]), called.len());
        let mut shares = BTreeMap::new();
        for it in held {
            let own = shares.entry(it.resource_id).or_insert_with(|| vec![Mwh::ZERO; called.len()]);
            for (at, mwh) in own.iter_mut().enumerate() {
                *mwh += called[at] * it.mw.values[at].share_of(total[at]).unwrap_or_default();
            }
        }
        shares
    }

    /// The products that the pool bids for by itself, beside the day-ahead auction.
    pub fn traded_products(&self) -> BTreeSet<Product> {
        self.settings().policy.products.clone().unwrap_or_else(|| {
            self.envelopes().iter().flat_map(|it| it.envelope.scope.bid_products()).collect()
        })
    }

    /// The day's auctions in which it bids, or has bid, in the order of their gates.
    pub fn timetable(&self, date: Date) -> Vec<Auction> {
        let mut products = self.traded_products();
        products.extend(self.day(date).bids.keys().cloned());
        self.settings().market.timetable(&products, date)
    }
}
