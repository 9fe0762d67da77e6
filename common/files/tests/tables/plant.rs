//! A fleet's physical limits: connections, runs, cycles and trips.

use rust_xlsxwriter::Workbook;
use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::input::FleetChange;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Profile;
use vppflow_files::FileError;
use vppflow_files::inputs::{self, Inputs};
use vppflow_files::message::{self, Stamp};

use crate::support::*;

fn fleet(content: impl AsRef<[u8]>) -> Result<Inputs, FileError> {
    let read = inputs::read(saved(content).path(), Kind::Resources, &in_market(Profile::DeLu))?;
    read.bodies.iter().for_each(|body| drop(FleetChange::deserialize(body).unwrap()));
    Ok(read)
}

const STORE: &str = "id;unit_id;kind;max_mw;cost_per_mwh;capacity_mwh;initial_mwh";

/// A store of 4 MW and 10 MWh that starts with 2, with those further columns.
fn store(headings: &str, cells: &str) -> Result<Inputs, FileError> {
    fleet(format!("{STORE};{headings}\ns;u;STORAGE;4;0;10;2;{cells}\n"))
}

#[test]
fn each_limit_by_its_name_and_in_words() {
    for (heading, cell, field, value) in [
        ("connection_id", "north", "/connection_id", json!("north")),
        ("Grid connection", "north", "/connection_id", json!("north")),
        ("charge_cost_per_mwh", "25", "/charge_cost_per_mwh", json!("25")),
        ("Grid fee on charging (ct/kWh)", "2,5", "/charge_cost_per_mwh", json!("25.000")),
        ("Charging power (kW)", "1500", "/min_mw", json!("-1.500")),
        ("ramp_mw_per_minute", "0,5", "/ramp_mw_per_minute", json!("0.5")),
        ("Ramp rate (kW/s)", "10", "/ramp_mw_per_minute", json!("0.6")),
        ("Ramp [MW per hour]", "3", "/ramp_mw_per_minute", json!("0.05")),
        ("min_run_mw", "1", "/min_run_mw", json!("1")),
        ("Minimum load (%)", "40", "/min_run_mw", json!("1.600")),
        ("min_run_minutes", "45", "/min_run_minutes", json!(45)),
        ("Min run time (h)", "1,5", "/min_run_minutes", json!(90)),
        ("Mindestlaufzeit", "2 Std.", "/min_run_minutes", json!(120)),
        ("start_cost", "150", "/start_cost", json!("150")),
        ("Start-up cost (€/start)", "150", "/start_cost", json!("150")),
        ("max_call_minutes", "30", "/max_call_minutes", json!(30)),
        ("Max duration", "2:30", "/max_call_minutes", json!(150)),
        ("最长持续时间（小时）", "2", "/max_call_minutes", json!(120)),
        ("min_rest_minutes", "60", "/min_rest_minutes", json!(60)),
        ("Min. downtime (min)", "20", "/min_rest_minutes", json!(20)),
        ("Recovery (h)", "4", "/min_rest_minutes", json!(240)),
        ("energy.max_cycles_per_day", "2", "/energy/max_cycles_per_day", json!("2")),
        ("Cycles/day", "1,5", "/energy/max_cycles_per_day", json!("1.5")),
        ("round_trip_efficiency", "0,88", "/energy/round_trip_efficiency", json!("0.88")),
        ("Round-trip efficiency", "88%", "/energy/round_trip_efficiency", json!("0.880")),
        ("Min SoC (%)", "10", "/energy/min_mwh", json!("1.000")),
        ("Final SoC", "50 %", "/energy/final_mwh", json!("5.000")),
        ("latitude;Lon;Altitude", "52,5°;-1,25;40", "/longitude", json!("-1.25")),
    ] {
        let read = store(heading, cell).unwrap_or_else(|error| panic!("{heading}: {error}"));
        assert_eq!(read.bodies[0]["resources"][0].pointer(field), Some(&value), "{heading}");
    }
}

#[test]
fn a_limit_that_is_not_understood_is_refused() {
    for (heading, cell) in [
        ("Cycles per year", "500"),
        ("Max starts", "2"),
        ("Duration (h)", "2"),
        ("Notice", "30 min"),
        ("DoD", "80%"),
        ("C-rate", "0,5"),
        ("Transformer (kVA)", "630"),
        ("Quiet hours", "22:00-06:00"),
        ("Must run", "yes"),
        ("Ramp up (MW/min)", "1"),
    ] {
        assert_refused(store(heading, cell), &["row 1, column H", "looks like a limit"]);
    }
    for (headings, cells, cause) in [
        ("Min run time", "4", "hours or minutes"),
        ("Ramp (MW)", "1", "MW/min"),
        ("Ramp (%/min)", "1", "MW/min"),
        ("Min SoC", "10", "MWh, kWh or %"),
        ("Recovery (h);Min rest (h)", "1;2", "a second time"),
        ("Efficiency", "90%", "one way or for both"),
        ("Departure (UTC);Arrival (UTC)", "05:30;21:00", "local time"),
        ("Departure", "05:30", "time of arrival"),
        ("Departure;Arrival", "5.30;21:00", "time of day"),
        ("From;Until", "18:00;06:00", "when it is there"),
        ("Departure;Arrival;Days", "06:00;18:00;school days", "days of the week"),
        ("Minimum load (MW)", "5", "min_run_mw"),
    ] {
        assert_refused(store(headings, cells), &[cause]);
    }
    let read =
        store("Postcode;Owner share (%);Start date;Power meter no.", "10115;80;2026-01-01;7");
    assert_noted(
        &read.unwrap().notes,
        "are left out: \"Postcode\", \"Owner share (%)\", \"Start date\"",
    );
}

#[test]
fn an_efficiency_is_never_filled_in() {
    let read = store("charge_efficiency;discharge_efficiency", ";").unwrap();
    assert_eq!(
        read.bodies[0]["resources"][0]["energy"],
        json!({"capacity_mwh": "10", "initial_mwh": "2"})
    );
}

#[test]
fn a_load_with_a_capacity_recovers_what_it_shed() {
    let text = format!(
        "{STORE};Recovery (h)\ncold;u;Flexible load;1,5;30;3;3;4\nkiln;u;Flexible load;1;30;;;4\n"
    );
    let resources = &fleet(text).unwrap().bodies[0]["resources"];
    assert_eq!(
        (&resources[0]["min_mw"], &resources[0]["min_rest_minutes"]),
        (&json!("-0.750"), &Value::Null)
    );
    assert_eq!(
        (&resources[1]["min_mw"], &resources[1]["min_rest_minutes"]),
        (&Value::Null, &json!(240))
    );
}

#[test]
fn a_depot_leaves_full_and_comes_back_as_it_began() {
    let trip = |headings, cells| {
        let read = store(headings, cells).unwrap();
        (read.bodies[0]["resources"][0]["energy"]["trips"].clone(), read.notes)
    };
    let (trips, notes) = trip("Arrival;Departure", "9:00 PM;5:30");
    assert_eq!(
        trips,
        json!([{"from": "05:30", "until": "21:00", "ready_mwh": "10", "uses_mwh": "8"}])
    );
    assert_noted(
        &notes,
        "leave full, with 10 MWh, and to come back at its initial level, having used 8 MWh",
    );

    let expected = json!([{
        "from": "06:00", "until": "00:00", "ready_mwh": "9.000", "uses_mwh": "6.000", "weekdays": ["MON", "FRI", "SAT", "SUN"],
    }]);
    let in_words = "Departure;Arrival;SoC at departure (%);Energy at arrival (kWh);Days";
    assert_eq!(trip(in_words, "06:00;24:00;90;3000;Fr – Mo").0, expected);
    let by_name = "from;until;ready_mwh;uses_mwh;weekdays";
    assert_eq!(trip(by_name, "06:00;00:00;90%;60%;MON, FRI and weekends").0, expected);
}

const SHARED: &str = "\
id,unit,kind,max_mw,cost_per_mwh,Grid connection (kW),Import limit (kW)
park,north,PV,12,0,9000,500
chp,north,CHP,4,95,9000,500
roof,north,PV,1,0,,
far,south,PV,1,0,,
";

#[test]
fn the_rows_of_a_unit_share_its_connection() {
    let read = fleet(SHARED).unwrap();
    let body = &read.bodies[0];
    assert_eq!(
        body["connections"],
        json!([{"id": "north", "export_mw": "9.000", "import_mw": "0.500"}])
    );
    let hung = body["resources"].as_array().unwrap().iter().map(|it| it["connection_id"].as_str());
    assert_eq!(Vec::from_iter(hung), [Some("north"), Some("north"), Some("north"), None]);
    assert_refused(fleet(SHARED.replace("roof,north", "roof,North")), &["row 4", "only in case"]);
    assert_noted(&read.notes, r#""park", "chp", "roof""#);
    assert_refused(
        fleet(SHARED.replace("95,9000", "95,4000")),
        &["row 3, column F", "row 2, column F"],
    );
}

fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, text) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (row, line) in (0..).zip(text.lines()) {
            sheet.write_row(row, 0, line.split(';')).unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

const CONNECTIONS: &str = "Connection;Parent;Limit (kW);Site load (kW)\nbay;yard;800;50\nyard;;;";

#[test]
fn connections_and_trips_have_sheets_of_their_own() {
    let depot = format!("{STORE};min_mw;Connection\nbuses;u;EV fleet;0;0;10;2;-3;bay");
    let trips = "Resource;From;Until;Ready (kWh);Uses (kWh);Weekdays\n\
        buses;05:00;09:00;8000;3000;Mon-Tue\nbuses;15:00;19:00;6000;2000;";
    let read = |trips: &str, other: &str| {
        fleet(workbook(&[("A", trips), ("B", &depot), ("C", CONNECTIONS), ("D", other)]))
    };
    let body = &read(trips, "Our fleet in 2026").unwrap().bodies[0];
    let connections = json!([
        {"id": "yard"},
        {"id": "bay", "parent": "yard", "export_mw": "0.800", "import_mw": "0.800", "load_mw": "0.050"},
    ]);
    assert_eq!(
        (&body["connections"], &body["resources"][0]["connection_id"]),
        (&connections, &json!("bay"))
    );
    let expected = json!([
        {"from": "05:00", "until": "09:00", "ready_mwh": "8.000", "uses_mwh": "3.000", "weekdays": ["MON", "TUE"]},
        {"from": "15:00", "until": "19:00", "ready_mwh": "6.000", "uses_mwh": "2.000"},
    ]);
    assert_eq!(body["resources"][0]["energy"]["trips"], expected);
    assert_eq!(fleet(CONNECTIONS).unwrap().bodies, [json!({"connections": connections})]);

    assert_refused(read(&trips.replace("buses;15", "vans;15"), ""), &["\"vans\" is no resource"]);
    assert_refused(read(trips, "id;Cycles per day\nbuses;1"), &["sheet \"D\"", "unit_id"]);
}

#[test]
fn a_connections_tariff_is_read_in_its_unit() {
    let sites = fleet("Connection;Load (kW);Tariff (ct/kWh)\nfarm;40;28").unwrap();
    let price = sites.bodies[0]["connections"][0]["retail_price_per_mwh"].as_str().unwrap();
    assert_eq!(price.split('.').next(), Some("280"));
}

#[test]
fn json_with_connections_alone_is_a_message() {
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, r#"{"retire_connections":["a"]}"#).unwrap();
    assert!(message::read(file.path(), Kind::Resources, &Stamp::default()).unwrap().is_some());
}

#[test]
fn a_tariff_and_a_load_in_a_resources_row_are_its_units() {
    let read = store("Grid connection (kW);Retail price (ct/kWh);Site load (kW)", "200;30;40");
    let expected = json!([{
        "id": "u", "export_mw": "0.200", "import_mw": "0.200", "load_mw": "0.040",
        "retail_price_per_mwh": "300.000",
    }]);
    assert_eq!(read.unwrap().bodies[0]["connections"], expected);
}

#[test]
fn a_depots_one_efficiency_is_said_for_what_it_is() {
    let depot = |heading| fleet(format!("{STORE};{heading}\nd;u;depot;0;0;10;2;90%\n")).unwrap();
    let read = depot("Efficiency");
    assert_eq!(read.bodies[0]["resources"][0]["energy"]["charge_efficiency"], "0.900");
    assert_noted(&read.notes, "that of charging");
    assert_noted(&depot("Round-trip efficiency").notes, "square root");
}
