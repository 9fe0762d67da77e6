//! Bad input gets a code, a path and a remedy. It changes nothing, and stops nothing.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Pool, both_ways, column};
use crate::schemas::every_kind;

/// An award with the value at a JSON pointer replaced by that text.
fn award_with(pointer: &str, text: &str) -> String {
    let mut body = with(award(DAY, "3"), json!({"id": "a", "received_at": null}));
    *body.pointer_mut(pointer).unwrap() = json!("HERE");
    body.to_string().replace("\"HERE\"", text)
}

fn envelope_with(bounds: Value) -> String {
    with(Setup::default().plan_envelope, json!({"revision": 2, "bounds": bounds})).to_string()
}

/// Kind, body, code and path.
fn faults() -> Vec<(&'static str, String, &'static str, Option<&'static str>)> {
    let value = "/awarded_mwh/values/7";
    let at_value = Some("awarded_mwh.values[7]");
    let misspelt = award_with("/id", "\"a\"").replace("clearing_price", "clearing_prize");
    vec![
        ("award", "not json".into(), "invalid_json", None),
        ("award", String::new(), "invalid_json", None),
        ("award", "[1]".into(), "invalid_json", None),
        ("award", r#"{"id": "a", "id": "b"}"#.into(), "invalid_json", None),
        ("award", award_with(value, "NaN"), "invalid_json", None),
        ("award", award_with(value, &("[".repeat(100_000) + &"]".repeat(100_000))), "too_deep", None),
        ("award", "{}".into(), "missing_field", Some("id")),
        ("award", award_with("/id", "7"), "invalid_value", Some("id")),
        ("award", award_with("/received_at", "\"noon\""), "invalid_value", Some("received_at")),
        ("award", misspelt, "missing_field", Some("clearing_price_yuan_per_mwh")),
        ("award", award_with(value, "\"NaN\""), "invalid_value", at_value),
        ("award", award_with(value, "null"), "invalid_value", at_value),
        ("award", award_with(value, "\"1,5\""), "invalid_value", at_value),
        ("award", award_with(value, "1e999"), "out_of_range", at_value),
        ("award", award_with(value, "1000000001"), "out_of_range", at_value),
        ("award", award_with("/awarded_mwh/values", &json!(vec![3; 95]).to_string()), "series_length", Some("awarded_mwh.values")),
        ("award", award_with("/awarded_mwh/interval_minutes", "60"), "series_interval", Some("awarded_mwh.interval_minutes")),
        ("award", award_with("/clearing_price_yuan_per_mwh/date", "\"2026-03-16\""), "series_date", Some("clearing_price_yuan_per_mwh.date")),
        ("award", award_with("/market_date", "\"2026-02-30\""), "invalid_value", Some("market_date")),
        ("awrad", award_with("/id", "\"a\""), "unknown_kind", None),
        ("envelope", envelope_with(json!({"max_total_mv": "5"})), "unknown_field", Some("bounds.max_total_mv")),
        ("envelope", envelope_with(json!({"max_total_mw": null})), "invalid_value", Some("bounds.max_total_mw")),
        ("envelope", envelope_with(json!(["5"])), "invalid_value", Some("bounds")),
        ("resources", json!({"id": "r", "resources": [generator("g", "a.b", 1, 1)]}).to_string(), "invalid_value", Some("resources[0].unit_id")),
        ("resources", json!({"id": "r", "resources": [generator("g", "u", 1, 1), generator("h", "u", -1, 1)]}).to_string(), "out_of_range", Some("resources[1].max_mw")),
        ("resources", json!({"id": "r", "retire": ["ghost"]}).to_string(), "unknown_resource", Some("retire[0]")),
        ("contract", with(contract(DAY, "2", "400"), json!({"id": "contract-2026-03-15"})).to_string(), "id_conflict", Some("id")),
        ("pool", with(Setup::default().pool, json!({"revision": 2, "market": "de-lu"})).to_string(), "immutable_field", Some("market.time_zone")),
    ]
}

#[test]
fn each_fault_is_named_and_changes_nothing() {
    both_ways(|pool| {
        Setup::default().apply(pool);
        let state = |pool: &mut Pool| {
            ["ledger", "resources", "envelopes", "proposals"].map(|view| pool.view(view))
        };
        let before = state(pool);
        for (kind, body, code, path) in faults() {
            let events = pool.send_raw(kind, &body);
            let error = events.error();
            assert_eq!(error["code"], code, "{error}");
            let paths: Vec<_> =
                error["field_errors"].as_object().unwrap().keys().map(String::as_str).collect();
            assert_eq!(paths, Vec::from_iter(path), "{error}");
            assert_eq!(events.types(), ["Alert", "InputHandled"]);
        }
        assert_eq!(state(pool), before);
        let codes: Vec<_> = faults().into_iter().map(|(_, _, code, _)| code).collect();
        assert_eq!(column(&pool.column("rejected", "error"), "code"), codes);
        // The id is still free, and the alert on it resolves.
        let events = pool.send("award", with(award(DAY, "3"), json!({"id": "a"})));
        assert_eq!(
            column(&events.all("Alert"), "key"),
            ["award/a", "award/-"].map(|it| format!("pool-hubei-01/input_rejected/{it}"))
        );
    });
}

#[test]
fn a_pool_that_does_not_exist_still_answers() {
    both_ways(|pool| {
        assert_eq!(pool.ask("rejected", json!({}))["error"]["code"], "unknown_pool");
        assert_eq!(pool.refuse("award", award(DAY, "3")), "unknown_pool");
        assert_eq!(
            pool.refuse("pool", with(Setup::default().pool, json!({"mode": "REAL"}))),
            "invalid_value"
        );
        let unreadable = pool.send_raw("award", "?");
        assert_eq!(
            (&unreadable.0[1]["cause"], &unreadable.result()["id"]),
            (&json!("award/-"), &Value::Null)
        );
        assert_eq!(pool.column("rejected", "seq"), [2, 4, 6]);
    });
}

#[test]
fn the_same_content_is_a_duplicate_however_it_is_spelt() {
    let mut pool = Setup::default().start();
    let resource = r#""id": "g", "unit_id": "u", "kind": "PV", "cost_per_mwh": 0"#;
    pool.send_raw(
        "resources",
        &format!(r#"{{"id": "r", "resources": [{{{resource}, "max_mw": 1.50}}]}}"#),
    );
    let again = format!(
        "\u{feff}{{\"resources\":[{{\"max_mw\":15e-1,{resource}}}],\r\n\"received_at\":\"{}\",\"id\":\"r\"}}",
        at("01:00")
    );
    let events = pool.send_raw("resources", &again);
    assert_eq!(
        (events.types(), &events.result()["outcome"]),
        (vec!["InputHandled"], &json!("DUPLICATE"))
    );
}

#[test]
fn what_machines_add_is_ignored_and_said_to_be() {
    let mut pool = Setup::default().start();
    let body = json!({"market_date": DAY, "metered_mw": flat(DAY, "0"), "actual_price": 1});
    assert_eq!(pool.send("metering", body).result()["ignored_fields"], json!(["actual_price"]));
}

#[test]
fn a_misspelt_field_of_a_machine_is_refused_and_not_ignored() {
    let mut pool = Setup::default().start();
    let metering = json!({"market_date": DAY, "metered_mw": flat(DAY, "0")});
    let outage = json!({"from": at("10:00"), "resources": [{"id": "res-storage-01", "max_mw": 0}]});
    for (kind, body, slip) in [
        ("availability", &outage, json!({"untill": at("11:00")})),
        ("availability", &outage, json!({"Until": at("11:00")})),
        ("metering", &metering, json!({"moreParts": true})),
    ] {
        assert_eq!(pool.refuse(kind, with(body.clone(), slip)), "unknown_field");
    }
}

#[test]
fn a_refusal_stays_small_whatever_was_sent() {
    let mut pool = Setup::default().start();
    let long = "长".repeat(100_000);
    for body in [
        json!({"id": long}),
        json!({"market_date": long}),
        json!({"market_date": DAY, long.clone(): 1}),
    ] {
        assert!(pool.offer("bid_request", body).result().to_string().len() < 8_000);
    }
    assert_eq!(pool.refuse("tick", json!({"padding": long.repeat(30)})), "too_large");
}

/// The JSON pointer of every value that is not a list or an object, of each list's first entry.
fn leaves(value: &Value, pointer: String) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, it)| leaves(it, format!("{pointer}/{name}"))).collect()
        }
        Value::Array(items) => {
            items.iter().take(1).flat_map(|it| leaves(it, format!("{pointer}/0"))).collect()
        }
        _ => vec![pointer],
    }
}

#[test]
fn no_value_in_any_field_of_any_kind_gets_past_the_checks_or_causes_a_fault() {
    let inputs = every_kind().accepted;
    let hostile = [
        json!("1e10"),
        json!("-1e9"),
        json!("1e9"),
        json!("1e-28"),
        json!(0),
        json!(null),
        json!({}),
        json!("2998-12-31T23:00:00Z"),
    ];
    let mut lines = String::new();
    let mut beyond_range = Vec::new();
    for (at, (kind, body)) in
        inputs.iter().enumerate().filter(|(_, (_, body))| !body.to_string().contains("digest"))
    {
        for pointer in leaves(body, String::new()) {
            let is_quantity = body
                .pointer(&pointer)
                .unwrap()
                .as_str()
                .is_some_and(|it| it.parse::<f64>().is_ok());
            for value in &hostile {
                // Each try has a pool of its own, which then trades a day.
                let name = format!("p{}", lines.len());
                let mut changed = body.clone();
                *changed.pointer_mut(&pointer).unwrap() = value.clone();
                let earlier = inputs[..at]
                    .iter()
                    .filter(|(kind, _)| ["pool", "resources", "envelope"].contains(&kind.as_str()));
                let day = [
                    ("award", award(DAY, "1")),
                    ("bid_request", json!({"market_date": "2026-03-16"})),
                    ("metering", metering(DAY, "1")),
                ];
                let day =
                    day.map(|(kind, body)| (kind.to_owned(), with(body, json!({"id": "after"}))));
                for (kind, body) in earlier.chain([&(kind.clone(), changed)]).chain(&day) {
                    lines += &json!({"pool": name, "kind": kind, "body": body})
                        .to_string()
                        .replace("pool-hubei-01", &name);
                    lines.push('\n');
                }
                if is_quantity && value == "1e10" {
                    beyond_range.push((name, kind, pointer.clone()));
                }
            }
        }
    }
    let printed = vppflow_test_support::run_lines(&lines);
    let refusals: Vec<_> =
        printed.iter().filter(|line| line.contains(r#""outcome":"REJECTED""#)).collect();
    assert_eq!(refusals.iter().find(|line| line.contains("internal_error")), None);
    assert!(beyond_range.len() > 30);
    for (name, kind, pointer) in beyond_range {
        let source = format!(r#""source":"/vppflow/{name}""#);
        // One bad sensor must not hide the rest, so its figure is dropped and not its input.
        let marks = match kind.as_str() {
            "telemetry" => [r#""code":"reading_dropped""#, "Check the sensor", &source],
            _ => [r#""outcome":"REJECTED""#, "out_of_range", &source],
        };
        let says_so = |line: &String| marks.iter().all(|mark| line.contains(mark));
        assert!(printed.iter().any(says_so), "{kind} {pointer}");
    }
}

#[test]
fn the_first_and_last_dates_leave_a_journal_that_a_new_worker_can_read() {
    let Some(server) = vppflow_test_support::Server::start() else { return };
    let mut pool = Setup::default().start();
    for date in ["1970-01-01", "2999-01-01"] {
        assert_eq!(pool.refuse("award", award(date, "3")), "invalid_value");
    }
    // Its permit begins in 1970, and the tenure after the last day ends in 2999.
    pool.send("award", award("1971-01-01", "3"));
    pool.send("bid_request", json!({"market_date": "1971-01-01"}));
    pool.send("award", award("2998-12-31", "10"));
    pool.send("metering", metering("2998-12-31", "1"));
    for owner in ["North", "South"] {
        let resource = with(generator("g", "u", 1, 1), json!({"owner": owner}));
        pool.send("resources", json!({"resources": [resource]}));
    }

    let (worker, token) = (server.worker("first", &[]), crate::pool::POOL.parse().unwrap());
    let patience = vppflow_test_support::PATIENCE;
    for (kind, body) in pool.inputs.clone() {
        server.runtime.block_on(server.client.send(&token, &kind, body.into(), patience)).unwrap();
    }
    worker.stop();
    let _newcomer = server.worker("newcomer", &[]);
    let status = server.runtime.block_on(server.client.query(&token, "status", vec![], patience));
    assert_eq!(crate::pool::parse(&status.unwrap()), pool.ask("status", json!({})));
}
