//! Planning an awarded day, and planning it again when the fleet changes.

use std::ops::RangeBounds;
use std::sync::Arc;

use serde_json::json;
use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, Event, Severity};
use vppflow_domain::input::Award;
use vppflow_domain::proposal::{Payload, Plan, ProposalType, Timescale};
use vppflow_domain::state::{Outlook, Pool, ProposalState, ToolCall, ToolOutputs};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_safety::Occasion;

use crate::{alerts, answers, dispatch, halting, levels, potential, proposing};

/// Plans a day for the award that was just booked, unless the day has been reviewed. Either way,
/// a plan that waits was made for another award.
pub fn plan(pool: &mut Draft<'_>, date: Date) {
    if !pool.day(date).reviewed {
        let time = pool.time();
        halting::extend_to(pool, date);
        let later = OpenDays::after(pool, date, time);
        propose_plan(pool, &pool.outlook(date), Occasion { time, replan: false });
        later.plan_changed_days(pool);
    }
    if let Some(waiting) = waiting_plan(pool, date).filter(|it| it.seq <= pool.day(date).awarded_at)
    {
        proposing::supersede(pool, &waiting, None);
    }
}

/// Whether a plan is in force for the day's award, and none waits to take its place.
pub fn has_standing_plan(pool: &Pool<'_>, date: Date) -> bool {
    let day = pool.day(date);
    day.plan > Some(day.awarded_at) && waiting_plan(pool, date).is_none()
}

fn waiting_plan(pool: &Pool<'_>, date: Date) -> Option<Arc<ProposalState>> {
    pool.inbox().into_iter().find(|waiting| {
        waiting.reference.proposal_type == ProposalType::DispatchPlan
            && waiting.market_date == Some(date)
    })
}

/// What the fleet could do on the open days before a change, to see afterwards which it affects.
#[derive(Debug)]
#[must_use]
pub struct OpenDays {
    outlooks: Vec<Outlook>,
    time: Option<Timestamp>,
}

impl OpenDays {
    /// Of every day that is awarded, not reviewed and not ended at `time`.
    pub fn take(pool: &Pool<'_>, time: Option<Timestamp>) -> Self {
        Self::of(pool, .., time)
    }

    /// Of those after `date`, whose stores start from what that day's plan leaves them.
    pub(crate) fn after(pool: &Pool<'_>, date: Date, time: Option<Timestamp>) -> Self {
        Self::of(pool, date.plus_days(1).., time)
    }

    fn of(pool: &Pool<'_>, dates: impl RangeBounds<Date>, time: Option<Timestamp>) -> Self {
        let days = running_days(pool, time).into_iter().filter(|date| dates.contains(date));
        Self { outlooks: days.map(|date| pool.outlook(date)).collect(), time }
    }

    /// Plans again, in date order, each day on which the fleet can now do something else.
    pub fn plan_changed_days(self, pool: &mut Draft<'_>) {
        if let Some(first) = self.outlooks.first() {
            levels::carry(pool, first.day().date());
        }
        for before in self.outlooks {
            let (outlook, from) = (pool.outlook(before.day().date()), before.first_open(self.time));
            if outlook.assets(from) != before.assets(from) {
                propose_plan(pool, &outlook, Occasion { time: self.time, replan: true });
            }
        }
    }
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
        watch_shortfall(pool, date, plan);
    }
}

fn watch_shortfall(pool: &mut Draft<'_>, date: Date, plan: &Plan) {
    let short = plan.shortfall_mwh;
    if short > pool.settings().policy.shortfall_tolerance_mwh {
        let summary = format!("The plan for {date} is {short} MWh short of the award.");
        alerts::raise(pool, AlertCode::Shortfall, date, Severity::Critical, summary);
    } else {
        alerts::resolve(pool, AlertCode::Shortfall, date);
    }
}
