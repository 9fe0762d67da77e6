//! The limits that the market and the fleet put on a bid.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::event::CheckCode;
use vppflow_domain::market::Market;
use vppflow_domain::proposal::Bid;
use vppflow_domain::reason;
use vppflow_domain::segment::{Segment, most_bought, most_sold};
use vppflow_domain::series::absolute_energy;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;
use vppflow_state::Pool;

use crate::{Objection, reserve_bid};

/// The first breach of each kind.
pub fn breaches(pool: &Pool<'_>, capability: &FleetCapability, bid: &Bid) -> Vec<Objection> {
    let (market, day) = (&pool.settings().market, capability.day());
    let Some(auction) = market.auction(&bid.product, day.date()) else {
        return vec![Objection::new(
            CheckCode::Malformed,
            reason::bid_for_no_product(&bid.product),
        )];
    };
    let sizes: Vec<Mw> = bid.segments.iter().flatten().map(|it| it.mw).collect();
    let is_well_formed = match auction.reserve {
        Some(_) => bid.segments.is_empty(),
        None => bid.segments.len() == day.intervals() && bid.blocks.is_empty(),
    };
    if !is_well_formed || bid.energy_mwh != absolute_energy(&sizes, day.hours()) {
        return vec![Objection::new(CheckCode::Malformed, reason::bid_malformed())];
    }
    if let Some(rules) = auction.reserve {
        return reserve_bid::breach(pool, capability, (&auction, rules), bid).into_iter().collect();
    }
    let from = auction.window.start;
    if let Some(at) = bid.segments[..from].iter().position(|it| !it.is_empty()) {
        let reason = reason::bid_outside_auction(day.label(at), at, &bid.product);
        return vec![Objection::new(CheckCode::OutsideAuction, reason)];
    }
    let capability = capability.beside(pool.reserves_beside(day.date(), &bid.product), from);
    let (assets, grid) = (capability.assets(from), capability.grid(from));
    let position = pool.commitments(day.date()).scheduled_before(&bid.product);
    let mut found: Vec<Objection> = Vec::new();
    for (at, segments) in bid.segments.iter().enumerate().skip(from) {
        let orders = Orders { market, segments, at, day };
        let (least, most) = grid.reach(&assets, at - from);
        // What is left beside the position. One that is out of reach may stay, or be traded back.
        let left = ((least - position[at]).min(Mw::ZERO), (most - position[at]).max(Mw::ZERO));
        let checks = [
            orders.within_fleet(left),
            orders.within_price_limits(),
            orders.large_enough(),
            orders.in_steps(),
            orders.few_enough(),
            orders.in_order(),
            orders.uncrossed(),
        ];
        for breach in checks.into_iter().filter_map(Result::err) {
            if found.iter().all(|earlier| earlier.check.code != breach.check.code) {
                found.push(breach);
            }
        }
    }
    found
}

/// Holding such a bid back loses nothing, and leaves a person time to send what is missing. A bid
/// that offers anything else goes on, so that one roof cannot make the pool miss its gate.
pub fn empty_without_a_forecast(capability: &FleetCapability, bid: &Bid) -> Option<Objection> {
    let mut lacking = capability.power_forecasts().unforecast();
    let first =
        lacking.next().filter(|_| bid.product.is_day_ahead() && bid.energy_mwh.is_zero())?;
    let reason =
        reason::power_forecast_missing(first, capability.day().date(), 1 + lacking.count());
    Some(Objection::new(CheckCode::NoPowerForecast, reason))
}

/// A bid for energy is made on the position, which an earlier bid may have changed by any amount.
pub fn earlier_award_unknown(pool: &Pool<'_>, date: Date, bid: &Bid) -> Option<Objection> {
    let (day, market) = (pool.day(date), &pool.settings().market);
    let own = market.auction(&bid.product, date).filter(|it| it.is_intraday())?;
    let commitments = pool.commitments(date);
    let (product, _) = day.bids.iter().find(|&(product, &seq)| {
        let earlier = market.auction(product, date).filter(|it| it.gate_closure < own.gate_closure);
        earlier.is_some_and(|it| it.reserve.is_none())
            && !commitments.has_result(product)
            && pool.proposal(seq).bid().is_some_and(|it| !it.is_empty())
    })?;
    Some(Objection::new(CheckCode::AwardUnknown, reason::earlier_award_unknown(product, date)))
}

/// One interval of a bid.
struct Orders<'a> {
    market: &'a Market,
    segments: &'a [Segment],
    at: usize,
    day: &'a MarketDay,
}

type Checked = Result<(), Objection>;

impl Orders<'_> {
    fn time(&self) -> String {
        self.day.label(self.at)
    }

    fn within_fleet(&self, (least, most): (Mw, Mw)) -> Checked {
        let (sold, bought) = (most_sold(self.segments), most_bought(self.segments));
        let (reason, mw, limit) = if sold > most {
            (reason::bid_sells_too_much(self.time(), self.at, sold, most), sold, most)
        } else if bought < least {
            (reason::bid_buys_too_much(self.time(), self.at, -bought, -least), bought, least)
        } else {
            return Ok(());
        };
        Err(Objection::new(CheckCode::PowerLimit, reason).figures(mw, limit))
    }

    fn within_price_limits(&self) -> Checked {
        let mut prices = self.segments.iter().map(|segment| segment.price_per_mwh);
        let Some(price) = prices.find(|price| !self.market.bid_prices().contains(price)) else {
            return Ok(());
        };
        let (least, most) = self.market.bid_prices().into_inner();
        let reason = reason::bid_price_outside(self.time(), self.at, price, least, most);
        Err(Objection::new(CheckCode::PriceLimit, reason).figures(price, price.clamp(least, most)))
    }

    fn large_enough(&self) -> Checked {
        let least = self.market.min_quantity_mw;
        let mut sizes = self.segments.iter().map(|segment| segment.mw.abs());
        let Some(mw) = sizes.find(|&mw| mw < least || mw.is_zero()) else { return Ok(()) };
        let reason = reason::bid_segment_small(self.time(), self.at, mw, least);
        Err(Objection::new(CheckCode::SegmentSize, reason).figures(mw, least))
    }

    fn in_steps(&self) -> Checked {
        for &Segment { mw, price_per_mwh: price } in self.segments {
            if let Some(step) = self.market.quantity_step_mw.filter(|&it| mw.in_steps_of(it) != mw)
            {
                let reason = reason::bid_quantity_off_step(self.time(), self.at, mw.abs(), step);
                return Err(Objection::new(CheckCode::OffStep, reason).figures(mw, step));
            }
            let step = self.market.price_step_per_mwh;
            if let Some(step) = step.filter(|&it| price.in_steps_of(it) != price) {
                let reason = reason::bid_price_off_step(self.time(), self.at, price, step);
                return Err(Objection::new(CheckCode::OffStep, reason).figures(price, step));
            }
        }
        Ok(())
    }

    fn few_enough(&self) -> Checked {
        let selling = self.segments.iter().filter(|segment| segment.sells()).count();
        let (count, most) = (selling.max(self.segments.len() - selling), self.market.max_segments);
        if count <= most {
            return Ok(());
        }
        let reason = reason::bid_segments_many(self.time(), self.at, count, most);
        Err(Objection::new(CheckCode::SegmentCount, reason).figures(count, most))
    }

    fn in_order(&self) -> Checked {
        let rises = |sells: bool| {
            let side = self.segments.iter().filter(|segment| segment.sells() == sells);
            side.map(|segment| segment.price_per_mwh).is_sorted()
        };
        if !self.market.ascending_prices || (rises(true) && rises(false)) {
            return Ok(());
        }
        Err(Objection::new(CheckCode::PriceOrder, reason::bid_prices_fall(self.time(), self.at)))
    }

    fn uncrossed(&self) -> Checked {
        let prices = |sells: bool| {
            let side = self.segments.iter().filter(move |segment| segment.sells() == sells);
            side.map(|segment| segment.price_per_mwh)
        };
        match (prices(false).max(), prices(true).min()) {
            (Some(buys), Some(sells)) if buys >= sells => {
                let reason = reason::bid_prices_cross(self.time(), self.at, buys, sells);
                Err(Objection::new(CheckCode::CrossedPrices, reason).figures(buys, sells))
            }
            _ => Ok(()),
        }
    }
}
