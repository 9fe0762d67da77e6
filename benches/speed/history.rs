//! A year of trading: whether inputs slow down as it passes, and how fast a new worker joins.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;
use vppflow_client::Client;
use vppflow_test_support::{PATIENCE, Process};

use crate::figures::{Table, Target};
use crate::rig::{Rig, rate};
use crate::script::{Workload, pool_name};

const DAYS: usize = 365;
/// A worker that has nothing to do has taken its last snapshots by then.
const SNAPSHOTS_WITHIN: Duration = Duration::from_secs(15);

pub async fn measure(table: &mut Table, pools: usize) -> Result<()> {
    let (rig, first, deciding) = decide_year(table, pools).await?;
    tokio::time::sleep(SNAPSHOTS_WITHIN).await;
    first.stop();

    let (client, started) = (Client::connect(&rig.connection).await?, Instant::now());
    let newcomer = rig.worker("newcomer");
    let ask = async |pool| {
        anyhow::Ok(client.query(&pool_name(pool).parse()?, "status", Vec::new(), PATIENCE).await?)
    };
    try_join_all((0..pools).map(ask)).await?;
    let joining = started.elapsed();
    table.add(
        format_args!("A new worker joins after a year of {pools} pools, against deciding it"),
        (deciding.div_duration_f64(joining), "×"),
        Target::AtLeast(100.0),
        format_args!("{joining:.2?}; deciding {deciding:.1?}"),
    );
    table.add_memory("Its memory", newcomer.id(), 500.0);

    let megabytes = |bytes: u64| bytes as f64 / 1e6 / pools as f64;
    let streams = megabytes(rig.storage().await?.iter().map(|it| it.state.bytes).sum());
    let [archive, state] =
        ["archive", "newcomer"].map(|dir| megabytes(bytes_under(&rig.path(dir))));
    let basis = format!("a worker's directory {state:.1} MB; still in the streams {streams:.1} MB");
    table.add("The archive, for a pool and year", (archive, " MB"), Target::None, basis);
    Ok(())
}

fn bytes_under(path: &std::path::Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|it| bytes_under(&it.path())).sum(),
        Err(_) => path.metadata().map_or(0, |it| it.len()),
    }
}

/// Gives the streams that hold the year, its worker, and how long it took to decide.
async fn decide_year(table: &mut Table, pools: usize) -> Result<(Rig, Process, Duration)> {
    let script = Workload { keeps_events: false, ..Workload::of(pools, DAYS) }.script()?;
    let mut rig = Rig::start(1).await?;
    let worker = rig.worker("first");
    rig.play(&script.set_up).await?;
    let (heard, worker) = rig.drain(("first", worker), &script.trading).await?;

    let month_around = |day: usize| {
        let at = |day: usize| heard.len() * day / DAYS;
        1_000.0 / rate(&heard[at(day - 15)..at(day + 15)])
    };
    let (young, old) = (month_around(33), month_around(330));
    table.add(
        "Time for an input, ten times the history",
        (old / young, "×"),
        Target::AtMost(1.2),
        format_args!("{old:.2}ms at day 330; {young:.2}ms at day 33"),
    );
    Ok((rig, worker, heard[heard.len() - 1] - heard[0]))
}
