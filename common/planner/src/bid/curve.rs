//! One interval's orders, netted and merged into segments that the market takes.
//!
//! Power is in kW and prices are in ticks, thousandths of the currency, so that sums are exact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rust_decimal::{Decimal, RoundingStrategy};
use vppflow_domain::market::Market;
use vppflow_domain::segment::Segment;
use vppflow_domain::units::{Mw, Price};

/// What the market asks of an interval's segments.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub lowest: i64,
    pub highest: i64,
    pub least_kw: i64,
    max_segments: usize,
}

impl Rules {
    pub fn of(market: &Market) -> Self {
        let least_kw = thousandths(market.min_quantity_mw.value(), RoundingStrategy::AwayFromZero);
        Self {
            lowest: ticks_at_least(market.min_bid_price_per_mwh),
            highest: -ticks_at_least(-market.max_bid_price_per_mwh),
            least_kw: least_kw.max(1),
            max_segments: market.max_segments,
        }
    }
}

pub fn ticks_at_least(price: Price) -> i64 {
    thousandths(price.value(), RoundingStrategy::ToPositiveInfinity)
}

fn thousandths(value: Decimal, strategy: RoundingStrategy) -> i64 {
    let mut value = value.round_dp_with_strategy(3, strategy);
    value.rescale(3);
    value.mantissa() as i64
}

/// The fleet's net position in one interval, which rises with the price.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    /// What it buys at the lowest prices.
    bought: i64,
    rises: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    price: i64,
    kw: i64,
}

impl Curve {
    /// Sells at `price` or above, if the market lets it ask that much.
    pub fn sell(&mut self, kw: i64, price: i64, rules: &Rules) {
        let price = price.max(rules.lowest);
        if kw > 0 && price <= rules.highest {
            self.rises.push(Step { price, kw });
        }
    }

    /// Buys at `price` or below, if the market lets it offer that little.
    pub fn buy(&mut self, kw: i64, price: i64, rules: &Rules) {
        let price = price.min(rules.highest);
        if kw > 0 && price >= rules.lowest {
            self.bought = self.bought.saturating_add(kw);
            self.rises.push(Step { price: price + 1, kw });
        }
    }

    /// Where one resource sells and another buys, only the difference goes to market. So every
    /// buying price is below every selling price.
    pub fn segments(mut self, rules: &Rules) -> Vec<Segment> {
        self.rises.sort_unstable_by_key(|step| step.price);
        let (mut buys, mut sells) = (Vec::new(), Vec::new());
        for at_one_price in self.rises.chunk_by(|one, next| one.price == next.price) {
            let price = at_one_price[0].price;
            let kw = at_one_price.iter().fold(0, |sum: i64, step| sum.saturating_add(step.kw));
            let unbought = kw.min(self.bought);
            self.bought -= unbought;
            // At the edge of the bid limits a step has no price of its own, and joins the next.
            if unbought > 0 && price > rules.lowest {
                buys.push(Step { price: 1 - price, kw: unbought });
            }
            if kw > unbought && price <= rules.highest {
                sells.push(Step { price, kw: kw - unbought });
            }
        }
        // With its prices negated, the buying side merges as the selling side does.
        buys.reverse();
        let segment = |step: Step, sign: i64| Segment {
            mw: Mw::thousandths(sign * step.kw),
            price_per_mwh: Price::thousandths(sign * step.price),
        };
        let buys = merged(buys, -rules.highest, rules).into_iter().map(|step| segment(step, -1));
        let sells = merged(sells, rules.lowest, rules).into_iter().map(|step| segment(step, 1));
        buys.rev().chain(sells).collect()
    }
}

/// Few enough steps, each large enough. Power only ever moves to a higher price, so less clears
/// and never more. A step at the `firm` price has to clear, and keeps its place.
fn merged(steps: Vec<Step>, firm: i64, rules: &Rules) -> Vec<Step> {
    let mut large_enough = Vec::with_capacity(steps.len());
    let mut kw: i64 = 0;
    for step in steps {
        kw = kw.saturating_add(step.kw);
        if kw >= rules.least_kw {
            large_enough.push(Step { price: step.price, kw: std::mem::take(&mut kw) });
        }
    }
    let kept =
        large_enough.iter().take(rules.max_segments).filter(|step| step.price == firm).count();
    let rest = thinned(large_enough.split_off(kept), rules.max_segments - kept);
    [large_enough, rest].concat()
}

/// Joins steps to the next one up, each time the one whose power × rise in price is least.
fn thinned(mut steps: Vec<Step>, most: usize) -> Vec<Step> {
    let count = steps.len();
    if count <= most || most == 0 {
        steps.truncate(most);
        return steps;
    }
    let loss = |step: Step, next: Step| i128::from(step.kw) * i128::from(next.price - step.price);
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
