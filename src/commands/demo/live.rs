//! `vppflow demo --live`: a battery trips, and the fleet covers for it.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context as _;
use serde_json::json;
use tokio::time::{Instant, sleep};
use vppflow_client::Connection;
use vppflow_devices::{Fault, Kind, Layout, Machine};
use vppflow_runtime::local::find_server;
use vppflow_sim::link::LocalPlant;
use vppflow_sim::live::{LivePlant, Member, POOL, Protocol, Setup};

use crate::Context;
use crate::commands::{Outcome, console, serving, worker};
use crate::settings::{ConsoleSettings, ProgramSettings};

const SOLD_MW: f64 = 6.0;
/// The time to open the console.
const TRIP_AFTER: Duration = Duration::from_secs(30);
const MEND_AFTER: Duration = Duration::from_secs(90);
const LOOK_INTERVAL: Duration = Duration::from_millis(200);

/// The first is the cheapest battery, which works hardest and trips. The rest can cover it only
/// with the cold store.
fn fleet() -> Vec<Member> {
    let member = |id: &str, kind, mw, protocol, cost_per_mwh| Member {
        id: id.into(),
        machine: Machine::new(kind, mw),
        protocol,
        cost_per_mwh,
    };
    vec![
        Member::battery("battery-1", 3.0, Layout::SunSpec, 10),
        Member::battery("battery-2", 3.0, Layout::Maker, 40),
        member("solar", Kind::Solar, 2.0, Protocol::Modbus(Layout::SunSpec), 0),
        member("cold-store", Kind::Load, 2.0, Protocol::Mqtt, 200),
    ]
}

pub fn run(context: &Context, program: ProgramSettings, flags: ConsoleSettings) -> Outcome {
    let nats_server = find_server(context.settings.under(program)?.nats_server.as_deref())?.context(
        "--live needs a nats-server, and none was found. Install 2.12.8 or later on PATH, or name \
         it in VPPFLOW_NATS_SERVER; in a checkout, `make live` sees to that.",
    )?;
    let (console, vppflow) = (console::bind(context, flags)?, std::env::current_exe()?);
    let workers = LocalPlant::start(&nats_server, &vppflow)?;
    let setup = Setup {
        nats_url: workers.url(),
        nats_server: &nats_server,
        vppflow: &vppflow,
        poll_seconds: 1,
        report_seconds: Some(5),
        seconds_to_noon: 15,
    };
    serving(async {
        let stop = worker::stop_asked(false)?;
        let played = async {
            let (page, fleet) = (console.url(), fleet());
            let served = console::connect(console, Connection::to(setup.nats_url)).await?;
            let mut plant = LivePlant::start(setup, &fleet).await?;
            plant.award(SOLD_MW).await?;
            introduce(context, &plant, &page, setup.nats_url)?;
            tokio::select! {
                failed = served => failed,
                failed = narrate(context, &fleet) => failed,
                error = plant.failure() => Err(error.into()),
            }
        };
        tokio::select! {
            () = stop => Ok(ExitCode::SUCCESS),
            failed = played => failed,
        }
    })
}

fn introduce(context: &Context, plant: &LivePlant, page: &str, nats: &str) -> anyhow::Result<()> {
    let (key, file) = (plant.key_file(), plant.gateway_file());
    let started =
        json!({"pool": POOL, "console": page, "key": key, "nats": nats, "gateway_file": file});
    Ok(context.out.either(&started, || {
        format!(
            "\nThe live pool {POOL} has sold {SOLD_MW} MW from noon, which on its clock is moments away.\nIts gateway commands two batteries \
             and a solar park over Modbus, and a cold store over MQTT.\nIn {} s a battery trips. The demo \
             approves today's plans.\n\nConsole: {page}\nSign in with: {}\nTry: vppflow gateway check {}\n\
             Ctrl-C ends the demo.\n",
            TRIP_AFTER.as_secs(),
            key.display(),
            file.display(),
        )
    })?)
}

/// Trips the first member and mends it, and prints what the machines do whenever that changes.
async fn narrate(context: &Context, fleet: &[Member]) -> Outcome {
    let (began, first, mut last) = (Instant::now(), &fleet[0], Vec::new());
    let names = fleet.iter().map(|it| format!("{:>12}", it.id));
    context.out.aside(format!("Second{}    Total MW", String::from_iter(names)))?;
    loop {
        let second = began.elapsed().as_secs();
        let fault = (TRIP_AFTER..MEND_AFTER).contains(&began.elapsed()).then_some(Fault::Trip);
        let mut news = None;
        if first.machine.fault() != fault {
            first.machine.inject(fault);
            news =
                Some(format!("{} {}", first.id, if fault.is_some() { "trips" } else { "is back" }));
        }
        let powers = Vec::from_iter(fleet.iter().map(|it| it.machine.mw()));
        if powers != last || news.is_some() {
            let total: f64 = powers.iter().sum();
            let by_id = fleet
                .iter()
                .zip(&powers)
                .map(|(it, mw)| (it.id.clone(), json!(format!("{mw:.3}"))));
            let row =
                json!({"second": second, "mw": serde_json::Map::from_iter(by_id), "event": news});
            context.out.either(&row, || {
                let figures =
                    String::from_iter(powers.iter().chain([&total]).map(|mw| format!("{mw:12.2}")));
                format!("{second:6}{figures}  {}", news.as_deref().unwrap_or_default())
                    .trim_end()
                    .to_owned()
            })?;
            last = powers;
        }
        sleep(LOOK_INTERVAL).await;
    }
}
