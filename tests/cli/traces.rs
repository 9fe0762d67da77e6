//! Agents' evidence on bids, and the `trace` command.

use std::fs;

use serde_json::{Value, json};
use vppflow_test_support::{Finished, Server, checkout, finish, vppflow};

use crate::fixtures::*;
use crate::pool::{POOL, Pool, both_ways, column, parse};
use crate::schemas::Schemas;

const AGENT: &str = "resource-agent";
const REQUIRED: &str = "--artifact /desk/bid.json --verifier ./check.sh";

pub fn example(name: &str) -> String {
    fs::read_to_string(checkout().join("examples/traces").join(name)).unwrap()
}

pub fn records(text: &str) -> Vec<Value> {
    text.lines().map(parse).collect()
}

pub fn policy() -> Value {
    json!({"evidence": {"required_artifacts": ["/desk/bid.json"], "verifier_required": true, "verifier_commands": ["./check.sh"]}})
}

pub fn bid(by: &str, evidence: impl Into<Value>) -> Value {
    let segments = vec![[json!({"mw": "20", "price_per_mwh": "400"})]; 96];
    json!({"market_date": DAY, "segments": segments, "by": by, "evidence": evidence.into()})
}

fn trace(arguments: &str, input: impl AsRef<[u8]>) -> Finished {
    finish(vppflow().current_dir(checkout()).arg("trace").args(arguments.split(' ')), input)
}

/// Each event's tool or decision, or else its kind.
fn outline(events: &[Value]) -> Vec<String> {
    let name = |event: &Value| {
        let (kind, payload) = (event["kind"].as_str().unwrap(), &event["payload"]);
        match kind {
            "tool_call" => format!("{}?", payload["tool"].as_str().unwrap()),
            "tool_result" => format!("{}!", payload["tool"].as_str().unwrap()),
            _ => payload["name"].as_str().or(payload["code"].as_str()).unwrap_or(kind).to_owned(),
        }
    };
    events.iter().map(name).collect()
}

pub fn history(pool: &mut Pool, proposal: &Value) -> String {
    outline(&pool.items("trace", json!({"proposal_id": proposal["id"]}))).join(" ")
}

#[test]
fn verified_work_is_released_in_every_form() {
    both_ways(|pool| {
        Setup::default().policy(policy()).apply(pool);
        let canonical = trace("import -", example("typed.jsonl")).success();
        for evidence in [
            json!(records(&example("native.jsonl"))),
            json!(records(&example("typed.jsonl"))),
            parse(&example("nemo.json")),
            json!(example("native.jsonl")),
            json!(records(&canonical)),
        ] {
            let events = pool.send("bid", bid(AGENT, evidence));
            let payload = &events["ProposalCreated"]["payload"];
            assert_eq!(
                [&payload["by"], &payload["evidence"]["recomputed"]["status"]],
                [AGENT, "verified"]
            );
            assert_eq!(events["ProposalReleased"]["authority"]["envelope_id"], "env-bid-001");
        }
        let (inputs, events) = (Schemas::of("inputs"), Schemas::of("events"));
        pool.accepted.iter().for_each(|(kind, body)| inputs.check(kind, body));
        pool.events().0.iter().for_each(|it| events.check(it["type"].as_str().unwrap(), it));
    });
}

#[test]
fn a_claim_that_is_not_borne_out_goes_to_a_person_before_the_gates_reasons() {
    let mut setup = Setup::default().policy(policy());
    setup.bid_envelope["bounds"] = json!({"max_total_mw": "19"});
    let mut pool = setup.start();
    let events = pool.send("bid", bid(AGENT, example("native-stale.jsonl")));
    assert_eq!(events.objections(), ["evidence_differs", "evidence_falls_short", "max_total_mw"]);
    let reasons = &pool.column("inbox", "reasons")[0];
    assert_eq!(
        [&reasons[0], &reasons[1]],
        [
            r#"The evidence does not bear out its claim: status is "blocked", not "verified"; can_complete is false, not true."#,
            "The evidence shows a run that is blocked. No verifier began after the last write had ended.",
        ]
    );
    let proposal = &events["ProposalCreated"];
    assert_eq!(
        pool.refuse("decision", decision(&proposal["id"], "approve", AGENT)),
        "approver_not_human"
    );
    assert!(
        pool.send("decision", decision(&proposal["id"], "approve", LEAD)).has("ProposalReleased")
    );
    assert_eq!(
        history(&mut pool, proposal),
        "run_start price-forecast? price-forecast! evidence-audit? evidence-audit! own-bid? own-bid! \
         ProposalCreated ProposalSuspended vote ProposalReleased run_end"
    );
}

#[test]
fn only_an_agent_needs_evidence_and_whoever_brings_it_is_held_to_it() {
    let good = records(&example("native.jsonl"));
    let (endless, claimless) = (json!(good[..6]), json!([good[0], good[6]]));
    for (policy, by, evidence, objections) in [
        (policy(), AGENT, json!(null), &["evidence_missing"][..]),
        (json!({"evidence": {}}), AGENT, json!(null), &["evidence_missing"]),
        (policy(), AGENT, endless, &["evidence_incomplete"]),
        (policy(), AGENT, claimless.clone(), &["evidence_falls_short"]),
        (policy(), LEAD, claimless.clone(), &["evidence_falls_short"]),
        (policy(), LEAD, json!(null), &[]),
        (json!({}), AGENT, json!(null), &[]),
        (json!({}), AGENT, claimless, &[]),
        // With no verifier in the policy, nothing can prove a claim of `verified`.
        (json!({}), AGENT, json!(good), &["evidence_differs"]),
    ] {
        let events = Setup::default().policy(policy).start().send("bid", bid(by, evidence));
        assert_eq!(events.has("ProposalReleased"), objections.is_empty(), "{objections:?}");
        assert!(
            objections.is_empty() || events.objections() == objections,
            "{:?}",
            events.objections()
        );
    }
    let mut pool = Setup::default().policy(policy()).start();
    assert!(pool.send("bid_request", json!({"market_date": DAY})).has("ProposalReleased"));
}

#[test]
fn evidence_that_cannot_be_read_rejects_its_bid() {
    let mut pool = Setup::default().start();
    let error = pool.offer("bid", bid(AGENT, json!([{"sse": "data: {"}]))).error().clone();
    assert_eq!(error["code"], "invalid_value");
    assert!(error["message"].as_str().unwrap().starts_with("evidence cannot be read: record 1: "));
    assert_eq!(pool.refuse("bid", bid(AGENT, 7)), "invalid_value");
    assert_eq!(pool.refuse("bid", bid(AGENT, " ".repeat(4 << 20) + "{}")), "too_large");
    // Each of these becomes a call and a gap, of more than 200 bytes together.
    let calls = "data:{\"type\":\"tool_start\",\"tool\":\"\"}\n\n".repeat(20_000);
    assert_eq!(pool.refuse("bid", bid(AGENT, json!({"sse": calls}))), "too_large");
    assert!(pool.view("proposals").is_empty());

    for (evidence, code) in [
        (json!({"verifier_command": ["x"]}), "unknown_field"),
        (json!({"verifier_commands": [" "]}), "invalid_value"),
        (json!({"required_artifacts": vec!["a"; 33]}), "too_large"),
    ] {
        let settings = Setup::default().policy(json!({"evidence": evidence})).pool;
        assert_eq!(pool.refuse("pool", with(settings, json!({"revision": 2}))), code);
    }
}

#[test]
fn every_proposal_has_a_history_of_its_own() {
    let mut pool = Setup::default().policy(json!({"widen_after_compliant_days": 1})).start();
    whole_day(&mut pool, DAY, 10);
    let proposals = pool.view("proposals");
    assert_eq!(column(&proposals, "type"), ["DISPATCH_PLAN", "ENVELOPE_CHANGE", "ENVELOPE_CHANGE"]);
    pool.send("decision", decision(&proposals[1]["id"], "reject", LEAD));
    assert_eq!(
        proposals.iter().map(|it| history(&mut pool, it)).collect::<Vec<_>>(),
        [
            "run_start potential-assessment? potential-assessment! dispatch-optimization? dispatch-optimization! \
             ProposalCreated ProposalReleased dispatch? dispatch! ProposalConfirmed ExecutionRecorded run_end",
            "run_start ProposalCreated ProposalSuspended vote ProposalRejected run_end",
            "run_start ProposalCreated ProposalSuspended trace_end_unavailable",
        ]
    );
}

#[test]
fn the_examples_import_to_traces_that_fit_the_schema_and_read_back_unchanged() {
    let schema = parse(&fs::read_to_string(checkout().join("schemas/trace.json")).unwrap());
    let schema = jsonschema::validator_for(&schema).unwrap();
    let exported = trace("export my-pool plan-2026-03-15-7 --from examples/first-day.jsonl", "");
    let imported = ["native.jsonl", "typed.jsonl", "nemo.json"].map(|name| {
        trace(&format!("import examples/traces/{name} --run-id r --runtime-revision v9"), "")
    });
    for text in imported.map(Finished::success) {
        let start = &records(&text)[0];
        assert_eq!([&start["run_id"], &start["payload"]["runtime_revision"]], ["r", "v9"]);
        assert!(records(&text).iter().all(|line| schema.is_valid(line)));
    }
    let exported = exported.success();
    assert!(records(&exported).iter().all(|line| schema.is_valid(line)));
    let utf16: Vec<u8> = format!("\u{feff}{}", exported.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(trace("import -", utf16).success(), exported);

    let refused = trace("import -", exported.replace(r#""sequence":3,"#, r#""sequence":4,"#));
    assert_eq!((refused.code, refused.stdout.as_str()), (Some(1), ""));
    assert!(refused.stderr.contains("record 3: its sequence is 4"), "{}", refused.stderr);
}

#[test]
fn the_audit_fails_where_a_bid_would_go_to_a_person() {
    let audit = |name, flags| trace(&format!("audit examples/traces/{name} {REQUIRED}{flags}"), "");
    for name in ["native.jsonl", "typed.jsonl", "nemo.json"] {
        assert_eq!(parse(&audit(name, " --json").success())["recomputed"]["status"], "verified");
    }
    assert_eq!(audit("native.jsonl", " --exhausted true").code, Some(1));
    let stale = audit("native-stale.jsonl", "");
    assert_eq!(stale.code, Some(1));
    let page = fs::read_to_string(checkout().join("docs/traces.md")).unwrap();
    assert!(page.contains(&stale.stdout), "{}", stale.stdout);
}

#[test]
fn an_operator_sees_the_audit_and_exports_both_traces_from_a_server() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "1"]);
    let run =
        |arguments: String, input: &str| finish(server.vppflow().args(arguments.split(' ')), input);
    let stale = example("native-stale.jsonl");
    let inputs = Setup::default().policy(policy()).inputs().into_iter();
    let sent = inputs.chain([("bid", with(bid(AGENT, records(&stale)), json!({"id": "b"})))]);
    sent.for_each(|(kind, body)| {
        drop(run(format!("send {POOL} {kind} -"), &body.to_string()).success())
    });
    let inbox = parse(&run(format!("show {POOL} inbox --json"), "").success());
    let id = inbox["items"][0]["proposal_id"].as_str().unwrap();

    let shown = run(format!("approve {POOL} {id} --by {LEAD}"), "").success();
    for words in [
        "by resource-agent",
        "The claim differs in status, can_complete.",
        "It waits because: The evidence",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
    let evidence = run(format!("trace export {POOL} {id} --evidence"), "").success();
    assert_eq!(evidence, trace("import -", &stale).success());
    let audit = run(format!("trace audit - --pool {POOL} --json"), &evidence);
    assert_eq!(parse(&audit.stdout)["reasons"], inbox["items"][0]["reasons"]);

    let lines = run(format!("inputs {POOL}"), "").success();
    let offline = trace(&format!("export {POOL} {id} --from -"), lines).success();
    assert_eq!(run(format!("trace export {POOL} {id}"), "").success(), offline);
    assert!(run(format!("trace export {POOL} none"), "").stderr.contains("no such proposal"));
}
