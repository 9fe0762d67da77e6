//! How release 0.1.0 shared a month. An audit closes its months again, and must get its amounts.

use vppflow_domain::time::Month;
use vppflow_domain::units::{Money, Percent};
use vppflow_state::Pool;

use super::shares::{self, Shares, apportion};
use super::stated::Stated;

/// One rate on every gain and loss, rounded on the pool's whole income.
pub fn shares(pool: &Pool<'_>, month: Month, aggregator: Percent) -> Shares {
    let mut all = shares::of_month(pool, month, None).shares;
    let income: Money = all.values().map(|share| share.income).sum();
    let exact = all.values().map(|share| share.income * aggregator.as_ratio()).collect();
    let kept = apportion((income * aggregator.as_ratio()).rounded(), exact);
    for (share, kept) in all.values_mut().zip(kept) {
        (share.aggregator_share, share.payable) = (kept, share.income - kept);
    }
    all
}

/// Every difference gets a line.
pub fn correction(pool: &Pool<'_>, stated: &Stated) -> Shares {
    let now = stated.complete(shares(pool, stated.month, stated.summary.aggregator_share_pct));
    now.iter().map(|(holder, now)| (holder.clone(), stated.change(holder, now))).collect()
}
