//! What one input costs in a large pool, and whether that grows faster than what it changes.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use vppflow_client::wire::names::INPUTS;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::{OPEN_DAYS, RESOURCES_IN_A_POOL};

use crate::commands::Commands;
use crate::figures::{Table, Target, percentile};
use crate::large_pool::{FIRST_DAY, LargePool};
use crate::planning::LARGEST;
use crate::plant::OPERATOR;
use crate::rig::Rig;
use crate::script::Input;

const SMALL: usize = 1_000;
const REPORTS: usize = 101;
/// A cost counts as linear if it grows by at most this much more than its size does.
const LINEAR: f64 = 1.3;

#[derive(Clone, Copy, Debug)]
struct Cost {
    time: Duration,
    /// Of its events and its journal record.
    bytes: f64,
    commands: usize,
}

struct Meter {
    rig: Rig,
    commands: Commands,
}

impl Meter {
    async fn start(pool: &LargePool) -> Result<(Self, vppflow_test_support::Process)> {
        let mut rig = Rig::start(1).await?;
        let worker = rig.roomy_worker("worker");
        rig.play(&pool.set_up()).await?;
        Ok((Self { commands: Commands::listen(&rig, &pool.name).await?, rig }, worker))
    }

    async fn stored(&self) -> Result<u64> {
        let streams = self.rig.storage().await?;
        Ok(streams.iter().filter(|it| it.config.name != INPUTS).map(|it| it.state.bytes).sum())
    }

    async fn cost(&mut self, input: Input) -> Result<Cost> {
        let (before, time) = (self.stored().await?, self.rig.play(&[input]).await?);
        Ok(Cost {
            time,
            bytes: (self.stored().await? - before) as f64,
            commands: self.commands.take()?,
        })
    }
}

pub async fn measure(table: &mut Table) -> Result<()> {
    let (_, small_report) = measure_size(table, SMALL).await?;
    let (award, report) = measure_size(table, LARGEST).await?;
    let basis = format!("{report:.2?}; {small_report:.2?}");
    let what = format!("One unit's report: time at {LARGEST} resources ÷ at {SMALL}");
    table.add(what, (report.div_duration_f64(small_report), "×"), Target::AtMost(1.2), basis);

    let (few, all) = (open_days(8).await?, open_days(OPEN_DAYS).await?);
    table.add(
        format_args!("Commanding {OPEN_DAYS} open days again ÷ 8, {SMALL} resources"),
        (all.div_duration_f64(few), "×"),
        Target::AtMost((LINEAR * OPEN_DAYS as f64 / 8.0).round()),
        format_args!("{all:.2?}; {few:.2?}"),
    );

    let pool = LargePool::new("vast", RESOURCES_IN_A_POOL)?;
    let (mut meter, worker) = Meter::start(&pool).await?;
    let vast = meter.cost(pool.award(0)).await?;
    table.add(
        format_args!("Award: time at {RESOURCES_IN_A_POOL} resources ÷ at {LARGEST}"),
        (vast.time.div_duration_f64(award), "×"),
        Target::AtMost(LINEAR * (RESOURCES_IN_A_POOL / LARGEST) as f64),
        format_args!("{:.1?}, {} commands", vast.time, vast.commands),
    );
    table.add_memory("The worker's memory for it", worker.id(), 2_000.0);
    Ok(())
}

/// Gives the time of an award, and of a report.
async fn measure_size(table: &mut Table, resources: usize) -> Result<(Duration, Duration)> {
    let pool = LargePool::new("large", resources)?;
    let (mut meter, _worker) = Meter::start(&pool).await?;
    let award = meter.cost(pool.award(0)).await?;
    ensure!(award.commands == resources * 6 / 10, "the award gave {} commands", award.commands);
    let mut reports = Vec::new();
    for number in 0..REPORTS {
        let report = pool.report(&number.to_string(), 0, meter.commands.held.values().nth(number));
        reports.push(meter.cost(report).await?);
    }
    let (trip, levels) = (meter.cost(pool.trip(10)).await?, meter.cost(pool.levels(11)).await?);

    for (name, cost, most) in [("Award", award, 3.84), ("One battery trips", trip, 1.6)] {
        table.add(
            format_args!("{name}, {resources} resources: stored for each"),
            (cost.bytes / 1e3 / resources as f64, " kB"),
            Target::AtMost(most),
            format_args!(
                "{:.1} MB, {} commands, {:.2?}",
                cost.bytes / 1e6,
                cost.commands,
                cost.time
            ),
        );
    }
    for (name, cost, most) in
        [("One battery trips", trip, 0.2), ("Every store's level is read", levels, 2.0)]
    {
        table.add(
            format_args!("{name}, {resources} resources: time ÷ an award's"),
            (cost.time.div_duration_f64(award.time), "×"),
            Target::AtMost(most),
            format_args!("{:.2?}, {} commands", cost.time, cost.commands),
        );
    }
    let time = percentile(&Vec::from_iter(reports.iter().map(|it| it.time)), 50);
    let bytes = reports.iter().map(|it| it.bytes).sum::<f64>() / REPORTS as f64;
    let what = format!("One unit's report, {resources} resources: stored");
    table.add(what, (bytes / 1e3, " kB"), Target::AtMost(3.0), format_args!("{time:.2?}"));
    Ok((award.time, time))
}

/// How long a resume takes, which commands every unit for every open day in one decision.
async fn open_days(days: usize) -> Result<Duration> {
    let pool = LargePool::new("large", SMALL)?;
    let (mut meter, _worker) = Meter::start(&pool).await?;
    meter.rig.play(&Vec::from_iter((0..days as i16).map(|day| pool.award(day)))).await?;
    let control = |action| {
        let body = json!({"action": action, "by": OPERATOR, "received_at": format!("{FIRST_DAY}T00:00:00+08:00")});
        Input::of(&pool.name, Kind::Control, action, body)
    };
    meter.cost(control("halt")).await?;
    let resume = meter.cost(control("resume")).await?;
    ensure!(
        resume.commands >= days * SMALL * 6 / 10,
        "the resume gave {} commands",
        resume.commands
    );
    Ok(resume.time)
}
