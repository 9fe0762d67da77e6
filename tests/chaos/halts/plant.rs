//! A live pool whose two units are running, and the gateway that serves them.

use std::fs;
use std::process::Command;

use nkeys::{KeyPair, KeyPairType};
use serde_json::{Value, json};
use vppflow_client::wire::names::OUTPUTS;
use vppflow_domain::digest::Digest;
use vppflow_domain::kind::Kind;
use vppflow_domain::signature::Signable;
use vppflow_domain::time::{Date, TimeZone, Timestamp};
use vppflow_test_support::{Finished, PATIENCE, Process, Units, finish};

use crate::rig::{Rig, Setting};
use crate::workload::Input;

pub const POOL: &str = "live";
pub const UNITS: [&str; 2] = ["u1", "u2"];
pub const LEAD: &str = "lead";
/// Another who may halt the pool.
pub const DEPUTY: &str = "deputy";
/// One of the pool's people, who may not.
pub const CLERK: &str = "clerk";
/// Today and tomorrow have a plan.
pub const DAYS: usize = 2;
const USERS: &[&str] = &["operator@live", "publisher@live", "gateway@live", "gateway-b@live"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Open,
    /// Each program has its own user of `deploy/users`.
    Restricted,
}

/// Makes a test of each function for either kind of [`Access`].
macro_rules! with_and_without_users {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn open() {
                super::$test(super::Access::Open);
            }

            #[test]
            fn restricted() {
                super::$test(super::Access::Restricted);
            }
        }
    )+};
}

pub(super) use with_and_without_users;

pub struct Plant {
    pub gateway: Option<Process>,
    pub units: Units,
    pub today: Date,
    zone: TimeZone,
    pub rig: Rig,
}

pub fn now() -> Timestamp {
    Timestamp::new(jiff::Timestamp::now())
}

pub fn key(person: &str) -> KeyPair {
    let seed = *Digest::of_bytes(person.as_bytes()).as_bytes();
    KeyPair::new_from_raw(KeyPairType::User, seed).unwrap()
}

/// A `control` or a `pool` for that pool in the name of `by`, signed with the key of `signer`.
pub fn signed(mut body: Value, pool: &str, [by, signer]: [&str; 2], minutes: i64) -> Value {
    let kind = if body["action"].is_null() { Kind::Pool } else { Kind::Control };
    let (signable, end) = (Signable { pool, kind, body: &body }, now().plus_minutes(minutes));
    body["signature"] = json!(signable.sign(&key(signer), by.parse().unwrap(), end.to_string()));
    body
}

pub fn halt_by(person: &str, id: &str) -> Value {
    signed(json!({"id": id, "action": "halt", "by": person}), POOL, [person; 2], 14)
}

impl Plant {
    pub fn start(access: Access) -> Option<Self> {
        Self::start_on(1, access, &UNITS)
    }

    /// The gateway serves `served`. Every pool is in one shard.
    pub fn start_on(servers: usize, access: Access, served: &[&str]) -> Option<Self> {
        let users = if access == Access::Restricted { USERS } else { &[] };
        let mut rig = Rig::start_with(Setting { servers, shards: 1, users })?;
        rig.start_worker("a", &[]);
        // It is about noon there, so that no test runs into a deadline or into midnight.
        let hours_west = now().instant().as_second() / 3600 % 24 - 12;
        let zone: TimeZone = format!("Etc/GMT{hours_west:+}").parse().unwrap();
        let (units, today) = (Units::start(), zone.date_at(now()));
        fs::write(rig.path("lead.nk"), key(LEAD).seed().unwrap()).unwrap();
        fs::write(rig.path("gateway.toml"), units.gateway_file(POOL, served)).unwrap();
        let mut plant = Self { gateway: None, units, today, zone, rig };

        plant.send("pool", &plant.settings(1, &[LEAD, DEPUTY]));
        let generator = |unit| json!({"id": unit, "unit_id": unit, "kind": "GENERATOR", "max_mw": 10, "cost_per_mwh": 100});
        plant.send("resources", &json!({"id": "fleet", "resources": UNITS.map(generator)}));
        plant.start_gateway();
        (0..DAYS).for_each(|day| plant.award(day, 15));
        plant.await_running(served);
        Some(plant)
    }

    /// A revision of the pool, which those people may halt.
    pub fn settings(&self, revision: u32, leads: &[&str]) -> Value {
        let person = |id: &str, roles: &[&str]| json!({"id": id, "kind": "HUMAN", "roles": roles, "public_key": key(id).public_key()});
        let leads = leads.iter().map(|id| person(id, &["ops-lead", "admin"]));
        let people = Vec::from_iter(leads.chain([person(CLERK, &["finance"])]));
        let market = json!({
            "time_zone": self.zone, "interval_minutes": 60,
            "bid_time": "00:00", "gate_closure_time": "23:00", "award_time": "23:30",
        });
        let policy = json!({"auto_bid": false, "receipt_timeout_seconds": 3_600});
        json!({
            "id": POOL, "revision": revision, "mode": "LIVE",
            "market": market, "policy": policy, "people": people,
        })
    }

    /// Awards that many MW for all of a day, counted from today, and approves the plan.
    pub fn award(&self, day: usize, mw: u32) {
        let date = self.today.plus_days(day as i16);
        let flat = |value| json!({"interval_minutes": 60, "date": date, "values": vec![value; 24]});
        let award = json!({
            "id": format!("{date}-{mw}"), "market_date": date,
            "awarded_mwh": flat(mw), "clearing_price_per_mwh": flat(400),
        });
        let mut send = self.vppflow("publisher@live", "send live award -");
        finish(&mut send, award.to_string()).success();
        self.approve_all();
    }

    pub fn send(&self, kind: &str, body: &Value) -> String {
        let mut send = self.vppflow("operator@live", &format!("send live {kind} - --key lead.nk"));
        finish(&mut send, body.to_string()).success()
    }

    /// Publishes a `control` as any program might, and gives the stream's answer.
    pub fn publish(&self, body: &Value) -> Result<u64, vppflow_client::Error> {
        let (connection, pool) = (self.rig.connection("operator@live"), POOL.parse().unwrap());
        self.rig.runtime.block_on(async {
            let client = vppflow_client::Client::connect(&connection).await?;
            client.publish(&pool, "control", body.to_string().into()).await
        })
    }

    fn approve_all(&self) {
        for waiting in self.view("inbox") {
            let plan = waiting["proposal_id"].as_str().unwrap();
            self.operator(&format!("approve live {plan} --key lead.nk")).success();
        }
    }

    pub fn view(&self, name: &str) -> Vec<Value> {
        let page = self.operator(&format!("show live {name} --json")).success();
        serde_json::from_str::<Value>(&page).unwrap()["items"].as_array().unwrap().clone()
    }

    fn vppflow(&self, user: &str, line: &str) -> Command {
        let mut command = self.rig.vppflow_as(user, &Vec::from_iter(line.split(' ')));
        if !line.contains("--timeout") {
            command.args(["--timeout", &PATIENCE.as_secs().to_string()]);
        }
        command
    }

    pub fn operator(&self, line: &str) -> Finished {
        finish(&mut self.vppflow("operator@live", line), "")
    }

    pub fn start_gateway(&mut self) {
        let mut gateway = self.launch_gateway("gateway");
        gateway.read_line();
        self.gateway = Some(gateway);
    }

    /// Its file, its directory, its log and its user all go by `name`.
    pub fn launch_gateway(&self, name: &str) -> Process {
        let (file, user) = (format!("{name}.toml"), format!("{name}@live"));
        let arguments = ["gateway", &file, "--attached", "--dir", name, "--durable", &user];
        Process::start(self.rig.vppflow_as(&user, &arguments).stderr(self.rig.log_file(name)))
    }

    /// Halts it with a key alone. The command must not end before both units have stopped.
    #[track_caller]
    pub fn halt(&self) -> String {
        let said = self.operator("halt live --key lead.nk").success();
        self.assert_stopped(&UNITS);
        for unit in UNITS {
            assert_eq!(answer_of(unit, &said), "yes its permit has ended", "{said}");
        }
        said
    }

    /// Resumes it, and waits until the units follow its new plans.
    pub fn resume(&mut self) {
        self.operator("resume live --key lead.nk").success();
        self.approve_all();
        self.await_running(&UNITS);
    }

    #[track_caller]
    pub fn assert_stopped(&self, units: &[&str]) {
        units.iter().for_each(|unit| assert_eq!(self.units.permits(unit), 0, "{unit} still runs"));
    }

    pub fn await_stopped(&mut self, units: &[&str]) {
        let Self { rig, units: all, .. } = self;
        rig.wait_for("the units to stop", |_| units.iter().all(|unit| all.permits(unit) == 0));
    }

    /// Waits until each follows the pool's latest commands, and the pool has booked that.
    pub fn await_running(&mut self, served: &[&str]) {
        let Self { rig, units, .. } = self;
        let is_followed = |rig: &Rig, unit: &&str| {
            let (commands, receipts) = (events(rig, &format!("dispatch.{unit}")), receipts(rig));
            let by_date = commands.iter().map(|it| (it["data"]["market_date"].as_str(), it));
            let is_booked = |command: &Value| {
                let permit = &command["data"]["permit"];
                let named = [&permit["digest"], &permit["revision"], &json!(unit), &json!(true)];
                let fields = ["proposal_digest", "revision", "unit_id", "accepted"];
                receipts.iter().any(|it| fields.map(|field| &it[field]) == named)
            };
            let mut latest = std::collections::BTreeMap::from_iter(by_date).into_values();
            units.permits(unit) == DAYS
                && latest.all(|it| is_booked(it) && units.followed(unit).contains(it))
        };
        rig.wait_for("the units to run", |rig| served.iter().all(|unit| is_followed(rig, unit)));
    }

    /// Waits for an event on that topic whose data `holds`, and gives it.
    pub fn await_event(&mut self, topic: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut found = None;
        self.rig.wait_for(&format!("an event on {topic}"), |rig| {
            found = events(rig, topic).into_iter().find(|event| holds(&event["data"]));
            found.is_some()
        });
        found.unwrap()
    }

    pub fn await_refusal(&mut self, unit: &str, code: &str) -> Value {
        self.await_event("execution", |it| it["unit_id"] == unit && it["error"]["code"] == code)
    }

    /// Once a fault is over: the halt is journalled once, holds, and gives way to a resume.
    pub fn recover(mut self) {
        self.await_event("control", |control| control["halted"] == true);
        self.assert_stopped(&UNITS);
        self.resume();
        assert_eq!(halts_in(&self.rig), 1);
        self.audit();
    }

    pub fn audit(mut self) {
        self.gateway.take().unwrap().stop();
        // The audit wants a publisher's input, and by its result the gateway's are decided too.
        self.rig.play(&[Input::new("last", "pool", &json!({"id": "last", "mode": "SIMULATION"}))]);
        self.rig.audit();
    }
}

/// The rest of a unit's row in the table that `halt` prints.
pub fn answer_of(unit: &str, said: &str) -> String {
    let row = said.lines().find_map(|line| line.strip_prefix(unit)).unwrap_or_default();
    Vec::from_iter(row.split_whitespace()).join(" ")
}

/// The pool's events on that topic, as the stream holds them.
pub fn events(rig: &Rig, topic: &str) -> Vec<Value> {
    let stored = rig.stored(OUTPUTS, &format!("vpp.out.{POOL}.{topic}"));
    stored.values().map(|message| serde_json::from_slice(&message.body).unwrap()).collect()
}

/// How often the pool has been halted.
pub fn halts_in(rig: &Rig) -> usize {
    events(rig, "suspension").iter().filter(|event| event["type"] == "PoolHalted").count()
}

fn receipts(rig: &Rig) -> Vec<Value> {
    events(rig, "execution").into_iter().map(|mut event| event["data"].take()).collect()
}
