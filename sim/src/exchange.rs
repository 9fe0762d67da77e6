//! The simulated exchange and its meter. The pool is a price taker: it moves no price.

use std::collections::BTreeMap;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Token;
use vppflow_domain::input::{Award, Metering};
use vppflow_domain::proposal::Proposal;
use vppflow_domain::segment::cleared;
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
