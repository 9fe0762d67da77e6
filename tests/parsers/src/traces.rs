//! Agents' traces in every form, and the shell commands in them.

use serde_json::json;
use vppflow_domain::evidence::{CompletionStatus, Requirements};
use vppflow_trace::{Naming, Trace, audit, decode};

use crate::{Parser, files, texts};

pub const PARSERS: &[Parser] = &[
    Parser { name: "trace", samples: traces, check: trace, cases: 2_000 },
    Parser { name: "shell command", samples: commands, check: command, cases: 1_000 },
];

fn traces() -> Vec<Vec<u8>> {
    let mut forms = files(&[
        "examples/traces/typed.jsonl",
        "examples/traces/native.jsonl",
        "examples/traces/nemo.json",
    ]);
    forms.push(read(&String::from_utf8_lossy(&forms[1])).unwrap().to_string().into());
    forms
}

fn read(text: &str) -> Option<Trace> {
    decode(text, &Naming::default()).ok()
}

fn is_verified(trace: &Trace) -> bool {
    let required = Requirements {
        required_artifacts: vec!["/desk/bid.json".into()],
        verifier_required: None,
        verifier_commands: vec!["./check.sh".into()],
    };
    audit(trace, &required, None).recomputed.status == CompletionStatus::Verified
}

/// What is read is written as a canonical trace that reads the same.
fn trace(bytes: &[u8]) -> bool {
    let Some(trace) = read(&String::from_utf8_lossy(bytes)) else { return false };
    let again = read(&trace.to_string()).unwrap();
    assert_eq!((&again, is_verified(&again)), (&trace, is_verified(&trace)));
    true
}

fn commands() -> Vec<Vec<u8>> {
    texts(["cat /desk/bid.json | wc -l > 'count.txt' 2>&1", "X=1 /bin/cp a \"b c\" && (ls `pwd`)"])
}

/// Verified work, and then that command. No words before a plain write can hide it.
fn command(bytes: &[u8]) -> bool {
    let stays_verified = |command: &str| {
        let work = include_str!("../../../examples/traces/typed.jsonl").trim_end();
        let (work, end) = work.rsplit_once('\n').unwrap();
        let call = json!({
            "type": "tool_dispatch", "trace_id": "run-7", "tool_use_id": "last", "tool_name": "bash",
            "request_body": {"command": command}, "response_status": 200, "response_body": {"exit_code": 0},
        });
        is_verified(&read(&format!("{work}\n{call}\n{end}")).unwrap())
    };
    let command = String::from_utf8_lossy(bytes);
    for write in ["echo 1 >bid.json", "sed -i s/1/2/ /desk/bid.json"] {
        assert!(!stays_verified(&format!("{command}\n{write}")));
    }
    stays_verified(&command)
}
