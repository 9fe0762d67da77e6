//! The demo's month.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use serde_json::Value;
use vppflow_test_support::{finish, nats_server, run_lines, shared, vppflow};

use crate::pool::{column, parse};
use crate::schemas::Schemas;

/// The report, and the inputs as lines.
pub fn play<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> (Value, String) {
    let dir = tempfile::tempdir().unwrap();
    let saved = dir.path().join("inputs.jsonl");
    let report =
        finish(vppflow().args(["demo", "--json", "--save-inputs"]).arg(&saved).args(arguments), "");
    (parse(&report.success()), std::fs::read_to_string(saved).unwrap())
}

/// A series in millionths, read with no help from vppflow's decimals.
fn millionths(series: &Value) -> Vec<i128> {
    let read = |value: &Value| {
        let text = value.as_str().unwrap();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        assert!(fraction.len() <= 6, "{text}");
        format!("{whole}{fraction:0<6}").parse().unwrap()
    };
    series["values"].as_array().unwrap().iter().map(read).collect()
}

/// Each day's inputs, by kind.
fn by_day(inputs: &str) -> BTreeMap<String, BTreeMap<String, Value>> {
    let mut days = BTreeMap::<_, BTreeMap<_, _>>::new();
    for line in inputs.lines().map(parse) {
        if let (Some(date), Some(kind)) =
            (line["body"]["market_date"].as_str(), line["kind"].as_str())
        {
            days.entry(date.to_owned()).or_default().insert(kind.to_owned(), line["body"].clone());
        }
    }
    days
}

/// A day's income in fen, by the rule rearranged: Qc(Pc − Pda) + Qda(Pda − Prt) + Qm·Prt.
fn income_in_fen(day: &BTreeMap<String, Value>) -> i128 {
    let [qc, pc, qda, pda, mw, prt] = [
        ("contract", "contracted_mwh"),
        ("contract", "price_per_mwh"),
        ("award", "awarded_mwh"),
        ("award", "clearing_price_per_mwh"),
        ("metering", "metered_mw"),
        ("metering", "actual_price_per_mwh"),
    ]
    .map(|(kind, field)| millionths(&day[kind][field]));
    let four_times: i128 = (0..96)
        .map(|t| 4 * qc[t] * (pc[t] - pda[t]) + 4 * qda[t] * (pda[t] - prt[t]) + mw[t] * prt[t])
        .sum();
    let fen = 4 * 10_i128.pow(10);
    (four_times + four_times.signum() * fen / 2) / fen
}

fn check_story(report: &Value) {
    let story = report["story"].as_array().unwrap();
    let mut told = column(story, "event").into_iter();
    for event in [
        "ReviewCompleted",
        "EnvelopeSuspended",
        "ProposalSuspended",
        "EnvelopeRequested",
        "EnvelopeChanged",
    ] {
        assert!(told.any(|it| it == event), "{event} in {story:?}");
    }
    assert_eq!(story.last().unwrap()["text"], "ops-lead approves env-plans: at most 60.00 MW.");
    assert_eq!(report["days"].as_array().unwrap().len(), 31);
}

#[test]
fn the_real_month_settles_to_the_fen_through_a_real_server() {
    let Some((server, prices)) = nats_server().zip(shared("data/china-2025-05.xlsx")) else {
        return;
    };
    let (report, inputs) =
        play([OsStr::new("--nats-server"), server.as_ref(), "--prices".as_ref(), prices.as_ref()]);
    assert_eq!(report["ran_on"], "nats");
    check_story(&report);

    let days = by_day(&inputs);
    let summed = |kind: &str, field: &str| {
        days.values().flat_map(|day| millionths(&day[kind][field])).sum::<i128>()
    };
    // The sums of the spreadsheet's two price columns.
    assert_eq!(summed("award", "clearing_price_per_mwh"), 1_256_677_410_000);
    assert_eq!(summed("metering", "actual_price_per_mwh"), 1_230_774_390_000);

    let in_fen =
        |amount: &Value| amount.as_str().unwrap().replace('.', "").parse::<i128>().unwrap();
    let expected: Vec<_> = days.values().map(income_in_fen).collect();
    let settled: Vec<_> =
        column(report["days"].as_array().unwrap(), "settlement").iter().map(in_fen).collect();
    assert_eq!(settled, expected);
    assert_eq!(in_fen(&report["total"]["settlement"]), expected.iter().sum::<i128>());
}

#[test]
fn without_a_server_it_runs_in_process_and_says_so() {
    let printed = finish(vppflow().arg("demo").env("PATH", ""), "").success();
    assert!(printed.contains("in process: no nats-server was found"), "{printed}");
    assert!(printed.lines().last().unwrap().starts_with("Total"), "{printed}");
    assert!(printed.lines().all(|line| line.chars().count() <= 100), "{printed}");
}

#[test]
fn its_messages_fit_the_schemas() {
    let (report, inputs) = play(["--in-process"]);
    check_story(&report);
    for words in ["Its buses leave at 05:30", "so battery-north stores", "solar-park is cut to"] {
        assert!(report["story"].to_string().contains(words), "{words}");
    }
    let (of_inputs, of_events) = (Schemas::of("inputs"), Schemas::of("events"));
    for line in inputs.lines().map(parse) {
        of_inputs.check(line["kind"].as_str().unwrap(), &line["body"]);
    }
    for event in run_lines(&inputs).iter().map(|line| parse(line)) {
        of_events.check(event["type"].as_str().unwrap(), &event);
        assert_ne!(event["data"]["outcome"], "REJECTED", "{event}");
    }
}

#[test]
fn the_german_month_shows_every_gate() {
    let (report, inputs) = play(["--in-process", "--market", "de-lu"]);
    let gates = report["timetable"].as_array().unwrap();
    let products = ["FCR", "AFRR_DOWN", "AFRR_UP", "DAY_AHEAD", "IDA1", "IDA2", "IDA3"];
    assert_eq!(column(gates, "product"), products);
    assert_eq!(
        column(gates, "closes_at"),
        ["08:00", "09:00", "09:00", "12:00", "15:00", "22:00", "10:00"]
    );
    assert!(column(gates, "income_of_the_month").iter().all(|it| it != "0.00"), "{gates:?}");
    assert!(
        !column(report["story"].as_array().unwrap(), "event").contains(&"ProposalRejected".into())
    );
    assert_eq!(inputs.matches(r#""kind":"reserve_award""#).count(), 3 * 31);

    let other = finish(vppflow().args(["demo", "--market", "shanxi"]), "");
    assert!(
        other.code == Some(2) && other.stderr.contains("Give shanxi its --prices"),
        "{other:?}"
    );
}
