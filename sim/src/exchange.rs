//! The simulated exchange and its meter. The pool is a price taker: it moves no price.

use std::collections::BTreeMap;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Token;
use vppflow_domain::input::{Award, Metering, Report, ResourceMetering};
use vppflow_domain::proposal::Proposal;
use vppflow_domain::resource::Resource;
use vppflow_domain::segment::cleared;
use vppflow_domain::series::totals;
use vppflow_domain::units::{Mw, Ratio};

use crate::history::PriceDay;

/// Clears a bid at the day's prices. Without a bid, nothing is awarded.
pub fn clear(day: &MarketDay, prices: &PriceDay, bid: Option<&Proposal>) -> Award {
    let segments = bid.and_then(Proposal::bid).map(|bid| &bid.segments);
    let position = |(at, &price): (usize, _)| {
        segments.map_or(Mw::ZERO, |segments| cleared(&segments[at], price)) * day.hours()
    };
    Award {
        market_date: day.date(),
        bid_proposal_digest: bid.map(|bid| bid.digest),
        awarded_mwh: day.series(prices.day_ahead.values.iter().enumerate().map(position)),
        clearing_price_per_mwh: prices.day_ahead.clone(),
    }
}

/// What the meter reads when each unit delivers that share of its command.
pub fn meter(
    day: &MarketDay,
    prices: &PriceDay,
    commanded: &BTreeMap<Token, Vec<Option<Mw>>>,
    fulfilment: &BTreeMap<Token, Ratio>,
) -> Metering {
    let delivered = |at: usize| {
        let share = |unit| fulfilment.get(unit).copied().unwrap_or(Ratio::ONE);
        let units = commanded.iter().map(|(unit, mw)| mw[at].unwrap_or_default() * share(unit));
        units.sum::<Mw>().rounded()
    };
    Metering {
        market_date: day.date(),
        metered_mw: Some(day.series((0..day.intervals()).map(delivered))),
        actual_price_per_mwh: Some(prices.real_time.clone()),
        resources: Vec::new(),
        more_parts: false,
    }
}

/// What the meters read when each resource has its own.
pub fn meter_each(
    day: &MarketDay,
    prices: &PriceDay,
    delivered: &[(&Resource, &[Mw])],
) -> Metering {
    let own = |&(resource, mw): &(&Resource, &[Mw])| ResourceMetering {
        id: resource.id.clone(),
        metered_mw: day.series(mw.iter().copied()),
    };
    Metering {
        market_date: day.date(),
        metered_mw: Some(day.series(totals(delivered.iter().map(|it| it.1), day.intervals()))),
        actual_price_per_mwh: Some(prices.real_time.clone()),
        resources: delivered.iter().map(own).collect(),
        more_parts: false,
    }
}

/// Those of the units that were commanded.
pub fn reports(
    day: &MarketDay,
    delivered: &[(&Resource, &[Mw])],
    is_commanded: impl Fn(&Token) -> bool,
) -> Vec<Report> {
    let mut units: BTreeMap<&Token, Vec<&[Mw]>> = BTreeMap::new();
    for (resource, mw) in delivered.iter().filter(|(it, _)| is_commanded(&it.unit_id)) {
        units.entry(&resource.unit_id).or_default().push(mw);
    }
    let report = |(unit, rows): (&Token, Vec<&[Mw]>)| Report {
        unit_id: unit.clone(),
        delivered_mw: day.series(totals(rows, day.intervals()).into_iter().map(Some)),
    };
    units.into_iter().map(report).collect()
}
