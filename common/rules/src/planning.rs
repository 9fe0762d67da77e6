//! Planning an awarded day, and planning it again when the fleet changes.

use std::collections::BTreeSet;
use std::ops::RangeBounds;
use std::sync::Arc;

use serde_json::json;
use vppflow_domain::draft::Draft;
use vppflow_domain::event::Event;
use vppflow_domain::input::Award;
use vppflow_domain::proposal::{Payload, ProposalType, Timescale};
use vppflow_domain::state::{Outlook, Pool, ProposalState, ToolCall, ToolOutputs};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_safety::Occasion;

use crate::cuts::{self, Cut};
use crate::{answers, dispatch, halting, levels, potential, proposing, shortfall};

/// Plans a day for the award that was just booked, unless the day has been reviewed. Either way,
/// a plan that waits was made for another award.
pub fn plan(pool: &mut Draft<'_>, date: Date) {
    if !pool.day(date).reviewed {
        halting::extend_to(pool, date);
        plan_day(pool, date, false);
    }
    if let Some(waiting) = waiting_plan(pool, date).filter(|it| it.seq <= pool.day(date).awarded_at)
    {
        proposing::supersede(pool, &waiting, None);
    }
}

/// Plans a day's award again as the pool now stands.
pub(crate) fn plan_again(pool: &mut Draft<'_>, date: Date) {
    plan_day(pool, date, true);
}

fn plan_day(pool: &mut Draft<'_>, date: Date, replan: bool) {
    let later = OpenDays::after(pool, date);
    propose_plan(pool, &pool.outlook(date), Occasion { time: pool.time(), replan });
    later.plan_changed_days(pool);
}

/// Replaces each waiting plan that time has overtaken since `earlier`, so that what a person
/// approves can be carried out. One that still can keeps its place, and its votes.
pub(crate) fn keep_waiting_plans_current(pool: &mut Draft<'_>, earlier: Option<Timestamp>) {
    if pool.head().halt.is_some() {
        return;
    }
    let now = pool.time();
    for date in running_days(pool, now) {
        let day = pool.market_day(date);
        let begun = |time: Option<Timestamp>| time.map_or(0, |time| day.begun_before(time));
        let waiting = (begun(earlier) != begun(now)).then(|| waiting_plan(pool, date)).flatten();
        if let Some(proposal) = waiting.map(|state| pool.proposal(state.seq))
            && let Some(plan) = proposal.plan()
            && vppflow_safety::is_outdated(&pool.outlook(date), plan, now)
        {
            plan_again(pool, date);
        }
    }
}

/// When the next interval has begun of a day whose plan waits.
pub(crate) fn next_check(pool: &Pool<'_>, now: Timestamp) -> Option<Timestamp> {
    let waiting = pool.inbox().into_iter().filter(|it| is_plan(it) && pool.head().halt.is_none());
    let days = waiting.filter_map(|state| Some(pool.market_day(state.market_date?)));
    days.map(|day| day.start_of(day.begun_before(now)).plus_seconds(1)).min()
}

/// Whether a plan is in force for the day's award, and none waits to take its place.
pub fn has_standing_plan(pool: &Pool<'_>, date: Date) -> bool {
    let day = pool.day(date);
    day.plan > Some(day.awarded_at) && waiting_plan(pool, date).is_none()
}

fn waiting_plan(pool: &Pool<'_>, date: Date) -> Option<Arc<ProposalState>> {
    pool.inbox().into_iter().find(|waiting| is_plan(waiting) && waiting.market_date == Some(date))
}

fn is_plan(state: &ProposalState) -> bool {
    state.reference.proposal_type == ProposalType::DispatchPlan
}

/// What the fleet could do on the days ahead before a change, to see afterwards which it affects.
#[derive(Debug)]
#[must_use]
pub struct OpenDays {
    outlooks: Vec<Outlook>,
    /// Commands are cut from this time on.
    now: Option<Timestamp>,
    plans_from: Option<Timestamp>,
}

impl OpenDays {
    /// Of every day that is awarded, not reviewed and not over.
    pub fn take(pool: &Draft<'_>) -> Self {
        Self::of(pool, .., pool.clock(), pool.time())
    }

    /// The same, for news that cuts commands from `now` and changes plans from `plans_from`.
    pub fn take_at(pool: &Pool<'_>, now: Timestamp, plans_from: Timestamp) -> Self {
        Self::of(pool, .., Some(now), Some(plans_from))
    }

    /// Of those after `date`, whose stores start from what that day's plan leaves them.
    pub(crate) fn after(pool: &Draft<'_>, date: Date) -> Self {
        Self::of(pool, date.plus_days(1).., pool.clock(), pool.time())
    }

    fn of(
        pool: &Pool<'_>,
        dates: impl RangeBounds<Date>,
        now: Option<Timestamp>,
        plans_from: Option<Timestamp>,
    ) -> Self {
        let days = open_or_commanded_days(pool, now).into_iter().filter(|it| dates.contains(it));
        Self { outlooks: days.map(|date| pool.outlook(date)).collect(), now, plans_from }
    }

    /// In date order, cuts each day's commands to what the fleet can still do, and plans it again
    /// if the fleet can now do something else. The cut goes out even if that plan has to wait.
    pub fn plan_changed_days(self, pool: &mut Draft<'_>) {
        if let Some(first) = self.outlooks.first() {
            levels::carry(pool, first.day().date());
        }
        let (time, running) = (self.plans_from, running_days(pool, self.plans_from));
        for before in self.outlooks {
            let (date, from) = (before.day().date(), before.first_open(time));
            let (cut, outlook) = Cut::work_out(pool, date, self.now);
            if running.contains(&date) && outlook.assets(from) != before.assets(from) {
                propose_plan(pool, &outlook, Occasion { time, replan: true });
            }
            cut.publish(pool);
        }
    }
}

pub(crate) fn open_or_commanded_days(pool: &Pool<'_>, time: Option<Timestamp>) -> BTreeSet<Date> {
    running_days(pool, time).into_iter().chain(cuts::commanded_days(pool, time)).collect()
}

/// The days that are awarded, not reviewed and not ended at `time`.
pub(crate) fn running_days(pool: &Pool<'_>, time: Option<Timestamp>) -> Vec<Date> {
    let is_running = |&date: &Date| time.is_none_or(|time| time < pool.market_day(date).end());
    pool.head().open_days.iter().copied().filter(is_running).collect()
}

pub(crate) fn propose_plan(pool: &mut Draft<'_>, outlook: &Outlook, occasion: Occasion) {
    let (day, from) = (outlook.day(), outlook.first_open(occasion.time));
    let date = day.date();
    let Some(award) = pool.get::<Award>(&date).filter(|_| from < day.intervals()) else { return };

    let assessed = potential::assess(outlook);
    let potential_call =
        potential::tool_call(outlook, &assessed, ToolOutputs::Event(pool.next_seq()));
    pool.record(Event::PotentialAssessed(assessed));

    let target = award.target();
    let plan = dispatch::plan_with(outlook, from, &target, answers::plan(pool, date));
    let target_mw = day.series(target.iter().map(|mw| mw.rounded()));
    let dispatch_call = ToolCall {
        tool: "dispatch-optimization".into(),
        inputs: json!({"market_date": date, "target_mw": target_mw}),
        outputs: ToolOutputs::Payload,
    };

    let is_during = |time| (day.start()..day.end()).contains(&time);
    let has_begun = pool.time().or(occasion.time).map_or(from > 0, is_during);
    let timescale = if has_begun { Timescale::Intraday } else { Timescale::DayAhead };
    let lineage = vec![potential_call, dispatch_call];
    let proposal = proposing::create(pool, Some((date, timescale)), Payload::Plan(plan), lineage);
    proposing::submit(pool, Some(outlook), &proposal, occasion);
    if let Some(plan) = proposal.plan() {
        shortfall::watch_plan(pool, date, plan.shortfall_mwh);
    }
}
