//! Inputs a second for one all-role worker with a backlog, against the plain consumer.

use anyhow::Result;

use crate::baseline;
use crate::figures::{Table, Target};
use crate::rig::{Rig, rate};
use crate::script::Workload;

/// The workload that the target is set for.
const TRADING: Workload = Workload::of(100, 10);

pub async fn measure(table: &mut Table) -> Result<()> {
    for (name, workload, is_targeted) in [
        ("1 pool", Workload::of(1, 100), false),
        ("100 pools", TRADING, true),
        ("1,000 pools", Workload::of(1_000, 2), false),
        ("100 pools, no solve", Workload { solves: false, ..TRADING }, false),
    ] {
        let script = workload.script()?;
        for (nodes, place, share) in [(1, "one node", 1.0), (3, "three nodes", 0.5)] {
            let mut rig = Rig::start(nodes).await?;
            let worker = rig.worker("worker");
            rig.play(&script.set_up).await?;
            let own = rate(&rig.drain(("worker", worker), &script.trading).await?.0);
            let plain = rate(&baseline::drain(&rig, &script.trading).await?);
            table.add(
                format_args!("Throughput, {name}, {place}"),
                (own / plain, "×"),
                if is_targeted { Target::AtLeast(share) } else { Target::None },
                format_args!("{own:.0} inputs/s; baseline {plain:.0}"),
            );
        }
    }
    Ok(())
}
