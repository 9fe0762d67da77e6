//! Two single-threaded workers against one, on days whose time goes into solving.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::figures::{Table, Target};
use crate::rig::Rig;
use crate::script::{Script, Workload};

const WORKLOAD: Workload = Workload { resources: 100, ..Workload::of(64, 4) };

pub async fn measure(table: &mut Table) -> Result<()> {
    let script = WORKLOAD.script()?;
    let (one, two) = (rate(&script, 1).await?, rate(&script, 2).await?);
    table.add(
        "Two single-threaded workers ÷ one",
        (two / one, "×"),
        Target::AtLeast(1.7),
        format_args!("{two:.0} inputs/s; one {one:.0}"),
    );
    let (one, two) = (time_in_process(1)?, time_in_process(2)?);
    table.add(
        "The same decisions with no server or journal: two threads ÷ one",
        (one.div_duration_f64(two), "×"),
        Target::None,
        format_args!("{two:.1?}; one {one:.1?}"),
    );
    Ok(())
}

/// What this machine's second processor is worth at best: writing the script decides every input.
fn time_in_process(threads: usize) -> Result<Duration> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let started = Instant::now();
    pool.install(|| WORKLOAD.script())?;
    Ok(started.elapsed())
}

async fn rate(script: &Script, workers: usize) -> Result<f64> {
    let mut rig = Rig::start(1).await?;
    let start = |number: usize| {
        let name = format!("worker-{number}");
        rig.worker_with(&name, |it| it.args(["--threads", "1"]).env("RAYON_NUM_THREADS", "1"))
    };
    let _workers: Vec<_> = (0..workers).map(start).collect();
    rig.play(&script.set_up).await?;
    rig.await_workers(workers).await?;
    Ok(script.trading.len() as f64 / rig.play(&script.trading).await?.as_secs_f64())
}
