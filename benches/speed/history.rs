//! A year of trading: whether inputs slow down as it passes, and how fast a new worker folds it.

use std::time::{Duration, Instant};

use anyhow::Result;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};

use crate::figures::{Table, Target, peak_megabytes};
use crate::rig::{Rig, rate};
use crate::script::{FLEETS, Workload};

const DAYS: usize = 365;
/// Room in the streams for each pool's year.
const POOL_BYTES: usize = 128 << 20;
/// A forecast looks this far back, so a pool that knows as much has a forecast of steady cost.
const FORECAST_DAYS: usize = 375;

pub async fn measure(table: &mut Table, pools: usize) -> Result<()> {
    let seasoned = Workload { known_days: FORECAST_DAYS, ..Workload::of(FLEETS, DAYS) };
    decide_year(table, seasoned, "a year").await?;
    let (rig, deciding) = decide_year(table, Workload::of(pools, DAYS), "a month").await?;

    let started = Instant::now();
    let newcomer = rig.worker("newcomer");
    rig.await_workers(1).await?;
    let folding = started.elapsed();
    table.add(
        format_args!("Folding a year of {pools} pools, against deciding it"),
        (deciding.div_duration_f64(folding), "×"),
        Target::AtLeast(20.0),
        format_args!("{folding:.1?}; deciding {deciding:.1?}"),
    );
    let what = "Memory for that fold";
    match peak_megabytes(newcomer.id()) {
        Some(peak) => table.add(what, (peak, " MB"), Target::AtMost(500.0), "peak resident"),
        None => table.leave_out(what, "only Linux reports it"),
    }

    let mut megabytes = [0.0; 2];
    for (stream, size) in [OUTPUTS, INPUTS].into_iter().zip(&mut megabytes) {
        let bytes = rig.jetstream.get_stream(stream).await?.cached_info().state.bytes;
        *size = bytes as f64 / 1e6 / pools as f64;
    }
    table.add(
        format_args!("{OUTPUTS} for a pool and year"),
        (megabytes[0], " MB"),
        Target::None,
        format_args!("{INPUTS} {:.1} MB", megabytes[1]),
    );
    Ok(())
}

/// Gives the streams that hold the year, and how long it took to decide.
async fn decide_year(
    table: &mut Table,
    workload: Workload,
    known: &str,
) -> Result<(Rig, Duration)> {
    let (script, mut rig) = (workload.script()?, Rig::start(1).await?);
    let room = (workload.pools * POOL_BYTES).to_string();
    let worker = rig.worker_with("first", |it| it.args(["--output-bytes", &room]));
    rig.play(&script.set_up).await?;
    let heard = rig.drain(("first", worker), &script.trading).await?;

    let month_around = |day: usize| {
        let at = |day: usize| heard.len() * day / DAYS;
        1_000.0 / rate(&heard[at(day - 15)..at(day + 15)])
    };
    let (young, old) = (month_around(33), month_around(330));
    table.add(
        format_args!("Time for an input, ten times the history, from {known} of prices"),
        (old / young, "×"),
        Target::AtMost(1.2),
        format_args!("{old:.2}ms at day 330; {young:.2}ms at day 33"),
    );
    Ok((rig, heard[heard.len() - 1] - heard[0]))
}
