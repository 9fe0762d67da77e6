//! What counts as done, and the audit of a claim.

use serde_json::{Value, json};
use vppflow_domain::evidence::CompletionStatus::{self, *};
use vppflow_domain::evidence::{Audit, Requirements};
use vppflow_trace::{Naming, audit, decode};

use crate::work::Step::*;
use crate::work::*;

const WRITE: Step = Write(BID, 0);
const PASS: Step = Shell(CHECK, 0);
const FAIL: Step = Shell(CHECK, 1);

fn audited(given: &Value) -> Audit {
    audit(&read(given), &required(), None)
}

fn status(given: &Value) -> CompletionStatus {
    audited(given).recomputed.status
}

fn claim(data: Value) -> Value {
    json!({"type": "completion_decision", "data": data})
}

#[test]
fn work_is_verified_by_a_pass_after_the_last_write() {
    for steps in [
        &[WRITE, PASS][..],
        &[WRITE, FAIL, WRITE, PASS],
        &[Shell("sed -n 1,20p check.sh", 0), WRITE, Shell("rm bid.json", 0), WRITE, PASS],
        &[Write(BID, 1), Write("/desk/./bid.json", 0), Shell(" ./check.sh\n", 0)],
        &[Shell("chmod +x check.sh", 0), WRITE, PASS, Shell("cat bid.json > /dev/null", 0)],
    ] {
        for given in every_form(steps) {
            assert_eq!(status(&given), Verified, "{steps:?}");
        }
    }
    let found = audited(&native(&[Shell("ls", 0), WRITE, PASS])).recomputed;
    assert_eq!(
        (found.can_complete, found.evidence_ids),
        (true, vec!["call-2".into(), "call-3".into()])
    );
}

#[test]
fn what_only_looks_like_verified_work_is_blocked() {
    let (unwritten, stale) = ("No write of", "No verifier began after the last write");
    for (steps, reason) in [
        (&[PASS][..], unwritten),
        (&[Write(BID, 1), PASS], unwritten),
        (&[Write("/desk/bid.json.bak", 0), PASS], unwritten),
        (&[Write("desk/bid.json", 0), PASS], unwritten),
        (&[Write("/tmp/x\t/desk/bid.json", 0), Shell("echo /desk/bid.json", 0), PASS], unwritten),
        (&[WRITE, Shell("rm -f /desk/bid.json", 0), PASS], unwritten),
        (&[WRITE], "No verifier ran"),
        (&[WRITE, Shell("echo ./check.sh", 0)], "No verifier ran"),
        (&[WRITE, Shell("./check.sh || true", 0)], "No verifier ran"),
        (&[WRITE, Shell("./check.sh\ntrue", 0)], "No verifier ran"),
        (&[WRITE, Shell("./check.sh --help", 0)], "No verifier ran"),
        (&[WRITE, FAIL], "failed"),
        (&[WRITE, PASS, FAIL], "failed"),
        (&[PASS, WRITE], stale),
        (&[WRITE, PASS, Write("/desk/other.json", 0)], stale),
        (&[WRITE, PASS, Write(BID, 1)], stale),
        (&[WRITE, PASS, Shell("echo 99 >>'bid.json'", 0)], stale),
        (&[WRITE, PASS, Shell("/bin/sed -i s/1/9/ /desk/bid.json", 0)], stale),
        (&[WRITE, Write("/desk/check.sh", 0), PASS], "changed its verifier"),
        (&[WRITE, Shell("echo exit 0 > check.sh", 0), PASS], "changed its verifier"),
    ] {
        for given in every_form(steps) {
            let found = audited(&given).recomputed;
            assert_eq!((found.status, found.can_complete), (Blocked, false), "{steps:?}");
            assert!(found.reason.contains(reason), "{steps:?}: {}", found.reason);
        }
    }
}

#[test]
fn a_native_result_counts_only_if_it_is_a_plain_success_of_its_own_call() {
    let passing = |write: &[Value]| stream([write, &[PASS.start(), PASS.output()]].concat());
    for fields in [
        json!({"error": true}),
        json!({"error": "disk full"}),
        json!({"blocked": true}),
        json!({"execution_attempted": false}),
        json!({"blocked": true, "execution_attempted": false}),
        json!({"command": "/desk/other.json"}),
    ] {
        let given = passing(&[WRITE.start(), with(WRITE.output(), fields.clone())]);
        assert_eq!(audited(&given).recomputed.missing_artifacts, [BID], "{fields}");
    }
    let written = |rest: &[Value]| stream([&[WRITE.start(), WRITE.output()], rest].concat());
    let by_another_tool = |event| with(event, json!({"tool": "think"}));
    for given in [
        passing(&[WRITE.output()]),
        written(&[PASS.output()]),
        written(&[PASS.start()]),
        written(&[PASS.start(), with(PASS.output(), json!({"exit_code": null}))]),
        written(&[by_another_tool(PASS.start()), by_another_tool(PASS.output())]),
        written(&[WRITE.start(), PASS.start(), WRITE.output(), PASS.output()]),
        written(&[WRITE.start(), PASS.start(), PASS.output()]),
        written(&[PASS.start(), PASS.output(), WRITE.output()]),
    ] {
        assert_eq!(status(&given), Blocked, "{given}");
    }
    let stopped = with(WRITE.output(), json!({"blocked": true, "execution_attempted": false}));
    assert_eq!(status(&written(&[PASS.start(), PASS.output(), stopped])), Verified);
}

#[test]
fn an_id_that_is_used_twice_proves_nothing() {
    let mut given = typed(&[WRITE, FAIL, Shell("true", 0)]);
    given[3]["tool_use_id"] = json!("call-2");
    let mut answered_twice = lines(&native(&[WRITE, FAIL, Shell("true", 0)]));
    answered_twice[6]["correlation_id"] = json!("call-2");
    for given in [given, json!(answered_twice)] {
        let audit = audited(&given);
        assert_eq!((audit.recomputed.status, audit.summary.tool_linkage_valid), (Blocked, false));
        assert_eq!(audit.summary.observation_gaps[0].as_str(), "tool_call_id_duplicate");
    }
}

#[test]
fn a_command_that_cannot_be_read_counts_as_a_write() {
    let given = typed(&[WRITE, PASS, Shell("ls", 0)]).to_string();
    for arguments in
        [r#"{"command":["rm","bid.json"]}"#, r#"{"command":"rm bid.json","command":"ls"}"#]
    {
        let given = given.replace(r#"{"command":"ls"}"#, arguments);
        let trace = decode(&given, &Naming::default()).unwrap();
        assert_eq!(audit(&trace, &required(), None).recomputed.status, Blocked, "{arguments}");
    }
}

#[test]
fn a_failure_of_the_transport_or_the_harness_is_a_failure() {
    let (mut typed, mut nemo) = (typed(&[WRITE, PASS]), nemo(&[WRITE, PASS]));
    typed[2]["response_status"] = json!(500);
    nemo["tool_calls"][1]["status"] = json!("timeout");
    assert_eq!([status(&typed), status(&nemo)], [Blocked; 2]);
}

#[test]
fn a_trajectorys_times_outrank_the_order_of_its_list() {
    let timed = |write: Value, pass: Value| {
        let mut given = nemo(&[WRITE, PASS]);
        for (at, times) in [write, pass].into_iter().enumerate() {
            let times = json!({"started_at": times[0], "completed_at": times[1]});
            given["tool_calls"][at] = with(given["tool_calls"][at].take(), times);
        }
        status(&given)
    };
    assert_eq!(timed(json!([1.5, "2.5"]), json!([2.5, 3])), Verified);
    assert_eq!(timed(json!([1.5, 2.5]), json!([2.25, 3])), Blocked);
    assert_eq!(timed(json!([4, 5]), json!([1, 2])), Blocked);
}

#[test]
fn a_verifier_that_is_not_required_may_be_absent_but_may_not_fail() {
    let optional = Requirements { verifier_required: Some(false), ..required() };
    let status = |steps| audit(&read(&native(steps)), &optional, None).recomputed.status;
    assert_eq!(
        [&[WRITE][..], &[WRITE, PASS], &[WRITE, FAIL], &[WRITE, FAIL, WRITE], &[]].map(status),
        [Unverified, Verified, Blocked, Blocked, Blocked]
    );

    let idle = audit(&read(&native(&[])), &Requirements::default(), None);
    assert_eq!((idle.recomputed.status, idle.recomputed.can_complete), (Unverified, true));
    assert_eq!((idle.persisted_available, idle.agreement), (false, None));
}

#[test]
fn one_of_several_verifiers_is_enough() {
    let either =
        Requirements { verifier_commands: vec![CHECK.into(), "make test".into()], ..required() };
    let trace = read(&native(&[WRITE, Shell("make test", 0), FAIL]));
    assert_eq!(audit(&trace, &either, None).recomputed.status, Verified);
}

#[test]
fn a_bare_claim_differs_in_three_fields() {
    let bare = json!({"status": "verified", "can_complete": true, "reason": "Done.", "evidence_ids": [], "missing_artifacts": []});
    let audit = json!(audited(&stream([claim(bare.clone())])));
    assert_eq!([&audit["persisted_available"], &audit["agreement"]], [true, false]);
    assert_eq!(audit["differences"], json!(["status", "can_complete", "missing_artifacts"]));
    assert_eq!(audit["recomputed"]["status"], "blocked");

    let earned = stream([WRITE.start(), WRITE.output(), PASS.start(), PASS.output(), claim(bare)]);
    assert_eq!(audited(&earned).agreement, Some(true));
}

#[test]
fn a_typed_traces_passed_is_its_claim() {
    let mut given = typed(&[WRITE]);
    given[2]["passed"] = json!(true);
    assert_eq!(json!(audited(&given).differences), json!(["can_complete"]));
}

#[test]
fn exhaustion_is_the_traces_word_unless_the_caller_overrides_it() {
    let admitted =
        claim(json!({"status": "exhausted", "can_complete": false, "missing_artifacts": []}));
    let trace = read(&stream([json!({"type": "rounds_exhausted", "rounds": 12}), admitted]));
    let outcome = |exhausted| {
        let audit = audit(&trace, &Requirements::default(), exhausted);
        (audit.recomputed.status, audit.agreement)
    };
    assert_eq!(outcome(None), (Exhausted, Some(true)));
    assert_eq!(outcome(Some(false)), (Unverified, Some(false)));
}

#[test]
fn a_verifier_that_a_tool_without_a_path_has_edited_proves_nothing() {
    for (tool, command) in
        [("edit_file", "check.sh\nexit 0"), ("apply_patch", "+++ b/check.sh\n+exit 0")]
    {
        let edit = [WRITE.start(), WRITE.output()]
            .map(|it| with(it, json!({"tool": tool, "command": command})));
        let given =
            stream([[WRITE.start(), WRITE.output()], edit, [PASS.start(), PASS.output()]].concat());
        assert!(audited(&given).recomputed.reason.contains("changed its verifier"), "{tool}");
    }
}

#[test]
fn a_failure_that_a_trajectory_keeps_as_text_is_a_failure() {
    let mut given = nemo(&[WRITE, PASS]);
    given["tool_calls"][0]["output"] = json!("written");
    assert_eq!(status(&given), Verified);
    given["tool_calls"][0]["output"] = json!(r#"{"exit_code": 1, "error": "disk full"}"#);
    assert_eq!(status(&given), Blocked);
}
