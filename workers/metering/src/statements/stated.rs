//! What the statements so far have said of a closed month.

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::event::{Event, LedgerKind};
use vppflow_domain::statement::{MonthSummary, Share};
use vppflow_domain::time::Month;
use vppflow_state::{ClosedMonth, MonthEntries, Order, Pool, Statements};

use super::shares::{Holder, Shares};

pub struct Stated {
    pub month: Month,
    /// It has the terms that the month was closed under.
    pub summary: Arc<MonthSummary>,
    /// The sums of all lines for the month.
    pub shares: Shares,
    /// The same, up to the statement that had its last day to be settled. `None` until one has.
    pub when_settled: Option<Shares>,
}

/// The summary that a month was closed with.
pub fn closed_summary(pool: &Pool<'_>, ClosedMonth(seq): ClosedMonth) -> Arc<MonthSummary> {
    match &pool.output(seq).event {
        Event::MonthClosed(summary) => Arc::clone(summary),
        other => unreachable!("event {seq} is a {}, and closed no month", other.name()),
    }
}

impl Stated {
    pub fn of(pool: &Pool<'_>, month: Month) -> Self {
        let closings = pool.scan::<ClosedMonth>(month.., Order::Ascending, usize::MAX);
        let entries = pool.read::<MonthEntries>(&month);
        let last_settled =
            entries.0.iter().rfind(|&&seq| pool.ledger_entry(seq).kind == LedgerKind::Settlement);
        let (mut shares, mut when_settled) = (BTreeMap::<Holder, Share>::new(), None);
        for (closed, closing) in &closings {
            for statement in &pool.read::<Statements>(closed).0 {
                for line in statement.lines.iter().filter(|line| line.for_month == month) {
                    let (owner, resource) = (statement.owner.clone(), line.resource_id.clone());
                    let sum = shares.entry(Holder { owner, resource }).or_default();
                    *sum = sum.clone() + line.share.clone();
                }
            }
            if when_settled.is_none() && last_settled.is_some_and(|&seq| seq < closing.0) {
                when_settled = Some(shares.clone());
            }
        }
        Self { month, summary: closed_summary(pool, *closings[0].1), shares, when_settled }
    }

    /// What a holder's share has gained since.
    pub fn change(&self, holder: &Holder, now: &Share) -> Share {
        now.clone() - self.shares.get(holder).cloned().unwrap_or_default()
    }

    /// `now`, with nothing for each holder that has been stated and is no longer in it.
    pub fn complete(&self, mut now: Shares) -> Shares {
        self.shares.keys().for_each(|holder| _ = now.entry(holder.clone()).or_default());
        now
    }
}
