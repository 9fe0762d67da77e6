//! A large pool with six units for every ten resources, and the inputs of its day.

use anyhow::Result;
use serde_json::{Value, json};
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::kind::Kind;
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Mwh};

use crate::large_award::RESOURCES_IN_AN_INPUT;
use crate::plant;
use crate::script::Input;

pub const FIRST_DAY: &str = "2026-03-01";

#[derive(Debug)]
pub struct LargePool {
    pub name: String,
    fleet: Vec<Value>,
    date: Date,
}

impl LargePool {
    pub fn new(name: impl Into<String>, resources: usize) -> Result<Self> {
        let mut fleet = plant::fleet(resources, 0);
        for (number, resource) in fleet.iter_mut().enumerate() {
            // Each battery has a unit, which the loads and the solar parks share.
            resource["unit_id"] = format!("unit-{}", number / 10 * 6 + number % 10 % 6).into();
        }
        Ok(Self { name: name.into(), fleet, date: FIRST_DAY.parse()? })
    }

    pub fn set_up(&self) -> Vec<Input> {
        // Else a plan that falls short would wait for a person.
        let documents =
            plant::documents(&self.name, json!({"shortfall_tolerance_mwh": Mwh::LARGEST}));
        let documents = documents.map(|(kind, id, body)| Input::of(&self.name, kind, id, body));
        let parts = self.fleet.chunks(RESOURCES_IN_AN_INPUT).enumerate().map(|(part, list)| {
            Input::of(&self.name, Kind::Resources, &part.to_string(), json!({"resources": list}))
        });
        documents.into_iter().chain(parts).collect()
    }

    /// It buys at night and at noon, and sells in the morning and the evening: for each resource, up to 1 MW.
    pub fn award(&self, day: i16) -> Input {
        let kwh =
            |at: usize| [-120, -120, 60, 200, 150, 30, 250, 60][at / 12] + (at as i64 * 7) % 12;
        let values =
            (0..96).map(|at| Mwh::thousandths(kwh(at) * self.fleet.len() as i64)).collect();
        let (date, prices) =
            (self.date.plus_days(day), plant::prices(1, 0).days.remove(0).day_ahead);
        let award = json!({
            "market_date": date,
            "awarded_mwh": Series { interval_minutes: 15, date, values },
            "clearing_price_per_mwh": Series { date, ..prices },
        });
        Input::of(&self.name, Kind::Award, &day.to_string(), award)
    }

    fn batteries(&self) -> impl Iterator<Item = &Value> {
        self.fleet.iter().filter(|it| it["kind"] == "STORAGE")
    }

    fn notice(&self, id: &str, hour: usize, resources: Value) -> Input {
        let from = format!("{}T{hour:02}:00:00+08:00", self.date);
        let body = json!({"received_at": from, "from": from, "resources": resources});
        Input::of(&self.name, Kind::Availability, id, body)
    }

    /// Another battery for each hour, and until further notice.
    pub fn trip(&self, hour: usize) -> Input {
        let battery = self.batteries().nth(hour).map(|it| &it["id"]);
        self.notice(
            &format!("trip-{hour}"),
            hour,
            json!([{"id": battery, "max_mw": 0, "min_mw": 0}]),
        )
    }

    /// Every store turns out to hold what it began the day with.
    pub fn levels(&self, hour: usize) -> Input {
        let levels = self
            .batteries()
            .map(|it| json!({"id": it["id"], "stored_mwh": it["energy"]["initial_mwh"]}));
        self.notice(&format!("levels-{hour}"), hour, levels.collect())
    }

    /// Those units have delivered their set-points in that interval.
    pub fn report<'a>(
        &self,
        id: &str,
        at: usize,
        commands: impl IntoIterator<Item = &'a DispatchCommand>,
    ) -> Input {
        let commands = Vec::from_iter(commands);
        let report = |command: &&DispatchCommand| {
            let mut values = vec![None::<Mw>; 96];
            values[at] = command.mw.values[at];
            json!({"unit_id": command.unit_id, "delivered_mw": Series { interval_minutes: 15, date: self.date, values }})
        };
        let latest = commands.iter().map(|it| &it.permit).max_by_key(|it| it.revision());
        let body = json!({
            "market_date": self.date,
            "proposal_digest": latest.map(|it| it.digest()),
            "reports": Vec::from_iter(commands.iter().map(report)),
        });
        Input::of(&self.name, Kind::Execution, id, body)
    }
}
