//! How awards, trades, reserve and activations change a pool.

use std::sync::Arc;

use vppflow_domain::id::Id;
use vppflow_domain::input::{Activation, Award, Trade};
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::SoldReserve;
use vppflow_domain::time::Date;

use super::Pool;
use crate::records::{Booked, Deals, Sources, TradingDay};

impl Pool<'_> {
    pub(super) fn book_award(&mut self, award: &Arc<Award>, cause: &str) {
        let date = award.market_date;
        if award.product.is_day_ahead() {
            self.update(&date, |sources: &mut Sources| sources.award = Some(cause.to_owned()));
            self.put::<Award>(&date, Arc::clone(award));
        } else {
            self.update(&date, |deals: &mut Deals| {
                deals.intraday.insert(award.product.clone(), booked(award, cause));
            });
        }
        self.open_day(date, &award.product);
    }

    pub(super) fn book_trade(&mut self, id: &Id, trade: &Arc<Trade>) {
        self.update(&trade.market_date, |deals: &mut Deals| {
            deals.trades.retain(|id, _| trade.replaces.as_ref() != Some(id));
            deals.trades.insert(id.clone(), Arc::clone(trade));
        });
        self.open_day(trade.market_date, &Product::TRADE);
    }

    pub(super) fn book_reserve(&mut self, date: Date, sold: &Arc<SoldReserve>, cause: &str) {
        let earlier = self.read::<Deals>(&date).reserves.get(&sold.product).cloned();
        self.update(&date, |deals: &mut Deals| {
            deals.reserves.insert(sold.product.clone(), booked(sold, cause));
        });
        // An auction that was lost leaves nothing to plan.
        if !sold.blocks.is_empty() || earlier.is_some_and(|it| !it.deal.blocks.is_empty()) {
            self.open_day(date, &sold.product);
        }
    }

    pub(super) fn book_activation(&mut self, new: &Arc<Activation>, cause: &str) {
        self.update(&new.market_date, |Deals { activations, .. }| {
            activations.retain(|Booked { deal, .. }| {
                deal.product != new.product || deal.resource_id != new.resource_id
            });
            activations.push(booked(new, cause));
        });
    }

    /// The day has something new to deliver.
    fn open_day(&mut self, date: Date, product: &Product) {
        let awarded_at = self.head.seq;
        self.update(&date, |day: &mut TradingDay| {
            day.awarded_at = awarded_at;
            day.unplanned.insert(product.clone());
        });
        if !self.day(date).reviewed {
            self.head.open_days.insert(date);
        }
        if self.head.open_days.len() > OPEN_DAYS {
            self.head.open_days.pop_first();
        }
    }
}

fn booked<T>(deal: &Arc<T>, cause: &str) -> Booked<T> {
    Booked { deal: Arc::clone(deal), input: cause.to_owned() }
}
