//! From an award to its released plan, on a system with nothing else to do.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, from_slice, from_value};
use vppflow_domain::input::Award;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::resource::Resource;
use vppflow_plant::FleetCapability;

use crate::figures::{Table, Target, percentile};
use crate::rig::Rig;
use crate::script::{Input, Workload};
use crate::{baseline, plant};

/// Each pool's first award is timed.
const WORKLOAD: Workload = Workload::of(300, 1);
/// The target allows the solve, and this many times the baseline's p99.
const BASELINES_ALLOWED: u32 = 5;

pub async fn measure(table: &mut Table) -> Result<()> {
    let script = WORKLOAD.script()?;
    let bids = script.trading.iter().take_while(|input| input.kind != "award").count();
    let (bids, rest) = script.trading.split_at(bids);
    let awards = &rest[..WORKLOAD.pools];
    let solve = percentile(&solves(awards)?, 50);
    for (nodes, place) in [(1, "one node"), (3, "three nodes")] {
        let mut rig = Rig::start(nodes).await?;
        let worker = rig.worker("worker");
        rig.play(&script.set_up).await?;
        rig.play(bids).await?;
        let mut own = Vec::new();
        for award in awards.chunks(1) {
            own.push(rig.play(award).await?);
        }
        drop(worker);
        let plain = percentile(&baseline::latencies(&rig, awards).await?, 99);
        let (p50, p99) = (percentile(&own, 50), percentile(&own, 99));
        table.add(
            format_args!("Award to plan, p99 ÷ (solve + 5 × baseline's), {place}"),
            (p99.div_duration_f64(solve + plain * BASELINES_ALLOWED), "×"),
            Target::AtMost(1.0),
            format_args!("p50 {p50:.1?}, p99 {p99:.1?}; solve {solve:.1?}; baseline {plain:.1?}"),
        );
    }
    Ok(())
}

/// How long the optimiser alone takes for each award.
fn solves(awards: &[Input]) -> Result<Vec<Duration>> {
    let time = |(pool, award): (usize, &Input)| {
        let award: Award = from_slice(&award.body)?;
        let fleet = Value::from(plant::fleet(WORKLOAD.resources, pool));
        let day = Market::from(Profile::Hubei).day(award.market_date);
        let capability =
            FleetCapability::fresh(day, from_value::<Vec<Resource>>(fleet)?, Default::default());
        let hours = capability.day().hours();
        let position: Vec<_> = award.awarded_mwh.values.iter().map(|&mwh| mwh / hours).collect();
        let started = Instant::now();
        std::hint::black_box(vppflow_award::dispatch::plan(&capability, 0, &position));
        Ok(started.elapsed())
    };
    awards.iter().enumerate().map(time).collect()
}
