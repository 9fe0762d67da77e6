//! The views of money: settlements, the baselines behind them, and months.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::baseline::Baseline;
use vppflow_domain::id::Id;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::settlement::Breakdown;
use vppflow_domain::statement::OwnerStatement;
use vppflow_domain::time::{Date, Month};
use vppflow_domain::units::{Money, Mw};
use vppflow_state::{Baselines, ClosedMonth, LedgerLine, Pool, Settlement, Sites, Statements};
use vppflow_views::{PageBuilder, Request, dated, records};

use crate::statements::{closed_summary, draw_up, open_months};

/// A commanded site's day: what it would have drawn, and what it did.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BaselineItem {
    pub market_date: Date,
    pub resource_id: Id,
    #[serde(flatten)]
    pub baseline: Baseline,
    pub drawn_mw: Vec<Mw>,
}

/// The days that a request asks for.
fn days(request: &Request) -> (Bound<Date>, Bound<Date>) {
    match (request.market_date, request.month) {
        (Some(date), _) => (Included(date), Included(date)),
        (None, Some(month)) => (Included(month.first_day()), Included(month.last_day())),
        (None, None) => (Unbounded, Unbounded),
    }
}

/// Every revision of each day's settlement.
pub fn settlements(
    pool: &Pool<'_>,
    page: PageBuilder,
    request: &Request,
) -> Result<PageBuilder, Refusal> {
    let (first, last) = days(request);
    let range = (first.map(|date| (date, 0)), last.map(|date| (date, u64::MAX)));
    let start = match page.after()? {
        Excluded(after) if (range.0, Unbounded).contains(&after) => Excluded(after),
        _ => range.0,
    };
    let found = records::<Settlement>(pool, start).take_while(|(key, _)| range.contains(key));
    Ok(page.fill(found.map(|(key, settlement)| (key, breakdown(pool, key, &settlement)))))
}

fn breakdown(pool: &Pool<'_>, (date, revision): (Date, u64), now: &Settlement) -> Breakdown {
    let earlier = pool.get::<Settlement>(&(date, revision - 1));
    let earlier = earlier.as_ref().map(|earlier| &earlier.terms);
    let total = now.terms.total();
    Breakdown {
        market_date: date,
        revision,
        entry_seq: now.entry_seq,
        amount: (total - earlier.map_or(Money::ZERO, |terms| terms.total())).rounded(),
        total,
        by_product: now.terms.by_product(),
        reserve_income: pool.reserve_income(date),
        inputs: now.inputs.clone(),
        interval_minutes: now.terms.interval_minutes,
        intervals: now.terms.intervals(&pool.market_day(date), earlier),
    }
}

pub fn baselines(
    pool: &Pool<'_>,
    page: PageBuilder,
    request: &Request,
) -> Result<PageBuilder, Refusal> {
    let (days, rest) = (days(request), (page.after::<(Date, Id)>()?, Unbounded));
    let start = match &rest.0 {
        Excluded((date, _)) if (days.0, Unbounded).contains(date) => Included(*date),
        _ => days.0,
    };
    let of_day = |(market_date, baselines): (Date, Arc<Baselines>)| {
        let sites = pool.read::<Sites>(&market_date);
        let item = move |(id, baseline): (Id, Arc<Baseline>)| BaselineItem {
            market_date,
            drawn_mw: sites.0[&id].drawn.mw.clone(),
            resource_id: id,
            baseline: Arc::unwrap_or_clone(baseline),
        };
        baselines.0.clone().into_iter().map(item)
    };
    let found = records::<Baselines>(pool, start).take_while(|(date, _)| days.contains(date));
    let items = found.flat_map(of_day).map(|it| ((it.market_date, it.resource_id.clone()), it));
    Ok(page.fill(items.filter(|(key, _)| rest.contains(key))))
}

/// The months asked for, from `start` on: those that are closed, and then the open ones.
fn listed_months(pool: &Pool<'_>, request: &Request, start: Bound<Month>) -> Vec<Month> {
    let closed = records::<ClosedMonth>(pool, start).map(|(month, _)| month);
    let is_wanted = |month: &Month| {
        (start, Unbounded).contains(month) && request.month.is_none_or(|it| it == *month)
    };
    closed.chain(open_months(pool)).filter(is_wanted).collect()
}

pub fn months(
    pool: &Pool<'_>,
    page: PageBuilder,
    request: &Request,
) -> Result<PageBuilder, Refusal> {
    let summary = |month: Month| match pool.get::<ClosedMonth>(&month) {
        Some(closed) => (month, closed_summary(pool, *closed)),
        None => (month, draw_up(pool, month, None).0.into()),
    };
    let months = listed_months(pool, request, page.after()?);
    Ok(page.fill(months.into_iter().map(summary)))
}

pub fn statements(
    pool: &Pool<'_>,
    page: PageBuilder,
    request: &Request,
) -> Result<PageBuilder, Refusal> {
    let rest = (page.after::<(Month, String)>()?, Unbounded);
    let start = match rest.0 {
        Excluded((month, _)) => Included(month),
        _ => Unbounded,
    };
    let of_month = |month: Month| {
        let owners = pool.get::<Statements>(&month).map(Arc::unwrap_or_clone);
        let Statements(owners) = owners.unwrap_or_else(|| draw_up(pool, month, None).1);
        // By name, since an open month may gain an owner between two pages.
        let name = |it: &OwnerStatement| it.owner.as_ref().map(|owner| format!("={owner}"));
        owners.into_iter().map(move |it| ((month, name(&it).unwrap_or_default()), it))
    };
    let is_wanted = |(key, statement): &((Month, String), OwnerStatement)| {
        rest.contains(key) && (request.owner.is_none() || statement.owner == request.owner)
    };
    Ok(page
        .fill(listed_months(pool, request, start).into_iter().flat_map(of_month).filter(is_wanted)))
}

pub fn ledger(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<LedgerLine, _>(pool, |&seq, _| dated!(pool, seq, LedgerEntryAdded))
}
