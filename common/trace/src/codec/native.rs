//! The native form: the server-sent events that an agent streamed.

use std::collections::{BTreeMap, VecDeque};

use serde_json::json;
use serde_json::value::RawValue;
use vppflow_domain::id::Id;

use super::{each_record, observe, result_of};
use crate::error::{Result, TraceError};
use crate::event::{CLAIM, EXHAUSTION};
use crate::json::Fields;
use crate::*;

#[derive(Default)]
struct Stream {
    observed: Vec<Observation>,
    /// The ids of the calls that have no result yet, oldest first, by tool and command.
    open: BTreeMap<(String, String), VecDeque<String>>,
    calls: usize,
    is_done: bool,
}

pub fn decode(records: &[&RawValue]) -> Result<Trace> {
    let mut stream = Stream::default();
    each_record(records, |record| {
        let sse: String = record.or_default("sse")?;
        data_of(&sse).iter().try_for_each(|data| stream.hear(data.trim()))
    })?;
    // The form has no name for its run.
    let run_id = Id::made_of(format_args!("run"));
    Ok(Trace::assemble(&run_id, RunStart::of(Source::Native), stream.observed))
}

/// The data of each event. A blank line ends an event, and its `data:` lines are joined.
fn data_of(sse: &str) -> Vec<String> {
    let sse = sse.replace("\r\n", "\n").replace('\r', "\n");
    let data = |event: &str| {
        event.lines().filter_map(|line| line.strip_prefix("data:")).collect::<Vec<_>>().join("\n")
    };
    sse.split("\n\n").map(data).filter(|data| !data.trim().is_empty()).collect()
}

impl Stream {
    fn hear(&mut self, data: &str) -> Result<()> {
        if data == "[DONE]" {
            if std::mem::replace(&mut self.is_done, true) {
                return Ok(());
            }
            return observe(&mut self.observed, Happening::RunEnd(RunEnd::default()));
        }
        let data: &RawValue = serde_json::from_str(data)
            .map_err(|error| TraceError::of_part(&error).within("its event is not JSON"))?;
        let event = Fields::of_any(data.get())?;
        let observed = match event.or_default::<String>("type")?.as_str() {
            "tool_start" => vec![self.start(&event)?],
            "tool_output" => self.finish(&event)?,
            "model_response_ref" => {
                let (response_id, model) =
                    (event.optional("response_id")?, event.optional("model")?);
                let correlation_id = Option::clone(&response_id);
                let what = Happening::ModelCall(ModelCall { response_id, model });
                vec![Observation { correlation_id, ..what.into() }]
            }
            EXHAUSTION => {
                let data = json!({"rounds": event.optional::<u64>("rounds")?});
                vec![Happening::decision(EXHAUSTION, Json::of(&data)).into()]
            }
            CLAIM => vec![Happening::decision(CLAIM, event.required("data")?).into()],
            _ => return Ok(()),
        };
        let round = event.optional("round")?;
        observed
            .into_iter()
            .try_for_each(|it| observe(&mut self.observed, Observation { round, ..it }))
    }

    fn start(&mut self, event: &Fields<'_>) -> Result<Observation> {
        let (named, id) = (tool_and_command(event)?, self.next_id());
        let call = Happening::ToolCall(call_of(&named)).under(&id);
        self.open.entry(named).or_default().push_back(id);
        Ok(call)
    }

    fn finish(&mut self, event: &Fields<'_>) -> Result<Vec<Observation>> {
        let named = tool_and_command(event)?;
        let result =
            ToolResult { output: event.or_default("output")?, ..result_of(&named.0, event)? };
        let was_rejected = result.rejected_before_execution;
        let result = Happening::ToolResult(result);
        Ok(match self.open.get_mut(&named).and_then(VecDeque::pop_front) {
            Some(id) => vec![result.under(&id)],
            // A call that was stopped before it began has no `tool_start`.
            None if was_rejected => {
                let call = ToolCall { rejected_before_execution: true, ..call_of(&named) };
                let id = self.next_id();
                vec![Happening::ToolCall(call).under(&id), result.under(&id)]
            }
            None => vec![result.into()],
        })
    }

    fn next_id(&mut self) -> String {
        self.calls += 1;
        format!("call-{}", self.calls)
    }
}

fn tool_and_command(event: &Fields<'_>) -> Result<(String, String)> {
    Ok((event.required("tool")?, event.or_default("command")?))
}

/// Gives a command the arguments that the other forms would have for it.
fn call_of((tool, command): &(String, String)) -> ToolCall {
    // To a shell, a command that looks like JSON is still a command.
    let structured = Json::object_in(command).filter(|_| !completion::is_shell(tool));
    let arguments = structured.unwrap_or_else(|| match tool.as_str() {
        "write_file" => {
            let (path, content) = command.split_once('\n').unwrap_or((command, ""));
            Json::of(&json!({"path": path.trim_end_matches('\r'), "content": content}))
        }
        _ => Json::of(&json!({"command": command})),
    });
    ToolCall { tool: tool.clone(), arguments, ..ToolCall::default() }
}
