//! The desk's part in the auctions of reserve and the intraday auctions.

use std::sync::Arc;

use vppflow_domain::auction::Auction;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::{Award, BidRequest, ReserveAward};
use vppflow_domain::kind::Kind;
use vppflow_domain::proposal::Proposal;
use vppflow_domain::refusal::Code;
use vppflow_domain::reserve::{ReserveBlock, SoldReserve};
use vppflow_domain::units::Money;

use super::Desk;
use crate::history::Published;
use crate::{Error, exchange};

/// One auction for one day, beside the day-ahead one.
#[derive(Clone, Debug, Default)]
pub struct Entered {
    /// The one that was released.
    pub bid: Option<Arc<Proposal>>,
    /// The result of an intraday auction.
    pub award: Option<Award>,
    /// The result of an auction of reserve.
    pub sold: Option<SoldReserve>,
}

impl Entered {
    /// Of a bid for reserve.
    pub fn offers(&self) -> &[ReserveBlock] {
        self.bid.as_deref().and_then(Proposal::bid).map_or(&[], |bid| &bid.blocks)
    }

    /// What its capacity earns, or its sales less its purchases.
    pub fn income(&self, day: &MarketDay) -> Money {
        let capacity = self.sold.iter().map(|it| it.amount(day));
        capacity.chain(self.award.iter().map(proceeds)).sum()
    }
}

/// An award's sales less its purchases.
pub fn proceeds(award: &Award) -> Money {
    let deals = award.awarded_mwh.values.iter().zip(&award.clearing_price_per_mwh.values);
    deals.map(|(&mwh, &price)| mwh * price).sum()
}

impl Desk<'_> {
    /// Asks for the auction's bid. There is none if the pool knows no price to go by.
    pub fn offer(&mut self, auction: &Auction) -> Result<(), Error> {
        let (market_date, product) = (auction.date, auction.product.clone());
        self.wait_for(auction.bid_due);
        self.trades.entry(market_date).or_default().entered.entry(product.clone()).or_default();
        match self.send(Kind::BidRequest, auction.name(), BidRequest { market_date, product }) {
            Err(Error::Rejected { refusal, .. }) if refusal.code == Code::NoPriceHistory => Ok(()),
            sent => sent,
        }
    }

    /// Has the exchange clear the auction's released bid. Reserve gets a result even without one,
    /// which frees its room for the next market.
    pub fn award(&mut self, auction: &Auction, prices: &Published) -> Result<(), Error> {
        let (market_date, product) = (auction.date, auction.product.clone());
        self.wait_for(auction.award_due);
        let trade = self.trades.entry(market_date).or_default();
        let entered = trade.entered.entry(product.clone()).or_default();
        match (prices, auction.reserve, &entered.bid) {
            (Published::Reserve(prices), Some(rules), _) => {
                let blocks = exchange::clear_reserve(&rules, prices, entered.offers());
                let sold = SoldReserve { product: product.clone(), rules, blocks: blocks.clone() };
                entered.sold = Some(sold);
                let award = ReserveAward { market_date, product, blocks };
                self.send(Kind::ReserveAward, auction.name(), award)
            }
            (Published::Intraday(prices), None, Some(bid)) => {
                let day = self.market.day(market_date);
                let award = exchange::clear_intraday(&day, auction, &prices.values, bid);
                entered.award = Some(award.clone());
                self.send(Kind::Award, auction.name(), award)
            }
            _ => Ok(()),
        }
    }

    /// Tells the pool how an auction cleared.
    pub fn publish(&mut self, auction: &Auction, prices: &Published) -> Result<(), Error> {
        self.wait_for(auction.award_due);
        self.send(Kind::Prices, auction.name(), prices.input(&auction.product))
    }
}
