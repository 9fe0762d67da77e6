//! Tables of the power that resources and loads are expected to have.

use serde::Deserialize;
use vppflow_domain::kind::Kind;
use vppflow_domain::power_forecast::PowerForecast;
use vppflow_files::{FileError, Options, inputs};

use crate::support::*;

/// Each series as its list, its id and its second hour in MW.
fn forecast(headings: &str, rows: &[&str], resource: Option<&str>) -> Result<String, FileError> {
    let row = |at: usize, cells: &str| {
        format!("2026-03-15 {},{}", clock(at * 60), cells.replace('#', &at.to_string()))
    };
    let rows = lines(24, |at, _| Vec::from_iter(rows.iter().map(|it| row(at, it))).join("\n"));
    let options =
        Options { resource: resource.map(|id| id.parse().unwrap()), ..at_site("UTC", 60) };
    let read = inputs::read(
        saved(format!("time,{headings}\n{rows}")).path(),
        Kind::PowerForecast,
        &options,
    )?;
    let body = PowerForecast::deserialize(&read.bodies[0]).unwrap();
    let outputs =
        body.resources.iter().map(|it| format!("{} gives {}", it.id, it.expected_mw.values[1]));
    let loads =
        body.connections.iter().map(|it| format!("{} takes {}", it.id, it.load_mw.values[1]));
    Ok(Vec::from_iter(outputs.chain(loads)).join(", "))
}

#[test]
fn rows_or_columns_name_resources_and_connections() {
    let both = Ok("park gives 1.500, yard takes 0.100".into());
    let by_rows = ["park,,#.5,", ",yard,,#00"];
    assert_eq!(forecast("resource,connection,expected_mw,load (kW)", &by_rows, None), both);
    assert_eq!(forecast("park (MW),yard load (kW)", &["#.5,#00"], None), both);
    let bands = forecast("P10 (kW),P50 (kW),Actual (kW)", &["1,#500,7"], Some("park"));
    assert_eq!(bands, Ok("park gives 1.500".into()));
}

#[test]
fn a_forecast_that_is_in_doubt_is_refused() {
    assert_refused(forecast("Power forecast (MW)", &["#"], None), &["whose", "--resource"]);
    assert_refused(forecast("resource,load (MW)", &["park,#"], None), &["whose", "connection"]);
    assert_refused(forecast("resource,expected", &["park,#"], None), &["names no unit"]);
    assert_refused(forecast("resource,low (MW),high (MW)", &["park,#,#"], None), &["Several"]);
}
