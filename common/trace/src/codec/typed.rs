//! The typed form: records with a `trace_id`, in which one record is a call and its result.

use serde_json::json;
use serde_json::value::RawValue;
use vppflow_domain::id::Id;

use super::{each_record, observe, result_in};
use crate::error::{Result, TraceError};
use crate::event::CLAIM;
use crate::json::Fields;
use crate::*;

const START_UNAVAILABLE: &str = "trace_start_unavailable";

pub fn decode(records: &[&RawValue]) -> Result<Trace> {
    let (mut run_id, mut start, mut observed) = (None, None, Vec::new());
    each_record(records, |record| {
        let id: Id = record.required("trace_id")?;
        let first = run_id.get_or_insert_with(|| id.clone());
        if id != *first {
            return Err(TraceError::new(format!(
                "it is of the run {id}, and the trace is of {first}"
            )));
        }
        let events = match record.required::<String>("type")?.as_str() {
            "trace_start" if start.is_some() || !observed.is_empty() => {
                return Err(TraceError::new("a trace has one trace_start, before its events"));
            }
            "trace_start" => return start_of(record).map(|read| start = Some(read)),
            "tool_dispatch" => dispatch(record)?,
            "trace_end" => end(record)?,
            _ => return Ok(()),
        };
        events.into_iter().try_for_each(|event| observe(&mut observed, event))
    })?;
    let run_id = run_id.ok_or_else(|| TraceError::new("it has no records"))?;
    if start.is_none() {
        observed.insert(0, Happening::gap(START_UNAVAILABLE).into());
    }
    Ok(Trace::assemble(&run_id, start.unwrap_or(RunStart::of(Source::Typed)), observed))
}

fn start_of(record: &Fields<'_>) -> Result<RunStart> {
    Ok(RunStart {
        runtime_revision: record.optional("runtime_revision")?,
        task_id: record.optional("task_id")?,
        model: record.optional("model")?,
        ..RunStart::of(Source::Typed)
    })
}

fn dispatch(record: &Fields<'_>) -> Result<Vec<Observation>> {
    let (id, tool): (String, String) =
        (record.required("tool_use_id")?, record.required("tool_name")?);
    let mut result = result_in(&tool, record, "response_body")?;
    result.error |= !(200..300).contains(&record.required::<i64>("response_status")?);
    let call = ToolCall {
        tool,
        arguments: record.or_default("request_body")?,
        endpoint_url: record.optional("endpoint_url")?,
        rejected_before_execution: result.rejected_before_execution,
    };
    Ok(vec![Happening::ToolCall(call).under(&id), Happening::ToolResult(result).under(&id)])
}

/// `passed` is all that this form claims.
fn end(record: &Fields<'_>) -> Result<Vec<Observation>> {
    let claim =
        |passed: bool| Happening::decision(CLAIM, Json::of(&json!({"can_complete": passed})));
    let claim = record.optional("passed")?.map(claim);
    Ok(claim.into_iter().chain([Happening::RunEnd(RunEnd::default())]).map(Into::into).collect())
}
