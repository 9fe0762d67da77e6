//! What each form becomes, and what is refused.

use serde_json::{Value, json};
use vppflow_domain::limits::TRACE_RECORDS;
use vppflow_trace::{Naming, decode};

use crate::work::Step::*;
use crate::work::*;

fn summary(given: &Value) -> Value {
    json!(read(given).summary())
}

#[test]
fn a_native_stream_becomes_calls_results_and_decisions() {
    let mut records = stream([
        json!({"type": "model_response_ref", "response_id": "resp-1", "model": "m", "round": 1}),
        json!({"delta": "Let me see."}),
        Write(BID, 0).start(),
        Write(BID, 0).output(),
        json!({"type": "rounds_exhausted", "rounds": 12}),
    ]);
    records.as_array_mut().unwrap().insert(0, json!({"type": "media_ingress", "data": {}}));
    let naming = Naming { run_id: "r7".parse().ok(), runtime_revision: Some("abc".into()) };
    let expected = r#"
{"run_id":"r7","sequence":1,"kind":"run_start","payload":{"format_version":1,"source":"native","runtime_revision":"abc"}}
{"run_id":"r7","sequence":2,"correlation_id":"resp-1","round":1,"kind":"model_call","payload":{"response_id":"resp-1","model":"m"}}
{"run_id":"r7","sequence":3,"correlation_id":"call-1","round":1,"kind":"tool_call","payload":{"tool":"write_file","arguments":{"content":"{}","path":"/desk/bid.json"}}}
{"run_id":"r7","sequence":4,"correlation_id":"call-1","kind":"tool_result","payload":{"tool":"write_file","output":"","exit_code":0,"error":false}}
{"run_id":"r7","sequence":5,"kind":"decision","payload":{"name":"rounds_exhausted","data":{"rounds":12}}}
{"run_id":"r7","sequence":6,"kind":"run_end","payload":{}}
"#;
    assert_eq!(decode(&records.to_string(), &naming).unwrap().to_string(), expected.trim_start());
}

#[test]
fn what_was_not_observed_is_a_gap_even_with_its_line_taken_out() {
    let cut_short = json!([sse(&Shell("pwd", 0).output())]);
    let gaps = ["tool_result_call_unmatched", "trace_end_unavailable"];
    let expected =
        json!({"complete": false, "tool_linkage_valid": false, "observation_gaps": gaps});
    assert_eq!(summary(&cut_short), expected);
    let lines = lines(&cut_short);
    let kinds: Vec<_> = lines.iter().map(|line| &line["kind"]).collect();
    assert_eq!(kinds, ["run_start", "tool_result", "gap", "gap"]);
    assert_eq!(summary(&json!(lines[..2])), expected);

    let unanswered = summary(&stream([Shell("pwd", 0).start()]));
    assert_eq!(unanswered["observation_gaps"], json!(["tool_result_unavailable"]));
}

#[test]
fn a_call_that_was_blocked_before_it_began_is_linked_and_no_gap() {
    let blocked = json!({"error": true, "blocked": true, "execution_attempted": false});
    let given = stream([with(Shell("rm x", 1).output(), blocked)]);
    let whole = json!({"complete": true, "tool_linkage_valid": true, "observation_gaps": []});
    assert_eq!(summary(&given), whole);
    for line in &lines(&given)[1..3] {
        assert_eq!(line["correlation_id"], "call-1");
        assert_eq!(line["payload"]["rejected_before_execution"], true);
    }
    let attempted = stream([with(Shell("rm x", 1).output(), json!({"blocked": true}))]);
    assert_eq!(summary(&attempted)["observation_gaps"], json!(["tool_result_call_unmatched"]));
}

#[test]
fn results_find_their_calls_in_any_order_and_any_framing() {
    let (one, other) = (Shell("a", 0), Shell("b", 1));
    let two_in_one =
        format!(": ping\r\n\r\ndata:{}\r\n\r\nevent: x\r\ndata: {}", one.start(), other.start());
    let given = json!([{"sse": two_in_one}, sse(&other.output()), sse(&one.output())]);
    let ids: Vec<_> = lines(&given)[1..5].iter().map(|it| it["correlation_id"].clone()).collect();
    assert_eq!(ids, ["call-1", "call-2", "call-2", "call-1"]);
}

#[test]
fn a_typed_trace_keeps_its_ids_and_its_revision() {
    let mut given = typed(&[Shell("pwd", 0)]);
    given[0]["runtime_revision"] = json!("own");
    given[1]["tool_use_id"] = json!("toolu_9");
    let read = lines(&given);
    assert_eq!([&read[0]["run_id"], &read[0]["payload"]["runtime_revision"]], ["t", "own"]);
    assert_eq!([&read[1]["correlation_id"], &read[2]["correlation_id"]], ["toolu_9"; 2]);

    given.as_array_mut().unwrap().remove(0);
    assert_eq!(summary(&given)["observation_gaps"], json!(["trace_start_unavailable"]));
}

#[test]
fn a_trajectory_keeps_its_arguments_to_the_digit_and_its_gaps() {
    let mut given = nemo(&[Shell("pwd", 0), Shell("ls", 0)]);
    given["gaps"] = json!([{"code": "model_call_ownership_unavailable", "invocation_id": "root"}]);
    given["model_calls"] = json!([{"response_metadata": {"response_id": "resp-1", "model": "m"}}]);
    given["tool_calls"][0]["arguments"] = json!(r#"{ "mw": [0.10000000000000000001, "a b"] }"#);
    given["tool_calls"][1] = with(
        given["tool_calls"][1].take(),
        json!({"invocation_id": "sub", "tool_call_id": "call-1"}),
    );
    let text = read(&given).to_string();
    assert!(text.contains(r#""arguments":{"mw":[0.10000000000000000001,"a b"]}"#), "{text}");
    let ids: Vec<_> = lines(&given)[1..5].iter().map(|it| it["correlation_id"].clone()).collect();
    assert_eq!(ids, ["resp-1", "root/call-1", "root/call-1", "sub/call-1"]);
    let gaps = ["model_call_ownership_unavailable"];
    assert_eq!(
        summary(&given),
        json!({"complete": true, "tool_linkage_valid": true, "observation_gaps": gaps})
    );

    given["invocations"][0]["status"] = json!("incomplete");
    assert_eq!(summary(&given)["complete"], false);
}

#[test]
fn the_canonical_reader_refuses_what_is_not_one_whole_trace() {
    let good = lines(&native(&[Shell("pwd", 0)]));
    let changed = |at: usize, fields| {
        let mut lines = good.clone();
        lines[at] = with(lines[at].take(), fields);
        json!(lines)
    };
    for (given, cause) in [
        (changed(3, json!({"sequence": 99})), "record 4: its sequence is 99, and in a contiguous"),
        (json!([good[0], good[2], good[3]]), "record 2: its sequence is 3"),
        (json!(good[1..]), "record 1: its sequence is 2"),
        (changed(2, json!({"run_id": "other"})), "record 3: it is of the run other"),
        (
            changed(1, json!({"kind": "run_end", "payload": {}})),
            "record 3: it comes after the run's end",
        ),
        (
            changed(0, json!({"kind": "run_end", "payload": {}})),
            "record 1: a trace has one run_start",
        ),
        (changed(1, json!({"correlation_id": null})), "record 2: a tool_call needs"),
        (changed(1, json!({"note": 1})), "record 2: unknown field `note`"),
        (changed(0, json!({"payload": {"format_version": 2}})), "it has format_version 2"),
    ] {
        assert!(refusal(&given).starts_with(cause), "{}", refusal(&given));
    }
}

#[test]
fn what_could_be_read_two_ways_is_refused() {
    let twice = r#"{"type":"tool_output","tool":"bash","exit_code":1,"exit_code":0}"#;
    let mut two_runs = typed(&[Shell("pwd", 0)]);
    two_runs[1]["trace_id"] = json!("u");
    for (given, cause) in [
        (stream([json!(twice)]), r#"record 1: it has the field "exit_code" twice"#),
        (
            stream([json!("[DONE]"), Write(BID, 0).start()]),
            "record 2: it comes after the run's end",
        ),
        (stream([json!("{\"type\":")]), "record 1: its event is not JSON"),
        (
            stream([with(Shell("a", 0).output(), json!({"exit_code": "0"}))]),
            "record 1: exit_code: invalid type",
        ),
        (
            stream([json!({"type": "completion_decision", "data": {"can_complete": "yes"}})]),
            "record 1: its claim: can_complete",
        ),
        (two_runs, "record 2: it is of the run u"),
        (with(nemo(&[]), json!({"schema_version": "2.0"})), r#"schema_version is "2.0""#),
        (json!([]), "it has no records"),
        (json!({"passed": true}), "it is in none of the forms"),
    ] {
        assert!(refusal(&given).starts_with(cause), "{}", refusal(&given));
    }
}

#[test]
fn size_and_depth_are_bounded() {
    let nested = |depth| {
        let value = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        nemo(&[Shell("pwd", 0)]).to_string().replace(r#"{"command":"pwd"}"#, &value)
    };
    assert!(decode(&nested(32), &Naming::default()).is_ok());
    for depth in [33, 100_000] {
        assert_eq!(
            refusal(nested(depth)),
            "tool_calls[0]: arguments: it nests more than 32 levels deep"
        );
    }
    assert!(refusal("{}\n".repeat(TRACE_RECORDS + 1)).starts_with("it has more than 500000"));

    let gaps: Vec<_> = (0..100).map(|number| json!({"code": format!("gap-{number}")})).collect();
    let mut given = with(nemo(&[Shell("pwd", 0)]), json!({"gaps": gaps}));
    given["tool_calls"][0]["status"] = json!("incomplete");
    let listed = read(&given).summary().observation_gaps;
    assert_eq!((listed.len(), listed[32].as_str()), (33, "tool_result_unavailable"));
}
