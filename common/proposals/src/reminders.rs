//! The alert on a proposal that waits. It is raised again, and more gravely, as the time nears from
//! which waiting costs.
//!
//! A plan that replaces a waiting plan takes over its alert and its reminders, so planning again
//! neither pages anyone nor puts a reminder off.

use vppflow_domain::event::Severity::{self, Critical, Info, Warning};
use vppflow_domain::event::{Alert, AlertCode, Event};
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{Plan, Proposal, ProposalType};
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::time::Timestamp;
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, Fact, Pool, ProposalState, Replan, Wait, alerts};

const CODE: AlertCode = AlertCode::ProposalSuspended;
const HOUR: i64 = 60;

/// Each reminder: how many minutes after the due time it comes, and its severity.
type Schedule = &'static [(i64, Severity)];

/// A bid expires at its due time, so only a plan gets the last four.
const FOR_A_DAY: Schedule = &[
    (-4 * HOUR, Warning),
    (-HOUR, Critical),
    (-15, Critical),
    (0, Critical),
    (15, Critical),
    (HOUR, Critical),
    (4 * HOUR, Critical),
];
const FOR_A_REQUEST: Schedule = &[(-72 * HOUR, Warning), (-24 * HOUR, Warning)];

/// Alerts on a proposal that has just been suspended, in place of the plan that it has `replaced`.
pub(crate) fn begin(
    pool: &mut Draft<'_>,
    capability: Option<&FleetCapability>,
    proposal: &Proposal,
    replaced: Option<&ProposalState>,
) {
    let (Some(state), now) = (pool.proposal_named(&proposal.id), pool.time()) else { return };
    let due = match proposal.plan().zip(capability) {
        Some((plan, capability)) => first_difference(capability, plan),
        None => state.expires_at,
    };
    let firing = replaced.and_then(|it| Some((it, alerts::firing(pool, CODE, subject(it))?)));
    let Some((earlier, line)) = firing else {
        let passed = passed_by(&state, due, now);
        let severity = match schedule(&state)[..passed].last() {
            Some(&(_, severity)) => severity,
            // Without a time, nothing says that it can wait.
            None if proposal.plan().is_some() && now.is_none() => Critical,
            None if proposal.market_date.is_some() => Warning,
            None => Info,
        };
        note(pool, &state, Wait { first: proposal.id.clone(), due, passed });
        return alerts::raise(pool, CODE, &proposal.id, severity, reasons(pool, &state, None));
    };

    let (was_due, passed) = earlier.wait.as_ref().map_or((None, 0), |it| (it.due, it.passed));
    // A new plan starts after the intervals that were missed, and is no less late for that.
    let due = was_due.filter(|&it| Some(it) <= now).or(due);
    let (first, Alert { severity, reminder, .. }) = (subject(earlier).clone(), &line.alert);
    let alert = alerts::alert(pool, CODE, &first, *severity, reasons(pool, &state, None));
    pool.record(Fact::Reworded(Alert { reminder: *reminder, ..alert }));
    let wait = Wait { first, due, passed };
    note(pool, &state, wait.clone());
    now.into_iter().for_each(|now| remind(pool, &state, &wait, now));
}

/// Resolves the alert on a proposal that has left the inbox.
pub fn end(pool: &mut Draft<'_>, proposal: &Id) {
    if let Some(state) = pool.proposal_named(proposal) {
        alerts::resolve(pool, CODE, subject(&state));
    }
}

/// Sends the reminders that are due, if this input has let time pass.
pub fn watch(pool: &mut Draft<'_>) {
    let has_ticked = pool.facts().iter().any(|it| matches!(it, Fact::Ticked { .. }));
    let Some(now) = pool.head().ticked.filter(|_| has_ticked) else { return };
    for state in pool.inbox() {
        state.wait.iter().for_each(|wait| remind(pool, &state, wait, now));
    }
}

/// When the next reminder is due.
pub fn next(pool: &Pool<'_>) -> Option<Timestamp> {
    let of = |state: &ProposalState| {
        let wait = state.wait.as_ref().filter(|_| !is_held_by_a_halt(pool, state))?;
        Some(wait.due?.plus_minutes(schedule(state).get(wait.passed)?.0))
    };
    pool.inbox().iter().filter_map(|it| of(it)).min()
}

/// Reminders that fall due together count as one. An acknowledged alert is raised again only if
/// that makes it graver.
fn remind(pool: &mut Draft<'_>, state: &ProposalState, wait: &Wait, now: Timestamp) {
    let passed = passed_by(state, wait.due, Some(now));
    if passed <= wait.passed || is_held_by_a_halt(pool, state) {
        return;
    }
    note(pool, state, Wait { passed, ..wait.clone() });
    let Some(line) = alerts::firing(pool, CODE, &wait.first) else { return };
    let severity = schedule(state)[passed - 1].1.max(line.alert.severity);
    if line.acknowledged.is_none() || severity > line.alert.severity {
        let reasons = reasons(pool, state, wait.due.map(|due| urgency(state, due, now)));
        let alert = alerts::alert(pool, CODE, &wait.first, severity, reasons);
        let reminder = Some(line.alert.reminder.unwrap_or(0) + 1);
        pool.record(Event::Alert(Alert { reminder, ..alert }));
    }
}

fn note(pool: &mut Draft<'_>, state: &ProposalState, wait: Wait) {
    pool.record(Fact::Waiting { proposal_id: state.reference.proposal_id.clone(), wait });
}

fn subject(state: &ProposalState) -> &Id {
    state.wait.as_ref().map_or(&state.reference.proposal_id, |wait| &wait.first)
}

const fn schedule(state: &ProposalState) -> Schedule {
    if state.market_date.is_some() { FOR_A_DAY } else { FOR_A_REQUEST }
}

fn passed_by(state: &ProposalState, due: Option<Timestamp>, now: Option<Timestamp>) -> usize {
    let Some((due, now)) = due.zip(now) else { return 0 };
    schedule(state).partition_point(|&(minutes, _)| due.plus_minutes(minutes) <= now)
}

/// Nobody can approve it until the pool resumes.
fn is_held_by_a_halt(pool: &Pool<'_>, state: &ProposalState) -> bool {
    pool.head().halt.is_some() && state.reference.proposal_type != ProposalType::PoolChange
}

/// When the plan first asks something other than the commands in force.
fn first_difference(capability: &FleetCapability, plan: &Plan) -> Option<Timestamp> {
    let differences = plan.allocations.iter().filter_map(|it| {
        let (planned, commanded) = (&it.mw.values, capability.commanded(&it.resource_id));
        (plan.first_open_interval..planned.len()).find(|&at| planned[at] != commanded(at))
    });
    let first = differences
        .chain(capability.first_change_of_reserve(&plan.reserves, plan.first_open_interval));
    Some(capability.day().start_of(first.min()?)).max(plan.starts_at)
}

fn urgency(state: &ProposalState, due: Timestamp, now: Timestamp) -> Reason {
    let minutes = due.seconds_since(now).unsigned_abs().saturating_add(30) / 60;
    match state.reference.proposal_type {
        ProposalType::Bid => reason::bidding_closes(minutes),
        ProposalType::DispatchPlan if now < due => reason::plan_due(minutes),
        ProposalType::DispatchPlan => reason::plan_overdue(minutes),
        ProposalType::EnvelopeChange | ProposalType::PoolChange => {
            reason::request_expires(minutes.div_ceil(60))
        }
    }
}

/// That it waits, how urgent that is, what caused it, and why it was stopped.
fn reasons(pool: &Pool<'_>, state: &ProposalState, urgency: Option<Reason>) -> Vec<Reason> {
    let mut reasons = vec![reason::proposal_waits(&state.reference.proposal_id)];
    reasons.extend(urgency);
    reasons.extend(pool.get::<Replan>(&state.seq).iter().flat_map(|it| it.causes.reasons()));
    let suspension = state.suspension.map(|seq| pool.output(seq));
    if let Some(Event::ProposalSuspended(it)) = suspension.as_ref().map(|it| &it.event) {
        reasons.extend(it.checks.iter().flat_map(|check| check.reason_codes.clone()));
    }
    reasons
}
