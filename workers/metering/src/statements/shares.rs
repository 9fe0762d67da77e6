//! Sharing a month's income among resources, to the fen.

use std::collections::BTreeMap;

use vppflow_domain::id::Id;
use vppflow_domain::statement::{Contribution, Share};
use vppflow_domain::time::Month;
use vppflow_domain::units::{Money, Mwh, Percent};
use vppflow_state::{Contributions, MonthEntries, Pool};

/// A resource in the hands of one owner.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    pub owner: Option<String>,
    pub resource: Option<Id>,
}

#[derive(Default)]
struct Claim {
    contribution: Contribution,
    adjustments: Money,
}

/// Shares out all that has been booked for the month's days.
pub fn of_month(pool: &Pool<'_>, month: Month, aggregator: Percent) -> BTreeMap<Holder, Share> {
    let register = pool.register();
    let holder =
        |id: &Id, date| Holder { owner: register.owner(id, date), resource: Some(id.clone()) };
    let (mut claims, mut income) = (BTreeMap::<Holder, Claim>::new(), Money::ZERO);
    for date in month.days() {
        for (id, &contribution) in &pool.read::<Contributions>(&date).0 {
            let claim = claims.entry(holder(id, date)).or_default();
            claim.contribution = claim.contribution + contribution;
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
    // What falls to no resource needs a line too. It is dropped if nothing does.
    claims.entry(Holder::default()).or_default();
    let shares = share_out(income, claims.values(), aggregator);
    claims.into_keys().zip(shares).collect()
}

/// The first claim is that of no resource.
fn share_out<'c>(
    income: Money,
    claims: impl Iterator<Item = &'c Claim> + Clone,
    aggregator: Percent,
) -> Vec<Share> {
    let own = |claim: &Claim| {
        let Contribution {
            delivered_mwh,
            absorbed_mwh,
            imbalance_mwh,
            energy_amount,
            imbalance_amount,
        } = claim.contribution.rounded();
        Share {
            delivered_mwh,
            absorbed_mwh,
            imbalance_mwh,
            energy_amount,
            imbalance_amount,
            adjustment_amount: claim.adjustments,
            income: energy_amount + imbalance_amount + claim.adjustments,
            ..Share::default()
        }
    };
    let mut shares: Vec<Share> = claims.map(own).collect();

    let pooled = income - shares.iter().map(|share| share.income).sum();
    let weights = weights(&shares);
    let whole: Mwh = weights.iter().copied().sum();
    let exact = weights.iter().map(|weight| pooled * weight.share_of(whole).unwrap_or_default());
    for (share, part) in shares.iter_mut().zip(apportion(pooled, exact.collect())) {
        share.pooled_amount = part;
        share.income += part;
    }

    let exact = shares.iter().map(|share| share.income * aggregator.as_ratio()).collect();
    let kept = apportion((income * aggregator.as_ratio()).rounded(), exact);
    for (share, kept) in shares.iter_mut().zip(kept) {
        (share.aggregator_share, share.payable) = (kept, share.income - kept);
    }
    shares
}

/// By energy delivered or, where that is more, absorbed. If nothing moved, the first has all.
fn weights(shares: &[Share]) -> Vec<Mwh> {
    let mut weights: Vec<Mwh> =
        shares.iter().map(|it| it.delivered_mwh.max(it.absorbed_mwh)).collect();
    if weights.iter().all(|weight| weight.is_zero()) {
        weights[0] = Mwh::whole(1);
    }
    weights
}

/// Rounds the `exact` parts so that they add up to `total`. The fen that rounding each by itself
/// leaves over go to the parts that it was hardest on, and among equals to the first.
fn apportion(total: Money, exact: Vec<Money>) -> Vec<Money> {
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
