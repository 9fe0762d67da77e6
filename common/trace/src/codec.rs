//! Reads a trace, in whichever form it comes.

mod canonical;
mod native;
mod nemo;
mod typed;

use serde_json::value::RawValue;
use vppflow_domain::id::Id;
use vppflow_domain::limits::TRACE_RECORDS;

use crate::error::{Result, TraceError};
use crate::json::Fields;
use crate::{Happening, Json, Observation, ToolResult, Trace, audit};

/// What the caller says of a run, in place of what its trace says.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    pub run_id: Option<Id>,
    pub runtime_revision: Option<String>,
}

/// Reads one JSON list of records, JSON Lines of them, or the one object of a NeMo trajectory.
pub fn decode(text: &str, naming: &Naming) -> Result<Trace> {
    let records = records(text)?;
    let has = |record: &RawValue, names: &[&str]| {
        Fields::of(record.get()).is_ok_and(|fields| names.iter().all(|name| fields.has(name)))
    };
    let any_has = |names| records.iter().any(|record| has(record, names));
    let mut trace = match records[..] {
        [] => Err(TraceError::new("it has no records")),
        [first, ..] if has(first, &["sequence", "kind"]) => canonical::decode(&records),
        [only] if has(only, &["rollout_id"]) => nemo::decode(&Fields::of(only.get())?),
        _ if any_has(&["sse"]) => native::decode(&records),
        _ if any_has(&["trace_id"]) => typed::decode(&records),
        _ => each_record(&records, |_| Ok(())).and(Err(TraceError::new(
            "it is in none of the forms: a canonical trace has `sequence` and `kind`, a native \
             one `sse`, a typed one `trace_id`, and a NeMo trajectory is one object with `rollout_id`",
        ))),
    }?;
    // What can be read must be written as something that can be read again.
    check_count(trace.0.len())?;
    for event in &mut trace.0 {
        if let Some(run_id) = &naming.run_id {
            event.run_id = run_id.clone();
        }
        if let Happening::RunStart(start) = &mut event.observed.what {
            start.runtime_revision =
                naming.runtime_revision.clone().or(start.runtime_revision.take());
        }
    }
    Ok(trace)
}

/// Nothing is read past its outermost level yet, and serde skips the rest without recursion.
fn records(text: &str) -> Result<Vec<&RawValue>> {
    let not_json = |error| TraceError::new(format!("it is not JSON: {error}"));
    let values = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let values = values.into_iter::<&RawValue>().take(TRACE_RECORDS + 1);
    let mut records = values.collect::<serde_json::Result<Vec<_>>>().map_err(not_json)?;
    if let [list] = records[..]
        && list.get().starts_with('[')
    {
        records = serde_json::from_str(list.get()).map_err(not_json)?;
    }
    check_count(records.len()).map(|()| records)
}

pub(crate) fn check_count(count: usize) -> Result<()> {
    if count > TRACE_RECORDS {
        return Err(TraceError::new(format!("it has more than {TRACE_RECORDS} records or events")));
    }
    Ok(())
}

/// Records are counted from 1, which in JSON Lines makes them lines.
fn each_record<'a>(
    records: &[&'a RawValue],
    mut read: impl FnMut(&Fields<'a>) -> Result<()>,
) -> Result<()> {
    (1..).zip(records).try_for_each(|(number, record)| {
        let outcome = Fields::of(record.get()).and_then(|fields| read(&fields));
        outcome.map_err(|error| error.within(format_args!("record {number}")))
    })
}

/// Adds an event. Work after the end would be out of sight of whoever stops reading there.
fn observe(all: &mut Vec<Observation>, event: impl Into<Observation>) -> Result<()> {
    let event = event.into();
    if all.last().is_some_and(|last| matches!(last.what, Happening::RunEnd(_))) {
        return Err(TraceError::new("it comes after the run's end"));
    }
    if let Happening::Decision(decision) = &event.what {
        audit::claim_in(decision)?;
    }
    all.push(event);
    check_count(all.len())
}

/// The result that a tool's reply stands for. Every form spells these fields alike.
fn result_of(tool: &str, reply: &Fields<'_>) -> Result<ToolResult> {
    let is_blocked = reply.is_set("blocked");
    let was_attempted = reply.optional("execution_attempted")?.unwrap_or(true);
    Ok(ToolResult {
        tool: tool.into(),
        output: Json::default(),
        exit_code: reply.optional("exit_code")?,
        error: reply.is_set("error") || is_blocked || !was_attempted,
        rejected_before_execution: is_blocked && !was_attempted,
    })
}

/// As [`result_of`], for a reply of any shape in the field `name`. All of it is kept.
fn result_in(tool: &str, record: &Fields<'_>, name: &str) -> Result<ToolResult> {
    let output: Json = record.or_default(name)?;
    let result = Fields::of_any(output.get()).and_then(|reply| result_of(tool, &reply));
    Ok(ToolResult { output, ..result.map_err(|error| error.within(name))? })
}
