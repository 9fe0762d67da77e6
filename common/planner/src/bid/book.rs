//! Each resource's orders, before they are netted.

use rayon::prelude::*;
use vppflow_domain::units::Mw;
use vppflow_plant::Asset;

use super::stores::{SizedOrder, StoreBid};
use crate::schedule::merit_order::{Costs, MeritOrder, Span, power_limits};
use crate::whole::kilowatts;

#[derive(Debug)]
pub struct OrderBook<'a>(Vec<Entry<'a>>);

#[derive(Debug)]
enum Entry<'a> {
    /// All its power, at its cost.
    Unplanned(&'a Asset, Costs),
    /// These spans, at its cost.
    Planned(Vec<Span>, Costs),
    /// A store's firm set-points, and its limit orders by interval.
    Store(&'a [Mw], Vec<SizedOrder>),
}

impl<'a> OrderBook<'a> {
    pub fn new(
        assets: &[&'a Asset],
        spans: Vec<Option<Vec<Span>>>,
        stores: &'a [StoreBid<'_>],
    ) -> Self {
        let at_cost = |(&asset, spans): (&&'a Asset, Option<Vec<Span>>)| match spans {
            Some(spans) => Entry::Planned(spans, Costs::of(asset)),
            None => Entry::Unplanned(asset, Costs::of(asset)),
        };
        let mut entries = Vec::from_iter(assets.iter().zip(spans).map(at_cost));
        let orders: Vec<_> = stores.par_iter().map(StoreBid::limit_orders).collect();
        for (store, mut orders) in stores.iter().zip(orders) {
            orders.sort_by_key(|order| order.interval);
            entries[store.asset] = Entry::Store(&store.firm, orders);
        }
        Self(entries)
    }

    /// Adds one resource's orders for an interval.
    pub fn offer(&self, asset: usize, interval: usize, to: &mut MeritOrder) {
        match &self.0[asset] {
            Entry::Unplanned(it, costs) => {
                to.offer_at_cost(asset, power_limits(it, interval), *costs)
            }
            Entry::Planned(spans, costs) => to.offer_at_cost(asset, spans[interval], *costs),
            Entry::Store(firm, orders) => {
                to.base += firm.get(interval).copied().map_or(0, kilowatts);
                let later = &orders[orders.partition_point(|it| it.interval < interval)..];
                for order in later.iter().take_while(|it| it.interval == interval) {
                    to.sell(asset, order.kw, order.limit);
                    to.buy(asset, -order.kw, order.limit);
                }
            }
        }
    }
}
