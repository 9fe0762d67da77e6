//! Raw readings of sites.

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Profile;
use vppflow_files::{FileError, Options, inputs};

use crate::support::*;

/// Each site's day as its date, its id, and its runs of equal MW; and the notes.
fn read_sites(
    text: &str,
    set: impl FnOnce(&mut Options),
) -> Result<(Vec<String>, Vec<String>), FileError> {
    let mut options = in_market(Profile::Hubei);
    set(&mut options);
    let read = inputs::read(saved(text).path(), Kind::SiteReadings, &options)?;
    let outline = |site: &Value| {
        let runs = site["readings"]["values"].as_array().unwrap().chunk_by(|a, b| a == b);
        let runs: Vec<_> =
            runs.map(|run| format!("{}x{}", run[0].as_str().unwrap(), run.len())).collect();
        let [date, id] = [&site["readings"]["date"], &site["id"]].map(|it| it.as_str().unwrap());
        format!("{date} {id} {}", runs.join(" "))
    };
    assert!(read.bodies.iter().all(|body| body["unit"] == json!("MW")));
    let sites = read.bodies.iter().flat_map(|body| body["sites"].as_array().unwrap());
    Ok((sites.map(outline).collect(), read.notes))
}

fn hourly(heading: &str, count: usize, cells: impl Fn(usize) -> String) -> String {
    let row =
        |at: usize, _| format!("2026-03-{} {},{}", 15 + at / 24, clock(at % 24 * 60), cells(at));
    format!("time,{heading}\n{}", lines(count, row))
}

#[test]
fn sites_are_named_by_their_rows_their_columns_or_a_flag() {
    let expected = ["2026-03-15 kiln 1.500x96"];
    let by_rows = hourly("site,用电量(kWh)", 24, |_| "kiln,1500".into());
    assert_eq!(read_sites(&by_rows, |_| {}).unwrap().0, expected);
    let by_columns = hourly("kiln (kW),max-mill [MW],Total (kW)", 24, |_| "1500,2,3500".into());
    assert_eq!(
        read_sites(&by_columns, |_| {}).unwrap().0,
        [expected[0], "2026-03-15 max-mill 2.000x96"]
    );
    let unnamed = hourly("kW", 24, |_| "1500".into());
    assert_refused(read_sites(&unnamed, |_| {}), &["--resource"]);
    assert_eq!(read_sites(&unnamed, |it| it.resource = "kiln".parse().ok()).unwrap().0, expected);
}

#[test]
fn a_register_gives_the_days_that_it_was_read_at_both_ends_of() {
    // It counts 1,000 kWh an hour until noon, and 500 from then on.
    let register = |at: usize| format!("kiln,{}", 70_000 + 500 * (at + at.min(12)));
    let (days, notes) = read_sites(&hourly("site,表码(kWh)", 30, register), |_| {}).unwrap();
    assert_eq!(days, ["2026-03-15 kiln 1.000x48 0.500x48"]);
    assert_noted(&notes, "kiln lacks some of their readings: 2026-03-16");

    let unmarked = hourly("site,energy (kWh)", 25, register);
    assert_refused(read_sites(&unmarked, |_| {}), &["only rises", "--cumulative"]);
    assert_eq!(read_sites(&unmarked, |it| it.cumulative = true).unwrap().0, days);

    let across = format!(
        "site,date,unit,{}\nkiln,2026-03-15,kWh,{}\n",
        cells(25, |at, _| clock(at * 60)),
        cells(25, |at, _| register(at)[5..].into())
    );
    assert_eq!(read_sites(&across, |it| it.cumulative = true).unwrap().0, days);
}

#[test]
fn what_would_be_misread_is_refused() {
    let rolled_over =
        hourly("site,register (kWh)", 25, |at| format!("kiln,{}", (99_990 + at) % 100_000));
    assert_refused(read_sites(&rolled_over, |_| {}), &["falls from 99999 to 0 on 2026-03-15"]);
    let scaled = hourly("site,表码(kWh),倍率", 25, |at| format!("kiln,{at},2000"));
    assert_refused(read_sites(&scaled, |_| {}), &["倍率", "Multiply"]);
    assert_refused(
        read_sites(&hourly("site,reading", 24, |_| "kiln,5".into()), |_| {}),
        &["--quantity-unit"],
    );
    let titled = format!("综合倍率：2000\n{}", hourly("户号,kW", 24, |_| "7,5".into()));
    assert_refused(read_sites(&titled, |_| {}), &["综合倍率", "Multiply"]);
    let resting =
        hourly("site,reading (kWh)", 24, |at| format!("kiln,{}", 70_000 + at.clamp(9, 13)));
    assert_refused(read_sites(&resting, |_| {}), &["only rises"]);
    let dropout: fn(usize) -> usize = |at| if at == 9 { 0 } else { 10 * at };
    for register in [dropout, |at| (900 + 10 * at) % 1000] {
        let text = hourly("site,reading (kWh)", 24, |at| format!("kiln,{}", register(at)));
        assert_refused(read_sites(&text, |_| {}), &["only rises"]);
    }
    let fed_in = hourly("site,Einspeisung (kW)", 24, |_| "roof,5".into());
    assert_refused(read_sites(&fed_in, |_| {}), &["--positive"]);
    let with_a_gap = hourly("site,kW", 24, |at| format!("kiln,{}", if at == 3 { "" } else { "5" }));
    assert_refused(read_sites(&with_a_gap, |_| {}), &["whole day"]);
}

#[test]
fn a_day_that_lacks_one_direction_is_noted() {
    let cells = |at| format!("kiln,10,{}", if at < 24 { "3" } else { "n/a" });
    let (days, notes) =
        read_sites(&hourly("site,Import (kW),Export (kW)", 48, cells), |_| {}).unwrap();
    assert_eq!(days, ["2026-03-15 kiln 0.007x96"]);
    assert_noted(&notes, "kiln lacks some of their readings: 2026-03-16.");
}
