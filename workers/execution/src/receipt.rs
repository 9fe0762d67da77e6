//! A gateway says whether a unit took its command.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::REVISION_MOST;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::limits::{FIELD_ERRORS, STACK_TRACE_CHARS, TEXT_CHARS, check_range};
use vppflow_domain::refusal::{Refusal, shortened};
use vppflow_rules::gateway;

use crate::released::ReleasedPlan;

pub fn decide(pool: &mut Draft<'_>, mut receipt: Receipt) -> Result<(), Refusal> {
    let plan = ReleasedPlan::find(pool, receipt.proposal_digest)?;
    plan.check_unit(pool, &receipt.unit_id, "unit_id")?;
    if let Some(holds) = receipt.holds_revision {
        check_range(holds, receipt.revision.unwrap_or(1)..=REVISION_MOST, "holds_revision")?;
    }
    let keeps_traces = pool.settings().policy.keep_stack_traces;
    receipt.error = receipt.error.map(|error| abridged(error, keeps_traces));
    gateway::receive(pool, receipt);
    Ok(())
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
