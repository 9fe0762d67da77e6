//! How a run ends, and what it leaves.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

const FINALLY: &str = "finally: [{query: inbox, expect: {count: 9}}, {query: ledger}]";

#[test]
fn a_failure_ends_the_scenario_and_every_finally_step_runs() {
    let site = Site::with(&format!(
        "steps: [{{do: set up, expect: {{Alert: 1, ProposalCreated: none}}}}, {{do: award}}]\n{FINALLY}"
    ));
    assert_eq!(site.run(&["s.yaml"]).code, Some(1));
    assert_eq!(
        site.timeline(),
        [
            "passed set up > send pool",
            "failed set up > send resources",
            "failed query inbox",
            "passed query ledger"
        ]
    );
    // Each of the four has its result checked, and two have three expectations between them.
    let counts = json!({
        "steps": 5, "passed": 2, "failed": 2, "skipped": 0, "assertions": 7, "failed_assertions": 2, "errors": 0,
    });
    assert_eq!((&site.log()["status"], &site.log()["counts"]), (&json!("failed"), &counts));
}

#[test]
fn a_skip_ends_the_scenario_and_says_why() {
    let site =
        Site::with("steps: [{do: set up}, {kill: bid}, {do: award}]\nfinally: [{query: ledger}]");
    assert_says(&site.run(&["s.yaml"]).success(), "In process there are no workers");
    assert_eq!(site.timeline()[2..], ["skipped kill bid", "passed query ledger"]);
    assert_eq!(site.log()["status"], "skipped");
    assert_eq!(site.run(&["s.yaml", "--fail-on-skip"]).code, Some(1));
}

#[test]
fn after_the_deadline_only_finally_runs() {
    let site = Site::with("deadline: 0s\nsteps: [{do: award}]\nfinally: [{do: set up}]");
    let finished = site.run(&["s.yaml"]);
    assert_says(&finished.stdout, "The deadline passed before step 1, award > send award");
    assert_eq!(site.timeline(), ["passed set up > send pool", "passed set up > send resources"]);
    assert_eq!((finished.code, &site.log()["counts"]["errors"]), (Some(1), &json!(1)));
}

#[test]
fn fixtures_are_copied_read_as_for_send_and_listed_with_their_digests() {
    let site = Site::with(
        "steps:
  - do: set up
    with: {market: {interval_minutes: 60}}
  - send: award
    file: $dir/award.csv
    table: {quantity_unit: kWh}
    body: {id: $dir}
    expect: {ProposalCreated.payload.allocations.0.mw: {all_day: $mw}, InputHandled.id: $dir}
    each: [{dir: a, mw: 1.5}, {dir: b, mw: 2.5}]",
    );
    for (dir, kwh) in [("a", 1500), ("b", 2500)] {
        let rows: String =
            (0..24).map(|hour| format!("2026-03-15 {hour:02}:00,{kwh},400\n")).collect();
        site.write(&format!("{dir}/award.csv"), format!("time,awarded,price\n{rows}"));
    }
    site.run(&["s.yaml"]).success();
    let log = site.log();
    let fixtures = log["fixtures"].as_array().unwrap();
    assert_eq!(
        crate::pool::column(fixtures, "source"),
        ["s.yaml", "plant.yaml", "a/award.csv", "b/award.csv"]
    );
    for fixture in fixtures {
        let source = fs::read_to_string(site.path(fixture["source"].as_str().unwrap())).unwrap();
        assert_eq!(site.read(fixture["copy"].as_str().unwrap()), source);
        let digest: String =
            Sha256::digest(&source).iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!((&fixture["sha256"], &fixture["bytes"]), (&json!(digest), &json!(source.len())));
    }
    assert_eq!(log["artifacts"], json!(["inputs.jsonl", "outputs.jsonl", "timeline.jsonl"]));
}

#[test]
fn each_run_has_a_workspace_and_none_is_taken_for_a_scenario() {
    let site = Site::with("steps: [{do: set up}]");
    let [first, second] = [(); 2].map(|()| parse(&site.run(&[".", "--json"]).success()));
    assert_ne!(first["workspace"], second["workspace"]);
    assert_eq!(second["timeline"][1]["name"], "set up > send resources");
}

#[test]
fn a_live_pools_log_replays_and_holds_no_secret() {
    let site = Site::with(
        "start: 2026-03-14 07:00\nsteps: [{do: set up, with: {mode: LIVE}}, {advance: 1d}, {query: alerts}]",
    );
    site.run(&["s.yaml"]).success();
    let inputs = site.read("inputs.jsonl");
    assert_says(&inputs, r#""signature":{"by":"lead""#);
    assert!(!vppflow_domain::signature::holds_a_seed(&inputs));
    assert_eq!(finish(vppflow().args(["run", "-"]), inputs).success(), site.read("outputs.jsonl"));
}

#[test]
fn junit_tells_failures_from_errors_and_skips_and_keeps_text_as_text() {
    let site = Site::new();
    let case = |name: &str, step: &str| {
        format!("---\nscenario: {name}\nsteps: [{{do: set up}}, {step}]\n")
    };
    let cases = [
        case(r#""<a> & \"b\" \e[2J""#, "{send: tick}"),
        case("wrong", "{send: tick, expect: {Alert: 1}}"),
        case("broken", "{advance: 1h}"),
        case("elsewhere", "{kill: all}"),
    ];
    site.write("s.yaml", format!("use: plant.yaml\n{}", cases.concat()));
    let finished = site.run(&["s.yaml", "--junit", "junit.xml"]);
    assert_says(&finished.stdout, r#"passed   <a> & "b" \u{1b}[2J"#);
    assert_says(&finished.stdout, "1 passed, 2 failed and 1 skipped, in process.");
    let junit = fs::read_to_string(site.path("junit.xml")).unwrap();
    for part in [
        r#"<testsuite name="s.yaml" tests="4" failures="1" errors="1" skipped="1" "#,
        "<testcase name=\"&#60;a&#62; &#38; &#34;b&#34; \u{fffd}[2J\" ",
        "      expected  1\n      actual    0, among [InputHandled]</failure>",
        "The clock has no time to count on from. Give the scenario a `start`, such as 2026-03-14 07:00.</error>",
        "Run it with --server.</skipped>",
    ] {
        assert_says(&junit, part);
    }
}
