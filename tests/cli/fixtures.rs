//! The pool that most tests start from, and the inputs that they send it.

use serde_json::{Value, json};

use crate::pool::{Events, POOL, Pool};

pub const DAY: &str = "2026-03-15";
pub const UNIT: &str = "agg-unit-01";
pub const LEAD: &str = "user-ops-lead";
pub const RISK: &str = "user-risk-lead";
pub const BOOKKEEPER: &str = "user-bookkeeper";

pub fn series(date: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    json!({"interval_minutes": 15, "date": date, "values": Vec::from_iter(values.into_iter().map(Into::into))})
}

pub fn flat(date: &str, value: &str) -> Value {
    series(date, [value; 96])
}

/// A day that is zero but for those runs of intervals.
pub fn runs(date: &str, runs: &[(std::ops::Range<usize>, &str)]) -> Value {
    let value = |at| runs.iter().find(|(run, _)| run.contains(&at)).map_or("0", |(_, value)| value);
    series(date, (0..96).map(value))
}

/// `body` with those fields in place of its own.
pub fn with(mut body: Value, fields: Value) -> Value {
    for (name, value) in fields.as_object().unwrap() {
        body[name] = value.clone();
    }
    body
}

pub fn envelope(id: &str, proposal_type: &str, bounds: Value) -> Value {
    json!({
        "id": id,
        "scope": {"proposal_type": proposal_type, "timescales": ["DAY_AHEAD"], "resource_set": POOL},
        "bounds": bounds,
        "approval": {"approved_by": [RISK]},
    })
}

/// A lossless battery that starts empty.
pub fn battery(id: &str, unit: &str, mw: i32, mwh: i32) -> Value {
    json!({
        "id": id, "unit_id": unit, "kind": "STORAGE", "max_mw": mw, "min_mw": -mw, "cost_per_mwh": 10,
        "energy": {"capacity_mwh": mwh, "initial_mwh": 0, "round_trip_efficiency": 1},
    })
}

pub fn generator(id: &str, unit: &str, mw: i32, cost: i32) -> Value {
    json!({"id": id, "unit_id": unit, "kind": "GENERATOR", "max_mw": mw, "cost_per_mwh": cost})
}

/// One 24 MW resource in Hubei, with a contract, a week of prices and two envelopes.
#[derive(Clone)]
pub struct Setup {
    pub pool: Value,
    pub resources: Value,
    pub connections: Value,
    pub bid_envelope: Value,
    pub plan_envelope: Value,
}

impl Default for Setup {
    fn default() -> Self {
        let people = json!([
            {"id": LEAD, "kind": "HUMAN", "roles": ["ops-lead"]},
            {"id": RISK, "kind": "HUMAN", "roles": ["ops-lead", "admin"]},
            {"id": "resource-agent", "kind": "AGENT"},
        ]);
        Self {
            pool: json!({"id": POOL, "mode": "SIMULATION", "market": "hubei", "people": people}),
            resources: json!([{
                "id": "res-storage-01", "unit_id": UNIT, "kind": "STORAGE",
                "max_mw": "24.0", "cost_per_mwh": "300", "reliability_score": "0.9",
            }]),
            connections: Value::Null,
            bid_envelope: envelope("env-bid-001", "BID", json!({"max_energy_mwh": "1500.0"})),
            plan_envelope: envelope(
                "env-dispatch-001",
                "DISPATCH_PLAN",
                json!({"max_total_mw": "30.0"}),
            ),
        }
    }
}

impl Setup {
    pub fn policy(mut self, policy: Value) -> Self {
        self.pool["policy"] = policy;
        self
    }

    pub fn with_bookkeeper(mut self) -> Self {
        let person = json!({"id": BOOKKEEPER, "kind": "HUMAN", "roles": ["finance"]});
        self.pool["people"].as_array_mut().unwrap().push(person);
        self
    }

    /// That fleet, whose plans may also be made during the day.
    pub fn fleet(resources: Value) -> Self {
        let mut setup = Self { resources, ..Self::default() };
        setup.plan_envelope["scope"]["timescales"] = json!(["DAY_AHEAD", "INTRADAY"]);
        setup
    }

    pub fn inputs(self) -> [(&'static str, Value); 6] {
        let week: Vec<_> =
            (8..15).map(|day| flat(&format!("2026-03-{day:02}"), "420.00")).collect();
        let mut fleet = json!({"id": "resources-1", "resources": self.resources});
        if !self.connections.is_null() {
            fleet["connections"] = self.connections;
        }
        [
            ("pool", self.pool),
            ("resources", fleet),
            (
                "contract",
                with(contract(DAY, "1.0", "400.00"), json!({"id": "contract-2026-03-15"})),
            ),
            ("prices", json!({"id": "prices-1", "day_ahead": week})),
            ("envelope", self.bid_envelope),
            ("envelope", self.plan_envelope),
        ]
    }

    pub fn apply(self, pool: &mut Pool) {
        for (kind, body) in self.inputs() {
            pool.send(kind, body);
        }
    }

    pub fn start(self) -> Pool {
        let mut pool = Pool::by_run();
        self.apply(&mut pool);
        pool
    }
}

pub fn contract(date: &str, mwh: &str, price: &str) -> Value {
    json!({"market_date": date, "contracted_mwh": flat(date, mwh), "price_yuan_per_mwh": flat(date, price)})
}

pub fn award_of(mwh: Value) -> Value {
    let date = mwh["date"].as_str().unwrap();
    json!({"market_date": date, "clearing_price_yuan_per_mwh": flat(date, "418.30"), "awarded_mwh": mwh})
}

pub fn award(date: &str, mwh: &str) -> Value {
    award_of(flat(date, mwh))
}

pub fn metering(date: &str, mw: &str) -> Value {
    json!({"market_date": date, "metered_mw": flat(date, mw), "actual_price_yuan_per_mwh": flat(date, "421.00")})
}

pub fn decision(proposal_id: &Value, verdict: &str, person: &str) -> Value {
    json!({"proposal_id": proposal_id, "decision": verdict, "approver": {"id": person, "role": "ops-lead"}})
}

/// That time of [`DAY`] in Hubei.
pub fn at(clock: &str) -> String {
    format!("{DAY}T{clock}:00+08:00")
}

pub fn simulate(plan: &Value, fulfilment: &str) -> Value {
    json!({"proposal_digest": plan["digest"], "fulfilment": {UNIT: fulfilment}})
}

/// Awards 12 MW for a day, has the unit deliver `tenths` of that, and gives the review's events.
pub fn whole_day(pool: &mut Pool, date: &str, tenths: u32) -> Events {
    let awarded = pool.send("award", award(date, "3.0"));
    let plan = &awarded["ProposalCreated"];
    if awarded.has("ProposalSuspended") {
        pool.send("decision", decision(&plan["id"], "approve", LEAD));
    }
    let tenths_of = |whole: u32| format!("{}.{}", whole * tenths / 10, whole * tenths % 10);
    pool.send("simulate", simulate(plan, &tenths_of(1)));
    pool.send("metering", metering(date, &tenths_of(12)))
}
