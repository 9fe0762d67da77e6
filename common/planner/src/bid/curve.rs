//! One interval's orders, netted and merged into segments that the market takes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rust_decimal::RoundingStrategy;
use vppflow_domain::market::Market;
use vppflow_domain::segment::Segment;
use vppflow_domain::units::{Mw, Price};

use crate::schedule::merit_order::{
    MeritOrder, Ticks, UNBOUNDED, ticks_at_least, whole_thousandths,
};
use crate::whole::Kw;

/// What the market asks of an interval's segments.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub lowest: Ticks,
    pub highest: Ticks,
    pub least_kw: Kw,
    /// Quantities are multiples of this, and prices of `tick`.
    pub step_kw: Kw,
    tick: Ticks,
    max_segments: usize,
}

impl Rules {
    pub fn of(market: &Market) -> Self {
        let thousandths = |value| whole_thousandths(value, RoundingStrategy::AwayFromZero).max(1);
        let step_kw = thousandths(market.quantity_step_mw.unwrap_or_default().value());
        let tick = thousandths(market.price_step_per_mwh.unwrap_or_default().value());
        Self {
            lowest: next_multiple(ticks_at_least(market.min_bid_price_per_mwh), tick),
            highest: -next_multiple(ticks_at_least(-market.max_bid_price_per_mwh), tick),
            least_kw: next_multiple(thousandths(market.min_quantity_mw.value()), step_kw),
            step_kw,
            tick,
            max_segments: market.max_segments,
        }
    }
}

/// The least multiple of `step` that is not below `value`.
pub const fn next_multiple(value: i64, step: i64) -> i64 {
    -(-value).div_euclid(step) * step
}

/// Power at one price, on its way to being a segment.
#[derive(Clone, Copy, Debug)]
struct Tranche {
    price: Ticks,
    kw: Kw,
}

/// A firm position below the market's smallest quantity would be lost. It grows to that quantity
/// from the nearest orders, if they have enough.
pub fn fill_firm_lot(orders: &mut MeritOrder, rules: &Rules) {
    let (least, most) = (orders.position_at(rules.lowest), orders.position_at(rules.highest));
    let lot = rules.least_kw;
    if (1..lot).contains(&least) && most >= lot {
        orders.clip((lot, UNBOUNDED), |_, _| {});
    } else if (1..lot).contains(&-most) && -least >= lot {
        orders.clip((-UNBOUNDED, -lot), |_, _| {});
    }
}

/// Makes firm what brings the position at the lowest price up to a step, and the same at the highest.
pub fn fill_firm_step(orders: &mut MeritOrder, rules: &Rules) {
    let (least, most) = (orders.position_at(rules.lowest), orders.position_at(rules.highest));
    let steps = (next_multiple(least, rules.step_kw), -next_multiple(-most, rules.step_kw));
    if steps.0 <= steps.1 {
        orders.clip(steps, |_, _| {});
    }
}

/// Where one resource sells and another buys, only the difference goes to market. So every
/// buying price is below every selling price.
pub fn segments(orders: &MeritOrder, rules: &Rules) -> Vec<Segment> {
    let mut bought = (-orders.base).max(0);
    let firm_sale = Tranche { price: rules.lowest, kw: orders.base.max(0) };
    let firm_purchase = Tranche { price: rules.highest + 1, kw: bought };
    let priced = orders.offers.iter().filter(|it| it.price <= rules.highest);
    let priced = priced.map(|it| Tranche { price: it.price.max(rules.lowest), kw: it.kw });
    let mut rises = Vec::from_iter(priced.chain([firm_sale, firm_purchase]));
    rises.sort_unstable_by_key(|step| step.price);
    let (mut buys, mut sells) = (Vec::new(), Vec::new());
    for at_one_price in rises.chunk_by(|one, next| one.price == next.price) {
        let (price, kw) = (at_one_price[0].price, at_one_price.iter().map(|it| it.kw).sum::<Kw>());
        let unbought = kw.min(bought);
        bought -= unbought;
        // At the edge of the bid limits a step has no price of its own, and joins the next.
        if unbought > 0 && price > rules.lowest {
            buys.push(Tranche { price: 1 - price, kw: unbought });
        }
        if kw > unbought && price <= rules.highest {
            sells.push(Tranche { price, kw: kw - unbought });
        }
    }
    // With its prices negated, the buying side merges as the selling side does.
    buys.reverse();
    let segment = |step: Tranche, sign: i64| Segment {
        mw: Mw::thousandths(sign * step.kw),
        price_per_mwh: Price::thousandths(sign * step.price),
    };
    let buys = merged(buys, -rules.highest, rules).into_iter().map(|step| segment(step, -1));
    let sells = merged(sells, rules.lowest, rules).into_iter().map(|step| segment(step, 1));
    buys.rev().chain(sells).collect()
}

/// Few enough steps, each large enough and on the market's grid. Power only ever moves to a higher price, so less clears
/// and never more. A step at the `firm` price has to clear, and keeps its place.
fn merged(steps: Vec<Tranche>, firm: i64, rules: &Rules) -> Vec<Tranche> {
    let mut large_enough: Vec<Tranche> = Vec::with_capacity(steps.len());
    let mut kw: i64 = 0;
    for step in steps {
        kw = kw.saturating_add(step.kw);
        if kw >= rules.least_kw {
            let (price, whole) = (next_multiple(step.price, rules.tick), kw - kw % rules.step_kw);
            kw -= whole;
            match large_enough.last_mut().filter(|last| last.price == price) {
                Some(last) => last.kw += whole,
                None => large_enough.push(Tranche { price, kw: whole }),
            }
        }
    }
    let kept =
        large_enough.iter().take(rules.max_segments).filter(|step| step.price == firm).count();
    let rest = thinned(large_enough.split_off(kept), rules.max_segments - kept);
    [large_enough, rest].concat()
}

/// Joins steps to the next one up, each time the one whose power × rise in price is least.
fn thinned(mut steps: Vec<Tranche>, most: usize) -> Vec<Tranche> {
    let count = steps.len();
    if count <= most || most == 0 {
        steps.truncate(most);
        return steps;
    }
    let loss =
        |step: Tranche, next: Tranche| i128::from(step.kw) * i128::from(next.price - step.price);
    let mut next: Vec<usize> = (1..=count).collect();
    let mut cheapest: BinaryHeap<_> =
        (0..count - 1).map(|at| Reverse((loss(steps[at], steps[at + 1]), at))).collect();
    let mut surplus = count - most;
    while surplus > 0
        && let Some(Reverse((noted, at))) = cheapest.pop()
    {
        while steps[next[at]].kw == 0 {
            next[at] = next[next[at]];
        }
        // A loss only ever grows, so one that is out of date can wait for another turn.
        let actual = loss(steps[at], steps[next[at]]);
        if actual > noted {
            cheapest.push(Reverse((actual, at)));
            continue;
        }
        let kw = std::mem::take(&mut steps[at].kw);
        steps[next[at]].kw = steps[next[at]].kw.saturating_add(kw);
        surplus -= 1;
    }
    steps.retain(|step| step.kw > 0);
    steps
}
