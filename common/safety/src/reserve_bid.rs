//! The limits that the market and the fleet put on a bid for reserve.

use vppflow_domain::auction::Auction;
use vppflow_domain::event::CheckCode;
use vppflow_domain::proposal::Bid;
use vppflow_domain::reason;
use vppflow_domain::reserve::{ReserveBlock, ReserveRules, SoldReserve};
use vppflow_domain::units::{CapacityPrice, Mw};
use vppflow_plant::FleetCapability;
use vppflow_state::Pool;

use crate::Objection;

/// The fleet must be able to hold all of it, beside what it has sold or offered in other products.
pub fn breach(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    (auction, rules): (&Auction, ReserveRules),
    bid: &Bid,
) -> Option<Objection> {
    if rules.check_blocks(&bid.blocks).is_err() {
        return Some(Objection::new(CheckCode::Malformed, reason::bid_malformed()));
    }
    if let Some(breach) = bid.blocks.iter().find_map(|it| of_an_offer(&rules, it)) {
        return Some(breach);
    }
    let (day, from) = (capability.day(), auction.window.start);
    let won = SoldReserve { product: bid.product.clone(), rules, blocks: bid.blocks.clone() };
    if let Some(at) = won.mw(day)[..from].iter().position(|mw| !mw.is_zero()) {
        let reason = reason::bid_outside_auction(day.label(at), at, &bid.product);
        return Some(Objection::new(CheckCode::OutsideAuction, reason));
    }
    let others = pool.reserves_beside(day.date(), &bid.product);
    let all = [&others[..], &[won]].concat();
    let unbacked = |sold: &[_]| capability.having_sold(sold.to_vec()).holding(from).unbacked;
    let with_it = unbacked(&all);
    if with_it.iter().any(|mw| !mw.is_zero()) {
        let without = unbacked(&others);
        if let Some(at) = (from..day.intervals()).find(|&at| with_it[at] > without[at]) {
            let reason = reason::offer_not_held(day.label(at), at, with_it[at] - without[at]);
            return Some(Objection::new(CheckCode::ReserveLimit, reason));
        }
    }
    let position = pool.commitments(day.date()).scheduled_mw();
    if position.iter().all(|mw| mw.is_zero()) {
        return None;
    }
    let [before, after] = [others, all].map(|sold| {
        let left = capability.beside(sold, from);
        let (assets, grid) = (left.assets(from), left.grid(from));
        let missed = |(step, &mw): (usize, &Mw)| {
            let (least, most) = grid.reach(&assets, step);
            (mw - mw.clamp(least, most)).abs()
        };
        Vec::from_iter(position[from..].iter().enumerate().map(missed))
    });
    let at = from + after.iter().zip(&before).position(|(after, before)| after > before)?;
    let reason = reason::offer_displaces_position(day.label(at), at, position[at].rounded());
    Some(Objection::new(CheckCode::ReserveLimit, reason))
}

/// A day has one result for each product, so only a person can say what a further bid means.
pub fn already_sold(capability: &FleetCapability, bid: &Bid) -> Option<Objection> {
    let (day, mut sold) = (capability.day(), capability.sold_reserves().iter());
    let most = sold.find(|it| it.product == bid.product)?.mw(day).into_iter().max()?;
    let reason = reason::reserve_already_sold(&bid.product, day.date(), most);
    (!most.is_zero() && !bid.is_empty()).then(|| Objection::new(CheckCode::AlreadySold, reason))
}

fn of_an_offer(rules: &ReserveRules, offer: &ReserveBlock) -> Option<Objection> {
    let ReserveBlock { block, mw, .. } = *offer;
    if mw.is_zero() || mw.in_steps_of(rules.step_mw) != mw {
        let reason = reason::offer_off_step(block, mw, rules.step_mw);
        return Some(Objection::new(CheckCode::OffStep, reason).figures(mw, rules.step_mw));
    }
    let price = offer.price_per_mw.or(offer.price_per_mw_hour)?;
    let code = match price {
        _ if price < CapacityPrice::ZERO => CheckCode::PriceLimit,
        _ if price != price.rounded() => CheckCode::OffStep,
        _ => return None,
    };
    Some(Objection::new(code, reason::offer_price_invalid(block, price)))
}
