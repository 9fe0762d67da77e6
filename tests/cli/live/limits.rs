//! Whatever happens, in whatever order, no command in force asks a resource for more than it was
//! declared to have, or outlasts its authority. The model keeps its own account of the inputs, in
//! floats and Unix seconds, and shares nothing with the pipeline.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;

const SEEDS: u64 = 16;
const INPUTS: usize = 120;
const INTERVAL: i64 = 900;
const DAY_SECONDS: i64 = 96 * INTERVAL;
/// The two generators and the lossless battery, which starts empty.
const RESOURCES: [(&str, &str); 3] = [("a", "u1"), ("b", "u2"), ("s", "u1")];
/// What the line of "a" and the battery can import and export.
const LINE_MW: (f64, f64) = (2.0, 5.0);
/// "b" is off, or runs with at least this.
const LEAST_MW: f64 = 1.0;

fn seconds(time: &Value) -> i64 {
    instant(time).instant().as_second()
}

fn number(value: &Value) -> f64 {
    value.as_str().map_or(0.0, |text| text.parse().unwrap())
}

fn midnight(date: &Value) -> i64 {
    seconds(&json!(format!("{}T00:00:00+08:00", date.as_str().unwrap())))
}

/// A limit on both directions, from a time on.
struct Notice {
    id: String,
    during: std::ops::Range<i64>,
    mw: f64,
}

#[derive(Default)]
struct Model {
    now: i64,
    fleet: BTreeMap<String, Value>,
    notices: Vec<Notice>,
    /// What the battery holds now.
    level: f64,
    /// By the start of the day, and the unit.
    commands: BTreeMap<(i64, String), Value>,
    /// The plans that were released, and whether by the envelope.
    released: BTreeMap<String, bool>,
    envelope: Value,
    /// Since when the envelope has been as it is.
    envelope_since: i64,
    is_halted: bool,
    seen: BTreeSet<&'static str>,
}

impl Model {
    fn setpoint(command: &Value, id: &str, interval: i64) -> Option<f64> {
        let row = command["setpoints"].as_array()?.iter().find(|it| it["resource_id"] == id)?;
        Some(&row["mw"]["values"][interval as usize]).filter(|it| !it.is_null()).map(number)
    }

    /// By whichever unit.
    fn commanded(&self, day: i64, id: &str, interval: i64) -> f64 {
        let commands = self.commands.iter().filter(|((it, _), _)| *it == day);
        commands.filter_map(|(_, it)| Self::setpoint(it, id, interval)).sum()
    }

    /// What the battery is told at that time, by whichever unit.
    fn battery_mw(&self, time: i64) -> f64 {
        let of_the_day =
            self.commands.iter().filter(|((day, _), _)| (0..DAY_SECONDS).contains(&(time - day)));
        of_the_day
            .filter_map(|((day, _), it)| Self::setpoint(it, "s", (time - day) / INTERVAL))
            .sum()
    }

    /// The battery's level at `until`, and the lowest and highest on the way.
    fn roll(&self, until: i64) -> [f64; 3] {
        let (mut now, mut levels) = (self.now, [self.level; 3]);
        while now < until {
            let next = until.min((now / INTERVAL + 1) * INTERVAL);
            let level = levels[0] - self.battery_mw(now) * (next - now) as f64 / 3600.0;
            (now, levels) = (next, [level, levels[1].min(level), levels[2].max(level)]);
        }
        levels
    }

    fn watch(&mut self, kind: &str, body: &Value, events: &Events) {
        let now = seconds(&events.0[0]["time"]);
        (self.level, self.now) = (self.roll(now)[0], now);
        if events.result()["outcome"] == "ACCEPTED" {
            self.learn(kind, body);
        }
        for event in &events.0 {
            let data = &event["data"];
            match event["type"].as_str().unwrap() {
                "ProposalReleased" => {
                    let digest = data["digest"].as_str().unwrap().to_owned();
                    self.released.insert(digest, data["authority"]["envelope_id"].is_string());
                }
                "EnvelopeRegistered" | "EnvelopeChanged" if data["id"] == "env-dispatch-001" => {
                    (self.envelope, self.envelope_since) = (data.clone(), now);
                }
                change @ ("PoolHalted" | "PoolResumed") => self.is_halted = change == "PoolHalted",
                "DispatchCommand" => self.take(data, events, kind),
                _ => {}
            }
        }
    }

    fn learn(&mut self, kind: &str, body: &Value) {
        let listed = |field: &str| body[field].as_array().cloned().unwrap_or_default();
        for given in listed("resources") {
            let id = given["id"].as_str().unwrap().to_owned();
            if kind == "resources" {
                self.fleet.insert(id, given);
            } else if given["stored_mwh"].is_string() {
                self.level = number(&given["stored_mwh"]);
            } else {
                let until =
                    Some(&body["until"]).filter(|it| !it.is_null()).map_or(i64::MAX, seconds);
                let during = seconds(&body["from"])..until;
                self.notices.push(Notice { id, during, mw: number(&given["max_mw"]) });
            }
        }
        for id in listed("retire") {
            self.fleet.remove(id.as_str().unwrap());
            self.notices.retain(|notice| notice.id != id);
        }
    }

    fn take(&mut self, command: &Value, events: &Events, kind: &str) {
        let key = (midnight(&command["market_date"]), command["unit_id"].as_str().unwrap().into());
        let Some(before) = self.commands.insert(key, command.clone()) else { return };
        let (old, new) = (&before["permit"], &command["permit"]);
        assert!(old["revision"].as_u64() < new["revision"].as_u64(), "{old} {new}");
        if old["digest"] != new["digest"] {
            return;
        }
        // On the same authority, a command can only ask for less.
        for ((id, _), at) in RESOURCES.into_iter().flat_map(|it| (0..96).map(move |at| (it, at))) {
            let [old, new] = [&before, command].map(|it| Self::setpoint(it, id, at).unwrap_or(0.0));
            assert!(new.abs() <= old.abs() && new * old >= 0.0, "{id} from {old} to {new}");
        }
        self.seen.insert(match (kind, seconds(&new["not_after"]) <= self.now) {
            ("envelope", true) => "a permit withdrawn",
            (_, true) => "a halt",
            _ if events.has("ProposalSuspended") => "a cut while a plan waits",
            _ => "a cut alone",
        });
    }

    fn check(&mut self) {
        for ((day, unit), command) in
            self.commands.iter().filter(|((day, _), _)| day + DAY_SECONDS > self.now)
        {
            let mut peak: f64 = 0.0;
            for at in ((self.now - day).max(0) / INTERVAL)..96 {
                let start = (day + at * INTERVAL).max(self.now);
                let end = day + (at + 1) * INTERVAL;
                for (id, _) in RESOURCES {
                    let Some(mw) = Self::setpoint(command, id, at) else { continue };
                    assert!(!self.is_halted && end <= seconds(&command["permit"]["not_after"]));
                    assert_eq!(self.fleet[id]["unit_id"], *unit, "{id} is not of this unit");
                    // Notices begin and end on whole minutes.
                    let limit = (start..end).step_by(60).map(|time| self.limit(id, time));
                    assert!(mw.abs() <= limit.fold(f64::MAX, f64::min), "{id} at {at}: {mw}");
                }
                peak = peak.max(self.gross(*day, at));
                let [a, b, s] = RESOURCES.map(|(id, _)| self.commanded(*day, id, at));
                assert!(
                    -LINE_MW.0 - 1e-9 < a + s && a + s < LINE_MW.1 + 1e-9,
                    "{a} and {s} at {at}"
                );
                assert!(b == 0.0 || b >= LEAST_MW, "b at {at}: {b}");
            }
            let is_by_envelope = self.released[command["permit"]["digest"].as_str().unwrap()];
            let has_setpoints = seconds(&command["permit"]["not_after"]) > self.now;
            // A day that was under way when its envelope changed keeps its permit.
            if is_by_envelope && has_setpoints && *day >= self.envelope_since {
                let (bound, until) = (&self.envelope["bounds"], &self.envelope["valid_until"]);
                assert_eq!(self.envelope["status"], "ACTIVE");
                assert!(peak <= number(&bound["max_total_mw"]) + 1e-9, "{peak} under {bound}");
                assert!(
                    until.is_null() || seconds(&command["permit"]["not_after"]) <= seconds(until)
                );
                self.seen.insert("a permit by the envelope");
            }
        }
        let [_, least, most] = self.roll(self.now + 4 * DAY_SECONDS);
        assert!(least > -1e-4 && most < 8.0 + 1e-4, "the battery goes from {least} to {most}");
    }

    fn limit(&self, id: &str, time: i64) -> f64 {
        let rated = self.fleet[id]["max_mw"].as_f64().unwrap();
        let latest = self.notices.iter().rfind(|it| it.id == id && it.during.contains(&time));
        latest.map_or(rated, |notice| notice.mw.min(rated))
    }

    /// The larger of all deliveries and all absorptions.
    fn gross(&self, day: i64, at: i64) -> f64 {
        let commands = self.commands.iter().filter(|((it, _), _)| *it == day);
        let all = commands.flat_map(|(_, it)| RESOURCES.map(|(id, _)| Self::setpoint(it, id, at)));
        let (up, down): (Vec<f64>, Vec<f64>) = all.flatten().partition(|&mw| mw > 0.0);
        up.iter().sum::<f64>().max(-down.iter().sum::<f64>())
    }
}

fn resource((id, unit): (&str, &str), mw: i32) -> Value {
    let plain =
        if id == "s" { battery(id, unit, mw, 8) } else { generator(id, unit, mw, 100 * mw) };
    let runs = json!({"min_run_mw": LEAST_MW.to_string(), "min_run_minutes": 60});
    with(plain, if id == "b" { runs } else { json!({"connection_id": "line"}) })
}

fn some_input(rng: &mut Rng, pool: &mut Pool, model: &Model) -> (&'static str, Value) {
    let now = pool.now.unwrap();
    let today = "Asia/Shanghai".parse::<vppflow_domain::time::TimeZone>().unwrap().date_at(now);
    let (id, _) = rng.choice(RESOURCES).unwrap();
    let waiting = pool.view("inbox");
    match (rng.u32(..24), rng.choice(&waiting)) {
        (0..=4, Some(it)) => {
            let proposal = json!({"id": it["proposal_id"], "digest": it["digest"]});
            (
                "decision",
                vote(&proposal, if rng.u32(..5) == 0 { "reject" } else { "approve" }, LEAD),
            )
        }
        (5..=8, _) => {
            let from = now.plus_minutes(if rng.bool() { 0 } else { rng.i64(0..600) });
            let until = (rng.u32(..4) > 0).then(|| from.plus_minutes(rng.i64(1..400)));
            let mw = rng.u32(..8);
            let limits = json!({"id": id, "max_mw": mw.to_string(), "min_mw": format!("-{mw}")});
            ("availability", json!({"from": from, "until": until, "resources": [limits]}))
        }
        (17..=18, _) => {
            let out = json!([{"id": id, "max_mw": "0", "min_mw": "0"}]);
            ("availability", json!({"from": now, "until": now.plus_minutes(1), "resources": out}))
        }
        (9..=10, _) => {
            let reading = json!({"id": "s", "stored_mwh": rng.u32(..=8).to_string()});
            ("availability", json!({"from": now, "resources": [reading]}))
        }
        (11, _) if id != "s" && rng.bool() => ("resources", json!({"retire": [id]})),
        (11..=12, _) => {
            let unit = rng.choice(["u1", "u2"]).unwrap();
            ("resources", json!({"resources": [resource((id, unit), rng.i32(1..11))]}))
        }
        (13..=15, _) => {
            let terms = json!({
                "revision": model.envelope["revision"].as_u64().unwrap() + 1,
                "bounds": {"max_total_mw": rng.u32(4..30).to_string()},
                "status": if rng.u32(..4) == 0 { "REVOKED" } else { "ACTIVE" },
                "valid_until": (rng.u32(..4) == 0).then(|| now.plus_minutes(rng.i64(600..4_000))),
            });
            ("envelope", with(setup(json!({})).plan_envelope, terms))
        }
        (16, _) if !model.is_halted => ("control", halt_by(LEAD)),
        _ if model.is_halted => ("control", json!({"action": "resume", "by": LEAD})),
        _ => {
            let date = today.plus_days(rng.i16(0..3)).to_string();
            let (night, evening) = (rng.usize(0..40), rng.usize(48..88));
            let shape = [(night..night + 8, "-0.5"), (evening..evening + 8, "1.5"), (0..96, "0.5")];
            ("award", award_of(runs(&date, &shape)))
        }
    }
}

#[test]
fn no_command_in_force_exceeds_a_declared_limit_or_outlasts_its_authority() {
    let mut seen = BTreeSet::new();
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let fleet = json!(RESOURCES.map(|it| resource(it, 6)));
        let policy = json!({"auto_bid": false, "shortfall_tolerance_mwh": "6"});
        let connections = json!([{"id": "line", "import_mw": LINE_MW.0.to_string(), "export_mw": LINE_MW.1.to_string()}]);
        let mut setup = Setup { resources: fleet.clone(), connections, ..setup(policy) };
        setup.bid_envelope["bounds"] = json!({});
        let (mut rng, mut pool) = (Rng::with_seed(seed), start(setup));
        let mut model = Model { now: seconds(&json!(pool.now)), ..Model::default() };
        model.watch("resources", &json!({"resources": fleet}), &pool.events());
        // With a bid that covers every award, a plan can be released by the envelope.
        let steps = json!([{"mw": "-2", "price_per_mwh": "1"}, {"mw": "6", "price_per_mwh": "9"}]);
        for day in 15..25 {
            let date = format!("2026-03-{day}");
            pool.send_as(
                LEAD,
                "bid",
                json!({"market_date": date, "segments": vec![&steps; 96], "by": LEAD}),
            );
        }
        for _ in 0..INPUTS {
            pool.now = pool.now.map(|now| now.plus_minutes(rng.i64(0..100)));
            let (kind, mut body) = some_input(&mut rng, &mut pool, &model);
            if !["award", "availability"].contains(&kind) {
                body = pool.signed(if kind == "resources" { RISK } else { LEAD }, kind, body);
            }
            let events = pool.offer(kind, body.clone());
            assert_ne!(events.result()["error"]["code"], "internal_error", "{}", events.result());
            model.watch(kind, &body, &events);
            model.check();
        }
        seen.extend(model.seen);
    }
    let all = [
        "a cut alone",
        "a cut while a plan waits",
        "a halt",
        "a permit by the envelope",
        "a permit withdrawn",
    ];
    assert_eq!(seen, all.into());
}
