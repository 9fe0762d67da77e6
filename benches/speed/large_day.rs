//! A whole day of the largest fleet, on streams that hold a small part of it.

use std::time::Instant;

use anyhow::{Result, ensure};
use vppflow_client::wire::names::{INPUTS, OUTPUTS};

use crate::commands::Commands;
use crate::figures::{Table, Target};
use crate::large_pool::LargePool;
use crate::planning::LARGEST;
use crate::rig::Rig;

const UNITS_IN_AN_INPUT: usize = 100;
const SIZES: [&str; 6] =
    ["--input-bytes", "64MiB", "--output-bytes", "128MiB", "--bucket-bytes", "128MiB"];

pub async fn measure(table: &mut Table) -> Result<()> {
    let (pool, mut rig) = (LargePool::new("large", LARGEST)?, Rig::start(1).await?);
    let worker = rig.worker_with("worker", |it| it.args(SIZES));
    rig.play(&pool.set_up()).await?;
    let mut commands = Commands::listen(&rig, &pool.name).await?;

    let (started, mut fullest, mut inputs) = (Instant::now(), 0.0, 0);
    for at in 0..96 {
        if at % 4 == 0 {
            rig.play(&[if at == 0 { pool.award(0) } else { pool.trip(at / 4) }]).await?;
            commands.take()?;
        }
        let held = Vec::from_iter(commands.held.values());
        let parts = held.chunks(UNITS_IN_AN_INPUT).enumerate();
        let reports = parts
            .map(|(part, units)| pool.report(&format!("{at}-{part}"), at, units.iter().copied()));
        let reports = Vec::from_iter(reports);
        rig.play(&reports).await?;
        inputs += reports.len();
        for stream in rig.storage().await? {
            fullest = f64::max(fullest, stream.state.bytes as f64 / stream.config.max_bytes as f64);
        }
    }
    let basis = format!("{inputs} inputs of reports, an award and 23 trips");
    table.add(
        format_args!("A day of {LARGEST} resources"),
        (started.elapsed().as_secs_f64(), " s"),
        Target::AtMost(300.0),
        basis,
    );
    table.add_memory("The worker's memory for it", worker.id(), 1_500.0);
    table.add(
        "The fullest stream or bucket",
        (100.0 * fullest, "%"),
        Target::AtMost(90.0),
        "after any interval",
    );
    for stream in
        rig.storage().await?.iter().filter(|it| [INPUTS, OUTPUTS].contains(&&*it.config.name))
    {
        ensure!(
            stream.state.messages < stream.state.last_sequence,
            "nothing has left {}",
            stream.config.name
        );
    }
    Ok(())
}
