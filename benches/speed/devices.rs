//! A gateway on simulated Modbus devices: how fast a fault is covered, and what polling costs.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::time::{sleep, timeout};
use vppflow_devices::{Fault, Layout};
use vppflow_domain::event::Event;
use vppflow_sim::live::{LivePlant, Member, Setup};
use vppflow_test_support::{PATIENCE, Process, nats_server};

use crate::figures::{Table, Target, peak_megabytes};
use crate::rig::Rig;

/// The gateway's default.
const POLL: Duration = Duration::from_secs(5);
const LOOK_INTERVAL: Duration = Duration::from_millis(5);
/// Trials of a fault, each of another device.
const TRIALS: usize = 5;
const POLLING_TIME: Duration = Duration::from_secs(60);
/// A poll is late when it comes this long after its time.
const LATE: Duration = Duration::from_millis(500);
/// The unit of the times in `/proc`, on every Linux.
const TICKS_IN_A_SECOND: f64 = 100.0;

/// Batteries of 1 MW, each a unit, that together deliver 0.6 MW each. Every other one has SunSpec.
async fn start(rig: &Rig, count: u32) -> Result<(Process, LivePlant, Vec<Member>)> {
    let battery = |at: u32| {
        let layout = if at.is_multiple_of(2) { Layout::SunSpec } else { Layout::Maker };
        Member::battery(&format!("b{at:04}"), 1.0, layout, 10 + at % 100)
    };
    let (worker, fleet) = (rig.roomy_worker("worker"), Vec::from_iter((0..count).map(battery)));
    let setup = Setup {
        nats_url: &rig.connection.urls[0],
        nats_server: &nats_server().context("it needs a nats-server")?,
        vppflow: Path::new(env!("CARGO_BIN_EXE_vppflow")),
        poll_seconds: POLL.as_secs() as u8,
        report_seconds: None,
        seconds_to_noon: 20,
    };
    let plant = LivePlant::start(setup, &fleet).await?;
    let (mut receipts, mut left) = (plant.watch("execution").await?, count);
    plant.award(sold_mw(&fleet)).await?;
    while left > 0 {
        let event =
            timeout(PATIENCE, receipts.next()).await.context("a unit gave no receipt")??;
        if let Event::GatewayReceipt(receipt) = event.event.event()? {
            ensure!(receipt.accepted, "{receipt:?}");
            left -= 1;
        }
    }
    Ok((worker, plant, fleet))
}

fn sold_mw(fleet: &[Member]) -> f64 {
    (fleet.len() * 6 / 10) as f64
}

fn is_covered(fleet: &[Member]) -> bool {
    fleet.iter().map(|it| it.machine.mw()).sum::<f64>() > sold_mw(fleet) - 0.05
}

async fn until(what: &str, mut holds: impl FnMut() -> bool) -> Result<()> {
    let began = Instant::now();
    while !holds() {
        ensure!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        sleep(LOOK_INTERVAL).await;
    }
    Ok(())
}

pub async fn measure_fault(table: &mut Table) -> Result<()> {
    let rig = Rig::start(1).await?;
    let (_worker, plant, fleet) = start(&rig, 100).await?;
    until("the award is delivered", || is_covered(&fleet)).await?;
    let mut trials = Vec::new();
    for (member, server) in fleet.iter().zip(&plant.devices.servers).take(TRIALS) {
        sleep(POLL).await;
        ensure!(member.machine.mw() > 0.5, "{} has no work to lose", member.id);
        // The worst time for a fault is just after a poll.
        let polls = server.polls();
        until("it is polled", || server.polls() > polls).await?;
        sleep(LOOK_INTERVAL).await;
        member.machine.inject(Some(Fault::Trip));
        let tripped = Instant::now();
        until("the others cover for it", || is_covered(&fleet)).await?;
        trials.push(tripped.elapsed());
    }
    table.add(
        "From a fault to new set-points at the others, 100 devices, the slowest",
        (trials.iter().max().map_or(0.0, Duration::as_secs_f64), " s"),
        Target::AtMost(POLL.as_secs_f64() + 1.0),
        format_args!("{trials:.2?}, each just after a poll"),
    );
    Ok(())
}

pub async fn measure_polling(table: &mut Table) -> Result<()> {
    let rig = Rig::start(1).await?;
    let (_worker, plant, fleet) = start(&rig, 1_000).await?;
    let hangs = |at: usize| at % 20 < 2;
    for (_, member) in fleet.iter().enumerate().filter(|(at, _)| hangs(*at)) {
        member.machine.inject(Some(Fault::Hang));
    }
    let others = plant.devices.servers.iter().enumerate().filter(|(at, _)| !hangs(*at));
    let longest_pauses = || -> Vec<_> {
        others.clone().map(|(_, it)| it.take_longest_pause().unwrap_or(Duration::MAX)).collect()
    };
    longest_pauses();
    let (gateway, began) = (plant.gateway_pid(), Instant::now());
    let before = cpu_seconds(gateway)?;
    sleep(POLLING_TIME).await;
    let (cpu, pauses) = (cpu_seconds(gateway)? - before, longest_pauses());

    let late = pauses.iter().filter(|pause| **pause > POLL + LATE).count();
    let longest = pauses.iter().max().context("there are devices")?;
    let what = "Polling 1,000 devices every 5 s while 100 hang";
    let basis = format!("the longest time between two polls was {longest:.2?}");
    table.add(
        format_args!("{what}: others that were late"),
        (late as f64, ""),
        Target::AtMost(0.0),
        basis,
    );
    let share = cpu / began.elapsed().as_secs_f64();
    let basis = format!("{cpu:.2} s in {POLLING_TIME:?}");
    table.add(format_args!("{what}: CPU"), (share, " cores"), Target::AtMost(0.25), basis);
    let megabytes = peak_megabytes(gateway).context("only Linux tells a process's memory")?;
    table.add(
        format_args!("{what}: memory"),
        (megabytes, " MB"),
        Target::AtMost(200.0),
        "the gateway's peak",
    );
    Ok(())
}

/// The time that a process has run, in user and in kernel mode.
fn cpu_seconds(process: u32) -> Result<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let ticks = after_name.split_whitespace().skip(11).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_IN_A_SECOND)
}
