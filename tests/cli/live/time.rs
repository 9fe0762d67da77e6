//! Deadlines bind every input.

use vppflow_domain::kind::Kind;
use vppflow_pipeline::Pipeline;
use vppflow_state as state;
use vppflow_state::{InMemory, Machine, RawInput};

use super::*;
use crate::pool::column;

fn next_deadline(pool: &mut Pool) -> Value {
    pool.view("status")[0]["next_deadline"].clone()
}

#[test]
fn time_is_the_streams_and_never_goes_back() {
    let mut pool = start(setup(json!({})));
    pool.set_time(&eve("07:30"));
    assert_eq!(
        pool.send("tick", json!({"received_at": "2030-01-01T00:00:00Z"})).0[0]["time"],
        "2026-03-13T23:30:00Z"
    );
    assert_eq!(pool.tick(&eve("07:10")).0[0]["time"], "2026-03-13T23:30:00Z");
    assert_eq!(pool.firing(), ["clock_ahead"]);
    assert_eq!(pool.tick(&eve("07:40")).0[0]["time"], "2026-03-13T23:40:00Z");
}

#[test]
fn the_pool_follows_the_timetable_and_says_what_is_missing() {
    let mut pool = start(setup(json!({})));
    assert_eq!(next_deadline(&mut pool), "2026-03-14T00:00:00Z");
    pool.tick(&eve("08:00"));
    assert_eq!(next_deadline(&mut pool), "2026-03-14T00:00:00Z", "the bid is still due");
    pool.send("bid_request", json!({"id": "auto-2026-03-15", "market_date": DAY}));
    assert_eq!(next_deadline(&mut pool), "2026-03-14T01:30:00Z");
    assert_eq!(pool.tick(&eve("15:59")).types(), ["InputHandled"]);
    assert_eq!(pool.tick(&eve("16:00"))["Alert"]["code"], "award_missing");
    pool.send("award", award(DAY, "0"));
    assert_eq!(pool.firing(), [""; 0]);

    pool.tick(&at("09:30"));
    assert_eq!(pool.firing(), ["receipt_missing", "receipt_missing", "bid_missing"]);
    assert_eq!(pool.refuse("bid_request", json!({"market_date": "2026-03-16"})), "gate_closed");
    assert_eq!(pool.refuse("metering", metering(DAY, "0")), "day_not_over");
    let alerts = pool.tick("2026-03-16T12:00:00+08:00").all("Alert");
    assert_eq!(
        column(&alerts, "key"),
        ["metering_missing/2026-03-15", "bid_missing/2026-03-16", "bid_missing/2026-03-17"]
            .map(|it| format!("{POOL}/{it}"))
    );
    assert_eq!(column(&alerts, "state"), ["FIRING", "RESOLVED", "FIRING"]);
    pool.send("metering", metering(DAY, "0"));
    assert_eq!(pool.firing(), ["input_rejected", "input_rejected", "bid_missing"]);
}

#[test]
fn no_bid_is_asked_for_over_a_traders_own_or_against_the_policy() {
    let mut traded = start(setup(json!({})));
    traded.send_as(
        LEAD,
        "bid",
        json!({"market_date": DAY, "segments": vec![json!([]); 96], "by": LEAD}),
    );
    for mut pool in [traded, start(setup(json!({"auto_bid": false})))] {
        pool.tick(&eve("08:00"));
        assert_eq!(next_deadline(&mut pool), "2026-03-14T01:30:00Z");
    }
}

#[test]
fn an_automatic_bid_that_is_skipped_is_not_asked_for_again() {
    // `vppflow run` cannot skip, so its inputs are played again here.
    let (mut history, at) = (InMemory::default(), eve("07:00").parse().ok());
    for (kind, body) in start(setup(json!({}))).accepted {
        let body = body.to_string();
        let input = RawInput { pool: POOL, kind: &kind, body: body.as_bytes(), at };
        history.commit(Pipeline.step(&history, input).changes);
    }
    let mut alarm_after = |kind: &str, body: &str, is_skipped: bool| {
        let input =
            RawInput { pool: POOL, kind, body: body.as_bytes(), at: eve("08:00").parse().ok() };
        let step = if is_skipped {
            Pipeline.skip(&history, input, "It hangs.")
        } else {
            Pipeline.step(&history, input)
        };
        history.commit(step.changes);
        state::Pool::open(POOL, &history).head().alarm.clone().unwrap()
    };
    let asking = alarm_after("tick", r#"{"id": "t"}"#, false);
    assert_eq!(asking.kind, Kind::BidRequest);
    let someone_elses = json!({"id": "mine", "market_date": DAY}).to_string();
    assert_eq!(alarm_after("bid_request", &someone_elses, true), asking);

    let next = alarm_after("bid_request", &asking.body, true);
    assert_eq!((next.kind, next.at), (Kind::Tick, eve("09:30").parse().unwrap()));
    // This resolves the alert on the skipped requests, and is no bid for that day.
    let later = json!({"id": "later", "market_date": "2026-03-16"}).to_string();
    assert_eq!(alarm_after("bid_request", &later, false), next);
}

#[test]
fn a_late_approval_finds_its_proposal_expired_without_any_tick() {
    let mut setup = setup(json!({}));
    setup.bid_envelope["bounds"] = json!({"max_total_mw": "1"});
    let mut pool = start(setup);
    let bid = pool.send("bid_request", json!({"market_date": DAY}))["ProposalCreated"].clone();
    let earlier = json!({"revision": 2, "market": {"gate_closure_time": "09:00"}});
    pool.send_as(RISK, "pool", with(super::setup(json!({})).pool, earlier));
    pool.set_time(&eve("09:00"));
    assert_eq!(pool.refuse_as(LEAD, "decision", vote(&bid, "approve", LEAD)), "gate_closed");
    pool.set_time(&eve("09:30"));
    assert_eq!(pool.refuse_as(LEAD, "decision", vote(&bid, "approve", LEAD)), "invalid_status");
    assert!(pool.tick(&eve("09:30")).has("ProposalExpired"));
}

#[test]
fn an_envelope_is_suspended_when_it_lapses() {
    let mut setup = setup(json!({}));
    setup.plan_envelope["valid_until"] = json!(eve("07:45"));
    let mut pool = start(setup);
    assert_eq!(next_deadline(&mut pool), "2026-03-13T23:45:00Z");
    assert_eq!(pool.tick(&eve("07:45"))["EnvelopeSuspended"]["envelope_id"], "env-dispatch-001");
    assert_eq!(next_deadline(&mut pool), "2026-03-14T00:00:00Z");
}

#[test]
fn a_day_that_is_over_is_booked_and_not_commanded() {
    let events = start(setup(json!({}))).send("award", award("2026-03-13", "3"));
    assert_eq!(events.types(), ["LedgerEntryAdded", "InputHandled"]);
}

#[test]
fn a_month_that_is_still_running_is_refused_for_that_before_anything_else() {
    let mut setup = setup(json!({})).with_bookkeeper();
    let bookkeeper = setup.pool["people"].as_array_mut().unwrap().last_mut().unwrap();
    bookkeeper["public_key"] = json!(key(BOOKKEEPER).public_key());
    let mut pool = start(setup);
    // April would also have to wait for March.
    for month in ["2026-03", "2026-04"] {
        let closing = json!({"month": month, "by": BOOKKEEPER});
        assert_eq!(pool.refuse_as(BOOKKEEPER, "closing", closing), "day_not_over");
    }
}

#[test]
fn the_workers_wake_a_pool_whose_waiting_plan_time_may_overtake() {
    let fleet = json!([battery("b", "store", 4, 4), generator("g", "u1", 4, 900)]);
    let mut pool = start(Setup { resources: fleet, ..setup(json!({"auto_bid": false})) });
    let award = award_of(runs(DAY, &[(0..4, "-1"), (72..76, "1")]));
    let plan = pool.send("award", award)["ProposalCreated"].clone();
    pool.tick(&at("00:00"));
    assert_eq!(next_deadline(&mut pool), "2026-03-14T16:00:01Z");

    // No tick has come, so the approval itself brings the time.
    pool.set_time(&at("00:10"));
    let late = pool.send_as(LEAD, "decision", vote(&plan, "approve", LEAD));
    assert!(!late.has("DispatchCommand"));
    // A reminder comes first: it has then waited for a quarter of an hour.
    assert_eq!(next_deadline(&mut pool), "2026-03-14T16:15:00Z");
    pool.tick(&at("00:15"));
    assert_eq!(next_deadline(&mut pool), "2026-03-14T16:15:01Z");
    let released = pool.send_as(LEAD, "decision", vote(&late["ProposalCreated"], "approve", LEAD));
    assert_eq!(released.all("DispatchCommand")[0]["mw"]["values"][1], "-4.000");
}
