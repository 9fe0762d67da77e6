//! Units that do as `docs/gateway.md` says, behind one loopback port.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use crate::{Mock, Request};

#[derive(Debug)]
pub struct Units {
    url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    /// Each unit's commands, as events, without those whose revision it had passed.
    followed: BTreeMap<String, Vec<Value>>,
    broken: BTreeSet<String>,
}

impl Units {
    pub fn start() -> Self {
        let (mock, state) = (Mock::start(), Arc::<Mutex<State>>::default());
        let units = Self { url: mock.url(""), state: Arc::clone(&state) };
        mock.serve(move |request| state.lock().unwrap().answer(request));
        units
    }

    /// The file of a gateway that serves those of them.
    pub fn gateway_file(&self, pool: &str, units: &[&str]) -> String {
        let (url, secret) = (&self.url, "A".repeat(32));
        let table = |unit| format!("[units.{unit}]\nurl = '{url}/{unit}'\nsecret = '{secret}'\n");
        format!("pool = '{pool}'\n{}", String::from_iter(units.iter().map(table)))
    }

    /// A broken unit answers 503, and keeps what it has.
    pub fn set_broken(&self, unit: &str, is_broken: bool) {
        let broken = &mut self.state().broken;
        let _ = if is_broken { broken.insert(unit.into()) } else { broken.remove(unit) };
    }

    /// The commands that it has followed, in their order.
    pub fn followed(&self, unit: &str) -> Vec<Value> {
        self.state().followed.get(unit).cloned().unwrap_or_default()
    }

    /// For how many dates it holds a permit that is not over.
    pub fn permits(&self, unit: &str) -> usize {
        let followed = self.followed(unit);
        let by_date = followed.iter().map(|it| (it["data"]["market_date"].as_str(), it));
        let time = |event: &Value, name: &str| -> jiff::Timestamp {
            event["data"]["permit"][name].as_str().unwrap().parse().unwrap()
        };
        let runs = |it: &&Value| {
            time(it, "not_before").max(jiff::Timestamp::now()) < time(it, "not_after")
        };
        BTreeMap::from_iter(by_date).into_values().filter(runs).count()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    /// It says yes even to a revision that it ignores, which a gateway cannot tell from the rest.
    fn answer(&mut self, request: Request) {
        let (unit, event) = (request.path.trim_start_matches('/').to_owned(), request.json());
        if self.broken.contains(&unit) {
            return drop(request.answer(503, ""));
        }
        let followed = self.followed.entry(unit).or_default();
        let revision = |event: &Value| event["data"]["permit"]["revision"].as_u64();
        let is_of_the_day = |it: &&Value| it["data"]["market_date"] == event["data"]["market_date"];
        if followed.iter().filter(is_of_the_day).all(|it| revision(it) < revision(&event)) {
            followed.push(event);
        }
        request.answer(204, "");
    }
}
