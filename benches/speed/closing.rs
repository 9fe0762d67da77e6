//! Closing a month of a large pool, and writing its owners' statements.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::series::Series;
use vppflow_domain::time::{Date, Month};
use vppflow_domain::units::{Money, Mw, Mwh};
use vppflow_sim::history::PriceDay;
use vppflow_test_support::finish;

use crate::figures::{Table, Target};
use crate::plant::{self, OPERATOR};
use crate::rig::Rig;
use crate::script::Input;

const POOL: &str = "large";
const MONTH: &str = "2026-03";
const RESOURCES: usize = 10_000;
const OWNERS: usize = 1_000;
const UNITS: usize = 100;
/// As many as fit a message.
const IN_AN_INPUT: usize = 1_000;

pub async fn measure(table: &mut Table) -> Result<()> {
    let (month, mut rig) = (MONTH.parse::<Month>()?, Rig::start(1).await?);
    let worker = rig.roomy_worker("worker");
    rig.play(&set_up()).await?;
    let mut booking = Duration::ZERO;
    for (date, prices) in month.days().zip(&plant::prices(31, 0).days) {
        booking += rig.play(&day(date, prices)).await?;
    }
    // A new process has nothing cached, and its peak of memory is the closing's own.
    worker.stop();
    let worker = rig.roomy_worker("worker");

    let started = Instant::now();
    let closing = json!({"month": month, "by": OPERATOR});
    let closed = rig.play(&[Input::of(POOL, Kind::Closing, MONTH, closing)]).await?;
    let printed = finish(&mut rig.command(&["statement", POOL, MONTH, "--json"]), "").success();
    let whole = started.elapsed();
    check_statement(&serde_json::from_str(&printed)?, &rig)?;

    let what = format!("Closing a month of {RESOURCES} resources, and {OWNERS} owners' statements");
    let basis = format!("{closed:.2?} to close; trading and booking the month took {booking:.0?}");
    table.add(what, (whole.as_secs_f64(), " s"), Target::AtMost(30.0), basis);
    table.add(
        "The same, against booking it",
        (whole.div_duration_f64(booking), "×"),
        Target::None,
        "",
    );
    table.add_memory("The worker's memory for it", worker.id(), 1_000.0);
    Ok(())
}

fn resource_id(number: usize) -> String {
    format!("resource-{number:05}")
}

fn rating_kw(number: usize) -> i64 {
    100 + (number as i64 * 7_919) % 900
}

fn set_up() -> Vec<Input> {
    let policy = json!({"aggregator_share_pct": "12.5", "widen_after_compliant_days": 1_000});
    let documents = plant::documents(POOL, policy);
    let resource = |number: usize| {
        json!({
            "id": resource_id(number), "unit_id": format!("unit-{}", number % UNITS), "kind": "GENERATOR",
            "owner": format!("业主 {}", number % OWNERS), "cost_per_mwh": 100 + number % 200,
            "max_mw": Mw::thousandths(rating_kw(number)),
        })
    };
    let fleet = in_parts(resource).map(|(part, list)| {
        Input::of(POOL, Kind::Resources, &part.to_string(), json!({"resources": list}))
    });
    documents
        .into_iter()
        .map(|(kind, id, body)| Input::of(POOL, kind, id, body))
        .chain(fleet)
        .collect()
}

/// Every resource works in every interval, and has a meter that strays a little.
fn day(date: Date, prices: &PriceDay) -> Vec<Input> {
    let series =
        |values: Vec<Value>| json!({"interval_minutes": 15, "date": date, "values": values});
    let whole_fleet = Mwh::thousandths((0..RESOURCES).map(rating_kw).sum::<i64>() / 4);
    let award = json!({
        "market_date": date,
        "awarded_mwh": series(vec![json!(whole_fleet); 96]),
        "clearing_price_per_mwh": Series { date, ..prices.day_ahead.clone() },
    });
    let reading = |number: usize| {
        let stray =
            |at: usize| ((number + at) as i64 * 31 + i64::from(date.civil().day())) % 17 - 9;
        let values = (0..96).map(|at| json!(Mw::thousandths(rating_kw(number) + stray(at))));
        json!({"id": resource_id(number), "metered_mw": series(values.collect())})
    };
    let readings = in_parts(reading).map(|(part, list)| {
        let body = json!({
            "market_date": date,
            "actual_price_per_mwh": Series { date, ..prices.real_time.clone() },
            "resources": list,
            "more_parts": (part + 1) * IN_AN_INPUT < RESOURCES,
        });
        Input::of(POOL, Kind::Metering, &format!("{date}-{part}"), body)
    });
    [Input::of(POOL, Kind::Award, &date.to_string(), award)].into_iter().chain(readings).collect()
}

fn in_parts(item: impl Fn(usize) -> Value) -> impl Iterator<Item = (usize, Vec<Value>)> {
    let numbers = |part: usize| part * IN_AN_INPUT..(part + 1) * IN_AN_INPUT;
    (0..RESOURCES / IN_AN_INPUT).map(move |part| (part, numbers(part).map(&item).collect()))
}

/// The CSV has a line for each resource, and they add up to the pool's figure.
fn check_statement(printed: &Value, rig: &Rig) -> Result<()> {
    let csv = std::fs::read_to_string(rig.path(&format!("{POOL}-{MONTH}.csv")))?;
    let payable = csv.lines().skip(1).filter_map(|line| line.rsplit(',').next()?.parse().ok());
    let payable: Vec<Money> = payable.collect();
    ensure!(payable.len() == RESOURCES, "the statement has {} lines", payable.len());
    let sum: Money = payable.into_iter().sum();
    ensure!(json!(sum) == printed["summary"]["payable"], "the lines come to {sum}");
    Ok(())
}
