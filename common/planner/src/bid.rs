//! A fleet's bid for one day.
//!
//! Each interval clears on its own, so no order can depend on another. Each resource therefore
//! gets a span of power in each interval, such that any choice from its spans keeps its limits.
//! What the span leaves no choice about is a firm order, which clears at any price, and the rest
//! has limit prices. The connections then clip the sum, so that it fits them at every price.

mod band;
mod book;
mod curve;
mod lots;
mod margin;
mod reach;
mod room;
mod steps;
mod stores;
mod strategy;

use book::OrderBook;
use curve::Rules;
use rayon::prelude::*;
use stores::Stores;
use strategy::{Expectations, Strategy};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::prices::Basis;
use vppflow_domain::segment::Segment;
use vppflow_domain::units::Mw;
use vppflow_plant::{Asset, Grid};

use crate::forecast::Forecast;
use crate::schedule::cluster::{self, Cluster};
use crate::schedule::dynamics::Dynamics;
use crate::schedule::local_price::{LocalPrice, Prices};
use crate::schedule::merit_order::{MeritOrder, Span};
use crate::schedule::own_use::SetAside;
use crate::schedule::reservoir::Reservoir;
use crate::schedule::{Horizon, coupled};
use crate::whole::{Kw, kilowatts};

/// The segments of each interval, by rising price. The fleet can deliver whichever of them clear.
///
/// A resource without a store is offered at its cost. Stores and runs are planned on the forecast.
/// With nothing but the market's limits to go by, they do only what they must. A site with a
/// tariff offers what its own load leaves.
pub fn bid(
    market: &Market,
    day: &MarketDay,
    assets: &[Asset],
    grid: &Grid,
    forecast: &Forecast,
) -> Vec<Vec<Segment>> {
    bid_on(&vec![Mw::ZERO; day.intervals()], market, day, assets, grid, forecast)
}

/// The same for a fleet that has a `position` already: the orders lead from there to what it would
/// best deliver. That, the assets, the grid and the forecast may all be of the day's last intervals.
pub fn bid_on(
    position: &[Mw],
    market: &Market,
    day: &MarketDay,
    assets: &[Asset],
    grid: &Grid,
    forecast: &Forecast,
) -> Vec<Vec<Segment>> {
    let position = Vec::from_iter(position.iter().map(|mw| kilowatts(mw.rounded())));
    let intervals = position.len();
    let (rules, outlook, hours) = (Rules::of(market), &forecast.outlook, day.hours());
    let is_at_a_site = Vec::from_iter(assets.iter().map(|it| grid.site_of(it).is_some()));
    let aside = SetAside::of(assets, grid, hours, Some((assets, grid)));
    let (assets, grid) = aside.as_ref().map_or((assets, grid), |it| (&it.assets, &it.grid));
    let own_use = |at: usize| aside.as_ref().map_or(0, |it| kilowatts(it.total(at)));
    let clusters = cluster::clusters(&Vec::from_iter(assets), grid);
    let is_limited = limited(assets, &clusters);
    let margin = margin::share(assets);
    // A site has no energy to spare for a margin: that would come out of its own use.
    let narrowed = |(at, asset): (usize, &Asset)| {
        let needs_it = is_limited[at] && asset.store.is_some() && !is_at_a_site[at];
        needs_it.then(|| margin::narrowed(asset, margin))
    };
    let narrowed = Vec::from_iter(assets.iter().enumerate().map(narrowed));
    let assets =
        Vec::from_iter(narrowed.iter().zip(assets).map(|(it, given)| it.as_ref().unwrap_or(given)));

    // At a price of zero, nothing starts or cycles unless it must.
    let (is_blind, zeros) = (forecast.basis == Basis::MarketLimits, vec![0.0; intervals]);
    let horizon = match is_blind {
        true => Horizon { hours, prices: &zeros, day_after: &zeros },
        false => Horizon { hours, prices: &outlook.expected, day_after: &outlook.day_after },
    };
    let planned = coupled::best_setpoints(&assets, grid, &clusters, &horizon);

    let expectations = Expectations::new(outlook, day, &rules);
    let reservoir = |at: usize| {
        let reservoir = (Dynamics::of(assets[at]) == Dynamics::Energy)
            .then(|| Reservoir::of(assets[at], hours))??;
        Some(if is_limited[at] { reservoir } else { reservoir.with_margin(margin) })
    };
    let strategy = |reservoir, local: Option<&[LocalPrice]>| match is_blind {
        true => Strategy::staying_out(reservoir, &expectations),
        false => {
            let prices = local.map_or(Prices::Market(&outlook.expected), Prices::Local);
            Strategy::best(reservoir, prices, &expectations)
        }
    };
    let mut stores = Stores::new(reservoir, &clusters, &planned, &outlook.expected, strategy);

    let mut spans: Vec<_> =
        assets.iter().zip(&planned).map(|(it, plan)| spans(it, plan.as_deref())).collect();
    stores.bids.iter().for_each(|bid| spans[bid.asset] = None);
    // Most of what is firm at a site is its own use, which no market sees.
    let traded =
        || spans.iter().zip(&is_at_a_site).filter(|it| !it.1).filter_map(|it| it.0.as_ref());
    let firm =
        |at: usize| traded().map(|it| 0.clamp(it[at].0, it[at].1)).sum::<Kw>() - position[at];
    let firm = Vec::from_iter((0..intervals).map(firm));
    if rules.step_kw == 1 {
        lots::make_tradable(&mut stores, &is_at_a_site, &firm, rules.least_kw);
    }

    let mut is_alone = vec![true; assets.len()];
    clusters.iter().flat_map(|it| &it.members).for_each(|it| is_alone[it.asset] = false);
    let orders = |book: &OrderBook<'_>, at: usize| {
        let mut all = MeritOrder { base: -own_use(at) - position[at], offers: Vec::new() };
        (0..assets.len()).filter(|&it| is_alone[it]).for_each(|it| book.offer(it, at, &mut all));
        for cluster in &clusters {
            let offer = |member: usize, to: &mut MeritOrder| {
                book.offer(cluster.members[member].asset, at, to)
            };
            all.merge(cluster.merit_order(at, offer, |_, _| {}));
        }
        all
    };
    if rules.step_kw > 1 {
        let book = OrderBook::new(&assets, spans.clone(), &stores.bids);
        let range =
            |all: MeritOrder| (all.position_at(rules.lowest), all.position_at(rules.highest));
        let ranges: Vec<Span> =
            (0..intervals).into_par_iter().map(|at| range(orders(&book, at))).collect();
        steps::keep_to_steps(&mut stores, &is_at_a_site, &ranges, rules.least_kw);
    }

    let (book, has_limits) =
        (OrderBook::new(&assets, spans, &stores.bids), is_limited.contains(&true));
    let segments = |at: usize| {
        let mut all = orders(&book, at);
        if has_limits {
            curve::fill_firm_lot(&mut all, &rules);
        }
        if rules.step_kw > 1 {
            curve::fill_firm_step(&mut all, &rules);
        }
        curve::segments(&all, &rules)
    };
    (0..intervals).into_par_iter().map(segments).collect()
}

/// For each asset, whether more than its power and its levels limits it.
fn limited(assets: &[Asset], clusters: &[Cluster]) -> Vec<bool> {
    let by_itself = |it: &Asset| {
        matches!(Dynamics::of(it), Dynamics::Runs | Dynamics::EnergyAndRuns)
            || it.deliverable.is_some()
            || !it.departures.is_empty()
    };
    let mut is_limited = Vec::from_iter(assets.iter().map(by_itself));
    clusters.iter().flat_map(|it| &it.members).for_each(|it| is_limited[it.asset] = true);
    is_limited
}

/// Those of a resource that has a plan to keep to. A store keeps to it exactly.
fn spans(asset: &Asset, planned: Option<&[Kw]>) -> Option<Vec<Span>> {
    match Dynamics::of(asset) {
        Dynamics::None => None,
        Dynamics::Runs => Some(band::around(asset, planned?)),
        Dynamics::Energy | Dynamics::EnergyAndRuns => {
            Some(planned?.iter().map(|&kw| (kw, kw)).collect())
        }
    }
}
