//! What a scenario cannot say of the founding cases, checked on the files that their runs leave.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use vppflow_test_support::checkout;

use crate::fixtures::Setup;
use crate::pool::{POOL, parse};
use crate::scenario::Site;

/// The lines of that file of a case's workspace.
fn lines_of(case: &str, file: &str) -> Vec<String> {
    let (site, cases) = (Site::new(), checkout().join("tests/scenarios/founding.yaml"));
    site.run(&[cases.to_str().unwrap(), "--only", case]).success();
    site.read(file).lines().map(str::to_owned).collect()
}

/// The very bytes at a path in JSON.
fn bytes_at<'a>(json: &'a str, path: &[&str]) -> &'a str {
    path.iter().fold(json, |json, step| match step.parse::<usize>() {
        Ok(at) => serde_json::from_str::<Vec<&RawValue>>(json).unwrap()[at].get(),
        Err(_) => serde_json::from_str::<BTreeMap<String, &RawValue>>(json).unwrap()[*step].get(),
    })
}

#[test]
fn a_plans_lineage_has_its_allocations_byte_for_byte() {
    let outputs = lines_of("An award inside the envelope is dispatched", "outputs.jsonl");
    let created = outputs.iter().rfind(|line| parse(line)["type"] == "ProposalCreated");
    assert_eq!(
        bytes_at(outputs.last().unwrap(), &["items", "1", "outputs", "allocations"]),
        bytes_at(created.unwrap(), &["data", "payload", "allocations"]),
    );
}

#[test]
fn every_figure_on_a_card_leads_to_that_value_in_an_event() {
    let outputs = lines_of("Cards lead to the events behind them", "outputs.jsonl");
    let (events, replies): (Vec<_>, Vec<_>) =
        outputs.iter().map(|line| parse(line)).partition(|it| it["type"].is_string());
    assert_eq!(replies.len(), 3);
    for card in replies.iter().flat_map(|reply| reply["items"].as_array().unwrap()) {
        assert_ne!(card["metrics"], json!([]));
        for metric in card["metrics"].as_array().unwrap() {
            let event = &events[metric["ref"]["seq"].as_u64().unwrap() as usize - 1];
            let path =
                format!("/data/{}", metric["ref"]["path"].as_str().unwrap().replace('.', "/"));
            assert_eq!(event.pointer(&path), Some(&metric["value"]), "{metric}");
        }
    }
}

#[test]
fn the_cases_start_from_the_reference_set_up() {
    let Some(path) = vppflow_test_support::shared("examples/hubei-setup.jsonl") else { return };
    let mut asked: Vec<_> = std::fs::read_to_string(path).unwrap().lines().map(parse).collect();
    let in_rust = Setup::default()
        .inputs()
        .map(|(kind, body)| json!({"pool": POOL, "kind": kind, "body": body}));
    assert_eq!(asked, in_rust);

    // The scenarios spell out that the policy has only defaults.
    asked[0]["body"]["policy"] = json!({});
    let sent = lines_of("An award inside the envelope is dispatched", "inputs.jsonl");
    assert_eq!(asked, sent[..6].iter().map(|line| parse(line)).collect::<Vec<Value>>());
}
