//! The alert on a day that will miss its award.

use std::collections::BTreeSet;

use vppflow_domain::event::{AlertCode, Authority, Event, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::reason::Reason;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Mwh};
use vppflow_domain::{own_use, reason};
use vppflow_state::{Draft, Fact, Pool, alerts};

/// Judges the day by a plan that has just been made, unless the units go on with an earlier one.
pub(crate) fn watch_plan(pool: &mut Draft<'_>, date: Date, short: Mwh) {
    if follows_an_earlier_plan(pool, date) {
        return;
    }
    if !vppflow_safety::is_tolerated(pool, date, short) {
        let is_proposed = pool.events().any(|event| event.proposal_for(date).is_some());
        let reasons = [why_short(pool, date, short)];
        match is_proposed {
            true => alerts::raise(pool, AlertCode::Shortfall, date, Severity::Critical, reasons),
            false => {
                alerts::raise_if_news(pool, AlertCode::Shortfall, date, Severity::Critical, reasons)
            }
        }
    } else {
        alerts::resolve(pool, AlertCode::Shortfall, date);
    }
}

/// Whether a new plan waits, while one for the same award is in force.
fn follows_an_earlier_plan(pool: &Pool<'_>, date: Date) -> bool {
    let in_force =
        pool.plan_in_force(date).is_some_and(|plan| plan.seq > pool.day(date).awarded_at);
    in_force && pool.waiting_plan(date).is_some()
}

/// Judges each day whose plan was approved, and so may have missed intervals, whose new plan has to
/// wait, or whose units have now all had their say.
pub fn watch(pool: &mut Draft<'_>) {
    let is_refusal =
        |event: &Event| matches!(event, Event::Alert(it) if it.code == AlertCode::CommandRefused);
    let refusals_changed = pool.is_live() && pool.events().any(is_refusal);
    let is_answered = |date: &Date| !pool.head().awaiting.contains_key(date);
    let stale = pool.facts().iter().filter_map(|fact| match fact {
        Fact::Event(Event::ProposalReleased(it))
            if matches!(it.authority, Authority::People { .. }) =>
        {
            pool.proposal_named(&it.proposal.proposal_id)?.planned_day()
        }
        Fact::Event(Event::ProposalSuspended(it)) => {
            let date = pool.proposal_named(&it.proposal.proposal_id)?.planned_day();
            date.filter(|&date| follows_an_earlier_plan(pool, date))
        }
        Fact::Event(Event::GatewayReceipt(it)) if refusals_changed => {
            pool.day_answered_by(it).filter(is_answered)
        }
        Fact::AwaitingEnded { date } => Some(*date).filter(is_answered),
        _ => None,
    });
    for date in stale.collect::<BTreeSet<_>>() {
        watch_commands(pool, date);
    }
}

/// Judges the day by its commands in force, or for a silent unit by what it last accepted.
fn watch_commands(pool: &mut Draft<'_>, date: Date) {
    if pool.plan_in_force(date).is_none() || pool.day(date).reviewed {
        return;
    }
    let (capability, intervals) = (pool.capability(date), pool.market_day(date).intervals());
    let (condition, from) = (capability.condition(), pool.day(date).reached);
    let followed = |id: &Id, at: usize| match capability
        .resource(id)
        .and_then(|it| condition.silent.get(&it.unit_id))
    {
        Some(accepted) if at >= from => accepted.get(id).map_or(Mw::ZERO, |mw| mw[at]),
        _ => capability.commanded(id)(at),
    };
    let mut total = capability.commanded_total();
    let silent = capability.commands().filter(|it| capability.is_silent(&it.unit_id));
    for id in silent.flat_map(|it| &it.setpoints).map(|it| &it.resource_id) {
        (from..intervals)
            .for_each(|at| total[at] += followed(id, at) - capability.commanded(id)(at));
    }
    let total = own_use::traded(total, &pool.own_use(date), &followed);
    let short = vppflow_safety::imbalance(capability.day(), &pool.target_mw(date), &total);
    if vppflow_safety::is_tolerated(pool, date, short) {
        return alerts::resolve(pool, AlertCode::Shortfall, date);
    }
    let reason = why_short(pool, date, short);
    alerts::raise_if_news(pool, AlertCode::Shortfall, date, Severity::Critical, [reason]);
}

fn why_short(pool: &Pool<'_>, date: Date, short: Mwh) -> Reason {
    let refusing = pool.condition(date).refusing;
    match refusing.keys().next() {
        None => reason::day_short(date, short),
        Some(first) => reason::day_short_by_refusal(date, short, first, refusing.len()),
    }
}
