//! A plan's commands go out, and their receipts give it its outcome. A simulation's gateway accepts every command at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::event::{AlertCode, DispatchCommand, Event, ProposalResolved, Severity};
use vppflow_domain::id::Token;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::proposal::{Allocation, ProposalRef, ProposalStatus};
use vppflow_domain::reason;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_state::alerts::unit_day;
use vppflow_state::{Awaited, Draft, Fact, ProposalState, alerts};

/// Publishes a released plan's commands. A unit that gets none may still owe an answer to its last.
pub fn deliver(
    pool: &mut Draft<'_>,
    plan: ProposalRef,
    date: Date,
    commands: Vec<DispatchCommand>,
) {
    let units = pool.get::<Awaited>(&date).map(|it| it.units.clone()).unwrap_or_default();
    send(pool, date, Awaited { units, ..nothing_heard(plan) }, commands);
}

/// Publishes newer commands of the plan in force, for some of its units.
pub fn amend(pool: &mut Draft<'_>, date: Date, commands: Vec<DispatchCommand>) {
    if let Some(awaited) = awaited_or_new(pool, date) {
        send(pool, date, awaited, commands);
    }
}

/// Publishes the commands that end a day's permits, because of a `halt` or of its `envelope`.
/// A unit that does not answer one must be noticed too.
pub fn recall(
    pool: &mut Draft<'_>,
    date: Date,
    commands: Vec<DispatchCommand>,
    (resolved_by, unanswered): (&str, Failure),
) {
    let Some(plan) = released_plan(pool, date) else { return };
    // The plan has its outcome first, so that taking the halt does not pass for taking the plan.
    if let Some(mut of_the_plan) = pool.get::<Awaited>(&date).map(Arc::unwrap_or_clone) {
        for unit in std::mem::take(&mut of_the_plan.units) {
            of_the_plan.fail(&unit, unanswered.clone(), pool.cause());
        }
        conclude(pool, date, of_the_plan, resolved_by);
    }
    let mut awaited = nothing_heard(plan);
    publish(pool, commands, &mut awaited);
    if pool.is_live() {
        wait(pool, date, awaited);
    }
}

/// Publishes the commands that end some units' permits. The plan goes on for the others.
pub fn recall_units(pool: &mut Draft<'_>, date: Date, commands: Vec<DispatchCommand>) {
    let Some(mut awaited) = awaited_or_new(pool, date) else { return };
    // Taking the halt must not pass for taking the plan.
    for unit in commands.iter().map(|it| &it.unit_id) {
        if awaited.units.contains(unit) {
            let unanswered = Failure::new("halted", "It was halted before it answered.");
            awaited.fail(unit, unanswered, pool.cause());
        }
    }
    send(pool, date, awaited, commands);
}

fn awaited_or_new(pool: &Draft<'_>, date: Date) -> Option<Awaited> {
    let awaited = pool.get::<Awaited>(&date).map(Arc::unwrap_or_clone);
    awaited.or_else(|| released_plan(pool, date).map(nothing_heard))
}

/// Alerts on a silent unit, and gives the words for it.
pub fn alert_on_silence(pool: &mut Draft<'_>, unit: &Token, date: Date) -> String {
    let reason = reason::unit_silent(unit, date);
    if !alerts::is_firing(pool, AlertCode::ReceiptMissing, unit_day(unit, date)) {
        alerts::raise(
            pool,
            AlertCode::ReceiptMissing,
            unit_day(unit, date),
            Severity::Critical,
            [reason.clone()],
        );
    }
    reason.to_string()
}

fn released_plan(pool: &Draft<'_>, date: Date) -> Option<ProposalRef> {
    Some(pool.get::<ProposalState>(&pool.day(date).plan?)?.reference.clone())
}

fn nothing_heard(plan: ProposalRef) -> Awaited {
    Awaited {
        plan,
        units: BTreeSet::new(),
        owed: BTreeMap::new(),
        has_accepted: false,
        failed: Vec::new(),
    }
}

/// Publishes commands, and awaits their receipts.
fn send(pool: &mut Draft<'_>, date: Date, mut awaited: Awaited, commands: Vec<DispatchCommand>) {
    publish(pool, commands, &mut awaited);
    if pool.is_live() && !awaited.units.is_empty() {
        return wait(pool, date, awaited);
    }
    for unit_id in std::mem::take(&mut awaited.units) {
        let Some(permit) = pool.permit(date, &unit_id) else { continue };
        let (proposal_digest, revision) = (permit.digest(), Some(permit.revision()));
        for code in [AlertCode::ReceiptMissing, AlertCode::CommandRefused] {
            alerts::resolve(pool, code, unit_day(&unit_id, date));
        }
        let (accepted, error, holds_revision) = (true, None, None);
        let receipt =
            Receipt { proposal_digest, unit_id, revision, accepted, error, holds_revision };
        pool.record(Event::GatewayReceipt(receipt));
    }
    // With no unit to command, there is none to refuse either.
    awaited.has_accepted = true;
    conclude(pool, date, awaited, if pool.is_live() { "gateways" } else { "simulation-gateway" });
}

fn publish(pool: &mut Draft<'_>, commands: Vec<DispatchCommand>, awaited: &mut Awaited) {
    for command in commands {
        awaited.units.insert(command.unit_id.clone());
        pool.record(Event::DispatchCommand(command.into()));
    }
}

fn wait(pool: &mut Draft<'_>, date: Date, mut awaited: Awaited) {
    let now = pool.time().expect("a live pool's inputs have a time");
    // Each new plan gives a unit more time, which must not hide one that never answers.
    for (_, until, earlier) in waits(pool).into_iter().filter(|(day, ..)| *day == date) {
        for unit in &earlier.units {
            let due = earlier.owed.get(unit).copied().unwrap_or(until);
            awaited.owed.insert(unit.clone(), due);
            if due <= now {
                alert_on_silence(pool, unit, date);
            }
        }
    }
    pool.record(Fact::Awaiting { date, until: deadline(pool, now), awaited: awaited.into() });
}

/// Until when commands that go out `now` are waited for.
pub fn deadline(pool: &Draft<'_>, now: Timestamp) -> Timestamp {
    now.plus_seconds(pool.settings().policy.receipt_timeout_seconds.into())
}

/// The days whose commands lack receipts, and until when those are waited for.
pub fn waits(pool: &Draft<'_>) -> Vec<(Date, Timestamp, Arc<Awaited>)> {
    let wait = |(&date, &until)| Some((date, until, pool.get(&date)?));
    pool.head().awaiting.iter().filter_map(wait).collect()
}

/// Ends a day's wait, and gives its plan an outcome if that has none.
pub fn conclude(pool: &mut Draft<'_>, date: Date, awaited: Awaited, resolved_by: &str) {
    if pool.head().awaiting.contains_key(&date) {
        pool.record(Fact::AwaitingEnded { date });
    }
    // After a cut or a halt, the receipts are for a plan that has had its outcome.
    let state = pool.proposal_named(&awaited.plan.proposal_id);
    if let Some(state) = state.filter(|state| state.status == ProposalStatus::Released) {
        let is_taken = is_taken(pool, &state, &awaited);
        let outcome = if is_taken { Event::ProposalConfirmed } else { Event::ProposalFailed };
        let (proposal, failed_records) = (awaited.plan, awaited.failed);
        pool.record(outcome(ProposalResolved {
            proposal,
            resolved_by: resolved_by.into(),
            failed_records,
        }));
    }
}

/// A plan is taken when a unit that has work accepts it. Zeros count only if nobody has work.
fn is_taken(pool: &Draft<'_>, state: &ProposalState, awaited: &Awaited) -> bool {
    let proposal = pool.proposal(state.seq);
    let plan = proposal.plan().expect("only a plan has receipts");
    let has_work =
        |it: &&Allocation| it.mw.values[plan.first_open_interval..].iter().any(|mw| !mw.is_zero());
    let failed: BTreeSet<_> = awaited.failed.iter().map(|record| &record.record_id).collect();
    let mut working = plan.allocations.iter().filter(has_work).peekable();
    match working.peek() {
        None => awaited.has_accepted,
        Some(_) => working.any(|allocation| !failed.contains(&allocation.unit_id)),
    }
}
