//! When a day needs a new plan, and the making of it.

use serde_json::json;
use vppflow_domain::event::{CheckCode, Event};
use vppflow_domain::proposal::{Payload, Plan, Timescale};
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_plant::{FleetCapability, Scope, Trim};
use vppflow_proposals as proposals;
use vppflow_proposals::potential;
use vppflow_safety::Trigger;
use vppflow_state::{Draft, Fact, PlantFact, Pool, Replan, ToolCall, ToolOutputs};

use crate::dispatch::Answer;
use crate::stale::Stale;
use crate::{causes, changes, dispatch, plant_alerts, shortfall};

/// Why the day needs a plan whatever the fleet can do, if it does.
pub fn trigger(pool: &Draft<'_>, stale: &Stale, date: Date, is_withdrawn: bool) -> Option<Trigger> {
    let time = pool.time();
    if (stale.awarded.contains(&date) && !pool.day(date).reviewed) || is_withdrawn {
        return Some(Trigger { time, replan: false });
    }
    let is_due = || {
        stale.resumed
            || (stale.to_check.contains(&date) && has_an_outdated_plan(pool, date))
            || (stale.has_readings && waits_for_levels_that_are_known(pool, date))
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
    stale: &Stale,
) -> Option<Trigger> {
    let (time, day) = (stale.plans_from, now.day());
    let from = before.first_open(time);
    let running = time.filter(|&time| stale.by_the_plant && day.ended_by(time) < from);
    let differs = || {
        let scope = now.with_neighbours(changed.clone());
        let assets = |it: &FleetCapability| match running {
            Some(time) => it.running_assets(&scope, time),
            None => it.assets_in(&scope, from),
        };
        assets(now) != assets(before)
            || (scope == Scope::Fleet && now.grid(from) != before.grid(from))
    };
    // In a halt the devices do as they like, and the resume plans from wherever that has left them.
    let can_wait = stale.by_the_plant && pool.head().halt.is_some();
    (!can_wait && pool.running_days(time).contains(&day.date()) && differs())
        .then_some(Trigger { time, replan: true })
}

/// A waiting plan that can still be carried out keeps its place, and its votes.
fn has_an_outdated_plan(pool: &Draft<'_>, date: Date) -> bool {
    let waiting = pool.waiting_plan(date).map(|state| pool.proposal(state.seq));
    let plan = waiting.as_ref().and_then(|proposal| proposal.plan());
    plan.is_some_and(|plan| vppflow_safety::is_outdated(&pool.capability(date), plan, pool.time()))
}

/// Whether the day's plan was suspended for stores that have all been read since.
fn waits_for_levels_that_are_known(pool: &Draft<'_>, date: Date) -> bool {
    let Some(waiting) = pool.waiting_plan(date) else { return false };
    let was_unmeasured = waiting.suspension.is_some_and(|seq| {
        matches!(&pool.output(seq).event, Event::ProposalSuspended(it)
            if it.checks.iter().any(|check| check.code == CheckCode::LevelUnmeasured))
    });
    let is_known =
        |plan| vppflow_safety::unmeasured_stores(pool, &pool.capability(date), plan).is_empty();
    was_unmeasured && pool.proposal(waiting.seq).plan().is_some_and(is_known)
}

/// Whether the plan that waits was to start within an interval. One in its place should too.
pub fn is_pressing(pool: &Pool<'_>, date: Date) -> bool {
    let waiting = pool.waiting_plan(date).map(|state| pool.proposal(state.seq));
    waiting.is_some_and(|it| it.plan().is_some_and(|plan| plan.starts_at.is_some()))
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
///
/// A plan `for_the_plant` follows what the plant has said. It may start in the running interval, and
/// is proposed only if it changes something.
pub fn propose(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    trigger: Trigger,
    changed: &Scope,
    for_the_plant: bool,
) {
    let (day, from) = (capability.day(), capability.first_open(trigger.time));
    let date = day.date();
    let commitments = pool.commitments(date);
    let state = pool.day(date);
    let is_followed = pool.plan_in_force(date).is_some_and(|plan| plan.seq > state.awarded_at);
    let is_optional = for_the_plant && trigger.replan && is_followed;
    let at_once = trigger.time.filter(|&now| {
        is_optional && day.ended_by(now) < from && !state.halted_intervals.contains(&(from - 1))
    });
    if !(commitments.has_position() || state.plan.is_some())
        || (from == day.intervals() && at_once.is_none())
    {
        return;
    }

    let trim = trim(pool, capability, from, is_followed);
    let target = pool.target_mw(date);
    let answer = match pool.recorded_answer(|event| event.proposal_for(date)?.plan()) {
        Some(plan) => Answer::OnRecord(plan),
        None if is_optional && pool.on_record().is_some() => Answer::InForce,
        None => Answer::Solve,
    };
    let plan = match at_once {
        Some(now) => dispatch::plan_at_once(capability, now, &target, changed, answer),
        None => dispatch::plan_with(capability, from, &target, changed, answer),
    };
    // The day-ahead bid will buy or sell what the stores need for their reserve.
    let is_early = trigger.time < Some(pool.settings().market.award_due(date));
    if is_early && !plan.shortfalls.is_empty() && commitments.physical().next().is_none() {
        return;
    }
    if is_optional && !has_news(capability, &plan) {
        let plan = dispatch::plan_with(capability, from, &target, changed, Answer::InForce);
        pool.waiting_plan(date).into_iter().for_each(|it| proposals::supersede(pool, &it, None));
        return watch(pool, capability, &plan);
    }

    let plan = Plan { trim_mw: trim.map(|mw| day.series(mw)), ..plan };
    let assessed = potential::assess(capability);
    let potential_call =
        potential::tool_call(capability, &assessed, ToolOutputs::Event(pool.next_seq()));
    pool.record(Event::PotentialAssessed(assessed.into()));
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
    let replan = causes::of(pool, day).map(|causes| {
        let (changes, changed_units) = changes::of(pool, capability, &plan);
        Replan { causes, changes, changed_units }
    });
    let proposal = proposals::create(pool, Some((date, timescale)), Payload::Plan(plan), lineage);
    if let Some(replan) = replan {
        pool.record(Fact::Replanned { proposal_id: proposal.id.clone(), replan: replan.into() });
    }
    proposals::submit(pool, Some(capability), &proposal, trigger);
    proposal.plan().into_iter().for_each(|plan| watch(pool, capability, plan));
}

/// Has the intervals from `from` on allow for what the stores will miss of the set-points in force,
/// if those are for the present award. Gives the day's trim, if it has any.
fn trim(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    from: usize,
    is_followed: bool,
) -> Option<Vec<Mw>> {
    let (day, date) = (capability.day(), capability.day().date());
    let earlier = pool.read::<Trim>(&date);
    let trim = (0..day.intervals()).map(|at| match at >= from {
        true if is_followed => capability.expected_miss(at),
        true => Mw::ZERO.rounded(),
        false => earlier.0.get(at).copied().unwrap_or_default().rounded(),
    });
    let trim = Some(Vec::from_iter(trim)).filter(|all| all.iter().any(|mw| !mw.is_zero()));
    if trim.as_deref().unwrap_or_default() != earlier.0 {
        pool.record(PlantFact::Trimmed { date, trim: Trim(trim.clone().unwrap_or_default()) });
    }
    trim
}

/// Whether a plan tells any unit something new that is there to hear it. To one that has been
/// resumed and has no permit yet, even zeros are.
fn has_news(capability: &FleetCapability, plan: &Plan) -> bool {
    let hears = |unit| !capability.is_silent(unit) && !capability.is_halted(unit);
    capability.first_change_of_reserve(&plan.reserves, plan.first_open_interval).is_some()
        || plan.allocations.iter().filter(|it| hears(&it.unit_id)).any(|it| {
            let (id, commanded) = (&it.resource_id, capability.commanded(&it.resource_id));
            let is_let_go = capability.setpoints(id).is_none_or(|all| all.last() == Some(&None));
            (is_let_go && capability.resource(id).is_some())
                || it.mw.values.iter().enumerate().any(|(at, &mw)| mw != commanded(at))
        })
}

fn watch(pool: &mut Draft<'_>, capability: &FleetCapability, plan: &Plan) {
    shortfall::watch_plan(pool, capability.day().date(), plan.shortfall_mwh);
    plant_alerts::watch(pool, capability, plan);
}
