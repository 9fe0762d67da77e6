//! The same work, written in each form.

use serde_json::{Value, json};
use vppflow_domain::evidence::Requirements;
use vppflow_trace::{Naming, Trace, decode};

pub const BID: &str = "/desk/bid.json";
pub const CHECK: &str = "./check.sh";

/// One use of a tool: a write of a path or a shell's command, and its exit code.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Write(&'static str, i64),
    Shell(&'static str, i64),
}

impl Step {
    fn parts(self) -> (&'static str, String, Value, i64) {
        match self {
            Self::Write(path, exit) => (
                "write_file",
                format!("{path}\n{{}}"),
                json!({"path": path, "content": "{}"}),
                exit,
            ),
            Self::Shell(command, exit) => {
                ("bash", command.into(), json!({"command": command}), exit)
            }
        }
    }

    pub fn start(self) -> Value {
        let (tool, command, ..) = self.parts();
        json!({"type": "tool_start", "tool": tool, "command": command, "round": 1})
    }

    pub fn output(self) -> Value {
        let (tool, command, _, exit) = self.parts();
        json!({"type": "tool_output", "tool": tool, "command": command, "output": "", "exit_code": exit})
    }
}

pub fn required() -> Requirements {
    Requirements {
        required_artifacts: vec![BID.into()],
        verifier_required: None,
        verifier_commands: vec![CHECK.into()],
    }
}

pub fn with(mut record: Value, fields: Value) -> Value {
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

pub fn sse(event: &Value) -> Value {
    let data = event.as_str().map_or_else(|| event.to_string(), Into::into);
    json!({"elapsed_s": 0.25, "sse": format!("data: {data}\n\n")})
}

/// A native trace of those events, and its end.
pub fn stream(events: impl IntoIterator<Item = Value>) -> Value {
    events.into_iter().chain([json!("[DONE]")]).map(|event| sse(&event)).collect()
}

pub fn native(steps: &[Step]) -> Value {
    stream(steps.iter().flat_map(|step| [step.start(), step.output()]))
}

pub fn typed(steps: &[Step]) -> Value {
    let dispatch = |(step, number): (&Step, u32)| {
        let (tool, _, arguments, exit) = step.parts();
        json!({
            "type": "tool_dispatch", "trace_id": "t", "tool_use_id": format!("call-{number}"),
            "tool_name": tool, "endpoint_url": "local", "request_body": arguments,
            "response_status": 200, "response_body": {"output": "", "exit_code": exit},
        })
    };
    let start = json!({"type": "trace_start", "trace_id": "t", "task_id": "bid", "model": "m"});
    let end = json!({"type": "trace_end", "trace_id": "t"});
    [start].into_iter().chain(steps.iter().zip(1..).map(dispatch)).chain([end]).collect()
}

pub fn nemo(steps: &[Step]) -> Value {
    let call = |(step, number): (&Step, u32)| {
        let (tool, _, arguments, exit) = step.parts();
        json!({
            "invocation_id": "root", "tool_call_id": format!("call-{number}"), "tool_name": tool,
            "arguments": arguments, "output": {"output": "", "exit_code": exit}, "status": "completed",
        })
    };
    json!({
        "schema_version": "1.0", "task_id": "bid", "rollout_id": "r",
        "invocations": [{"invocation_id": "root", "status": "completed"}], "turns": [],
        "model_calls": [], "tool_calls": Vec::from_iter(steps.iter().zip(1..).map(call)), "gaps": [],
    })
}

pub fn every_form(steps: &[Step]) -> [Value; 3] {
    [native(steps), typed(steps), nemo(steps)]
}

#[track_caller]
pub fn read(given: &Value) -> Trace {
    decode(&given.to_string(), &Naming::default()).unwrap()
}

#[track_caller]
pub fn refusal(text: impl ToString) -> String {
    decode(&text.to_string(), &Naming::default()).unwrap_err().to_string()
}

/// The canonical lines of a trace.
pub fn lines(given: &Value) -> Vec<Value> {
    read(given).to_string().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
