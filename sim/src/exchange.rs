//! The simulated exchange and its meter. The pool is a price taker: it moves no price.

use std::collections::BTreeMap;

use vppflow_domain::auction::Auction;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Token;
use vppflow_domain::input::{Award, Metering, Report, ReservePrices, ResourceMetering};
use vppflow_domain::product::Product;
use vppflow_domain::proposal::Proposal;
use vppflow_domain::reserve::{Pricing, ReserveBlock, ReserveRules};
use vppflow_domain::resource::Resource;
use vppflow_domain::segment::cleared;
use vppflow_domain::series::{Series, totals};
use vppflow_domain::units::{Mw, Price, Ratio};

use crate::history::PriceDay;

/// Clears a bid at the day's prices. Without a bid, nothing is awarded.
pub fn clear(day: &MarketDay, prices: &PriceDay, bid: Option<&Proposal>) -> Award {
    clear_energy(day, Product::DAY_AHEAD, prices.day_ahead.clone(), bid)
}

/// The same for an intraday auction. Outside its window, the price is given as zero.
pub fn clear_intraday(
    day: &MarketDay,
    auction: &Auction,
    prices: &[Option<Price>],
    bid: &Proposal,
) -> Award {
    let price = |at: usize| prices[at].filter(|_| auction.window.contains(&at)).unwrap_or_default();
    let prices = day.series((0..day.intervals()).map(price));
    clear_energy(day, auction.product.clone(), prices, Some(bid))
}

fn clear_energy(
    day: &MarketDay,
    product: Product,
    prices: Series<Price>,
    bid: Option<&Proposal>,
) -> Award {
    let segments = bid.and_then(Proposal::bid).map(|bid| &bid.segments);
    let position = |(at, &price): (usize, _)| {
        segments.map_or(Mw::ZERO, |segments| cleared(&segments[at], price)) * day.hours()
    };
    Award {
        market_date: day.date(),
        product,
        bid_proposal_digest: bid.map(|bid| bid.digest),
        awarded_mwh: day.series(prices.values.iter().enumerate().map(position)),
        clearing_price_per_mwh: prices,
    }
}

/// The offers that ask no more than their block's marginal price, each at the price that it is paid.
pub fn clear_reserve(
    rules: &ReserveRules,
    prices: &ReservePrices,
    offers: &[ReserveBlock],
) -> Vec<ReserveBlock> {
    let accepted = |offer: &ReserveBlock| {
        let (asked, marginal) = (rules.price_of(offer)?, prices.marginal[offer.block - 1]?);
        let paid = if rules.pricing == Pricing::AsBid { asked } else { marginal };
        (asked <= marginal).then(|| rules.offer(offer.block, offer.mw, paid))
    };
    offers.iter().filter_map(accepted).collect()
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

#[cfg(test)]
mod tests {
    use vppflow_domain::market::{Market, Profile};
    use vppflow_domain::reserve::SoldReserve;
    use vppflow_domain::units::CapacityPrice;

    use super::*;

    /// What offers of (block, MW, price) earn when every block's marginal price is 12.
    fn earned(product: &str, date: &str, offers: &[(usize, i64, &str)]) -> String {
        let (market, product) = (Market::from(Profile::DeLu), product.parse().unwrap());
        let (rules, date) = (market.find_reserve(&product, "").unwrap(), date.parse().unwrap());
        let offer =
            |it: &(usize, i64, &str)| rules.offer(it.0, Mw::whole(it.1), it.2.parse().unwrap());
        let marginal = vec![Some(CapacityPrice::whole(12)); 6];
        let prices = ReservePrices { date, marginal, average: Vec::new() };
        let blocks = clear_reserve(&rules, &prices, &Vec::from_iter(offers.iter().map(offer)));
        SoldReserve { product, rules, blocks }.amount(&market.day(date)).to_string()
    }

    const OFFERS: [(usize, i64, &str); 4] =
        [(1, 2, "10"), (1, 3, "12"), (1, 4, "12.01"), (2, 1, "5")];

    #[test]
    fn an_offer_up_to_the_marginal_price_is_paid_its_own_for_the_hours_of_its_block() {
        // The first block earns 2 × 10 + 3 × 12 = 56 an hour, and the second 4 × 5 in all.
        assert_eq!(earned("AFRR_UP", "2024-06-01", &OFFERS), "244.00");
        assert_eq!(earned("AFRR_UP", "2024-03-31", &OFFERS), "188.00");
        assert_eq!(earned("AFRR_DOWN", "2024-10-27", &OFFERS), "300.00");
    }

    #[test]
    fn fcr_is_paid_the_marginal_price_however_long_its_block() {
        // 2 + 3 + 1 MW are accepted.
        for date in ["2024-06-01", "2024-03-31", "2024-10-27"] {
            assert_eq!(earned("FCR", date, &OFFERS), "72.00");
        }
    }
}
