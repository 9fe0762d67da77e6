//! The chain trusts no figure of a planner's: these plans are written by hand, and wrong.

use serde_json::{Value, from_value, json};
use vppflow_domain::event::{CheckCode, Event};
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::proposal::{Payload, Proposal, Timescale};
use vppflow_domain::settings::{Mode, Policy, Settings};
use vppflow_safety::{Ruling, Trigger, examine, examine_approved};
use vppflow_state::{Draft, Fact, InMemory, Pool};

const DAY: &str = "2026-03-15";

/// An hourly day that starts with those values.
fn day(first: &[&str]) -> Value {
    let values: Vec<_> = (0..24).map(|hour| first.get(hour).copied().unwrap_or("0")).collect();
    json!({"interval_minutes": 60, "date": DAY, "values": values})
}

/// A 2 MW battery that holds 1 of its 2 MWh, loses a fifth each way, and must end with 1.
fn pool<'a>(history: &'a InMemory, awarded: &[&str]) -> Draft<'a> {
    let mut pool = Draft::new(Pool::open("p", history), "test".into(), None);
    let market = Market { interval_minutes: 60, ..Profile::Hubei.into() };
    let settings = Settings {
        revision: 1,
        mode: Mode::Simulation,
        market,
        policy: Policy::default(),
        people: Vec::new(),
    };
    pool.record(Fact::Configured(settings.into()));
    let energy = json!({"capacity_mwh": 2, "initial_mwh": 1, "charge_efficiency": "0.8", "discharge_efficiency": "0.8"});
    let battery = json!({"id": "b", "unit_id": "u", "kind": "STORAGE", "max_mw": 2, "min_mw": -2, "cost_per_mwh": 0, "energy": energy});
    pool.record(Fact::FleetChanged(from_value(json!({"resources": [battery]})).unwrap()));
    let award = json!({"market_date": DAY, "awarded_mwh": day(awarded), "clearing_price_per_mwh": day(&[])});
    pool.record(Fact::Awarded(from_value(award).unwrap()));
    let scope =
        json!({"proposal_type": "DISPATCH_PLAN", "timescales": ["DAY_AHEAD"], "resource_set": "p"});
    let envelope = json!({"id": "e", "revision": 1, "scope": scope, "bounds": {}, "approval": {"approved_by": []}, "status": "ACTIVE"});
    pool.record(Event::EnvelopeRegistered(from_value(envelope).unwrap()));
    pool
}

fn plan(mw: &[&str]) -> Value {
    let allocation = json!({"resource_id": "b", "unit_id": "u", "mw": day(mw)});
    json!({"allocations": [allocation], "shortfall_mwh": "0", "cost": "0", "converged": true})
}

fn proposal(pool: &Pool<'_>, plan: Value) -> Proposal {
    let day = Some((DAY.parse().unwrap(), Timescale::DayAhead));
    Proposal::new("p", pool.next_seq(), day, Payload::Plan(from_value(plan).unwrap()))
}

fn ruling(awarded: &[&str], plan: Value) -> Ruling {
    let history = InMemory::default();
    let pool = pool(&history, awarded);
    let capability = pool.capability(DAY.parse().unwrap());
    examine(&pool, Some(&capability), &proposal(&pool, plan), Trigger { time: None, replan: false })
}

#[track_caller]
fn breach(ruling: Ruling) -> CheckCode {
    let Ruling::Rejected(breaches) = ruling else { panic!("{ruling:?}") };
    breaches[0].check.code
}

#[test]
fn a_plan_may_use_a_store_to_its_very_limits() {
    // 1 → 2 → 0 → 1 MWh.
    let mw = ["-1.25", "1.6", "-1.25"];
    assert!(matches!(ruling(&mw, plan(&mw)), Ruling::Cleared(_)));
}

#[test]
fn one_kilowatt_too_many_is_a_breach() {
    for (mw, code) in [
        (&["-2.001"][..], CheckCode::PowerLimit),
        (&["-1.251"], CheckCode::EnergyLimit),
        (&["-1.25", "1.601", "-1.26"], CheckCode::EnergyLimit),
        (&["-1.25", "1.6", "-1.248"], CheckCode::FinalLevel),
    ] {
        assert_eq!(breach(ruling(mw, plan(mw))), code, "{mw:?}");
    }
}

#[test]
fn a_plan_cannot_hide_its_shortfall() {
    assert_eq!(breach(ruling(&["-1"], plan(&["-0.5"]))), CheckCode::Malformed);
}

#[test]
fn own_use_is_the_set_points_up_to_the_load() {
    let history = InMemory::default();
    // The battery gives 0.8 MW to a load of 0.5, and then charges at the tariff.
    let mut pool = pool(&history, &["0.3"]);
    let mut battery = json!(pool.capability(DAY.parse().unwrap()).resource(&"b".parse().unwrap()));
    battery["connection_id"] = json!("site");
    let site = json!({"id": "site", "load_mw": "0.5", "retail_price_per_mwh": 300});
    let change = json!({"resources": [battery], "connections": [site]});
    pool.record(Fact::FleetChanged(from_value(change).unwrap()));
    let honest = json!({"connection_id": "site", "retail_price_per_mwh": 300, "resource_ids": ["b"],
        "load_mw": day(&["0.5"; 24]), "mw": day(&["0.5", "-1.25"])});
    let ruling = |own_use: Value| {
        let (mut plan, capability) =
            (plan(&["0.8", "-1.25"]), pool.capability(DAY.parse().unwrap()));
        plan["own_use"] = own_use;
        examine(
            &pool,
            Some(&capability),
            &proposal(&pool, plan),
            Trigger { time: None, replan: false },
        )
    };
    assert!(matches!(ruling(json!([honest])), Ruling::Cleared(_)));
    let with = |field: &str, value: Value| {
        let mut changed = honest.clone();
        changed[field] = value;
        json!([changed])
    };
    for own_use in [
        json!([]),
        json!([honest, honest]),
        with("mw", day(&["0.8", "-1.25"])),
        with("load_mw", day(&["0.8"; 24])),
        with("retail_price_per_mwh", json!(301)),
        with("resource_ids", json!([])),
    ] {
        let Ruling::Rejected(breaches) = ruling(own_use.clone()) else { panic!("{own_use}") };
        assert!(json!(breaches[0].check).to_string().contains("own_use_misstated"), "{own_use}");
    }
}

#[test]
fn a_plan_cannot_invent_or_repeat_a_resource() {
    let honest = plan(&["-1"])["allocations"][0].clone();
    let with = |field: &str, value: Value| {
        let mut changed = honest.clone();
        changed[field] = value;
        json!([changed])
    };
    let short_day = json!({"interval_minutes": 60, "date": DAY, "values": ["-1"]});
    for (allocations, awarded) in [
        (with("resource_id", json!("ghost")), "-1"),
        (with("unit_id", json!("other")), "-1"),
        (with("mw", short_day), "-1"),
        (json!([honest, honest]), "-2"),
    ] {
        let mut plan = plan(&[]);
        plan["allocations"] = allocations;
        assert_eq!(breach(ruling(&[awarded], plan)), CheckCode::Malformed);
    }
}

#[test]
fn a_plan_that_did_not_converge_goes_to_a_person() {
    let mut unsure = plan(&["-1"]);
    unsure["converged"] = json!(false);
    let Ruling::Suspended(objections) = ruling(&["-1"], unsure) else { panic!() };
    assert_eq!(objections[0].check.code, CheckCode::NotConverged);
}

#[test]
fn the_vote_of_someone_who_does_not_decide_clears_nothing() {
    let history = InMemory::default();
    let mut pool = pool(&history, &["-1"]);
    let proposal = proposal(&pool, plan(&["-1"]));
    let proposal_id = proposal.id.clone();
    pool.record(Event::ProposalCreated(proposal.into()));
    let vote = json!({"voted": {"proposal_id": proposal_id, "by": "stranger", "verdict": "approve", "comment": null}});
    pool.record(from_value::<Fact>(vote).unwrap());
    let state = pool.proposal_named(&proposal_id).unwrap();
    assert!(matches!(examine_approved(&pool, &state, None), Ruling::Suspended(_)));
}

/// The ruling on a plan that holds `held` of the 0.5 MW of reserve up which are sold for the first hour.
/// That takes 0.5 MW of the battery's power, and 0.625 of its stored MWh.
fn with_reserve(mw: &[&str], held: &str, connections: Value) -> Ruling {
    let history = InMemory::default();
    let (mut pool, date) = (pool(&history, mw), DAY.parse().unwrap());
    let mut battery = json!(pool.capability(date).resource(&"b".parse().unwrap()));
    (battery["reserves"], battery["connection_id"]) =
        (json!({"UP": 1}), connections[0]["id"].clone());
    let change = json!({"resources": [battery], "connections": connections});
    pool.record(Fact::FleetChanged(from_value(change).unwrap()));
    let rules = json!({"direction": "UP", "block_hours": 1, "pricing": "AS_BID", "price_unit": "PER_MW",
        "step_mw": 1, "power_per_mw": 1, "energy_minutes": 60});
    let blocks = json!([{"block": 1, "mw": "0.5", "price_per_mw": 1}]);
    let sold = from_value(json!({"product": "UP", "rules": rules, "blocks": blocks})).unwrap();
    pool.record(Fact::ReserveSold { date, sold });
    let mut plan = plan(mw);
    plan["reserves"] = json!([{"resource_id": "b", "product": "UP", "mw": day(&[held])}]);
    let trigger = Trigger { time: None, replan: false };
    examine(&pool, Some(&pool.capability(date)), &proposal(&pool, plan), trigger)
}

#[test]
fn a_plan_holds_the_reserve_that_was_sold_and_keeps_its_room() {
    // 0.3 MW take 0.375 of the stored MWh.
    let (to_the_limit, line) = (["0.3", "-0.469"], |mw| json!([{"id": "line", "export_mw": mw}]));
    assert!(matches!(with_reserve(&to_the_limit, "0.5", line("0.8")), Ruling::Cleared(_)));
    for (mw, held, connections) in [
        (&["0.303", "-0.474"], "0.5", json!([])),
        (&to_the_limit, "0.499", json!([])),
        (&to_the_limit, "0.501", json!([])),
        (&to_the_limit, "0.5", line("0.799")),
    ] {
        assert_eq!(
            breach(with_reserve(mw, held, connections)),
            CheckCode::ReserveLimit,
            "{mw:?} {held}"
        );
    }
}
