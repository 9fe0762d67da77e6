//! How long the console's pages take to open, for the largest fleet.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use vppflow_client::Client;
use vppflow_domain::kind::Kind;
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;
use vppflow_test_support::{PATIENCE, Process, WebClient};

use crate::figures::{Table, Target, percentile};
use crate::large_award::RESOURCES_IN_AN_INPUT;
use crate::planning::LARGEST;
use crate::plant::{self, OPERATOR};
use crate::rig::Rig;
use crate::script::Input;

const POOL: &str = "large";
/// Then one more day is running, with every unit's report, and the plan of the next one waits.
const REVIEWED_DAYS: i16 = 30;
const CONNECTIONS: usize = 500;
const OPENINGS: usize = 5;

pub async fn measure(table: &mut Table) -> Result<()> {
    let mut rig = Rig::start(1).await?;
    let _worker = rig.roomy_worker("worker");
    let first: Date = "2026-03-01".parse()?;
    trade(&mut rig, first).await?;

    let arguments = ["console", "--json", "--log", "error", "--listen", "127.0.0.1:0"];
    let mut console = Process::start(&mut rig.command(&arguments));
    let printed: Value = serde_json::from_str(&console.read_line())?;
    let url = printed["console"].as_str().context("the console gave no address")?;
    let browser = WebClient::to(url).with("origin", url);
    let browser = browser.keeping(&browser.post("/session/name", &json!({"name": OPERATOR})));

    for (page, path) in [
        ("Now", ""),
        ("inbox", "/inbox"),
        ("units", "/units?after=5000"),
        ("connections' loadings", "/loadings"),
        ("alerts", "/alerts"),
        ("a resource's form", "/forms/resource?id=resource-9000"),
        ("resources", "/resources"),
        ("one resource", "/resource?id=resource-5000"),
        ("resource pool", "/resource-pool"),
        ("days", "/days"),
        ("a day", &format!("/days/{first}")),
        ("ledger", "/ledger"),
        ("a month's statements", "/statements/2026-03"),
    ] {
        let mut times = Vec::new();
        for _ in 0..OPENINGS {
            let (started, reply) = (Instant::now(), browser.get(&format!("/pools/{POOL}{path}")));
            times.push(started.elapsed());
            ensure!(reply.status == 200, "the page of {page} has the status {}", reply.status);
        }
        table.add(
            format_args!("Console, {LARGEST} resources: {page}, the slowest of {OPENINGS}"),
            (percentile(&times, 100).as_secs_f64(), " s"),
            Target::AtMost(if path.is_empty() { 0.3 } else { 1.0 }),
            format_args!("median {:.0?}", percentile(&times, 50)),
        );
    }
    Ok(())
}

/// With no envelope, every plan goes to the inbox.
async fn trade(rig: &mut Rig, first: Date) -> Result<()> {
    let client = Client::connect(&rig.connection).await?;
    let [(kind, id, settings), ..] = plant::documents(POOL, json!({}));
    rig.play(&[Input::of(POOL, kind, id, settings)]).await?;
    let connections = Vec::from_iter(
        (0..CONNECTIONS)
            .map(|it| json!({"id": it.to_string(), "export_mw": 200, "import_mw": 200})),
    );
    rig.play(&[Input::of(
        POOL,
        Kind::Resources,
        "connections",
        json!({"connections": connections}),
    )])
    .await?;
    let mut fleet = plant::fleet(LARGEST, 0);
    for (number, resource) in fleet.iter_mut().enumerate() {
        resource["connection_id"] = json!((number % CONNECTIONS).to_string());
        if resource["kind"] == "STORAGE" {
            resource["unit_id"] = resource["id"].clone();
        }
    }
    for (part, list) in fleet.chunks(RESOURCES_IN_AN_INPUT).enumerate() {
        rig.play(&[Input::of(
            POOL,
            Kind::Resources,
            &part.to_string(),
            json!({"resources": list}),
        )])
        .await?;
    }
    for day in 0..=REVIEWED_DAYS + 1 {
        let (date, id) = (first.plus_days(day), &day.to_string());
        let flat = |value: u32| Series { interval_minutes: 15, date, values: vec![value; 96] };
        let award = json!({"market_date": date, "awarded_mwh": flat(750), "clearing_price_per_mwh": flat(400)});
        rig.play(&[Input::of(POOL, Kind::Award, id, award)]).await?;
        if day > REVIEWED_DAYS {
            break;
        }
        let inbox = client.query(&POOL.parse()?, "inbox", Vec::new(), PATIENCE).await?;
        let plan = &serde_json::from_str::<Value>(&inbox)?["items"][0];
        let approver = json!({"id": OPERATOR});
        let steps = [
            (
                Kind::Decision,
                json!({"proposal_id": plan["proposal_id"], "decision": "approve", "approver": approver}),
            ),
            (
                Kind::Simulate,
                json!({"proposal_digest": plan["digest"], "fulfilment": {plant::LOADS: "0.9"}}),
            ),
            (
                Kind::Metering,
                json!({"market_date": date, "metered_mw": flat(2_900), "actual_price_per_mwh": flat(420)}),
            ),
        ];
        for (kind, body) in
            steps.into_iter().filter(|it| it.0 != Kind::Metering || day < REVIEWED_DAYS)
        {
            rig.play(&[Input::of(POOL, kind, id, body)]).await?;
        }
    }
    // Every resource is read, and one in a hundred has a fault.
    let reading = |(number, it): (usize, &Value)| json!({"id": it["id"], "mw": "0", "stored_mwh": it["energy"]["initial_mwh"], "fault": (number % 100 == 0).then_some("too hot")});
    let readings = Vec::from_iter(fleet.iter().enumerate().map(reading));
    let noon = format!("{}T12:01:00+08:00", first.plus_days(REVIEWED_DAYS));
    rig.play(&[Input::of(
        POOL,
        Kind::Telemetry,
        "noon",
        json!({"received_at": noon, "resources": readings}),
    )])
    .await?;
    Ok(())
}
