//! `schemas/` is what the types generate, and real messages fit it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use jsonschema::Validator;
use serde_json::{Value, json};
use vppflow_test_support::checkout;

use crate::fixtures::*;
use crate::live::every_live_kind;
use crate::pool::{Events, Pool, parse};

/// The committed schemas of one directory, by name.
pub struct Schemas(BTreeMap<String, Validator>);

impl Schemas {
    pub fn of(directory: &str) -> Self {
        let files = fs::read_dir(checkout().join("schemas").join(directory)).unwrap();
        let compile = |path: std::path::PathBuf| {
            let schema = parse(&fs::read_to_string(&path).unwrap());
            let validator =
                jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
            (path.file_stem().unwrap().to_str().unwrap().to_owned(), validator)
        };
        Self(files.map(|file| compile(file.unwrap().path())).collect())
    }

    #[track_caller]
    pub fn check(&self, name: &str, message: &Value) {
        if let Err(error) = self.0[name].validate(message) {
            panic!("{name} at {}: {error}", error.instance_path());
        }
    }

    fn names(&self) -> BTreeSet<&str> {
        self.0.keys().map(String::as_str).collect()
    }
}

/// A pool that has accepted every kind of input, with its optional fields, and published every
/// type of event.
pub fn every_kind() -> Pool {
    let mut store = with(
        battery("b", "store", 4, 4),
        json!({"name": "电池", "owner": "=1+1", "labels": {"site": "north"}}),
    );
    store["energy"] = json!({
        "capacity_mwh": "4", "min_mwh": "0", "initial_mwh": "0", "final_mwh": "0",
        "charge_efficiency": "1", "discharge_efficiency": "1",
    });
    store["connection_id"] = json!("yard");
    store["reserves"] = json!({"FAST": "2"});
    let engine = json!({"max_mw": vec!["24"; 96], "min_mw": "0", "cost_per_mwh": "300", "reliability_score": "0.9", "ramp_mw_per_minute": "99"});
    let mut setup = Setup::fleet(json!([store, with(generator("g", UNIT, 0, 0), engine)])).policy(json!({
        "deviation_threshold_pct": "10", "suspend_after_deviations": 1, "widen_after_compliant_days": 1, "widen_factor": "1.2",
        "reliability_alpha": "0.2", "shortfall_tolerance_mwh": "0", "aggregator_share_pct": "10",
        "baseline": {"days": 1, "holidays": ["2026-03-13"], "working_days": ["2026-03-21"]},
    }));
    let auction = json!({"bid_time": "17:00", "gate_closure_time": "18:00", "award_time": "19:00"});
    let reserve = json!({"direction": "BOTH", "block_hours": 12, "pricing": "AS_BID", "price_unit": "PER_MW",
        "step_mw": "1", "power_per_mw": "1.25", "energy_minutes": 15});
    setup.pool["market"] = json!({
        "profile": "hubei", "min_bid_price_per_mwh": "0", "max_bid_price_per_mwh": "1000", "min_quantity_mw": "0.1",
        "min_clearing_price_per_mwh": "0", "max_clearing_price_per_mwh": "1200", "gate_closure_time": "10:00",
        "quantity_step_mw": "0.001", "price_step_per_mwh": "0.001", "products": {"LATE": auction, "FAST": with(auction.clone(), json!({"reserve": reserve}))},
    });
    setup.connections =
        json!([{"id": "yard", "export_mw": "99", "import_mw": "99", "load_mw": "0"}]);
    setup.bid_envelope["bounds"] = json!({"max_total_mw": "99", "max_energy_mwh": "999", "max_cost": "999", "price_deviation_pct": "999"});
    let mut pool = setup.with_bookkeeper().start();

    let forecast = json!({"p10": flat("2026-03-16", "1"), "p50": flat("2026-03-16", "2"), "p90": flat("2026-03-16", "3")});
    pool.send("prices", json!({"real_time": [flat(DAY, "1")], "drivers": {"load": [flat(DAY, "9000")]}, "forecast": forecast}));
    let situation = pool.send("situation_request", json!({"market_date": DAY})).0.remove(0);
    pool.send("narration", json!({"source_seq": situation["seq"], "text": "Calm.", "model": "m"}));
    let segments = vec![[json!({"mw": "500", "price_per_mwh": "300"})]; 96];
    pool.send("bid", json!({"market_date": DAY, "segments": segments, "by": LEAD}));
    pool.send("bid_request", json!({"market_date": DAY}));
    pool.send("award", award(DAY, "3"));
    let derated = json!([{"id": "g", "max_mw": "11"}]);
    pool.send(
        "availability",
        json!({"from": at("00:05"), "until": at("00:10"), "resources": derated}),
    );
    let limits = json!([{"id": "b", "max_mw": "0", "min_mw": "0", "stored_mwh": "0"}]);
    pool.send(
        "availability",
        json!({"from": at("00:00"), "until": at("12:00"), "resources": limits}),
    );
    let expected = json!([{"id": "g", "expected_mw": flat(DAY, "24")}]);
    let loads = json!([{"id": "yard", "load_mw": flat(DAY, "0")}]);
    pool.send(
        "power_forecast",
        json!({"market_date": DAY, "resources": expected, "connections": loads}),
    );
    pool.send("control", json!({"action": "halt", "by": LEAD}));
    let plan =
        pool.send("control", json!({"action": "resume", "by": LEAD}))["ProposalCreated"].clone();
    let error = json!({"code": "busy", "message": "Try later."});
    pool.send("receipt", json!({"proposal_digest": plan["digest"], "unit_id": UNIT, "accepted": false, "error": error}));
    let reports = json!([{"unit_id": UNIT, "delivered_mw": flat(DAY, "12")}]);
    pool.send(
        "execution",
        json!({"market_date": DAY, "proposal_digest": plan["digest"], "reports": reports}),
    );
    let readings = json!([{"id": "b", "mw": "0", "stored_mwh": "0", "fault": "hot"}]);
    pool.send("telemetry", json!({"at": at("12:00"), "gateway": "north", "resources": readings}));
    for date in ["2026-03-14", DAY] {
        let sites =
            json!([{"id": "g", "readings": flat(date, "7"), "opening": "7", "event": false}]);
        pool.send(
            "site_readings",
            json!({"market_date": date, "unit": "kWh", "cumulative": true, "sites": sites}),
        );
    }
    let parts = json!({"resources": [{"id": "b", "metered_mw": flat(DAY, "0")}]});
    let requests = pool.send("metering", with(metering(DAY, "12"), parts)).all("EnvelopeRequested");
    pool.send("decision", decision(&requests[0]["id"], "approve", LEAD));
    pool.send("simulate", simulate(&plan, "0.5"));
    pool.send("metering", metering(DAY, "6"));

    let fee = json!({"market_date": DAY, "type": "FEE", "amount": "-5", "reason": "Meter rent", "resource_id": "b"});
    pool.send("adjustment", with(fee, json!({"by": BOOKKEEPER})));
    pool.send("closing", json!({"month": "2026-03", "allow_unsettled": true, "by": BOOKKEEPER}));

    pool.send("resources", json!({"retire": ["g"]}));
    let late = pool.send("award", award_of(runs("2026-03-20", &[(0..4, "-1"), (72..76, "1")])));
    let approval = decision(&late["ProposalCreated"]["id"], "approve", LEAD);
    pool.send("decision", with(approval, json!({"received_at": "2026-03-20T04:00:00Z"})));
    pool.send("bid_request", json!({"market_date": "2026-03-21"}));
    pool.send("tick", json!({"received_at": "2026-03-22T00:00:00Z"}));
    pool.send("award", award("2026-03-25", "1"));
    trade_other_products(&mut pool, "2026-03-26");
    pool.send("archive_notice", json!({"stream": "VPP_OUT", "consumer": "billing", "waiting": 7}));
    pool.refuse("award", json!({}));
    pool
}

fn trade_other_products(pool: &mut Pool, date: &str) {
    let cleared = json!([{"date": "2026-03-24", "marginal": ["9", "8"], "average": ["7", "6"]}]);
    let prices =
        json!({"reserves": {"FAST": cleared}, "intraday": {"LATE": [flat("2026-03-24", "400")]}});
    pool.send("prices", prices);
    let blocks = json!([{"block": 2, "mw": "1", "price_per_mw": "8"}]);
    let fast = json!({"market_date": date, "product": "FAST"});
    pool.send("bid_request", fast.clone());
    pool.send("bid", with(fast.clone(), json!({"blocks": blocks, "by": LEAD})));
    pool.send("reserve_award", with(fast.clone(), json!({"blocks": blocks})));
    pool.send("bid_request", json!({"market_date": date, "product": "LATE"}));
    let (mwh, price) = (runs(date, &[(0..2, "-0.5")]), flat(date, "400"));
    pool.send("award", with(award_of(mwh.clone()), json!({"product": "LATE"})));
    pool.send("trade", json!({"market_date": date, "traded_mwh": mwh, "price_per_mwh": price}));
    pool.send("activation", with(fast, json!({"activated_mwh": mwh, "price_per_mwh": price})));
}

#[test]
fn the_committed_schemas_are_not_stale() {
    let generated = vppflow_pipeline::schemas::files();
    for (name, text) in &generated {
        let committed =
            fs::read_to_string(checkout().join("schemas").join(name)).unwrap_or_default();
        assert!(committed == *text, "schemas/{name} is stale: run `make schemas`");
    }
    let committed: usize =
        ["inputs", "events", "views"].map(|it| Schemas::of(it).0.len()).iter().sum();
    assert_eq!(committed + 2, generated.len(), "schemas/ has a file too many: run `make schemas`");
}

#[test]
fn every_kind_event_and_view_fits_its_schema() {
    let mut pool = every_kind();
    let (inputs, events, views) =
        (Schemas::of("inputs"), Schemas::of("events"), Schemas::of("views"));
    let mut live = every_live_kind();
    let accepted = [pool.accepted.clone(), live.accepted.clone()].concat();
    accepted.iter().for_each(|(kind, body)| inputs.check(kind, body));
    assert_eq!(inputs.names(), accepted.iter().map(|(kind, _)| kind.as_str()).collect());
    for view in ["status", "inbox", "briefings"] {
        views.check(view, &live.ask(view, json!({})));
    }

    let published = Events([pool.events().0, live.events().0].concat());
    published.0.iter().for_each(|event| events.check(event["type"].as_str().unwrap(), event));
    assert_eq!(events.names(), published.types().into_iter().collect());

    let request = json!({"proposal_id": published.all("ProposalCreated")[1]["id"], "audience": "TRADING_DESK"});
    let seq = &published.0.iter().find(|it| it["type"] == "PotentialAssessed").unwrap()["seq"];
    let request = with(request, json!({"market_date": DAY, "seq": seq}));
    for view in views.names().into_iter().filter(|&name| name != "request") {
        let request = match view {
            "proposals" => json!({}),
            "resource_day" => json!({"resource_id": "b", "market_date": DAY}),
            "envelope_trial" => json!({"envelope": {
                "proposal_type": "BID", "timescales": ["DAY_AHEAD"], "bounds": {"max_total_mw": "5"},
            }}),
            _ => request.clone(),
        };
        views.check("request", &request);
        assert!(!pool.items(view, request).is_empty(), "{view}");
    }
    pool.replies.iter().for_each(|(view, reply)| views.check(view, reply));
}

#[test]
fn the_schemas_refuse_what_the_pipeline_refuses() {
    let (inputs, good) = (Schemas::of("inputs"), with(award(DAY, "3"), json!({"id": "a"})));
    inputs.check("award", &good);
    for fault in [
        json!({"id": null}),
        json!({"market_date": "15.3."}),
        json!({"awarded_mwh": flat(DAY, "NaN")}),
    ] {
        assert!(!inputs.0["award"].is_valid(&with(good.clone(), fault)));
    }
    let misspelt = with(Setup::default().plan_envelope, json!({"bounds": {"max_total_mv": "5"}}));
    assert!(!inputs.0["envelope"].is_valid(&misspelt));
}

#[test]
fn the_events_and_views_of_a_later_release_fit_too() {
    /// Gives every field with that name a value that is new.
    fn renew(message: &mut Value, name: &str) {
        match message {
            Value::Array(items) => items.iter_mut().for_each(|item| renew(item, name)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| renew(field, name));
                if let Some(field) = fields.get_mut(name).filter(|field| field.is_string()) {
                    *field = "NEW".into();
                    fields.insert("new_field".into(), "1".into());
                }
            }
            _ => {}
        }
    }
    let later = |message: &Value| {
        let mut message = message.clone();
        for name in ["code", "kind", "outcome", "severity", "state", "status", "verdict"] {
            renew(&mut message, name);
        }
        message
    };
    let (mut pool, events, views) = (every_kind(), Schemas::of("events"), Schemas::of("views"));
    for event in &pool.events().0 {
        let name = event["type"].as_str().unwrap();
        events.check(name, &later(event));
        if name == "Alert" {
            let mut wrong = event.clone();
            wrong["data"]["code"] = 7.into();
            assert!(!events.0[name].is_valid(&wrong));
        }
    }
    for view in ["resources", "alerts", "proposals"] {
        assert!(!pool.items(view, json!({})).is_empty());
    }
    pool.replies.iter().for_each(|(view, reply)| views.check(view, &later(reply)));
}

#[test]
fn every_reference_in_the_asyncapi_document_leads_somewhere() {
    let text = fs::read_to_string(checkout().join("schemas/asyncapi.json")).unwrap();
    let references: Vec<_> =
        text.split("\"$ref\": \"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(references.len() > 100);
    let document = parse(&text);
    for reference in references {
        let is_there = match reference.strip_prefix('#') {
            Some(pointer) => document.pointer(pointer).is_some(),
            None => checkout().join("schemas").join(reference).exists(),
        };
        assert!(is_there, "{reference}");
    }
}
