//! A NeMo trajectory: one object, with a list for each kind of observation.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::value::RawValue;
use vppflow_domain::refusal::quoted;

use super::{result_in, result_of};
use crate::error::{Result, TraceError};
use crate::json::Fields;
use crate::*;

const SCHEMA_VERSION: &str = "1.0";

/// One of `tool_calls`.
struct Use {
    invocation: String,
    id: String,
    call: ToolCall,
    result: Option<ToolResult>,
    /// When it started and when it was completed, in seconds.
    times: Option<(Decimal, Decimal)>,
}

pub fn decode(trajectory: &Fields<'_>) -> Result<Trace> {
    let version: String = trajectory.required("schema_version")?;
    if version != SCHEMA_VERSION {
        let cause = format!("schema_version is {}, and not {SCHEMA_VERSION}", quoted(&version));
        return Err(TraceError::new(cause));
    }
    let mut observed = trajectory.each("model_calls", model_call)?;
    observed.extend(in_order(trajectory.each("tool_calls", tool_use)?));
    observed.extend(trajectory.each("gaps", |gap| {
        let (code, invocation_id) = (gap.required("code")?, gap.optional("invocation_id")?);
        Ok(Observation::from(Happening::Gap(Gap { code, invocation_id })))
    })?);
    let invocations = trajectory.each("invocations", |invocation| {
        Ok((invocation.has("parent_invocation_id"), invocation.optional::<String>("status")?))
    })?;
    // A trajectory is written once its rollout is over, unless it says otherwise.
    if !invocations.iter().any(|(_, status)| status.as_deref() == Some("incomplete")) {
        let root = invocations.into_iter().find(|(has_parent, _)| !has_parent);
        observed.push(Happening::RunEnd(RunEnd { status: root.and_then(|it| it.1) }).into());
    }
    let start = RunStart { task_id: trajectory.optional("task_id")?, ..RunStart::of(Source::Nemo) };
    Ok(Trace::assemble(&trajectory.required("rollout_id")?, start, observed))
}

fn model_call(call: &Fields<'_>) -> Result<Observation> {
    let metadata: Option<&RawValue> = call.optional("response_metadata")?;
    let metadata = Fields::of_any(metadata.map_or("", RawValue::get))?;
    let text = |name| Ok(call.optional::<String>(name)?.or(metadata.optional(name)?));
    let (response_id, model) = (text("response_id")?, text("model")?);
    let correlation_id = response_id.clone().or(text("model_call_id")?);
    Ok(Observation {
        correlation_id,
        ..Happening::ModelCall(ModelCall { response_id, model }).into()
    })
}

fn tool_use(given: &Fields<'_>) -> Result<Use> {
    let tool: String = given.or_default("tool_name")?;
    let mut result = result_in(&tool, given, "output")?;
    // A reply may be kept as a text of JSON. A program can print one too, so it proves no success.
    if let Some(reply) = given.optional::<String>("output").ok().flatten() {
        let told = Fields::of_any(&reply).and_then(|reply| result_of(&tool, &reply));
        result.error |= told.is_ok_and(|told| !told.is_success());
    }
    let result = match given.optional::<String>("status")?.as_deref() {
        Some("completed") => Some(result),
        None | Some("unknown") => result.exit_code.is_some().then_some(result),
        Some("incomplete") => None,
        Some(_) => Some(ToolResult { error: true, ..result }),
    };
    // A model writes its arguments as a text of JSON, and some harnesses keep that.
    let written = given.optional::<String>("arguments").ok().flatten();
    let arguments = match written.and_then(|text| Json::object_in(&text)) {
        Some(structured) => structured,
        None => given.or_default("arguments")?,
    };
    let times = seconds(given, "started_at")?.zip(seconds(given, "completed_at")?);
    if times.is_some_and(|(started, completed)| completed < started) {
        return Err(TraceError::new("completed_at is before started_at"));
    }
    let rejected_before_execution = result.as_ref().is_some_and(|it| it.rejected_before_execution);
    Ok(Use {
        invocation: given.or_default("invocation_id")?,
        id: given.required("tool_call_id")?,
        call: ToolCall { tool, arguments, endpoint_url: None, rejected_before_execution },
        result,
        times,
    })
}

/// A signed bid has its fractions as text.
fn seconds(given: &Fields<'_>, name: &str) -> Result<Option<Decimal>> {
    let read = |raw: &RawValue| {
        let seconds = raw.get().trim_matches('"').parse();
        seconds.map_err(|_| TraceError::new(format!("{name} is not a number of seconds")))
    };
    given.optional(name)?.map(read).transpose()
}

/// Calls and results as their times have them. One without times keeps its place in the list.
fn in_order(uses: Vec<Use>) -> impl Iterator<Item = Observation> {
    // An id is unique within its invocation alone.
    let mut owners: BTreeMap<String, Option<String>> = BTreeMap::new();
    for Use { id, invocation, .. } in &uses {
        let sole = owners.entry(id.clone()).or_insert_with(|| Some(invocation.clone()));
        sole.take_if(|owner| owner != invocation);
    }
    let (mut timed, mut latest, mut floor) = (Vec::new(), Decimal::MIN, Decimal::MIN);
    for Use { invocation, id, call, result, times } in uses {
        let id = if owners[&id].is_some() { id } else { format!("{invocation}/{id}") };
        if times.is_none() {
            floor = latest;
        }
        let (started, completed) =
            times.map_or((floor, floor), |(from, until)| (from.max(floor), until.max(floor)));
        latest = latest.max(completed);
        timed.push((started, Happening::ToolCall(call).under(&id)));
        timed.extend(result.map(|result| (completed, Happening::ToolResult(result).under(&id))));
    }
    timed.sort_by_key(|(time, _)| *time);
    timed.into_iter().map(|(_, observed)| observed)
}
