//! The alert on reserve that was sold and is not held.

use vppflow_domain::event::{AlertCode, Event, Severity};
use vppflow_domain::reason;
use vppflow_domain::reserve::ReserveShortfall;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_state::{Draft, Fact, Pool, alerts};

/// An alert names at most so many runs of intervals.
const SHORTFALLS_NAMED: usize = 3;

/// Judges each day with reserve, if this decision may have changed who holds it.
pub fn watch(pool: &mut Draft<'_>) {
    let (before, time) = (pool.before().head().ticked, pool.clock());
    let is_news = |fact: &Fact| {
        matches!(
            fact,
            Fact::ReserveSold { .. }
                | Fact::FleetChanged(_)
                | Fact::Restricted(_)
                | Fact::LevelsRead { .. }
                | Fact::Event(Event::DispatchCommand(_) | Event::ProposalCreated(_))
        )
    };
    let has_news = pool.facts().iter().any(is_news);
    if !has_news && before == pool.head().ticked {
        return;
    }
    for date in pool.running_days(time) {
        let start = Some(pool.market_day(date).start());
        let is_due = has_news || (before < start && start <= pool.head().ticked);
        if !is_due || pool.sold_reserves(date).is_empty() {
            continue;
        }
        let day = pool.market_day(date);
        let reasons = shortfalls(pool, date, time.max(pool.head().ticked) >= start, time);
        let reasons = Vec::from_iter(reasons.into_iter().take(SHORTFALLS_NAMED).map(|it| {
            let (from, until) = (day.label(it.first_interval), day.label(it.last_interval + 1));
            reason::reserve_not_held(date, from, until, it.product, it.mw)
        }));
        match reasons.is_empty() {
            true => alerts::resolve(pool, AlertCode::ReserveNotHeld, date),
            false => alerts::raise_if_news(
                pool,
                AlertCode::ReserveNotHeld,
                date,
                Severity::Critical,
                reasons,
            ),
        }
    }
}

/// Until the day begins, it is enough that a plan which holds it waits, or can still be made.
fn shortfalls(
    pool: &Pool<'_>,
    date: Date,
    has_begun: bool,
    time: Option<Timestamp>,
) -> Vec<ReserveShortfall> {
    let capability = pool.capability(date);
    let from = capability.first_open(time);
    if has_begun || from > 0 || pool.has_standing_plan(date) {
        return capability.reserve_shortfalls_in_force(from);
    }
    match pool.waiting_plan(date).map(|it| pool.proposal(it.seq)) {
        Some(waiting) => waiting.plan().map_or(Vec::new(), |it| it.reserve_shortfalls.clone()),
        None => capability.reserve_shortfalls_at_best(),
    }
}
