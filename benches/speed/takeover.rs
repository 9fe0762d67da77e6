//! From the death of a worker, or of the leading server, until every pool is answered again.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;
use vppflow_client::Client;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_test_support::PATIENCE;

use crate::figures::{Table, Target};
use crate::rig::Rig;
use crate::script::{Input, Script, Workload};

/// Enough pools to have one on every shard.
const WORKLOAD: Workload = Workload::of(64, 1);
const TRIALS: usize = 3;

#[derive(Clone, Copy)]
enum Victim {
    Worker,
    Leader,
}

pub async fn measure(table: &mut Table) -> Result<()> {
    let script = WORKLOAD.script()?;
    for (victim, name, seconds) in
        [(Victim::Worker, "a worker", 5.0), (Victim::Leader, "the leader", 10.0)]
    {
        let mut trials = Vec::new();
        for _ in 0..TRIALS {
            trials.push(trial(&script, victim).await?);
        }
        table.add(
            format_args!("Takeover after {name} dies, the slowest"),
            (trials.iter().max().map_or(0.0, Duration::as_secs_f64), " s"),
            Target::AtMost(seconds),
            format_args!("{trials:.1?}"),
        );
    }
    Ok(())
}

async fn trial(script: &Script, victim: Victim) -> Result<Duration> {
    let mut rig = Rig::start(if let Victim::Leader = victim { 3 } else { 1 }).await?;
    let (_survivor, other) = (rig.worker("survivor"), rig.worker("other"));
    rig.play(&script.set_up).await?;
    rig.await_workers(2).await?;
    let client = &Client::connect(&rig.connection).await?;

    let died = Instant::now();
    match victim {
        Victim::Worker => other.signal("KILL"),
        Victim::Leader => rig.kill_leader(OUTPUTS).await?,
    }
    let send = async |Input { pool, kind, body, .. }: &Input| {
        anyhow::Ok(client.send(&pool.parse()?, kind, body.to_vec(), PATIENCE).await?)
    };
    try_join_all(script.trading[..WORKLOAD.pools].iter().map(send)).await?;
    Ok(died.elapsed())
}
