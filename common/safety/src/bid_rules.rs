//! The limits that the market and the fleet put on a bid.

use vppflow_domain::event::CheckCode;
use vppflow_domain::market::Market;
use vppflow_domain::proposal::Bid;
use vppflow_domain::segment::{Segment, most_bought, most_sold};
use vppflow_domain::series::totals;
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;

use crate::Objection;
use crate::exposure::Exposure;

/// The first breach of each kind.
pub fn breaches(market: &Market, capability: &FleetCapability, bid: &Bid) -> Vec<Objection> {
    let day = capability.day();
    let energy = Exposure::of_bid(bid, day).energy.rounded();
    if bid.segments.len() != day.intervals() || bid.energy_mwh != energy {
        let reason = "The bid does not cover its day, or misstates its energy.";
        return vec![Objection::new(CheckCode::Malformed, reason)];
    }
    let assets = capability.assets(0);
    let most = totals(assets.iter().map(|asset| &asset.max_mw[..]), day.intervals());
    let least = totals(assets.iter().map(|asset| &asset.min_mw[..]), day.intervals());
    let mut found: Vec<Objection> = Vec::new();
    for (at, segments) in bid.segments.iter().enumerate() {
        let checks = [
            within_fleet(segments, least[at], most[at]),
            within_price_limits(market, segments),
            large_enough(market, segments),
            few_enough(market, segments),
            in_order(market, segments),
            uncrossed(segments),
        ];
        for mut breach in checks.into_iter().filter_map(Result::err) {
            if found.iter().all(|earlier| earlier.check.code != breach.check.code) {
                breach.reason = format!("At {} the bid {}.", day.describe(at), breach.reason);
                found.push(breach);
            }
        }
    }
    found
}

/// Its reason completes "the bid …".
type Checked = Result<(), Objection>;

fn within_fleet(segments: &[Segment], least: Mw, most: Mw) -> Checked {
    let (verb, mw, limit) = match (most_sold(segments), most_bought(segments)) {
        (sold, _) if sold > most => ("sells", sold, most),
        (_, bought) if bought < least => ("buys", bought, least),
        _ => return Ok(()),
    };
    let reason = format!("{verb} {} MW, and the fleet can do {} MW", mw.abs(), limit.abs());
    Err(Objection::new(CheckCode::PowerLimit, reason).figures(mw, limit))
}

fn within_price_limits(market: &Market, segments: &[Segment]) -> Checked {
    let mut prices = segments.iter().map(|segment| segment.price_per_mwh);
    let Some(price) = prices.find(|price| !market.bid_prices().contains(price)) else {
        return Ok(());
    };
    let (least, most) = market.bid_prices().into_inner();
    let reason = format!("has the price {price}, outside the market's {least} to {most}");
    Err(Objection::new(CheckCode::PriceLimit, reason).figures(price, price.clamp(least, most)))
}

fn large_enough(market: &Market, segments: &[Segment]) -> Checked {
    let least = market.min_quantity_mw;
    let mut sizes = segments.iter().map(|segment| segment.mw.abs());
    let Some(mw) = sizes.find(|&mw| mw < least || mw.is_zero()) else { return Ok(()) };
    let reason = format!("has a segment of {mw} MW, and the market's smallest is {least} MW");
    Err(Objection::new(CheckCode::SegmentSize, reason).figures(mw, least))
}

fn few_enough(market: &Market, segments: &[Segment]) -> Checked {
    let selling = segments.iter().filter(|segment| segment.sells()).count();
    let (count, most) = (selling.max(segments.len() - selling), market.max_segments);
    if count <= most {
        return Ok(());
    }
    let reason = format!("has {count} segments in one direction, and the market allows {most}");
    Err(Objection::new(CheckCode::SegmentCount, reason).figures(count, most))
}

fn in_order(market: &Market, segments: &[Segment]) -> Checked {
    let rises = |sells: bool| {
        let side = segments.iter().filter(|segment| segment.sells() == sells);
        side.map(|segment| segment.price_per_mwh).is_sorted()
    };
    if !market.ascending_prices || (rises(true) && rises(false)) {
        return Ok(());
    }
    Err(Objection::new(
        CheckCode::PriceOrder,
        "has falling prices, and the market wants them rising",
    ))
}

fn uncrossed(segments: &[Segment]) -> Checked {
    let prices = |sells: bool| {
        let side = segments.iter().filter(move |segment| segment.sells() == sells);
        side.map(|segment| segment.price_per_mwh)
    };
    match (prices(false).max(), prices(true).min()) {
        (Some(buys), Some(sells)) if buys >= sells => {
            let reason =
                format!("buys at up to {buys} and sells from {sells}, so it trades with itself");
            Err(Objection::new(CheckCode::CrossedPrices, reason).figures(buys, sells))
        }
        _ => Ok(()),
    }
}
