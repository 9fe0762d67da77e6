//! When a day needs a new plan, and the making of it.

use serde_json::json;
use vppflow_domain::event::Event;
use vppflow_domain::proposal::{Payload, Timescale};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_plant::{FleetCapability, Scope};
use vppflow_proposals as proposals;
use vppflow_proposals::potential;
use vppflow_safety::Trigger;
use vppflow_state::{Draft, Pool, ToolCall, ToolOutputs};

use crate::stale::Stale;
use crate::{dispatch, plant_alerts, shortfall};

/// Why the day needs a plan whatever the fleet can do, if it does.
pub fn trigger(pool: &Draft<'_>, stale: &Stale, date: Date, is_withdrawn: bool) -> Option<Trigger> {
    let time = pool.time();
    if (stale.awarded.contains(&date) && !pool.day(date).reviewed) || is_withdrawn {
        return Some(Trigger { time, replan: false });
    }
    let is_due = || {
        stale.resumed
            || (stale.to_check.contains(&date) && has_an_outdated_plan(pool, date))
            || (stale.clock_went_back && !is_well_planned(pool, date))
    };
    let can_be_released = pool.head().halt.is_none() && pool.running_days(time).contains(&date);
    (can_be_released && is_due()).then_some(Trigger { time, replan: true })
}

/// A running day is planned again when the fleet can do something else in it from `time` on.
pub fn trigger_by_capability(
    pool: &Pool<'_>,
    [before, now]: [&FleetCapability; 2],
    changed: &Scope,
    time: Option<Timestamp>,
) -> Option<Trigger> {
    let from = before.first_open(time);
    let differs = || {
        let scope = now.with_neighbours(changed.clone());
        now.assets_in(&scope, from) != before.assets_in(&scope, from)
            || (scope == Scope::Fleet && now.grid(from) != before.grid(from))
    };
    (pool.running_days(time).contains(&now.day().date()) && differs())
        .then_some(Trigger { time, replan: true })
}

/// A waiting plan that can still be carried out keeps its place, and its votes.
fn has_an_outdated_plan(pool: &Draft<'_>, date: Date) -> bool {
    let waiting = pool.waiting_plan(date).map(|state| pool.proposal(state.seq));
    let plan = waiting.as_ref().and_then(|proposal| proposal.plan());
    plan.is_some_and(|plan| vppflow_safety::is_outdated(&pool.capability(date), plan, pool.time()))
}

/// Whether a plan for the day's award is in force from now on, and has not been cut.
fn is_well_planned(pool: &Draft<'_>, date: Date) -> bool {
    let (day, open) = (pool.day(date), pool.capability(date).first_open(pool.time()));
    let starts_in_time =
        |seq| pool.proposal(seq).plan().is_some_and(|it| it.first_open_interval <= open);
    pool.has_standing_plan(date) && !day.amended && day.plan.is_some_and(starts_in_time)
}

/// A plan that waits is of no use once its award has been replaced, even if none takes its place.
pub fn withdraw_if_for_another_award(pool: &mut Draft<'_>, date: Date) {
    if let Some(waiting) = pool.waiting_plan(date).filter(|it| it.seq <= pool.day(date).awarded_at)
    {
        proposals::supersede(pool, &waiting, None);
    }
}

/// Plans the intervals of a day that are still open, and hands the plan to the safety chain.
/// `changed` holds every resource for which the plan in force may no longer be the best.
pub fn propose(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    trigger: Trigger,
    changed: &Scope,
) {
    let (day, from) = (capability.day(), capability.first_open(trigger.time));
    let date = day.date();
    let commitments = pool.commitments(date);
    if !commitments.has_position() || from == day.intervals() {
        return;
    }

    let assessed = potential::assess(capability);
    let potential_call =
        potential::tool_call(capability, &assessed, ToolOutputs::Event(pool.next_seq()));
    pool.record(Event::PotentialAssessed(assessed.into()));

    let target = commitments.position_mw();
    let on_record = pool.recorded_answer(|event| event.proposal_for(date)?.plan());
    let plan = dispatch::plan_with(capability, from, &target, changed, on_record);
    let target_mw = day.series(target.iter().map(|mw| mw.rounded()));
    let dispatch_call = ToolCall {
        tool: "dispatch-optimization".into(),
        inputs: json!({"market_date": date, "target_mw": target_mw}),
        outputs: ToolOutputs::Payload,
    };

    let is_during = |time| (day.start()..day.end()).contains(&time);
    let has_begun = pool.time().or(trigger.time).map_or(from > 0, is_during);
    let timescale = if has_begun { Timescale::Intraday } else { Timescale::DayAhead };
    let lineage = vec![potential_call, dispatch_call];
    let proposal = proposals::create(pool, Some((date, timescale)), Payload::Plan(plan), lineage);
    proposals::submit(pool, Some(capability), &proposal, trigger);
    if let Some(plan) = proposal.plan() {
        shortfall::watch_plan(pool, date, plan.shortfall_mwh);
        plant_alerts::watch(pool, capability, plan);
    }
}
