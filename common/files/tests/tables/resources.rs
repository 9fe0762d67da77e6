//! Tables of resources.

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::resource::Resource;
use vppflow_files::{FileError, Options, inputs};

use crate::support::*;

const FLEET: &str = "\
id,unit_id,kind,max_mw,min_mw,cost_per_mwh,capacity_mwh,min_mwh,initial_mwh,charge_efficiency,labels
007,unit-1,STORAGE,10,-10,20,20,2,5,0.95,north; leased
kiln,unit-2,flexible load,2.5,,300,,,,,
";

fn resources(text: &str) -> Result<Value, FileError> {
    let bodies = inputs::read(saved(text).path(), Kind::Resources, &Options::default())?.bodies;
    let list = bodies[0]["resources"].clone();
    serde_json::from_value::<Vec<Resource>>(list.clone()).unwrap();
    Ok(list)
}

#[test]
fn columns_named_as_the_fields() {
    let expected = json!([
        {
            "id": "007", "unit_id": "unit-1", "kind": "STORAGE", "max_mw": "10", "min_mw": "-10",
            "cost_per_mwh": "20", "labels": ["north", "leased"],
            "energy": {"capacity_mwh": "20", "min_mwh": "2", "initial_mwh": "5", "charge_efficiency": "0.95"},
        },
        {"id": "kiln", "unit_id": "unit-2", "kind": "FLEXIBLE_LOAD", "max_mw": "2.5", "cost_per_mwh": "300"},
    ]);
    assert_eq!(resources(FLEET), Ok(expected.clone()));
    assert_eq!(resources(&format!("Our fleet\n\n{FLEET}Total,,,12.5\n")), Ok(expected));
}

#[test]
fn columns_named_in_words_with_their_units() {
    let text = "资源编号;单元;类型;最大功率（kW）;成本(元/kWh);容量(kWh);初始电量(kWh);放电效率(%);备注\n\
        储能-1;u1;储能;1500;0,02;3000;0;92,5;新建\n";
    let expected = json!([{
        "id": "储能-1", "unit_id": "u1", "kind": "STORAGE", "max_mw": "1.500", "cost_per_mwh": "20.000",
        "energy": {"capacity_mwh": "3.000", "initial_mwh": "0.000", "discharge_efficiency": "0.925"},
    }]);
    assert_eq!(resources(text), Ok(expected));
}

fn notes(text: &str) -> Vec<String> {
    inputs::read(saved(text).path(), Kind::Resources, &Options::default()).unwrap().notes
}

#[test]
fn a_store_whose_efficiency_is_unknown_is_pointed_out() {
    let text = "id,unit_id,kind,max_mw,cost_per_mwh,capacity_mwh,initial_mwh,charge_efficiency,\
        discharge_efficiency\nold,u,STORAGE,1,0,2,0,NaN,0.9\nnew,u,STORAGE,1,0,2,0,0.9,0.9\n";
    let notes = notes(text);
    assert_noted(&notes, r#" charge_efficiency is taken as 100%: "old"."#);
    assert!(!notes.join("\n").contains("discharge_efficiency is taken"));
}

#[test]
fn a_store_that_is_given_no_power_to_charge_is_pointed_out() {
    assert_noted(&notes(&FLEET.replace("-10", "")), r#"never charges: "007"."#);
    assert!(!notes(FLEET).join("\n").contains("never charges"));
}

#[test]
fn each_fault_has_its_row_and_column() {
    for (from, to, place, cause) in [
        ("unit-2", "unit 2", "row 3, column B", "ASCII letters"),
        ("flexible load", "oven", "row 3, column C", "FLEXIBLE_LOAD"),
        ("2.5", "", "row 3, column D", "max_mw"),
        ("2.5", "2500 kW", "row 3, column D", "another unit"),
        ("-10", "10", "row 2, column E", "zero or negative"),
        ("2,5,", "2,25,", "row 2, column I", "above the capacity"),
        ("2,5,", "2,,", "row 2, column I", "needs initial_mwh"),
        ("0.95", "95", "row 2, column J", "0 to 1"),
        ("kiln", "007", "row 3, column A", "row 2, column A"),
        ("charge_efficiency", "charge_eficiency", "row 1, column J", "Write charge_efficiency"),
        ("min_mwh", "reserve_mwh", "row 1, column H", "no field"),
        ("max_mw", "max", "row 1, column D", "MW or kW"),
        ("cost_per_mwh", "remark", "row 1", "cost_per_mwh"),
    ] {
        assert_refused(resources(&FLEET.replace(from, to)), &[place, cause]);
    }
}

#[test]
fn all_faults_are_reported_at_once() {
    let text = FLEET
        .replace("min_mwh", "reserve_mwh")
        .replace("charge_efficiency", "charge_eficiency")
        .replace("-10", "10")
        .replace("0.95", "95")
        .replace("kiln,unit-2,flexible load", "007,unit-2,oven");
    let places =
        ["1, column H", "1, column J", "2, column E", "2, column J", "3, column A", "3, column C"];
    assert_refused(resources(&text), &places);
    assert_refused(resources(&text), &["There are 6 errors"]);

    let rows = lines(100, |at, _| format!("r{at},u,oven,1,1"));
    let message =
        resources(&format!("id,unit_id,kind,max_mw,cost_per_mwh\n{rows}")).unwrap_err().to_string();
    assert!(message.contains("100 errors") && message.lines().count() == 31, "{message}");
}

#[test]
fn quoted_text_stays_as_it_was_written() {
    let text = "id, unit_id, kind, max_mw, cost_per_mwh, owner\na, u, PV, 1, 0, \"Acme, \"\"North\"\" Ltd\"\n";
    assert_eq!(resources(text).unwrap()[0]["owner"], "Acme, \"North\" Ltd");
}
