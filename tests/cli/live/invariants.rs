//! Whatever is sent, in whatever order: no command without authority, and no wider autonomy
//! without people. A model that shares nothing with the pipeline watches the events.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;

const SEEDS: u64 = 12;
const INPUTS: usize = 250;

/// An input, and the human who properly signed it, if one did.
struct Sent {
    kind: &'static str,
    body: Value,
    human: Option<&'static str>,
}

#[derive(Default)]
struct Model {
    /// Each active envelope's `max_total_mw`.
    active: BTreeMap<String, f64>,
    /// Who approved each proposal, by its digest.
    approvers: BTreeMap<String, BTreeSet<&'static str>>,
    released: BTreeSet<String>,
    proposals: Vec<Value>,
    is_halted: bool,
    seen: BTreeSet<&'static str>,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn number(value: &Value) -> f64 {
    value.as_str().map_or(f64::INFINITY, |text| text.parse().unwrap())
}

impl Model {
    fn watch(&mut self, sent: &Sent, events: &Events) {
        if let (Some(human), "decision", true) =
            (sent.human, sent.kind, sent.body["decision"] == "approve")
        {
            self.approvers.entry(text(&sent.body["digest"])).or_default().insert(human);
        }
        let mut people_agreed = false;
        for event in &events.0 {
            let data = &event["data"];
            match event["type"].as_str().unwrap() {
                "ProposalCreated" => {
                    if let (Some(human), "envelope") = (sent.human, sent.kind) {
                        self.approvers.entry(text(&data["digest"])).or_default().insert(human);
                    }
                    self.proposals.push(data.clone());
                }
                "ProposalReleased" => people_agreed = self.check_release(data),
                "DispatchCommand" => self.check_command(data, &event["time"]),
                "EnvelopeRegistered" | "EnvelopeChanged" => {
                    assert!(sent.human.is_some(), "{event}");
                    let before = self.active.remove(&text(&data["id"]));
                    if data["status"] == "ACTIVE" {
                        let bound = number(&data["bounds"]["max_total_mw"]);
                        assert!(
                            people_agreed || before.is_some_and(|before| bound <= before),
                            "{event}"
                        );
                        self.active.insert(text(&data["id"]), bound);
                        self.seen
                            .extend(before.filter(|&before| bound > before).map(|_| "widening"));
                    }
                }
                "EnvelopeSuspended" => self
                    .seen
                    .extend(self.active.remove(&text(&data["envelope_id"])).map(|_| "suspension")),
                change @ ("PoolHalted" | "PoolResumed") => {
                    assert!(sent.human.is_some(), "{event}");
                    self.is_halted = change == "PoolHalted";
                }
                _ => {}
            }
        }
    }

    /// Says whether it was people who released it.
    fn check_release(&mut self, released: &Value) -> bool {
        assert!(!self.is_halted, "{released}");
        self.released.insert(text(&released["digest"]));
        let Some(envelope) = released["authority"]["envelope_id"].as_str() else {
            assert_eq!(self.approvers[&text(&released["digest"])].len(), 2, "{released}");
            self.seen.insert("release by people");
            return true;
        };
        assert_ne!(released["type"], "ENVELOPE_CHANGE");
        let bound = self.active[envelope];
        let proposal = self.proposals.iter().find(|it| it["digest"] == released["digest"]).unwrap();
        if let Some(allocations) = proposal["payload"]["allocations"].as_array() {
            let total = |at: usize| {
                allocations.iter().map(|it| number(&it["mw"]["values"][at])).sum::<f64>()
            };
            assert!((0..96).all(|at| total(at).abs() <= bound + 1e-9), "{released}");
            self.seen.insert("release by an envelope");
        }
        false
    }

    fn check_command(&mut self, command: &Value, time: &Value) {
        assert!(self.released.contains(&text(&command["permit"]["digest"])), "{command}");
        if self.is_halted {
            assert!(instant(&command["permit"]["not_after"]) <= instant(time), "{command}");
            self.seen.insert("recall");
        }
    }
}

fn some_input(rng: &mut Rng, pool: &mut Pool, model: &Model) -> Sent {
    let (now, person) = (pool.now.unwrap(), rng.choice([LEAD, RISK, LEAD, RISK, AGENT]).unwrap());
    let today = "Asia/Shanghai".parse::<vppflow_domain::time::TimeZone>().unwrap().date_at(now);
    let day = |offset| today.plus_days(offset).to_string();
    let waiting = pool.column("inbox", "digest");
    let proposal = rng
        .choice(&waiting)
        .and_then(|digest| model.proposals.iter().find(|it| it["digest"] == *digest));
    let (kind, body) = match (rng.u32(..20), proposal.or(model.proposals.last())) {
        (0..=7, Some(proposal)) => (
            "decision",
            vote(proposal, if rng.u32(..8) == 0 { "reject" } else { "approve" }, person),
        ),
        (8, _) => (
            "control",
            json!({"action": if model.is_halted || rng.bool() { "resume" } else { "halt" }, "by": person}),
        ),
        (9, _) => {
            let current =
                pool.view("envelopes").into_iter().find(|it| it["id"] == "env-dispatch-001");
            let revision = current.map_or(1, |it| it["revision"].as_u64().unwrap() + 1);
            let terms = json!({"revision": revision, "bounds": {"max_total_mw": rng.u32(4..30).to_string()}, "approval": {"approved_by": [LEAD, RISK]}});
            ("envelope", with(setup(json!({})).plan_envelope, terms))
        }
        (10..=12, _) => ("bid_request", json!({"market_date": day(2)})),
        (13..=15, _) => ("award", award(&day(rng.i16(0..3)), &rng.u32(1..7).to_string())),
        (16, _) => (
            "availability",
            json!({"from": now, "resources": [{"id": "a", "max_mw": rng.u32(..11)}]}),
        ),
        _ => ("metering", metering(&day(-1), &(4 * rng.u32(1..7)).to_string())),
    };
    let (body, is_proper) = match rng.u32(..10) {
        _ if !["decision", "control", "envelope"].contains(&kind) => (body, false),
        0 => (body, false),
        1 => (pool.signed_for("elsewhere", 5, person, kind, body), false),
        2 => (pool.signed_for(POOL, -1, person, kind, body), false),
        _ => (pool.signed(person, kind, body), true),
    };
    Sent { kind, body, human: Some(person).filter(|_| is_proper && person != AGENT) }
}

#[test]
fn no_command_without_authority_and_no_wider_autonomy_without_people() {
    let mut seen = BTreeSet::new();
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let policy = json!({"approvals_required": 2, "widen_after_compliant_days": 1, "suspend_after_deviations": 3});
        let (mut rng, mut pool, mut model) =
            (Rng::with_seed(seed), start(setup(policy)), Model::default());
        model.watch(
            &Sent { kind: "envelope", body: Value::Null, human: Some(RISK) },
            &pool.events(),
        );
        for request in model.proposals.clone() {
            let body = pool.signed(LEAD, "decision", vote(&request, "approve", LEAD));
            let events = pool.send("decision", body.clone());
            model.watch(&Sent { kind: "decision", body, human: Some(LEAD) }, &events);
        }
        for _ in 0..INPUTS {
            pool.now = pool.now.map(|now| now.plus_minutes(rng.i64(0..150)));
            let sent = some_input(&mut rng, &mut pool, &model);
            let events = pool.offer(sent.kind, sent.body.clone());
            assert_ne!(events.result()["error"]["code"], "internal_error", "{}", events.result());
            model.watch(&sent, &events);
        }
        seen.extend(model.seen);
    }
    assert_eq!(
        seen,
        ["recall", "release by an envelope", "release by people", "suspension", "widening"].into()
    );
}
