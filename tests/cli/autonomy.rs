//! Autonomy shrinks by itself, and grows only by a person.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Events, Pool, column};

/// Plays days in a row from that day of April, and gives the last review's events.
fn days(pool: &mut Pool, from: u32, tenths: &[u32]) -> Events {
    let play = |(day, &tenths)| whole_day(pool, &format!("2026-04-{day:02}"), tenths);
    (from..).zip(tenths).map(play).collect::<Vec<_>>().pop().unwrap()
}

fn revision(revision: u32, max_mw: &str) -> Value {
    with(
        Setup::default().plan_envelope,
        json!({"revision": revision, "bounds": {"max_total_mw": max_mw}}),
    )
}

#[test]
fn a_compliant_day_ends_a_streak_and_an_idle_one_does_not() {
    let mut pool = Setup::default().start();
    assert!(!days(&mut pool, 1, &[8, 8, 10, 8, 8]).has("EnvelopeSuspended"));
    let idle = pool.send("metering", metering("2026-04-06", "0"));
    assert_eq!(idle["ReviewCompleted"]["deviation_pct"], Value::Null);
    let suspended = &days(&mut pool, 7, &[8]).all("EnvelopeSuspended")[0];
    let causes = column(suspended["days"].as_array().unwrap(), "market_date");
    assert_eq!(causes, ["2026-04-04", "2026-04-05", "2026-04-07"]);
}

#[test]
fn only_the_streak_that_ends_at_the_latest_day_acts() {
    let mut pool = Setup::default().start();
    days(&mut pool, 1, &[8, 10, 8, 10]);
    assert!(!pool.send("metering", metering("2026-04-02", "6")).has("EnvelopeSuspended"));
    assert!(pool.send("metering", metering("2026-04-04", "6")).has("EnvelopeSuspended"));
}

#[test]
fn a_suspended_envelope_is_asked_back_and_its_alert_resolves() {
    let mut pool = Setup::default().policy(json!({"reinstate_after_compliant_days": 2})).start();
    days(&mut pool, 1, &[8, 8, 8]);
    assert_eq!(pool.firing(), ["envelope_suspended", "envelope_suspended"]);
    assert_eq!(pool.column("envelopes", "revision"), [1, 1]);
    let requests = days(&mut pool, 4, &[10, 10]).all("EnvelopeRequested");
    assert_eq!(column(&requests, "action"), ["REINSTATE", "REINSTATE"]);
    assert_eq!(pool.column("envelopes", "status"), ["SUSPENDED", "SUSPENDED"]);
    for request in &requests {
        pool.send("decision", decision(&request["id"], "approve", LEAD));
    }
    assert_eq!(pool.column("envelopes", "bounds")[1], json!({"max_total_mw": "30.0"}));
    assert_eq!(pool.column("envelopes", "revision"), [2, 2]);
    assert_eq!(pool.firing(), [""; 0]);
    assert!(pool.send("award", award("2026-04-06", "3")).has("DispatchCommand"));
}

#[test]
fn one_request_is_open_at_a_time_and_a_suspension_withdraws_it() {
    let mut pool = Setup::default().policy(json!({"widen_after_compliant_days": 1})).start();
    let request = days(&mut pool, 1, &[10]).all("EnvelopeRequested")[0]["id"].clone();
    assert!(!days(&mut pool, 2, &[10]).has("EnvelopeRequested"));
    assert_eq!(days(&mut pool, 3, &[8, 8, 8]).all("ProposalSuperseded").len(), 2);
    assert_eq!(pool.view("inbox"), [""; 0]);
    assert_eq!(pool.refuse("decision", decision(&request, "approve", LEAD)), "invalid_status");
}

#[test]
fn a_decided_request_starts_the_count_again() {
    let mut pool = Setup::default().policy(json!({"widen_after_compliant_days": 2})).start();
    let requests = days(&mut pool, 1, &[10, 10]).all("EnvelopeRequested");
    pool.send("decision", decision(&requests[0]["id"], "reject", LEAD));
    pool.send("decision", decision(&requests[1]["id"], "approve", LEAD));
    assert!(!days(&mut pool, 3, &[10]).has("EnvelopeRequested"));
    let again = days(&mut pool, 4, &[10]).all("EnvelopeRequested");
    assert_eq!(
        column(&again, "bounds"),
        [json!({"max_energy_mwh": "1800.00"}), json!({"max_total_mw": "43.20"})]
    );
}

#[test]
fn a_new_revision_withdraws_the_request_that_it_outdates() {
    let mut pool = Setup::default().policy(json!({"widen_after_compliant_days": 1})).start();
    days(&mut pool, 1, &[10]);
    pool.send("envelope", revision(2, "5"));
    assert_eq!(pool.column("inbox", "envelope_id"), ["env-bid-001"]);
}

#[test]
fn widening_takes_every_approver_and_narrowing_takes_one() {
    let mut setup = Setup::default().policy(json!({"approvals_required": 2}));
    for envelope in [&mut setup.bid_envelope, &mut setup.plan_envelope] {
        envelope["approval"]["approved_by"] = json!([LEAD, RISK]);
    }
    let mut pool = setup.start();
    assert_eq!(pool.send("envelope", revision(2, "20"))["EnvelopeChanged"]["revision"], 2);

    let scope =
        with(revision(3, "20")["scope"].clone(), json!({"timescales": ["DAY_AHEAD", "INTRADAY"]}));
    let wider = [
        revision(3, "21"),
        with(revision(3, ""), json!({"bounds": {}})),
        with(revision(3, "20"), json!({"scope": scope})),
    ];
    for envelope in wider {
        assert!(!pool.send("envelope", envelope).has("EnvelopeChanged"));
    }
    assert_eq!(pool.column("inbox", "approved_by"), [json!([RISK])]);
    let request = &pool.column("inbox", "proposal_id")[0];
    assert!(!pool.send("decision", decision(request, "approve", RISK)).has("EnvelopeChanged"));
    let changed = pool.send("decision", decision(request, "approve", LEAD));
    assert_eq!(changed["EnvelopeChanged"]["approval"]["approved_by"], json!([RISK, LEAD]));
}

#[test]
fn an_agent_cannot_send_itself_an_envelope() {
    let mut pool = Setup::default().start();
    for (approvers, code) in
        [(json!(["resource-agent"]), "approver_not_human"), (json!([]), "approver_unknown")]
    {
        let envelope = with(revision(2, "99"), json!({"approval": {"approved_by": approvers}}));
        assert_eq!(pool.refuse("envelope", envelope), code);
    }
}

#[test]
fn revisions_go_up_by_one() {
    let mut pool = Setup::default().start();
    assert_eq!(pool.refuse("envelope", revision(1, "20")), "stale_revision");
    assert_eq!(pool.refuse("envelope", revision(3, "20")), "stale_revision");
    pool.send("envelope", revision(2, "20"));
    assert_eq!(
        pool.offer("envelope", Setup::default().plan_envelope).result()["outcome"],
        "DUPLICATE"
    );
    assert_eq!(pool.column("envelopes", "bounds")[1]["max_total_mw"], "20");
}

#[test]
fn a_scope_is_held_until_its_envelope_is_revoked() {
    let mut pool = Setup::default().start();
    let second = envelope("env-2", "DISPATCH_PLAN", json!({}));
    assert_eq!(pool.refuse("envelope", second.clone()), "scope_taken");
    pool.send("envelope", with(revision(2, "30.0"), json!({"status": "REVOKED"})));
    assert_eq!(pool.send("award", award(DAY, "3")).objections(), ["no_envelope"]);
    pool.send("envelope", second);
    assert_eq!(
        pool.send("award", award(DAY, "3"))["ProposalReleased"]["authority"]["envelope_id"],
        "env-2"
    );
}

#[test]
fn an_envelope_lapses() {
    let mut pool = Setup::default().start();
    pool.send("envelope", with(revision(2, "30"), json!({"valid_until": "2026-03-14T09:00:00Z"})));
    let sent = |time: &str| with(award(DAY, "3"), json!({"received_at": time}));
    assert!(pool.send("award", sent("2026-03-14T08:59:59Z")).has("ProposalReleased"));
    assert_eq!(pool.send("award", sent("2026-03-14T09:00:00Z")).objections(), ["envelope_lapsed"]);
}

#[test]
fn a_mistyped_year_does_not_shield_an_envelope() {
    let mut pool = Setup::default().start();
    pool.send("metering", metering("2027-04-01", "0"));
    pool.send("envelope", revision(2, "20"));
    assert_eq!(days(&mut pool, 1, &[8, 8, 8]).all("EnvelopeSuspended").len(), 2);
}
