//! A mixed portfolio from one workbook, held to each of its limits by plain arithmetic.

mod check;

use std::f64::consts::PI;
use std::fmt::Write;

use rust_xlsxwriter::Workbook;

use self::check::Exported;
use crate::case::{Case, number};

const FLEET: &str = "\
ID;Unit;Kind;Max power (kW);Min power (kW);Cost per MWh;Capacity (kWh);Initial (kWh);Round-trip efficiency;\
Grid connection (kW);Cycles per day;Grid fee on charging (EUR/MWh);Max duration (h);Recovery (h);Departure;Arrival;\
Minimum load (kW);Min run time (h);Start cost;Ramp (kW/min)
east;east;Battery;4000;-4000;5;8000;0;81%;3000
park;east;PV;9000;;0;;;;3000
west;west;Battery;3000;-3000;5;6000;0;81%;;1.25;12
roof;shop;PV;300;;0;;;;150
shop-battery;shop;Battery;100;-100;10;200;0;81%;150
freezer;freezer;Load;800;;95;;;;;;;2;4
buses;depot;EV fleet;0;-2000;0;9000;2000;81%;;;;;;06:00;20:00
chp;chp;CHP;2500;;85;;;;;;;;;;;1000;4;150;100";

/// Clocks go forward on 31 March.
const DAYS: [(u32, u32); 2] = [(3, 16), (4, 6)];

fn workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, line) in (0..).zip(FLEET.lines()) {
        sheet.write_row(row, 0, line.split(';')).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

/// Two peaks a day and a dip at noon that is sometimes negative, with a wind that comes and goes.
fn prices() -> String {
    let mut table = String::from("start,Day-ahead price (EUR/MWh)\n");
    let [(march, first), (april, last)] = DAYS;
    let dates = (first..=31).map(|day| (march, day)).chain((1..=last).map(|day| (april, day)));
    for (number, (month, day)) in (0..).zip(dates) {
        for hour in (0..24).filter(|&hour| (month, day, hour) != (3, 31, 2)) {
            let offset = if (month, day, hour) > (3, 31, 2) { 2 } else { 1 };
            let (days, hours) = (f64::from(number), f64::from(hour));
            let peaks = 35.0 * ((hours - 7.5) * PI / 6.0).cos();
            let sun = (40.0 + 35.0 * (days * 1.3).sin()) * (-(hours - 13.0).powi(2) / 8.0).exp();
            let price = 80.0 + peaks - sun + 22.0 * ((days * 24.0 + hours) / 9.7).sin();
            writeln!(table, "2024-{month:02}-{day:02}T{hour:02}:00:00+0{offset}:00,{price:.2}")
                .unwrap();
        }
    }
    table
}

#[test]
fn three_weeks_across_a_change_of_the_clocks_break_no_limit() {
    let case = Case::with_file(&prices(), "fleet.xlsx", workbook());
    let report = case.report(&["--place", "48.1,11.6", "--save-setpoints", "setpoints.csv"]);
    assert_eq!(report["days"], 15);
    assert!(!report["notes"].to_string().contains("rejected"), "{}", report["notes"]);
    for column in ["set-point", "delivered"] {
        let all = Exported::read(&case.read("setpoints.csv"), column);
        assert_eq!(all.intervals(), 15 * 96 - 4);
        all.sum_is_within(&["east", "park"], -3.0, 3.0);
        all.sum_is_within(&["roof", "shop-battery"], -0.15, 0.15);
        for (id, least, most) in [
            ("east", -4.0, 4.0),
            ("park", 0.0, 9.0),
            ("west", -3.0, 3.0),
            ("roof", 0.0, 0.3),
            ("shop-battery", -0.1, 0.1),
            ("freezer", 0.0, 0.8),
            ("buses", -2.0, 0.0),
            ("chp", 0.0, 2.5),
        ] {
            all.sum_is_within(&[id], least, most);
        }
        for id in ["park", "roof"] {
            all.is_idle(id, |clock| !("05:45".."20:00").contains(&clock));
        }
        all.delivers_daily_at_most("west", 1.25 * 6.0);
        all.runs_and_rests("freezer", 0.0, 1..=8, 16);
        all.runs_and_rests("chp", 1.0, 16..=usize::MAX, 1);
        all.ramps_within("chp", 0.375 * 4.0);
        all.is_idle("buses", |clock| ("06:00".."20:00").contains(&clock));
    }
    // Levels follow from what was delivered. A round trip of 81% is 90% each way.
    let delivered = Exported::read(&case.read("setpoints.csv"), "delivered");
    for (id, capacity) in [("east", 8.0), ("west", 6.0), ("shop-battery", 0.2)] {
        delivered.holds(id, (0.0, capacity, 0.9), None);
    }
    delivered.holds("buses", (2.0, 9.0, 0.9), Some(("06:00", 9.0, 7.0)));

    // An idle fleet would break no limit either.
    let resources = report["resources"].as_array().unwrap();
    for it in resources.iter().filter(|it| it["id"] != "buses") {
        let id = it["id"].as_str().unwrap();
        assert!(number(&it["profit"]) > 0.0, "{it}");
        assert!((number(&it["delivered_mwh"]) - delivered.delivered_mwh(id)).abs() < 0.001, "{it}");
    }
    let chp = resources.iter().find(|it| it["id"] == "chp").unwrap();
    assert_eq!(chp["starts"], delivered.runs("chp").len());
}
