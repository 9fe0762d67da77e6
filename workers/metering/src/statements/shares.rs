//! Sharing a month's income among resources, to the fen.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use vppflow_domain::id::Id;
use vppflow_domain::statement::{Contribution, Share};
use vppflow_domain::time::Month;
use vppflow_domain::units::{Money, Ratio};
use vppflow_state::{Contributions, MonthEntries, Pool};

use crate::reserves;

/// A resource in the hands of one owner.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    pub owner: Option<String>,
    pub resource: Option<Id>,
}

pub type Shares = BTreeMap<Holder, Share>;

/// Whose a month's income is, before the aggregator takes its part.
pub struct Incomes {
    /// The first is that of no resource.
    pub shares: Shares,
    /// Those whose energy did not all come from a meter of their own.
    pub estimated: BTreeSet<Holder>,
}

#[derive(Default)]
struct Claim {
    contribution: Contribution,
    adjustments: Money,
}

/// Shares out all that has been booked for the month's days. What is pooled goes by the figures in
/// `pooled_by` or, without any, by the month's own.
pub fn of_month(pool: &Pool<'_>, month: Month, pooled_by: Option<&Shares>) -> Incomes {
    let (claims, income) = claims(pool, month);
    let estimated = claims.iter().filter(|(_, it)| !it.contribution.estimated_mwh.is_zero());
    let estimated = estimated.map(|(holder, _)| holder.clone()).collect();
    let mut shares: Shares =
        claims.into_iter().map(|(holder, claim)| (holder, own_share(claim))).collect();
    // What falls to no resource needs a line too. It is dropped if nothing does.
    shares.entry(Holder::default()).or_default();

    let pooled = income - shares.values().map(|share| share.income).sum();
    let weights = pooled_by.and_then(weights).or_else(|| weights(&shares));
    let weights = weights.unwrap_or_else(|| vec![(Holder::default(), Ratio::ONE)]);
    let exact = weights.iter().map(|&(_, weight)| pooled * weight).collect();
    for ((holder, _), part) in weights.into_iter().zip(apportion(pooled, exact)) {
        let share = shares.entry(holder).or_default();
        share.pooled_amount = part;
        share.income += part;
    }
    Incomes { shares, estimated }
}

/// What is each holder's own, and the month's whole income.
fn claims(pool: &Pool<'_>, month: Month) -> (BTreeMap<Holder, Claim>, Money) {
    let register = pool.register();
    let holder =
        |id: &Id, date| Holder { owner: register.owner(id, date), resource: Some(id.clone()) };
    let (mut claims, mut income) = (BTreeMap::<Holder, Claim>::new(), Money::ZERO);
    for date in month.days() {
        let mut add = |id: &Id, contribution| {
            let sum = &mut claims.entry(holder(id, date)).or_default().contribution;
            *sum = take(sum) + contribution;
        };
        for (id, contribution) in &pool.read::<Contributions>(&date).0 {
            add(id, contribution.clone());
        }
        // Capacity is booked before its day is settled.
        if pool.day(date).booked.is_none() {
            for (id, reserves) in reserves::capacity_income(pool, date) {
                add(&id, Contribution { reserves, ..Contribution::default() });
            }
        }
    }
    for &seq in &pool.read::<MonthEntries>(&month).0 {
        let entry = pool.ledger_entry(seq);
        let amount = entry.amount.unwrap_or_default();
        income += amount;
        if let Some(id) = entry.adjustment.and_then(|note| note.resource_id) {
            claims.entry(holder(&id, entry.market_date)).or_default().adjustments += amount;
        }
    }
    (claims, income)
}

fn own_share(Claim { contribution, adjustments }: Claim) -> Share {
    let own = contribution.rounded();
    let (reserve_amount, trading_amount) = (own.reserves.total(), own.trades.total());
    Share {
        delivered_mwh: own.delivered_mwh,
        absorbed_mwh: own.absorbed_mwh,
        imbalance_mwh: own.imbalance_mwh,
        energy_amount: own.energy_amount,
        imbalance_amount: own.imbalance_amount,
        reserve_amount,
        trading_amount,
        by_product: own.reserves + own.trades,
        adjustment_amount: adjustments,
        income: own.energy_amount
            + own.imbalance_amount
            + reserve_amount
            + trading_amount
            + adjustments,
        cost: own.cost,
        ..Share::default()
    }
}

/// Each holder's part of what is pooled: by energy delivered or, where that is more, absorbed. If
/// none moved, by income from reserve. `None` without that either.
fn weights(shares: &Shares) -> Option<Vec<(Holder, Ratio)>> {
    let by = |size: fn(&Share) -> Ratio| {
        let whole: Ratio = shares.values().map(size).sum();
        let part = |(holder, share): (&Holder, &Share)| {
            Some((holder.clone(), size(share).share_of(whole)?))
        };
        shares.iter().map(part).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    };
    by(|it| Ratio::new(it.delivered_mwh.max(it.absorbed_mwh).value()))
        .or_else(|| by(|it| Ratio::new(it.reserve_amount.abs().value())))
}

/// Rounds the `exact` parts so that they add up to `total`. The fen that rounding each by itself
/// leaves over go to the parts that it was hardest on, and among equals to the first.
pub fn apportion(total: Money, exact: Vec<Money>) -> Vec<Money> {
    let mut parts: Vec<Money> = exact.iter().map(|part| part.rounded()).collect();
    let mut left = total - parts.iter().copied().sum();
    let (fen, is_short) = (Money::thousandths(10), left > Money::ZERO);
    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by_cached_key(
        |&at| if is_short { parts[at] - exact[at] } else { exact[at] - parts[at] },
    );
    for at in order {
        let step = left.clamp(-fen, fen);
        parts[at] += step;
        left -= step;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apportioned(total: &str, exact: &[&str]) -> Vec<String> {
        let exact = exact.iter().map(|part| part.parse().unwrap()).collect();
        let parts = apportion(total.parse().unwrap(), exact);
        parts.iter().map(|part| part.rounded().to_string()).collect()
    }

    #[test]
    fn the_odd_fen_goes_to_the_largest_remainder() {
        assert_eq!(apportioned("1.00", &["0.333", "0.334", "0.333"]), ["0.33", "0.34", "0.33"]);
        assert_eq!(
            apportioned("-1.00", &["-0.333", "-0.334", "-0.333"]),
            ["-0.33", "-0.34", "-0.33"]
        );
        assert_eq!(apportioned("0.02", &["0.007", "0.006", "0.007"]), ["0.01", "0.00", "0.01"]);
    }

    #[test]
    fn a_part_of_nothing_stays_nothing() {
        assert_eq!(apportioned("0.01", &["0", "0.005", "0.005"]), ["0.00", "0.00", "0.01"]);
        assert_eq!(
            apportioned("0.01", &["0", "0.004", "0.003", "0.003"]),
            ["0.00", "0.01", "0.00", "0.00"]
        );
    }
}
