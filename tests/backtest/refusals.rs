//! Files that a backtest cannot use.

use crate::case::{BATTERY, Case, hourly, usual_days};

#[track_caller]
fn assert_fails(case: &Case, flags: &[&str], code: i32, words: &[&str]) {
    let finished = case.run(flags);
    assert_eq!(finished.code, Some(code), "{}", finished.stderr);
    assert!(words.iter().all(|it| finished.stderr.contains(it)), "{}", finished.stderr);
}

#[test]
fn a_week_is_too_short() {
    assert_fails(&Case::new(&usual_days(7), BATTERY), &[], 1, &["only 7", "longer history"]);
}

#[test]
fn a_price_file_needs_prices() {
    assert_fails(&Case::new("name,age\nfir,80\n", BATTERY), &[], 1, &["prices.csv"]);
}

#[test]
fn bad_resources_are_named_with_their_file_and_field() {
    for (resources, words) in [
        (BATTERY.replace("min_mw", "minimum"), "resources[0].minimum"),
        (BATTERY.replace(r#""max_mw": 1"#, r#""max_mw": -1"#), "resources[0].max_mw is -1"),
        (BATTERY.replace(r#""min_mw": -1"#, r#""min_mw": [-1, -1]"#), "has 2 values"),
        (
            BATTERY.replace(r#", "round_trip_efficiency": 1"#, ""),
            "round_trip_efficiency is missing",
        ),
        (BATTERY.replace("}]}", ""), "JSON"),
        (r#"{"resources": []}"#.into(), "missing or empty"),
    ] {
        assert_fails(&Case::new(&usual_days(8), &resources), &[], 1, &["fleet.json", words]);
    }
}

#[test]
fn a_missing_file_is_named() {
    let case = Case::new(&usual_days(8), BATTERY);
    std::fs::remove_file(case.path("fleet.json")).unwrap();
    assert_fails(&case, &[], 1, &["fleet.json"]);
}

#[test]
fn a_report_does_not_overwrite_the_prices() {
    let case = Case::new(&usual_days(8), BATTERY);
    assert_fails(&case, &["--report", "./prices.csv"], 2, &["one of the inputs"]);
    assert_eq!(case.read("prices.csv"), usual_days(8));
}

#[test]
fn a_report_that_cannot_be_written_does_not_cost_the_figures() {
    let finished = Case::new(&usual_days(8), BATTERY).run(&["--report", "absent/report.html"]);
    assert_eq!(finished.code, Some(1));
    assert!(finished.stderr.contains("cannot write absent/report.html"), "{}", finished.stderr);
    assert!(finished.stdout.contains("780.00"), "{}", finished.stdout);
}

#[test]
fn the_sun_needs_a_source_that_can_be_believed() {
    let park = || {
        Case::with_file(
            &usual_days(9),
            "fleet.csv",
            "id,unit_id,kind,max_mw,cost_per_mwh\npark,u,PV,2,0\n",
        )
    };
    assert_fails(&park(), &[], 1, &["when park has sun", "--measured-output", "--place"]);
    assert_fails(&park(), &["--place", "152,13"], 2, &["degrees north"]);
    for (heading, days, mw, words) in [
        ("roof (MW)", 1..=9, 1.0, "with its id and unit"),
        ("park (MW)", 1..=9, 1500.0, "Check the unit"),
        ("park (MW)", 1..=9, -1.0, "as positive figures"),
        ("park (MW)", 4..=20, 1.0, "only 6 have all their measured output"),
    ] {
        let case = park().and("sun.csv", &hourly(heading, days, |_, _| mw));
        assert_fails(&case, &["--measured-output", "sun.csv"], 1, &[words]);
    }
    let two = hourly("park (MW),roof (MW)", 1..=9, |_, _| 1.0).replace(",1\n", ",1,1\n");
    assert_fails(
        &park().and("sun.csv", &two),
        &["--measured-output", "sun.csv"],
        1,
        &["roof is not a PV resource"],
    );
}

#[test]
fn a_fleet_is_told_all_that_it_lacks_at_once() {
    let fleet = "id,unit_id,kind,max_mw,min_mw,cost_per_mwh,capacity_mwh,initial_mwh\n\
        park,u,PV,2,,0,,\nbuses,u,depot,0,-1,0,4,1\n";
    let case = Case::with_file(&usual_days(9), "fleet.csv", fleet);
    assert_fails(&case, &[], 1, &["charge_efficiency is missing for buses", "--place"]);
}
