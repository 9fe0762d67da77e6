//! All that a desk does over a run of days, in the order of the clock.

use vppflow_domain::auction::Auction;
use vppflow_domain::market::Market;
use vppflow_domain::reserve::Pricing;
use vppflow_domain::time::Timestamp;

use crate::desk::METERING_TIME;
use crate::history::{AuctionPrices, PriceDay, Published};

/// Prices from before the first traded day are learnt from, up to so many days.
const EARLIER_DAYS_MOST: i16 = 366;

#[derive(Clone, Debug)]
pub enum Step<'a> {
    /// The day-ahead bid for the day at that position, and when it is made.
    Bid(usize, Timestamp),
    /// The day-ahead result.
    Clear(usize),
    /// The morning after, when the meters are read.
    Deliver(usize),
    /// The bid for another product.
    Offer(Auction),
    /// Its result.
    Award(Auction, &'a Published),
    /// Its prices, whether or not it was bid in.
    Publish(Auction, &'a Published),
}

/// The steps that trade those days. The auctions of different days interleave: today's last one
/// falls between tomorrow's for reserve and for energy. No price comes before its own gate.
pub fn steps<'a>(market: &Market, days: &[PriceDay], auctions: &'a AuctionPrices) -> Vec<Step<'a>> {
    let (Some(first), Some(last)) = (days.first(), days.last()) else { return Vec::new() };
    let (products, earliest) = (auctions.products(), first.date().plus_days(-EARLIER_DAYS_MOST));
    // Of two steps at one time, that of the earlier gate comes first, and else that which is added first.
    let mut all = Vec::new();
    for (at, date) in days.iter().map(PriceDay::date).enumerate() {
        let morning =
            market.time_zone.instant(date.plus_days(1), METERING_TIME.min(market.bid_time));
        all.push((morning, Timestamp::EPOCH, Step::Deliver(at)));
        for auction in market.timetable(&products, date) {
            let Auction { bid_due, gate_closure, award_due, .. } = auction;
            if auction.product.is_day_ahead() {
                all.push((bid_due, gate_closure, Step::Bid(at, bid_due)));
                all.push((award_due, gate_closure, Step::Clear(at)));
            } else if let Some(prices) = bid_in(&auction, auctions) {
                all.push((bid_due, gate_closure, Step::Offer(auction.clone())));
                all.push((award_due, gate_closure, Step::Award(auction, prices)));
            }
        }
    }
    for (product, published) in &auctions.0 {
        for (&date, prices) in published.range(earliest..=last.date()) {
            let step = |it: Auction| (it.award_due, it.gate_closure, Step::Publish(it, prices));
            all.extend(market.auction(product, date).map(step));
        }
    }
    all.sort_by_key(|&(time, gate, _)| (time, gate));
    all.into_iter().map(|(.., step)| step).collect()
}

/// An auction's prices, if it can be bid in: they must be whole, and a bid that is paid its own
/// price needs an earlier one to go by.
pub fn bid_in<'a>(auction: &Auction, auctions: &'a AuctionPrices) -> Option<&'a Published> {
    let days = auctions.0.get(&auction.product)?;
    let needs_history = auction.reserve.is_some_and(|it| it.pricing == Pricing::AsBid);
    let is_blind = needs_history && days.range(..auction.date).next().is_none();
    days.get(&auction.date).filter(|prices| prices.is_whole(auction) && !is_blind)
}
