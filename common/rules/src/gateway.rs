//! Commands go out, and receipts come back. A simulation's gateway accepts every command at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, DispatchCommand, Event, ProposalResolved, Severity};
use vppflow_domain::fact::Fact;
use vppflow_domain::id::Token;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::proposal::{Allocation, ProposalRef};
use vppflow_domain::state::{Awaited, Fleet, ProposalState, ProposalStatus};
use vppflow_domain::time::{Date, Timestamp};

use crate::alerts::{self, unit_day};
use crate::shortfall;

/// Publishes a released plan's commands.
pub(crate) fn deliver(
    pool: &mut Draft<'_>,
    plan: ProposalRef,
    date: Date,
    commands: Vec<DispatchCommand>,
) {
    send(pool, date, nothing_heard(plan), commands);
}

/// Publishes newer commands of the plan in force, for some of its units.
pub(crate) fn amend(pool: &mut Draft<'_>, date: Date, commands: Vec<DispatchCommand>) {
    let awaited = pool.get::<Awaited>(&date).map(Arc::unwrap_or_clone);
    if let Some(awaited) = awaited.or_else(|| released_plan(pool, date).map(nothing_heard)) {
        send(pool, date, awaited, commands);
    }
}

/// Publishes the commands that end a day's permits, because of a `halt` or of its `envelope`.
/// A unit that does not answer one must be noticed too.
pub(crate) fn recall(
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

/// Keeps a receipt. A unit's alerts for a day go by its answer to that day's latest command alone.
pub fn receive(pool: &mut Draft<'_>, receipt: Receipt) {
    let (unit, failure, holds) =
        (receipt.unit_id.clone(), receipt.failure(), receipt.holds_revision);
    let answered = pool.day_answered_by(&receipt);
    pool.record(Event::GatewayReceipt(receipt));
    let Some(date) = answered else { return };
    if let Some(holds) = holds {
        let again = vppflow_safety::reissue(pool, date, &unit, holds);
        return amend(pool, date, Vec::from_iter(again));
    }
    let is_refusing = |pool: &Draft<'_>| {
        alerts::is_firing(pool, AlertCode::CommandRefused, unit_day(&unit, date))
    };
    let was_refusing = is_refusing(pool);
    alert_on_answer(pool, &unit, date, failure);
    match pool.get::<Awaited>(&date) {
        Some(awaited) if awaited.units.is_empty() => {
            end_wait(pool, date, Arc::unwrap_or_clone(awaited), "gateways");
        }
        None if pool.is_live() && was_refusing != is_refusing(pool) => {
            shortfall::watch_commands(pool, date);
        }
        _ => {}
    }
}

fn alert_on_answer(pool: &mut Draft<'_>, unit: &Token, date: Date, failure: Option<Failure>) {
    if let Some(Failure { message, .. }) = failure.as_ref().filter(|it| it.is_silence()) {
        let summary = format!("{unit} cannot be reached with its command for {date}: {message}");
        return raise(pool, AlertCode::ReceiptMissing, unit, date, summary);
    }
    alerts::resolve(pool, AlertCode::ReceiptMissing, unit_day(unit, date));
    match failure {
        None => alerts::resolve(pool, AlertCode::CommandRefused, unit_day(unit, date)),
        Some(failure) => {
            let summary = format!("{unit} refused its command for {date}: {}", failure.message);
            raise(pool, AlertCode::CommandRefused, unit, date, summary);
        }
    }
}

/// Gives up on the units that have not answered by `now`.
pub(crate) fn time_out(pool: &mut Draft<'_>, now: Timestamp) {
    for (date, _, awaited) in waits(pool).into_iter().filter(|(_, until, _)| *until <= now) {
        let mut awaited = Arc::unwrap_or_clone(awaited);
        for unit in std::mem::take(&mut awaited.units) {
            let error = Failure::new(AlertCode::ReceiptMissing, miss(pool, &unit, date));
            awaited.fail(&unit, error, pool.cause());
        }
        end_wait(pool, date, awaited, "timeout");
    }
}

/// Gives the units that were waited for by a wrong clock no more than their time from `now`.
pub(crate) fn wait_again(pool: &mut Draft<'_>, now: Timestamp) {
    let until = deadline(pool, now);
    for (date, _, awaited) in waits(pool).into_iter().filter(|(_, then, _)| *then > until) {
        pool.record(Fact::Awaiting { date, until, awaited });
    }
}

/// Ends the alerts on the units of a day that has been reviewed.
pub(crate) fn close(pool: &mut Draft<'_>, date: Date) {
    if pool.head().firing_alerts == 0 {
        return;
    }
    let (fleet, day) = (pool.read::<Fleet>(&()), pool.day(date));
    let units = fleet.0.values().map(|resource| &resource.unit_id).chain(day.commands.keys());
    for unit in units.collect::<BTreeSet<_>>() {
        for code in [AlertCode::CommandRefused, AlertCode::ReceiptMissing, AlertCode::DeliveryOff] {
            alerts::resolve(pool, code, unit_day(unit, date));
        }
    }
}

fn raise(pool: &mut Draft<'_>, code: AlertCode, unit: &Token, date: Date, summary: String) {
    alerts::raise(pool, code, unit_day(unit, date), Severity::Critical, summary);
}

/// Alerts on a silent unit, and gives the words for it.
fn miss(pool: &mut Draft<'_>, unit: &Token, date: Date) -> String {
    let summary = format!("{unit} has not answered its command for {date}.");
    if !alerts::is_firing(pool, AlertCode::ReceiptMissing, unit_day(unit, date)) {
        raise(pool, AlertCode::ReceiptMissing, unit, date, summary.clone());
    }
    summary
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
    let (proposal_digest, revision) = (awaited.plan.digest, Some(pool.day(date).revision));
    for unit_id in std::mem::take(&mut awaited.units) {
        let (accepted, error, holds_revision) = (true, None, None);
        receive(
            pool,
            Receipt { proposal_digest, unit_id, revision, accepted, error, holds_revision },
        );
    }
    // With no unit to command, there is none to refuse either.
    awaited.has_accepted = true;
    conclude(pool, date, awaited, if pool.is_live() { "gateways" } else { "simulation-gateway" });
}

fn publish(pool: &mut Draft<'_>, commands: Vec<DispatchCommand>, awaited: &mut Awaited) {
    for command in commands {
        awaited.units.insert(command.unit_id.clone());
        pool.record(Event::DispatchCommand(command));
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
                miss(pool, unit, date);
            }
        }
    }
    pool.record(Fact::Awaiting { date, until: deadline(pool, now), awaited: awaited.into() });
}

fn deadline(pool: &Draft<'_>, now: Timestamp) -> Timestamp {
    now.plus_seconds(pool.settings().policy.receipt_timeout_seconds.into())
}

fn waits(pool: &Draft<'_>) -> Vec<(Date, Timestamp, Arc<Awaited>)> {
    let wait = |(&date, &until)| Some((date, until, pool.get(&date)?));
    pool.head().awaiting.iter().filter_map(wait).collect()
}

/// Every unit has answered, or has had its time.
fn end_wait(pool: &mut Draft<'_>, date: Date, awaited: Awaited, resolved_by: &str) {
    let has_failures = !awaited.failed.is_empty();
    conclude(pool, date, awaited, resolved_by);
    if has_failures || alerts::is_firing(pool, AlertCode::Shortfall, date) {
        shortfall::watch_commands(pool, date);
    }
}

fn conclude(pool: &mut Draft<'_>, date: Date, awaited: Awaited, resolved_by: &str) {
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
