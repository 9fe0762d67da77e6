//! Files for a backtest, in a directory of their own.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;
use vppflow_test_support::{Finished, finish, vppflow};

/// 1 MW and 2 MWh, with no losses and a cost of 10 for each MWh delivered.
pub const BATTERY: &str = r#"{"resources": [{
    "id": "battery", "unit_id": "site", "kind": "STORAGE",
    "max_mw": 1, "min_mw": -1, "cost_per_mwh": 10,
    "energy": {"capacity_mwh": 2, "initial_mwh": 0, "final_mwh": 0, "round_trip_efficiency": 1}
}]}"#;

/// 100 from 02:00 to 04:00, 500 from 18:00 to 20:00, and otherwise 300.
pub fn usual(hour: i64) -> i64 {
    match hour {
        2..4 => 100,
        18..20 => 500,
        _ => 300,
    }
}

/// Hourly day-ahead and real-time prices on those days of March 2026.
pub fn prices(days: impl IntoIterator<Item = i64>, at: impl Fn(i64, i64) -> [i64; 2]) -> String {
    let mut table = String::from("time,day-ahead price,real-time price\n");
    for (day, hour) in days.into_iter().flat_map(|day| (0..24).map(move |hour| (day, hour))) {
        let [ahead, real] = at(day, hour);
        writeln!(table, "2026-03-{day:02} {hour:02}:00,{ahead},{real}").unwrap();
    }
    table
}

/// An hourly table with one column, on those days of March 2026.
pub fn hourly(
    heading: &str,
    days: impl IntoIterator<Item = i64>,
    at: impl Fn(i64, i64) -> f64,
) -> String {
    let hours = days.into_iter().flat_map(|day| (0..24).map(move |hour| (day, hour)));
    let row = |(day, hour)| format!("2026-03-{day:02} {hour:02}:00,{}\n", at(day, hour));
    format!("time,{heading}\n{}", hours.map(row).collect::<String>())
}

pub fn usual_days(count: i64) -> String {
    prices(1..=count, |_, hour| [usual(hour); 2])
}

pub struct Case {
    dir: TempDir,
    resources: &'static str,
}

impl Case {
    pub fn new(prices: &str, resources: &str) -> Self {
        Self::with_file(prices, "fleet.json", resources)
    }

    pub fn with_file(prices: &str, name: &'static str, resources: impl AsRef<[u8]>) -> Self {
        let case = Self { dir: tempfile::tempdir().unwrap(), resources: name };
        std::fs::write(case.path("prices.csv"), prices).unwrap();
        std::fs::write(case.path(name), resources).unwrap();
        case
    }

    /// The same, with another file.
    pub fn and(self, name: &str, text: &str) -> Self {
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, flags: &[&str]) -> Finished {
        let files = ["backtest", "--prices", "prices.csv", "--resources", self.resources];
        finish(vppflow().current_dir(self.dir.path()).args(files).args(flags), "")
    }

    #[track_caller]
    pub fn report(&self, flags: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[flags, &["--json"]].concat()).success()).unwrap()
    }
}

/// One field of every traded day.
pub fn daily<'a>(report: &'a Value, field: &str) -> Vec<&'a str> {
    let days = report["daily"].as_array().unwrap();
    days.iter().map(|day| day[field].as_str().unwrap()).collect()
}

pub fn number(figure: &Value) -> f64 {
    figure.as_str().unwrap().parse().unwrap()
}
