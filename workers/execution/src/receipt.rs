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
use vppflow_state::{Awaited, Draft, alerts};

use crate::released::ReleasedPlan;

pub fn decide(pool: &mut Draft<'_>, mut receipt: Receipt) -> Result<(), Refusal> {
    let plan = ReleasedPlan::find(pool, receipt.proposal_digest)?;
    plan.check_unit(pool, &receipt.unit_id, "unit_id")?;
    if let Some(holds) = receipt.holds_revision {
        check_range(holds, receipt.revision.unwrap_or(1)..=REVISION_MOST, "holds_revision")?;
    }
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
    pool.record(Event::GatewayReceipt(receipt));
    let Some(date) = answered else { return };
    if let Some(holds) = holds {
        let again = vppflow_safety::reissue(pool, date, &unit, holds);
        return commands::amend(pool, date, Vec::from_iter(again));
    }
    alert_on_answer(pool, &unit, date, failure);
    if let Some(awaited) = pool.get::<Awaited>(&date).filter(|it| it.units.is_empty()) {
        commands::conclude(pool, date, Arc::unwrap_or_clone(awaited), "gateways");
    }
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
    match failure {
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
