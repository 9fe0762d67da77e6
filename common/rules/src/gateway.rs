//! Commands go out, and receipts come back. A simulation's gateway accepts every command at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, DispatchCommand, Event, ProposalResolved, Severity};
use vppflow_domain::fact::Fact;
use vppflow_domain::id::Token;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::proposal::ProposalRef;
use vppflow_domain::state::{Awaited, Fleet, ProposalStatus};
use vppflow_domain::time::{Date, Timestamp};

use crate::alerts;

/// Publishes a released plan's commands. `left_out` are the units that failed its re-check.
pub(crate) fn deliver(
    pool: &mut Draft<'_>,
    plan: ProposalRef,
    date: Date,
    commands: Vec<DispatchCommand>,
    left_out: Vec<(Token, Failure)>,
) {
    let mut awaited = nothing_heard(plan);
    publish(pool, commands, &mut awaited);
    if !pool.is_live() {
        for unit_id in std::mem::take(&mut awaited.units) {
            let (proposal_digest, revision) = (awaited.plan.digest, Some(pool.day(date).revision));
            receive(
                pool,
                Receipt { proposal_digest, unit_id, revision, accepted: true, error: None },
            );
        }
    }
    // With no unit to command, there is none to refuse either.
    awaited.has_accepted = awaited.units.is_empty();
    for (unit, error) in left_out {
        let summary =
            format!("{unit} was left out of {}. {}", awaited.plan.proposal_id, error.message);
        awaited.fail(&unit, error, pool.cause());
        raise(pool, AlertCode::CommandRefused, &unit, date, summary);
    }
    match (pool.is_live(), awaited.units.is_empty()) {
        (true, false) => wait(pool, date, awaited),
        (true, true) => conclude(pool, date, awaited, "gateways"),
        (false, _) => conclude(pool, date, awaited, "simulation-gateway"),
    }
}

/// Publishes the commands of a halt. A unit that does not answer one must be noticed too.
pub(crate) fn recall(pool: &mut Draft<'_>, date: Date, commands: Vec<DispatchCommand>) {
    let Some(plan) = pool.day(date).plan.map(|seq| pool.proposal(seq).reference()) else { return };
    // The plan has its outcome first, so that taking the halt does not pass for taking the plan.
    if let Some(mut of_the_plan) = pool.get::<Awaited>(&date).map(Arc::unwrap_or_clone) {
        for unit in std::mem::take(&mut of_the_plan.units) {
            let halted = Failure::new("halted", "The pool was halted before it answered.");
            of_the_plan.fail(&unit, halted, pool.cause());
        }
        conclude(pool, date, of_the_plan, "halt");
    }
    let mut awaited = nothing_heard(plan);
    publish(pool, commands, &mut awaited);
    if pool.is_live() {
        wait(pool, date, awaited);
    }
}

/// Keeps a receipt. A unit's alerts for a day go by its answer to that day's latest command alone.
pub fn receive(pool: &mut Draft<'_>, receipt: Receipt) {
    let (unit, failure) = (receipt.unit_id.clone(), receipt.failure());
    let answered = pool.day_answered_by(&receipt);
    pool.record(Event::GatewayReceipt(receipt));
    let Some(date) = answered else { return };
    alerts::resolve(pool, AlertCode::ReceiptMissing, about(&unit, date));
    match failure {
        None => alerts::resolve(pool, AlertCode::CommandRefused, about(&unit, date)),
        Some(failure) => {
            let summary = format!("{unit} refused its command for {date}: {}", failure.message);
            raise(pool, AlertCode::CommandRefused, &unit, date, summary);
        }
    }
    for (date, _, awaited) in waits(pool).into_iter().filter(|(.., it)| it.units.is_empty()) {
        conclude(pool, date, Arc::unwrap_or_clone(awaited), "gateways");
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
        conclude(pool, date, awaited, "timeout");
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
        alerts::resolve(pool, AlertCode::CommandRefused, about(unit, date));
        alerts::resolve(pool, AlertCode::ReceiptMissing, about(unit, date));
    }
}

fn about(unit: &Token, date: Date) -> String {
    format!("{unit}/{date}")
}

fn raise(pool: &mut Draft<'_>, code: AlertCode, unit: &Token, date: Date, summary: String) {
    alerts::raise(pool, code, about(unit, date), Severity::Critical, summary);
}

/// Alerts on a silent unit, and gives the words for it.
fn miss(pool: &mut Draft<'_>, unit: &Token, date: Date) -> String {
    let summary = format!("{unit} has not answered its command for {date}.");
    if !alerts::is_firing(pool, AlertCode::ReceiptMissing, about(unit, date)) {
        raise(pool, AlertCode::ReceiptMissing, unit, date, summary.clone());
    }
    summary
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
    let until = now.plus_seconds(pool.settings().policy.receipt_timeout_seconds.into());
    pool.record(Fact::Awaiting { date, until, awaited: awaited.into() });
}

fn waits(pool: &Draft<'_>) -> Vec<(Date, Timestamp, Arc<Awaited>)> {
    let wait = |(&date, &until)| Some((date, until, pool.get(&date)?));
    pool.head().awaiting.iter().filter_map(wait).collect()
}

/// A plan is confirmed if any unit took it, and has failed otherwise.
fn conclude(pool: &mut Draft<'_>, date: Date, awaited: Awaited, resolved_by: &str) {
    if pool.head().awaiting.contains_key(&date) {
        pool.record(Fact::AwaitingEnded { date });
    }
    // After a halt the receipts are for a plan that has had its outcome.
    let state = pool.proposal_named(&awaited.plan.proposal_id);
    if state.is_some_and(|state| state.status == ProposalStatus::Released) {
        let outcome =
            if awaited.has_accepted { Event::ProposalConfirmed } else { Event::ProposalFailed };
        let (proposal, failed_records) = (awaited.plan, awaited.failed);
        pool.record(outcome(ProposalResolved {
            proposal,
            resolved_by: resolved_by.into(),
            failed_records,
        }));
    }
}
