//! A month's statements. A closed month never changes: what it comes to later, less what has
//! been stated for it, goes into the next one.

mod corrections;
mod first_release;
mod shares;
mod stated;
mod terms;

use std::collections::BTreeMap;

use shares::Holder;
use stated::Stated;
pub use stated::closed_summary;
use terms::MonthTerms;
use vppflow_domain::by_product::ByProduct;
use vppflow_domain::event::LedgerKind;
use vppflow_domain::id::Id;
use vppflow_domain::statement::{
    MonthStatus, MonthSummary, OwnerStatement, Share, StatedEntry, StatementLine,
};
use vppflow_domain::time::Month;
use vppflow_domain::units::Money;
use vppflow_state::{ClosedMonth, MonthEntries, Order, Pool, Settlement, Statements, Unstated};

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

/// The statements of a month that is not yet closed, as they stand. It is for the one who closes
/// it to record them.
pub fn draw_up(pool: &Pool<'_>, month: Month, closed_by: Option<Id>) -> (MonthSummary, Statements) {
    let settings = pool.settings();
    let terms = MonthTerms::of_policy(&settings.policy);
    // Only an audit closes a month for a pool that has not taken up later rules.
    let is_by_first_release = closed_by.is_some() && pool.head().rules.is_none();
    let status = if closed_by.is_some() { MonthStatus::Closed } else { MonthStatus::Open };
    let mut lines = BTreeMap::<Option<String>, Vec<StatementLine>>::new();
    let mut add = |for_month, shares: BTreeMap<Holder, Share>| {
        for (holder, share) in shares.into_iter().filter(|(_, it)| *it != Share::default()) {
            let line =
                StatementLine { resource_id: holder.resource, for_month, share: share.rounded() };
            lines.entry(holder.owner).or_default().push(line);
        }
    };
    if is_by_first_release {
        add(month, first_release::shares(pool, month, terms.share_pct));
    } else {
        add(month, terms.apply(pool, month, shares::of_month(pool, month, None).shares));
    }
    let mut seqs = pool.read::<MonthEntries>(&month).0.clone();
    if let Some((_, last)) = pool.last::<ClosedMonth>(..).filter(|(last, _)| last.next() == month) {
        for (earlier, _) in pool.scan::<Unstated>(..month, Order::Ascending, usize::MAX) {
            let stated = Stated::of(pool, earlier);
            let correct =
                if is_by_first_release { first_release::correction } else { corrections::lines };
            add(earlier, correct(pool, &stated));
            seqs.extend(pool.read::<MonthEntries>(&earlier).0.iter().filter(|&&seq| seq > last.0));
        }
    }

    let owner = |(owner, lines): (Option<String>, Vec<StatementLine>)| {
        let total = lines.iter().map(|line| line.share.clone()).sum::<Share>().rounded();
        let terms = (!is_by_first_release).then(|| terms.of(owner.as_deref()));
        OwnerStatement { month, status, owner, terms, total, lines }
    };
    let owners: Vec<OwnerStatement> = lines.into_iter().map(owner).collect();
    let total = owners.iter().map(|owner| owner.total.clone()).sum::<Share>().rounded();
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
        by_product: if is_by_first_release {
            ByProduct::EMPTY
        } else {
            by_product(pool, month, &entries)
        },
        aggregator_share_pct: terms.share_pct,
        aggregator_share_of: (!is_by_first_release).then_some(terms.share_of),
        owner_terms: settings.policy.owner_terms.clone(),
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

/// What a month's `entries` come to, but for the adjustments.
fn by_product(pool: &Pool<'_>, month: Month, entries: &[StatedEntry]) -> ByProduct {
    let parts = |StatedEntry { seq, entry, .. }: &StatedEntry| {
        let date = entry.market_date;
        match entry.kind {
            LedgerKind::Reserve => {
                ByProduct::from_iter(entry.amount.map(|amount| (entry.product.clone(), amount)))
            }
            LedgerKind::Settlement | LedgerKind::Correction if date.month() != month => {
                let all = pool.scan::<Settlement>(
                    (date, 0)..=(date, u64::MAX),
                    Order::Descending,
                    usize::MAX,
                );
                let from_its_own = all.iter().skip_while(|(_, it)| it.entry_seq != Some(*seq));
                let with_the_one_before = from_its_own.take(2).map(|(_, it)| it.terms.by_product());
                with_the_one_before.reduce(|own, before| own - before).unwrap_or_default()
            }
            _ => ByProduct::EMPTY,
        }
    };
    // A revision that only moves money between products has no entry, so these go by the latest.
    let own_days =
        month.days().filter_map(|date| Some(pool.settlement(date)?.1.terms.by_product()));
    own_days.chain(entries.iter().map(parts)).sum::<ByProduct>().rounded()
}
