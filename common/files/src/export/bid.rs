//! A bid as a table, for upload to an exchange.

use vppflow_domain::auction::Auction;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::{Bid, Proposal};
use vppflow_domain::reserve::ReserveBlock;
use vppflow_domain::segment::Segment;
use vppflow_domain::series::check_length;
use vppflow_domain::time::Date;
use vppflow_domain::units::CapacityPrice;

use super::{Field, Format, Page, as_csv, as_xlsx, text, unwritable};
use crate::FileError;
use crate::unit::{padded, padded_to};

const HEADINGS: [&str; 8] =
    ["date", "period", "start", "end", "segment", "side", "quantity_mw", "price_per_mwh"];
const RESERVE_HEADINGS: [&str; 8] =
    ["date", "product", "block", "start", "end", "mw", "price_per_mw", "price_per_mw_hour"];

/// A bid for any product, with what its files need to say.
#[derive(Clone, Copy, Debug)]
pub struct ReleasedBid<'a> {
    pub market: &'a Market,
    /// The proposal's.
    pub id: &'a str,
    pub date: Date,
    pub product: &'a Product,
    pub segments: &'a [Vec<Segment>],
    pub blocks: &'a [ReserveBlock],
}

impl<'a> ReleasedBid<'a> {
    /// `None` if the proposal is no bid.
    pub fn of(proposal: &'a Proposal, market: &'a Market) -> Option<Self> {
        let Bid { product, segments, blocks, .. } = proposal.bid()?;
        let (id, date) = (proposal.id.as_str(), proposal.market_date?);
        Some(Self { market, id, date, product, segments, blocks })
    }

    /// The file's bytes: a row for each segment or, for reserve, each offer.
    pub fn table(&self, format: Format) -> Result<Vec<u8>, FileError> {
        let day = self.market.day(self.date);
        let Some(rules) = self.auction()?.reserve else { return bid(&day, self.segments, format) };
        rules.check_blocks(self.blocks).map_err(|refusal| FileError::new(refusal.message))?;
        let windows = rules.windows(&day);
        let row = |it: &ReserveBlock| {
            let window = &windows[it.block - 1];
            let price = |price: Option<CapacityPrice>| {
                price.map_or(text(""), |price| Field::Number(padded_to(price.value(), 2)))
            };
            vec![
                text(self.date),
                text(self.product),
                Field::Number(it.block.into()),
                text(day.clock(window.start)),
                text(day.end_of(window.end.saturating_sub(1))),
                Field::Number(padded(it.mw.value())),
                price(it.price_per_mw),
                price(it.price_per_mw_hour),
            ]
        };
        let rows = self.blocks.iter().map(row).collect();
        written(Page { name: "bid", headings: RESERVE_HEADINGS.into(), rows }, format)
    }

    pub(super) fn auction(&self) -> Result<Auction, FileError> {
        let found = self.market.find_auction(self.product, self.date, "the bid");
        found.map_err(|refusal| FileError::new(refusal.message))
    }
}

/// The file's bytes: a row for each segment. `segments` has a list for each interval of the day.
pub fn bid(
    day: &MarketDay,
    segments: &[Vec<Segment>],
    format: Format,
) -> Result<Vec<u8>, FileError> {
    check_length(segments.len(), day, "segments")
        .map_err(|refusal| FileError::new(refusal.message))?;
    let rows =
        segments.iter().enumerate().flat_map(|(interval, segments)| rows(day, interval, segments));
    written(Page { name: "bid", headings: HEADINGS.into(), rows: rows.collect() }, format)
}

fn written(page: Page, format: Format) -> Result<Vec<u8>, FileError> {
    match format {
        Format::Csv => as_csv(&page),
        Format::Xlsx => as_xlsx(&[page]),
    }
    .map_err(unwritable)
}

fn rows(
    day: &MarketDay,
    interval: usize,
    segments: &[Segment],
) -> impl Iterator<Item = Vec<Field>> {
    segments.iter().enumerate().map(move |(at, segment)| {
        let on_its_side = segments[..=at].iter().filter(|other| other.sells() == segment.sells());
        vec![
            text(day.date()),
            Field::Number((interval + 1).into()),
            text(day.clock(interval)),
            text(day.end_of(interval)),
            Field::Number(on_its_side.count().into()),
            text(if segment.sells() { "sell" } else { "buy" }),
            Field::Number(padded(segment.mw.abs().value())),
            Field::Number(padded(segment.price_per_mwh.value())),
        ]
    })
}
