//! A fleet's offers in one auction of reserve.
//!
//! An offer costs what its room would otherwise earn: in trading, and in the auctions of reserve that
//! close later. Where all are paid the marginal price, it asks just that. Where it is paid as bid, it
//! asks the price whose margin, times its chance to be accepted, is greatest.

mod holder;
mod split;
mod trading;

use std::ops::Range;

use vppflow_domain::product::Product;
use vppflow_domain::reserve::{PriceUnit, Pricing, ReserveBlock, ReserveRules, SoldReserve};
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::FleetCapability;

use self::split::{Claim, Fleet};
use self::trading::TradingValue;
use crate::float::{float, thousandths};
use crate::forecast::{Forecast, ReserveForecast, in_cents, mean};

/// Offers that the fleet turns out not to hold are lowered at most so often, and then dropped.
const MOST_RETREATS: usize = 60;
/// What a MW is taken to gain where nothing is known but that it gains.
const SOMETHING: f64 = 1e-6;
/// And where it is to go before all others.
const EVERYTHING: f64 = 1e12;

/// An auction that is still open.
#[derive(Clone, Debug)]
pub struct Tender {
    pub product: Product,
    pub rules: ReserveRules,
    /// The first interval that it delivers in.
    pub from: usize,
    pub forecast: Option<ReserveForecast>,
}

/// What is known when the offers are made.
#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    /// It has sold all the reserve that these offers must leave room for.
    pub capability: &'a FleetCapability,
    pub position: &'a [Mw],
    pub energy: &'a Forecast,
    pub own: &'a Tender,
    /// Those that close at the same time, and have no bid yet.
    pub beside: &'a [Tender],
    pub later: &'a [Tender],
}

/// At most one for each block. The fleet can hold them all.
pub fn offers(situation: &Situation<'_>) -> Vec<ReserveBlock> {
    let Situation { capability, position, energy, own, beside, later } = *situation;
    let fleet = Fleet::new(capability, position, own.from);
    let mut trading = TradingValue::of(&fleet, &energy.outlook.expected);
    let all = [own].into_iter().chain(beside).chain(later);
    let free = Vec::from_iter(all.map(|it| it.claim(&fleet, |_| 0.0)));
    trading.weigh_against(fleet.split(&free).gain());

    let at_cost = |it: &'_ Tender| it.costs(&fleet, &trading);
    let later = Vec::from_iter(later.iter().map(|it| (it, at_cost(it))));
    let later =
        Vec::from_iter(later.iter().map(|(it, costs)| it.claim(&fleet, |block| costs[block])));
    let mut costs = at_cost(own);
    if !later.is_empty() {
        let first = Claim { gains: vec![EVERYTHING; costs.len()], ..own.claim(&fleet, |_| 0.0) };
        let (without, with) = (fleet.split(&later), fleet.split(&[&[first], &later[..]].concat()));
        for (block, window) in own.rules.windows(capability.day()).into_iter().enumerate() {
            let lost = without.gain_in(&window, 0) - with.gain_in(&window, 1);
            costs[block] += lost.max(0.0) / with.mw[0][block].max(float(own.rules.step_mw.value()));
        }
    }

    let mut claims = vec![own.claim(&fleet, |block| costs[block])];
    for tender in beside {
        let costs = at_cost(tender);
        claims.push(tender.claim(&fleet, |block| costs[block]));
    }
    let sizes = fleet.split(&claims).mw.swap_remove(0).into_iter().enumerate();
    let offer = |(block, mw): (usize, f64)| {
        let (price, _) = own.price(&fleet, block, costs[block]);
        let mw = Mw::thousandths(thousandths(mw)).in_steps_of(own.rules.step_mw);
        own.rules.offer(block + 1, mw, in_cents(price.min(1e9)))
    };
    held(capability, own, sizes.map(offer).collect())
}

impl Tender {
    /// What a MW in each block takes from trading.
    fn costs(&self, fleet: &Fleet<'_>, trading: &TradingValue) -> Vec<f64> {
        let each = self.rules.room(Mw::whole(1));
        self.rules.windows(fleet.day).iter().map(|window| trading.of_room(window, &each)).collect()
    }

    fn claim(&self, fleet: &Fleet<'_>, cost: impl Fn(usize) -> f64) -> Claim<'_> {
        let gain = |(block, window): (usize, &Range<usize>)| match window.start >= self.from {
            true => self.price(fleet, block, cost(block)).1,
            false => 0.0,
        };
        let gains = self.rules.windows(fleet.day).iter().enumerate().map(gain).collect();
        Claim { product: &self.product, rules: self.rules, gains }
    }

    /// The price to ask for a MW that costs that much for the block, in the product's unit, and what
    /// it is then expected to gain.
    fn price(&self, fleet: &Fleet<'_>, block: usize, cost: f64) -> (f64, f64) {
        let units = match self.rules.price_unit {
            PriceUnit::PerMw => 1.0,
            PriceUnit::PerMwHour => self.rules.windows(fleet.day)[block].len() as f64 * fleet.hours,
        };
        let (cost, outcomes) =
            (cost / units.max(SOMETHING), self.forecast.as_ref().map(|it| &it.0[block]));
        let (price, gain) = match (self.rules.pricing, outcomes) {
            (Pricing::AsCleared, None) => (cost, SOMETHING),
            (Pricing::AsCleared, Some(all)) => (
                cost,
                mean(&Vec::from_iter(all.iter().map(|it| (it - cost).max(0.0)))).max(SOMETHING),
            ),
            (Pricing::AsBid, None) => (cost, 0.0),
            (Pricing::AsBid, Some(all)) => {
                let asking = |(lower, &price): (usize, &f64)| {
                    (price, (price - cost) * (1.0 - lower as f64 / all.len() as f64))
                };
                let best = |best: (f64, f64), it: (f64, f64)| if it.1 > best.1 { it } else { best };
                all.iter().enumerate().map(asking).fold((cost, 0.0), best)
            }
        };
        (price, gain * units)
    }
}

/// Lowers the offers until the plant, which shares reserve out by its own rule, holds them too.
fn held(
    capability: &FleetCapability,
    own: &Tender,
    mut offers: Vec<ReserveBlock>,
) -> Vec<ReserveBlock> {
    let (rules, before) = (own.rules, capability.holding(own.from).unbacked);
    let windows = rules.windows(capability.day());
    for _ in 0..MOST_RETREATS {
        offers.retain(|it| !it.mw.is_zero());
        let won = SoldReserve { product: own.product.clone(), rules, blocks: offers.clone() };
        let sold = [capability.sold_reserves(), &[won]].concat();
        let after = capability.having_sold(sold).holding(own.from).unbacked;
        let Some(at) = (0..after.len()).find(|&at| after[at] > before[at]) else { return offers };
        let Some(offer) = offers.iter_mut().rfind(|it| windows[it.block - 1].start <= at) else {
            break;
        };
        let less = (after[at] - before[at]).max(offer.mw * Ratio::thousandths(50));
        offer.mw = (offer.mw - less).max(Mw::ZERO).in_steps_of(rules.step_mw).rounded();
    }
    Vec::new()
}
