//! A month's statements. A closed month never changes: what it comes to later, less what has
//! been stated for it, goes into the next one.

mod shares;

use std::collections::BTreeMap;
use std::sync::Arc;

use shares::Holder;
use vppflow_domain::event::Event;
use vppflow_domain::id::Id;
use vppflow_domain::statement::{
    MonthStatus, MonthSummary, OwnerStatement, Share, StatedEntry, StatementLine,
};
use vppflow_domain::time::Month;
use vppflow_domain::units::Money;
use vppflow_state::{ClosedMonth, MonthEntries, Order, Pool, Statements, Unstated};

/// The months that have something to state and are not closed, in order.
pub fn open_months(pool: &Pool<'_>) -> Vec<Month> {
    let first_open = pool.last_closed_month().map(Month::next);
    let unstated = pool.scan::<Unstated>(.., Order::Ascending, usize::MAX);
    let mut months: Vec<Month> = unstated
        .into_iter()
        .map(|(month, _)| first_open.map_or(month, |it| month.max(it)))
        .collect();
    months.dedup();
    months
}

/// The summary that a month was closed with.
pub fn closed_summary(pool: &Pool<'_>, ClosedMonth(seq): ClosedMonth) -> Arc<MonthSummary> {
    match &pool.output(seq).event {
        Event::MonthClosed(summary) => Arc::clone(summary),
        other => unreachable!("event {seq} is a {}, and closed no month", other.name()),
    }
}

/// The statements of a month that is not yet closed, as they stand. It is for the one who closes
/// it to record them.
pub fn draw_up(pool: &Pool<'_>, month: Month, closed_by: Option<Id>) -> (MonthSummary, Statements) {
    let settings = pool.settings();
    let aggregator_share_pct = settings.policy.aggregator_share_pct;
    let status = if closed_by.is_some() { MonthStatus::Closed } else { MonthStatus::Open };
    let mut lines = BTreeMap::<Option<String>, Vec<StatementLine>>::new();
    let mut add = |for_month, shares: BTreeMap<Holder, Share>| {
        for (holder, share) in shares.into_iter().filter(|(_, it)| *it != Share::default()) {
            let line =
                StatementLine { resource_id: holder.resource, for_month, share: share.rounded() };
            lines.entry(holder.owner).or_default().push(line);
        }
    };
    add(month, shares::of_month(pool, month, aggregator_share_pct));
    let mut seqs = pool.read::<MonthEntries>(&month).0.clone();
    if let Some((_, last)) = pool.last::<ClosedMonth>(..).filter(|(last, _)| last.next() == month) {
        for (earlier, _) in pool.scan::<Unstated>(..month, Order::Ascending, usize::MAX) {
            add(earlier, correction(pool, earlier));
            seqs.extend(pool.read::<MonthEntries>(&earlier).0.iter().filter(|&&seq| seq > last.0));
        }
    }

    let owner = |(owner, lines): (_, Vec<StatementLine>)| {
        let total = lines.iter().map(|line| line.share).sum::<Share>().rounded();
        OwnerStatement { month, status, owner, total, lines }
    };
    let owners: Vec<OwnerStatement> = lines.into_iter().map(owner).collect();
    let total = owners.iter().map(|owner| owner.total).sum::<Share>().rounded();
    let register = pool.register();
    let stated = |seq| {
        let entry = pool.ledger_entry(seq);
        let resource = entry.adjustment.as_ref().and_then(|note| note.resource_id.as_ref());
        StatedEntry {
            seq,
            owner: resource.and_then(|id| register.owner(id, entry.market_date)),
            entry,
        }
    };
    let mut entries: Vec<StatedEntry> = seqs.into_iter().map(stated).collect();
    entries.sort_by_key(|stated| (stated.entry.market_date, stated.seq));
    let sum_before = |month: Month| {
        let before = entries.iter().filter(|it| it.entry.market_date.month() < month);
        before.filter_map(|it| it.entry.amount).sum::<Money>().rounded()
    };
    let summary = MonthSummary {
        month,
        status,
        closed_by,
        currency: settings.market.currency.clone(),
        income: sum_before(month.next()),
        for_earlier_months: sum_before(month),
        aggregator_share_pct,
        aggregator_share: total.aggregator_share,
        payable: total.payable,
        without_owner: owners
            .iter()
            .filter(|it| it.owner.is_none())
            .map(|it| it.total.payable)
            .sum::<Money>()
            .rounded(),
        entries,
    };
    assert_eq!(total.income, summary.income, "the owners' shares add up to the pool's income");
    (summary, Statements(owners))
}

/// What a closed month comes to now, less what statements have said of it. The aggregator's
/// share stays the one that the month was closed under.
fn correction(pool: &Pool<'_>, month: Month) -> BTreeMap<Holder, Share> {
    let closings = pool.scan::<ClosedMonth>(month.., Order::Ascending, usize::MAX);
    let mut shares =
        shares::of_month(pool, month, closed_summary(pool, *closings[0].1).aggregator_share_pct);
    for (closed, _) in closings {
        for statement in &pool.read::<Statements>(&closed).0 {
            for line in statement.lines.iter().filter(|line| line.for_month == month) {
                let holder =
                    Holder { owner: statement.owner.clone(), resource: line.resource_id.clone() };
                let share = shares.entry(holder).or_default();
                *share = *share - line.share;
            }
        }
    }
    shares
}
