//! A bid for energy as a curve order: the body of `POST /curveorders` in Nord Pool's Auction API.
//!
//! Buying is positive there, and volumes between two points are interpolated.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::number;
use vppflow_domain::product::Product;
use vppflow_domain::refusal::{quoted, shortened};
use vppflow_domain::segment::{Segment, cleared};
use vppflow_domain::series::check_length;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Price};

use super::{ReleasedBid, as_json, json_number};
use crate::wording::listed;
use crate::{FileError, text};

/// An auction with every area's contracts in three lengths takes far less.
const MAX_AUCTION_BYTES: u64 = 8 * text::MIB;

/// Whose order it is, and for which auction.
#[derive(Clone, Copy, Debug)]
pub struct NordPoolAccount<'a> {
    pub portfolio: &'a str,
    /// Nord Pool's code, such as `AMP` or `NL`.
    pub area: &'a str,
    /// What `GET /auctions/{id}` gave. Only that has the ids of the contracts, and the limits.
    pub auction: &'a Path,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Auction {
    id: String,
    close_for_bidding: Timestamp,
    currencies: Vec<Currency>,
    contracts: Vec<Listing>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Currency {
    currency_code: String,
    min_price: serde_json::Number,
    max_price: serde_json::Number,
}

/// A contract or, where the areas differ in theirs, one area's list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    id: Option<String>,
    delivery_start: Option<Timestamp>,
    delivery_end: Option<Timestamp>,
    area_code: Option<String>,
    #[serde(default)]
    contracts: Vec<Listing>,
}

/// The file's bytes: a curve for each interval that the auction trades.
pub fn curve_order(
    bid: &ReleasedBid<'_>,
    account: NordPoolAccount<'_>,
) -> Result<Vec<u8>, FileError> {
    let (ours, day) = (bid.auction()?, bid.market.day(bid.date));
    if ours.reserve.is_some() {
        return Err(FileError::new(format!(
            "{} is reserve, and a curve order is for energy. Use --format regelleistung.",
            bid.product
        )));
    }
    check_length(bid.segments.len(), &day, "segments").map_err(|it| FileError::new(it.message))?;
    let in_file = |cause: String| FileError::new(cause).in_file(account.auction);
    let auction = Auction::read(account.auction).map_err(|it| it.in_file(account.auction))?;
    let contracts = auction.contracts(account.area).map_err(in_file)?;
    let limits = auction.limits(&bid.market.currency).map_err(in_file)?;
    let mut curves = Vec::new();
    for interval in ours.window {
        let (from, until) = (day.start_of(interval), day.start_of(interval + 1));
        let is_it =
            |it: &&Listing| (it.delivery_start, it.delivery_end) == (Some(from), Some(until));
        let contract =
            contracts.iter().find(is_it).and_then(|it| it.id.as_ref()).ok_or_else(|| {
                in_file(format!(
                    "No contract runs from {from} to {until}. Save the auction for {}.",
                    bid.date
                ))
            })?;
        let points = points(&bid.segments[interval], &limits)
            .map_err(|cause| FileError::at(day.label(interval), cause))?;
        curves.push(json!({"contractId": contract, "curvePoints": points}));
    }
    auction.check_is_for(bid).map_err(in_file)?;
    Ok(as_json(&json!({
        "auctionId": auction.id,
        "portfolio": account.portfolio,
        "areaCode": account.area,
        "comment": bid.id,
        "curves": curves,
    })))
}

/// From the lowest price to the highest. Each step has two points, a tick apart, so that at every
/// price that the auction can publish the curve trades what the segments do.
fn points(segments: &[Segment], limits: &RangeInclusive<Price>) -> Result<Vec<Value>, String> {
    let (tick, lot) = (Price::thousandths(10), Mw::thousandths(100));
    let mut prices = BTreeSet::from([*limits.start(), *limits.end()]);
    for segment @ &Segment { mw, price_per_mwh: price } in segments {
        if price.in_steps_of(tick) != price || mw.in_steps_of(lot) != mw {
            return Err(format!(
                "{mw} MW at {price} is not in steps of 0.1 MW and 0.01. Give the market those as \
                 quantity_step_mw and price_step_per_mwh, and bid again."
            ));
        }
        if !limits.contains(&price) {
            return Err(format!(
                "{price} is outside the auction's limits, {} to {}. Give the market those, and bid again.",
                limits.start(),
                limits.end()
            ));
        }
        prices.extend([price, if segment.sells() { price - tick } else { price + tick }]);
    }
    let point = |price: Price| {
        let bought = Mw::ZERO - cleared(segments, price);
        json!({"price": json_number(price.value()), "volume": json_number(bought.value())})
    };
    Ok(prices.into_iter().filter(|it| limits.contains(it)).map(point).collect())
}

impl Auction {
    fn read(path: &Path) -> Result<Self, FileError> {
        let bytes = text::read_bytes(path, MAX_AUCTION_BYTES)?;
        let (json, _) = text::decode_as(&bytes, None, "Save it again as UTF-8.")?;
        serde_json::from_str(&json).map_err(|error| {
            FileError::new(format!(
                "This is not one of Nord Pool's auctions: {}. Save what `GET /auctions/{{id}}` gives.",
                shortened(&error.to_string(), 200)
            ))
        })
    }

    fn contracts(&self, area: &str) -> Result<&[Listing], String> {
        let areas = || self.contracts.iter().filter_map(|it| Some((it.area_code.as_deref()?, it)));
        match areas().find(|it| it.0 == area) {
            Some((_, listing)) => Ok(&listing.contracts),
            None if areas().next().is_none() => Ok(&self.contracts),
            None => Err(format!(
                "The auction has no area {}. Give --area one of {}.",
                quoted(area),
                listed(areas().map(|it| quoted(it.0)))
            )),
        }
    }

    fn limits(&self, currency: &str) -> Result<RangeInclusive<Price>, String> {
        let price = |it: &serde_json::Number| number::parse(&it.to_string()).ok().map(Price::new);
        let own = self.currencies.iter().find(|it| it.currency_code == currency);
        own.and_then(|it| Some(price(&it.min_price)?..=price(&it.max_price)?))
            .filter(|limits| limits.start() < limits.end())
            .ok_or_else(|| format!("The auction has no price limits in {currency}. Save another."))
    }

    /// Several auctions trade the same intervals, and only their gates tell them apart. A pool's
    /// own gate may be a little earlier than the exchange's.
    fn check_is_for(&self, bid: &ReleasedBid<'_>) -> Result<(), String> {
        let day_ahead = Product::DAY_AHEAD;
        let all = [&day_ahead].into_iter().chain(bid.market.products.keys());
        let all = all.filter_map(|product| bid.market.auction(product, bid.date));
        let all = all.filter(|it| it.reserve.is_none());
        let nearest =
            all.min_by_key(|it| it.gate_closure.seconds_since(self.close_for_bidding).abs());
        match nearest.filter(|it| it.product != *bid.product) {
            Some(other) => Err(format!(
                "The auction closes at {}, like {}, and the bid is for {}. Save that auction, or check --product.",
                self.close_for_bidding, other.product, bid.product
            )),
            None => Ok(()),
        }
    }
}
