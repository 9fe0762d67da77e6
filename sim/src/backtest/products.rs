//! What a day's reserve and intraday auctions earned, and what the yardsticks earn in them.

use std::collections::BTreeMap;

use vppflow_domain::id::Id;
use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
use vppflow_domain::units::{Money, Mw, Price};
use vppflow_plant::FleetCapability;

use super::amounts::ByProduct;
use super::plant::Operation;
use super::reserve_check::{self, ReserveHours};
use super::{reserve_yardstick, yardstick};
use crate::desk::Trade;
use crate::history::{AuctionPrices, Published};
use crate::timetable::bid_in;

/// The set-points before an intraday award, and after it.
pub struct Replanning {
    pub product: Product,
    pub before: BTreeMap<Id, Vec<Mw>>,
    pub after: BTreeMap<Id, Vec<Mw>>,
}

/// None of them has the day-ahead auction.
#[derive(Clone, Debug, Default)]
pub struct ProductFigures {
    /// Each one's income. An intraday auction also bears the running costs that it added.
    pub profit: ByProduct,
    pub perfect_foresight: ByProduct,
    pub rule_of_thumb: ByProduct,
    pub reserve: ReserveHours,
    /// Whether an intraday auction could be bid in.
    pub has_intraday: bool,
    /// What the intraday awards earned beyond the same energy at day-ahead prices.
    pub beyond_day_ahead: Money,
}

impl ProductFigures {
    pub fn of(
        trade: &Trade,
        replannings: &[Replanning],
        actual: &FleetCapability,
        operation: &Operation<'_>,
    ) -> Self {
        let cost = |setpoints: &BTreeMap<Id, Vec<Mw>>| -> Money {
            let own = |(id, mw): (_, &Vec<Mw>)| Some(actual.running_cost(actual.resource(id)?, mw));
            setpoints.iter().filter_map(own).sum()
        };
        let added_cost = |product: &Product| -> Money {
            let own = replannings.iter().filter(|it| it.product == *product);
            own.map(|it| cost(&it.after) - cost(&it.before)).sum()
        };
        let profit = trade.entered.iter().map(|(product, it)| {
            (product.clone(), (it.income(actual.day()) - added_cost(product)).rounded())
        });
        let day_ahead = || trade.award.iter().flat_map(|it| &it.clearing_price_per_mwh.values);
        let awards = trade.entered.values().filter_map(|it| it.award.as_ref());
        let beyond = awards.flat_map(|award| {
            let deals = award.awarded_mwh.values.iter().zip(&award.clearing_price_per_mwh.values);
            deals.zip(day_ahead()).map(|((&mwh, &price), &spot)| mwh * (price - spot))
        });
        Self {
            profit: profit.collect(),
            reserve: reserve_check::hours(trade, operation, &actual.grid(0)),
            has_intraday: !replannings.is_empty(),
            beyond_day_ahead: beyond.sum(),
            ..Self::default()
        }
    }

    /// `day_ahead` has that auction's prices, and what perfect foresight earns at them.
    pub fn add_yardsticks(
        &mut self,
        market: &Market,
        auctions: &AuctionPrices,
        actual: &FleetCapability,
        day_ahead: (&[Price], Money),
        is_first: bool,
    ) {
        let (mut reserves, mut prices, mut best) = (Vec::new(), day_ahead.0.to_vec(), day_ahead.1);
        for auction in market.timetable(&auctions.products(), actual.day().date()) {
            match (bid_in(&auction, auctions), auction.reserve) {
                (Some(Published::Reserve(today)), Some(rules)) => {
                    let yesterday = auctions.reserve(&auction.product, auction.date.plus_days(-1));
                    let product = auction.product;
                    reserves.push(reserve_yardstick::Cleared { product, rules, today, yesterday });
                }
                // The position so far is traded back at the new prices, and the best one taken.
                (Some(Published::Intraday(own)), _) => {
                    let mut later = prices.clone();
                    auction.window.for_each(|at| later[at] = own.values[at].unwrap_or(later[at]));
                    let swing = yardstick::best_swing(actual, &prices, &later, is_first);
                    let then =
                        yardstick::profits(actual, &later, &later, is_first).into_values().sum();
                    self.perfect_foresight.insert(auction.product, (swing + then - best).rounded());
                    (prices, best) = (later, then);
                }
                _ => {}
            }
        }
        self.perfect_foresight.extend(reserve_yardstick::perfect_foresight(actual, &reserves));
        self.rule_of_thumb = reserve_yardstick::rule_of_thumb(actual, &reserves);
    }
}
