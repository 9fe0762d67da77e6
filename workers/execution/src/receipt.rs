//! A gateway says whether a unit took its command.

use std::sync::Arc;

use vppflow_domain::event::{AlertCode, Event, REVISION_MOST, Severity};
use vppflow_domain::id::Token;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::limits::{FIELD_ERRORS, STACK_TRACE_CHARS, TEXT_CHARS, check_range};
use vppflow_domain::reason;
use vppflow_domain::refusal::{Refusal, shortened};
use vppflow_domain::time::Date;
use vppflow_proposals::commands;
use vppflow_state::alerts::unit_day;
use vppflow_state::{Accepted, Awaited, Draft, Failing, PlantFact, Silence, alerts};

use crate::released::ReleasedPlan;
use crate::{outages, senders, silence};

pub fn decide(pool: &mut Draft<'_>, mut receipt: Receipt) -> Result<(), Refusal> {
    let plan = ReleasedPlan::find(pool, receipt.proposal_digest)?;
    plan.check_unit(pool, &receipt.unit_id, "unit_id")?;
    if let Some(holds) = receipt.holds_revision {
        check_range(holds, receipt.revision.unwrap_or(1)..=REVISION_MOST, "holds_revision")?;
    }
    senders::claim(pool, [&receipt.unit_id]);
    let keeps_traces = pool.settings().policy.keep_stack_traces;
    receipt.error = receipt.error.map(|error| abridged(error, keeps_traces));
    receive(pool, receipt);
    Ok(())
}

/// Keeps a receipt. A unit's alerts for a day go by its answer to that day's latest command alone.
fn receive(pool: &mut Draft<'_>, receipt: Receipt) {
    let (unit, failure, holds) =
        (receipt.unit_id.clone(), receipt.failure(), receipt.holds_revision);
    let answered = pool.day_answered_by(&receipt);
    if pool.is_live() && holds.is_none() {
        note_accepted(pool, &receipt, answered.is_some());
    }
    pool.record(Event::GatewayReceipt(receipt));
    let Some(date) = answered else { return };
    if let Some(holds) = holds {
        let again = vppflow_safety::reissue(pool, date, &unit, holds);
        return commands::amend(pool, date, Vec::from_iter(again));
    }
    follow_answer(pool, &unit, date, failure.as_ref());
    alert_on_answer(pool, &unit, date, failure);
    if let Some(awaited) = pool.get::<Awaited>(&date).filter(|it| it.units.is_empty()) {
        commands::conclude(pool, date, Arc::unwrap_or_clone(awaited), "gateways");
    }
}

/// Keeps what the unit is counted on for, should it fall silent.
fn note_accepted(pool: &mut Draft<'_>, receipt: &Receipt, is_latest: bool) {
    let (digest, unit) = (receipt.proposal_digest, receipt.unit_id.clone());
    let Some((date, plan)) =
        pool.proposal_with_digest(&digest).and_then(|it| Some((it.market_date?, it.seq)))
    else {
        return;
    };
    let (day, known) = (pool.day(date), pool.accepted(date, &unit));
    let revision = receipt.revision.or(day.plan_revisions.get(&digest).copied());
    let is_newer = |&new: &u32| match known {
        Some(Accepted::Command { revision, .. } | Accepted::Plan { revision, .. }) => {
            revision < new && new <= day.revision
        }
        Some(Accepted::Nothing) | None => new <= day.revision,
    };
    let accepted = match revision.filter(|it| receipt.accepted && is_newer(it)) {
        Some(revision) if is_latest => Accepted::Command { seq: day.commands[&unit], revision },
        Some(revision) => Accepted::Plan { seq: plan, revision },
        None if known.is_none() => Accepted::Nothing,
        None => return,
    };
    pool.record(PlantFact::Answered { date, unit, accepted });
}

/// A unit that refuses is taken out, and one that cannot be reached gets no new work. An answer to a
/// halt says nothing of what the unit would do for a plan.
fn follow_answer(pool: &mut Draft<'_>, unit: &Token, date: Date, failure: Option<&Failure>) {
    let (Some(time), Some(now), true) = (pool.time(), pool.clock(), pool.is_live()) else { return };
    let silence_on = |date| Silence { date, unit: unit.clone() };
    let (of, is_in_force) = (Failing::Unit(date, unit.clone()), pool.plan_in_force(date).is_some());
    let can_work = is_in_force && !pool.is_unit_halted(unit) && now < pool.market_day(date).end();
    match failure {
        Some(it) if it.is_silence() && can_work => {
            return silence::begin(pool, silence_on(Some(date)));
        }
        Some(it) if it.is_silence() => return,
        Some(it) if can_work && it.code.as_str() != Failure::HALTED => {
            outages::fail(pool, of, now);
        }
        Some(_) => {}
        None => outages::clear(pool, of, time),
    }
    [Some(date), None].into_iter().for_each(|date| silence::end(pool, silence_on(date), time));
}

fn alert_on_answer(pool: &mut Draft<'_>, unit: &Token, date: Date, failure: Option<Failure>) {
    if let Some(Failure { message, .. }) = failure.as_ref().filter(|it| it.is_silence()) {
        let reasons = [reason::unit_unreachable(unit, date, message)];
        return alerts::raise(
            pool,
            AlertCode::ReceiptMissing,
            unit_day(unit, date),
            Severity::Critical,
            reasons,
        );
    }
    alerts::resolve(pool, AlertCode::ReceiptMissing, unit_day(unit, date));
    // One that flaps has paged, and its alert stays until it has been well for a while.
    let flaps = pool.outage(&Failing::Unit(date, unit.clone())).is_some_and(|it| it.count > 1);
    match failure {
        _ if flaps && alerts::is_firing(pool, AlertCode::CommandRefused, unit_day(unit, date)) => {}
        None => alerts::resolve(pool, AlertCode::CommandRefused, unit_day(unit, date)),
        Some(failure) => {
            let reasons = [reason::command_refused(unit, date, failure.message)];
            alerts::raise(
                pool,
                AlertCode::CommandRefused,
                unit_day(unit, date),
                Severity::Critical,
                reasons,
            );
        }
    }
}

/// A refusal must be heard however wordy it is, so it is cut and never rejected.
fn abridged(error: Failure, keeps_traces: bool) -> Failure {
    let cut = |texts: Vec<String>| {
        texts.iter().take(FIELD_ERRORS).map(|it| shortened(it, TEXT_CHARS)).collect()
    };
    let fields = error.field_errors.into_iter().take(FIELD_ERRORS);
    Failure {
        code: error.code,
        message: shortened(&error.message, TEXT_CHARS),
        field_errors: fields.map(|(path, texts)| (path, cut(texts))).collect(),
        stack_trace: error
            .stack_trace
            .filter(|_| keeps_traces)
            .map(|it| shortened(&it, STACK_TRACE_CHARS)),
    }
}
