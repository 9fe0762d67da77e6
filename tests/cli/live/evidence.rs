//! Evidence and histories, where an agent is known by its key and units answer for themselves.

use super::*;
use crate::traces::{bid, example, history, policy, records};

#[test]
fn an_agent_cannot_bid_as_a_human_or_change_what_it_signed() {
    let mut pool = start(setup(policy()));
    assert_eq!(pool.refuse_as(AGENT, "bid", bid(LEAD, json!(null))), "signature_invalid");
    assert_eq!(
        pool.send_as(AGENT, "bid", bid(AGENT, json!(null))).objections(),
        ["evidence_missing"]
    );

    let signed = pool.signed(AGENT, "bid", bid(AGENT, example("native-stale.jsonl")));
    let swapped = with(signed, json!({"evidence": example("native.jsonl")}));
    assert_eq!(pool.refuse("bid", swapped), "signature_invalid");
    // Its `elapsed_s` are fractions, which only a text can carry under a signature.
    assert_eq!(
        pool.refuse_as(AGENT, "bid", bid(AGENT, records(&example("native.jsonl")))),
        "signature_invalid"
    );
    assert!(
        pool.send_as(AGENT, "bid", bid(AGENT, example("native.jsonl"))).has("ProposalReleased")
    );
}

#[test]
fn a_command_without_a_receipt_is_a_gap_in_its_plans_history() {
    let mut pool = start(setup(json!({})));
    let plan = pool.trade();
    pool.send(
        "receipt",
        json!({"proposal_digest": plan["digest"], "unit_id": "u1", "accepted": true}),
    );
    let released = "ProposalReleased dispatch? dispatch? dispatch!";
    let waiting = history(&mut pool, &plan);
    assert!(
        waiting.ends_with(&format!("{released} tool_result_unavailable trace_end_unavailable")),
        "{waiting}"
    );
    pool.tick(&eve("16:02"));
    let over = history(&mut pool, &plan);
    assert!(
        over.ends_with(&format!("{released} ProposalConfirmed tool_result_unavailable run_end")),
        "{over}"
    );
}
