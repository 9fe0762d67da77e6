//! Queries, and the form of events.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{POOL, column};
use crate::schemas::every_kind;

#[test]
fn events_are_cloud_events_numbered_with_no_gap() {
    let mut pool = Setup::default().start();
    let timed = pool.send("tick", json!({"id": "t", "received_at": at("08:00")}));
    let expected = json!({
        "specversion": "1.0", "id": "pool-hubei-01-10", "source": "/vppflow/pool-hubei-01", "type": "InputHandled",
        "time": "2026-03-15T00:00:00Z", "seq": 10, "cause": "tick/t", "data": {"kind": "tick", "id": "t", "outcome": "ACCEPTED"},
    });
    assert_eq!(timed.0, [expected]);
    let events = pool.events().0;
    assert_eq!(column(&events, "seq"), Vec::from_iter(1..=10));
    assert!(events[0].get("time").is_none());
    assert_eq!(pool.view("events"), events);
}

#[test]
fn pages_of_any_size_give_the_whole_view() {
    let mut pool = every_kind();
    for view in [
        "ledger",
        "inbox",
        "proposals",
        "envelopes",
        "resources",
        "reviews",
        "memory",
        "receipts",
        "alerts",
        "rejected",
        "events",
    ] {
        let whole = pool.view(view);
        assert!(!whole.is_empty(), "{view}");
        for limit in [1, 3] {
            let (mut paged, mut after) = (Vec::new(), Value::Null);
            while paged.is_empty() || !after.is_null() {
                let page = pool.ask(view, json!({"limit": limit, "after": after}));
                let items = page["items"].as_array().unwrap();
                assert!((1..=limit).contains(&items.len()), "{view}");
                paged.extend(items.clone());
                after = page["next"].clone();
            }
            assert_eq!(paged, whole, "{view}");
        }
    }
}

#[test]
fn a_bad_query_says_what_is_wrong() {
    let mut pool = Setup::default().start();
    for (view, body, code) in [
        ("legder", json!({}), "unknown_view"),
        ("ledger", json!({"limit": 0}), "out_of_range"),
        ("ledger", json!({"limt": 1}), "unknown_field"),
        ("ledger", json!({"after": "somewhere"}), "invalid_value"),
        ("lineage", json!({}), "missing_field"),
        ("lineage", json!({"proposal_id": "none"}), "unknown_proposal"),
        ("cards", json!({"audience": "BOARD"}), "invalid_value"),
    ] {
        assert_eq!(pool.ask(view, body)["error"]["code"], code, "{view}");
    }
}

#[test]
fn each_pool_has_a_chain_of_its_own() {
    let chain = |inputs: &[(&str, &str)]| {
        let line = |(pool, body): &(&str, &str)| {
            format!("{}\n", json!({"pool": pool, "kind": "tick", "raw": body}))
        };
        let pool = json!({"pool": POOL, "kind": "pool", "body": Setup::default().pool});
        let lines = format!(
            "{pool}\n{}{}",
            inputs.iter().map(line).collect::<String>(),
            json!({"pool": POOL, "query": "status"})
        );
        crate::pool::parse(&vppflow_test_support::run_lines(&lines).pop().unwrap())["items"][0]["chain"].clone()
    };
    let (one, two) = ((POOL, r#"{"id":"1"}"#), (POOL, r#"{"id":"2"}"#));
    assert_eq!(chain(&[one, ("other", "{}"), two]), chain(&[one, two]));
    assert_ne!(chain(&[(POOL, r#"{"id": "1"}"#), two]), chain(&[one, two]));
}

#[test]
fn a_briefing_is_bounded_and_keeps_a_place_for_a_small_unit_that_was_cut() {
    let named = |at: i32, mw, cost| generator(&format!("g{at:02}"), &format!("u{at:02}"), mw, cost);
    let fleet = (0..25).map(|at| named(at, 2, 100)).chain([named(25, 1, 50)]);
    let fleet = fleet.chain((26..51).map(|at| named(at, 2, 200)));
    let mut pool = Setup { resources: json!(Vec::from_iter(fleet)), ..Setup::default() }.start();
    pool.send("award", award(DAY, "5.25"));
    // Ten units of 2 MW give way to ten that have become cheaper, and the one of 1 MW is retired.
    let cheaper = Vec::from_iter((26..36).map(|at| named(at, 2, 10)).chain([named(36, 1, 20)]));
    pool.send("resources", json!({"resources": cheaper, "retire": ["g25"]}));
    let plan = pool.view("proposals").pop().unwrap();
    let briefing = &pool.ask("briefings", json!({"proposal_id": plan["id"]}))["items"][0];

    let causes = briefing["causes"].as_array().unwrap();
    assert_eq!(causes[5..], [json!({"code": "more_causes", "figures": {"count": "7"}})]);
    let changes = briefing["changes"].as_array().unwrap();
    assert!(briefing["changed_units"].as_u64().unwrap() >= 22 && changes.len() == 20);
    assert_eq!([&changes[19]["unit_id"], &changes[19]["largest_mw"]], ["u25", "-1.000"]);
    assert_eq!(changes[0]["largest_mw"].as_str().unwrap().trim_start_matches('-'), "2.000");
}
