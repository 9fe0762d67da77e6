//! How much a proposal puts at stake, against the bounds of an envelope.

use std::collections::BTreeMap;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::envelope::Bounds;
use vppflow_domain::event::CheckCode;
use vppflow_domain::proposal::{Bid, Payload, Plan, Proposal};
use vppflow_domain::reserve::ReserveBlock;
use vppflow_domain::segment::{Segment, most_bought, most_sold};
use vppflow_domain::units::{Money, Mw, Mwh, Percent, Price};
use vppflow_state::{Exposure, Pool};

/// A bound that does not hold.
#[derive(Debug)]
pub struct Excess {
    pub code: CheckCode,
    pub value: String,
    pub limit: String,
}

/// That of a bid or a plan, as the pool stands. A change has none.
pub fn exposure_of(pool: &Pool<'_>, proposal: &Proposal) -> Option<Exposure> {
    let day = pool.market_day(proposal.market_date?);
    match &proposal.payload {
        Payload::Bid(bid) => Some(of_bid(pool, bid, &day)),
        Payload::Plan(plan) => Some(of_plan(plan, &day)),
        Payload::EnvelopeChange(_) | Payload::PoolChange(_) => None,
    }
}

pub fn of_bid(pool: &Pool<'_>, bid: &Bid, day: &MarketDay) -> Exposure {
    if bid.segments.is_empty() {
        return of_offers(&bid.blocks);
    }
    let sides = bid.segments.iter().flat_map(|steps| [most_sold(steps), most_bought(steps)]);
    let paid = |it: &Segment| (-it.mw * day.hours() * it.price_per_mwh).max(Money::ZERO);
    let cost: Money = bid.segments.iter().flatten().map(paid).sum();
    let price_deviation = price_deviation(pool, bid, day);
    Exposure { price_deviation, ..of_sides(sides, day, cost.rounded()) }
}

/// Capacity moves no energy and costs nothing, and the forecast of energy prices says nothing of it.
fn of_offers(offers: &[ReserveBlock]) -> Exposure {
    let mut blocks = BTreeMap::<usize, Mw>::new();
    offers.iter().for_each(|it| *blocks.entry(it.block).or_default() += it.mw);
    let peak = blocks.into_values().max().unwrap_or_default();
    Exposure { peak, energy: Mwh::ZERO, cost: Money::ZERO, price_deviation: Some(Percent::ZERO) }
}

/// The rule check has held the plan's `cost` to its set-points.
pub fn of_plan(plan: &Plan, day: &MarketDay) -> Exposure {
    let mut sides = vec![[Mw::ZERO; 2]; day.intervals()];
    for allocation in &plan.allocations {
        for (sums, &mw) in sides.iter_mut().zip(&allocation.mw.values) {
            sums[usize::from(mw < Mw::ZERO)] += mw;
        }
    }
    of_sides(sides.iter().flatten().copied(), day, plan.cost)
}

/// Deliveries and absorptions never cancel: a generator that fills a battery is still running.
fn of_sides(sides: impl Iterator<Item = Mw> + Clone, day: &MarketDay, cost: Money) -> Exposure {
    let sizes = sides.map(Mw::abs);
    let peak = sizes.clone().max().unwrap_or_default();
    Exposure { peak, energy: sizes.sum::<Mw>() * day.hours(), cost, price_deviation: None }
}

/// How far the furthest price lies from the p50 forecast, in percent of its mean absolute value.
fn price_deviation(pool: &Pool<'_>, bid: &Bid, day: &MarketDay) -> Option<Percent> {
    let p50 = pool.price_forecast(day.date())?.p50.values;
    let gaps = bid.segments.iter().zip(&p50).flat_map(|(segments, &expected)| {
        segments.iter().map(move |segment| (segment.price_per_mwh - expected).abs())
    });
    let widest = gaps.max().unwrap_or_default();
    let mean = Price::mean(p50.iter().map(|price| price.abs()))?;
    // Against a forecast of all zeros, any gap is as wide as can be.
    let unbounded = if widest.is_zero() { Percent::ZERO } else { Percent::LARGEST };
    Some(widest.share_of(mean).map_or(unbounded, |share| share.in_percent()))
}

/// The bounds that it passes.
pub fn excesses(exposure: Exposure, bounds: Bounds) -> Vec<Excess> {
    macro_rules! past {
        ($code:ident, $value:expr, $bound:expr) => {
            $bound.filter(|&limit| $value > limit).map(|limit| Excess {
                code: CheckCode::$code,
                value: $value.rounded().to_string(),
                limit: limit.to_string(),
            })
        };
    }
    let deviation = exposure.price_deviation;
    let all = [
        past!(MaxTotalMw, exposure.peak, bounds.max_total_mw),
        past!(MaxEnergyMwh, exposure.energy, bounds.max_energy_mwh),
        past!(MaxCost, exposure.cost, bounds.max_cost),
        deviation.and_then(|pct| past!(PriceDeviationPct, pct, bounds.price_deviation_pct)),
    ];
    all.into_iter().flatten().collect()
}
