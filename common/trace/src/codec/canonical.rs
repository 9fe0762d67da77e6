//! The canonical form. Nothing is added to it or left out, so it is written back as it was read.

use serde::Deserialize;
use serde_json::value::RawValue;
use vppflow_domain::id::Id;
use vppflow_domain::time::Timestamp;

use super::observe;
use crate::error::{Result, TraceError};
use crate::json::Fields;
use crate::{FORMAT_VERSION, Happening, Observation, Trace, TraceEvent};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    run_id: Id,
    sequence: u64,
    correlation_id: Option<String>,
    round: Option<u64>,
    time: Option<Timestamp>,
    #[serde(borrow)]
    kind: &'a RawValue,
    #[serde(borrow)]
    payload: &'a RawValue,
}

pub fn decode(records: &[&RawValue]) -> Result<Trace> {
    check_version(records[0])?;
    let (mut run_id, mut observed) = (None, Vec::new());
    for (sequence, record) in (1..).zip(records) {
        let event = read(record, sequence, &mut run_id);
        let added = event.and_then(|event| observe(&mut observed, event));
        added.map_err(|error| error.within(format_args!("record {sequence}")))?;
    }
    let number = |(observed, sequence)| {
        run_id.clone().map(|run_id| TraceEvent { run_id, sequence, observed })
    };
    Ok(Trace(observed.into_iter().zip(1..).filter_map(number).collect()))
}

/// Comes first, since a newer format may have fields that would be refused with less to say.
fn check_version(first: &RawValue) -> Result<()> {
    let payload: Option<&RawValue> = Fields::of(first.get())?.optional("payload")?;
    let start = Fields::of_any(payload.map_or("", RawValue::get))?;
    match start.optional::<u32>("format_version")? {
        Some(version) if version > FORMAT_VERSION => Err(TraceError::new(format!(
            "it has format_version {version}, which needs a later release of vppflow"
        ))),
        _ => Ok(()),
    }
}

fn read(record: &RawValue, expected: u64, run: &mut Option<Id>) -> Result<Observation> {
    let unreadable = |error| TraceError::of_part(&error);
    let Line { run_id, sequence, correlation_id, round, time, kind, payload } =
        serde_json::from_str(record.get()).map_err(unreadable)?;
    // With the tag first, serde hands the payload's text on as it is.
    let tagged = format!(r#"{{"kind":{kind},"payload":{payload}}}"#);
    let what = serde_json::from_str(&tagged).map_err(unreadable)?;

    let first = run.get_or_insert_with(|| run_id.clone());
    let fault = if sequence != expected {
        format!("its sequence is {sequence}, and in a contiguous trace it would be {expected}")
    } else if run_id != *first {
        format!("it is of the run {run_id}, and the trace is of {first}")
    } else if matches!(what, Happening::RunStart(_)) != (sequence == 1) {
        "a trace has one run_start, as its first event".into()
    } else if matches!(what, Happening::ToolCall(_)) && correlation_id.is_none() {
        "a tool_call needs a correlation_id".into()
    } else {
        return Ok(Observation { correlation_id, round, time, what });
    };
    Err(TraceError::new(fault))
}
