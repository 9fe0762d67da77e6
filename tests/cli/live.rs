//! Live pools.

mod a_day;
mod clock;
mod console_inputs;
mod evidence;
mod halted_units;
mod halts;
mod invariants;
mod limits;
mod on_a_server;
mod quorum;
mod receipts;
mod signatures;
mod time;

use nkeys::{KeyPair, KeyPairType};
use serde_json::{Value, json};
use vppflow_domain::digest::Digest;
use vppflow_domain::signature::Signable;
use vppflow_domain::time::Timestamp;

use crate::fixtures::*;
use crate::pool::{Events, POOL, Pool};

const AGENT: &str = "resource-agent";

fn key(person: &str) -> KeyPair {
    KeyPair::new_from_raw(KeyPairType::User, *Digest::of_bytes(person.as_bytes()).as_bytes())
        .unwrap()
}

/// Two units of 10 MW, in a pool whose people have keys.
fn setup(policy: Value) -> Setup {
    let mut setup =
        Setup::fleet(json!([generator("a", "u1", 10, 100), generator("b", "u2", 10, 300)]))
            .policy(policy);
    setup.pool["mode"] = json!("LIVE");
    for person in setup.pool["people"].as_array_mut().unwrap() {
        person["public_key"] = json!(key(person["id"].as_str().unwrap()).public_key());
    }
    setup
}

/// That time of the day before [`DAY`].
fn eve(clock: &str) -> String {
    format!("2026-03-14T{clock}:00+08:00")
}

/// The pool, at 07:00 on the eve of [`DAY`].
fn start(setup: Setup) -> Pool {
    let mut pool = Pool::by_run();
    pool.set_time(&eve("07:00"));
    for (kind, body) in setup.inputs() {
        match kind {
            "contract" | "prices" => pool.send(kind, body),
            _ => pool.send_as(RISK, kind, body),
        };
    }
    pool
}

fn vote(proposal: &Value, verdict: &str, person: &str) -> Value {
    with(decision(&proposal["id"], verdict, person), json!({"digest": proposal["digest"]}))
}

fn halt_by(person: &str) -> Value {
    json!({"action": "halt", "by": person})
}

fn instant(time: &Value) -> Timestamp {
    time.as_str().unwrap().parse().unwrap()
}

/// The revision of the commands among these events.
fn revision(events: &Events) -> u64 {
    events.all("DispatchCommand")[0]["permit"]["revision"].as_u64().unwrap()
}

/// A pool that has accepted the kinds of input, and published the events, that only live ones have.
pub fn every_live_kind() -> Pool {
    let mut pool = start(setup(json!({})));
    pool.trade();
    let prices = json!({"day_ahead": [flat(DAY, "400")]});
    pool.send_as(LEAD, "prices", prices);
    pool.send_as(LEAD, "control", with(halt_by(LEAD), json!({"unit_ids": ["u1"]})));
    let key = format!("{POOL}/unit_halted/u1");
    pool.send_as(LEAD, "acknowledgement", json!({"key": key, "by": LEAD, "note": "Mine."}));
    pool.send_as(LEAD, "control", json!({"action": "resume", "by": LEAD, "unit_ids": ["u1"]}));
    let halt = pool.signed(LEAD, "control", halt_by(LEAD));
    pool.send("gateway_halt", json!({"at": pool.now, "control": halt}));
    let by_two = setup(json!({"approvals_required": 2})).pool;
    pool.send_as(RISK, "pool", with(by_two, json!({"revision": 2})));
    let mut alone = with(setup(json!({})).pool, json!({"revision": 3}));
    alone["people"].as_array_mut().unwrap().remove(0);
    pool.send_as(RISK, "pool", alone);
    pool
}

impl Pool {
    fn set_time(&mut self, time: &str) {
        self.now = Some(time.parse().unwrap());
    }

    fn tick(&mut self, time: &str) -> Events {
        self.set_time(time);
        self.send("tick", json!({"id": "always-the-same"}))
    }

    /// The body, under a new id if it has none, signed for a pool to expire in so many minutes.
    fn signed_for(
        &self,
        pool: &str,
        minutes: i64,
        person: &str,
        kind: &str,
        mut body: Value,
    ) -> Value {
        if body["id"].is_null() {
            body["id"] = json!(format!("{kind}-at-{}", self.transcript.len()));
        }
        let (signable, end) = (
            Signable { pool, kind: kind.parse().unwrap(), body: &body },
            self.now.unwrap().plus_minutes(minutes),
        );
        let signature = signable.sign(&key(person), person.parse().unwrap(), end.to_string());
        with(body, json!({"signature": signature}))
    }

    fn signed(&self, person: &str, kind: &str, body: Value) -> Value {
        self.signed_for(POOL, 5, person, kind, body)
    }

    #[track_caller]
    fn send_as(&mut self, person: &str, kind: &str, body: Value) -> Events {
        self.send(kind, self.signed(person, kind, body))
    }

    #[track_caller]
    fn refuse_as(&mut self, person: &str, kind: &str, body: Value) -> String {
        self.refuse(kind, self.signed(person, kind, body))
    }

    /// Bids, is awarded 12 MW at 16:00, and gives the plan.
    fn trade(&mut self) -> Value {
        self.send("bid_request", json!({"market_date": DAY}));
        self.set_time(&eve("16:00"));
        self.send("award", award(DAY, "3"))["ProposalCreated"].clone()
    }
}
