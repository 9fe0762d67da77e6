//! `vppflow plan` against HiGHS, for plants with connections, cycles, trips, ramps and runs.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::figures::{Table, Target};
use crate::oracle::{Oracle, PLANT, time_plan};
use crate::planning::{LARGEST, add_memory};

const THOUSAND: usize = 1_000;

#[derive(Clone, Copy)]
struct Plant {
    resources: usize,
    seed: u32,
    load: f64,
    switching: bool,
}

const USUAL: Plant = Plant { resources: THOUSAND, seed: 1, load: 0.7, switching: false };
/// The second asks for more than its connections let through.
const COMPARED: [Plant; 6] = [
    USUAL,
    Plant { seed: 2, load: 0.9, ..USUAL },
    Plant { resources: 30, switching: true, ..USUAL },
    Plant { resources: 50, seed: 4, switching: true, ..USUAL },
    Plant { resources: 80, seed: 6, switching: true, ..USUAL },
    Plant { resources: 100, switching: true, ..USUAL },
];

impl Plant {
    fn name(self) -> String {
        let limits = if self.switching { "runs" } else { "limits" };
        format!("{} resources with {limits}, load {}", self.resources, self.load)
    }

    /// Its problem, and the time of a plan that the oracle has yet to check.
    fn plan(self, oracle: &Oracle) -> Result<(PathBuf, Duration)> {
        let load = self.load.to_string();
        let mut options = vec!["--load", &load];
        options.extend(self.switching.then_some("--switching"));
        let problem = oracle.generate_with(self.resources, self.seed, &options)?;
        let took = time_plan(&problem)?;
        Ok((problem, took))
    }
}

pub fn measure(table: &mut Table) -> Result<()> {
    let Some(oracle) = Oracle::find_program(PLANT, table, "limits")? else { return Ok(()) };
    let times = COMPARED.iter().map(|&plant| compare(table, &oracle, plant));
    let usual = times.collect::<Result<Vec<_>>>()?[0];
    for (plant, most) in
        [(Plant { switching: true, ..USUAL }, 5.0), (Plant { resources: LARGEST, ..USUAL }, 15.0)]
    {
        let (problem, own) = plant.plan(&oracle)?;
        oracle.check(&problem)?;
        table.add(
            format_args!("Time of plan, {} ÷ {}", plant.name(), USUAL.name()),
            (own.div_duration_f64(usual), "×"),
            Target::AtMost(most),
            format_args!("{own:.2?}"),
        );
        if plant.resources == LARGEST {
            add_memory(table, &problem, &plant.name())?;
        }
    }
    Ok(())
}

/// Returns the plan's time.
fn compare(table: &mut Table, oracle: &Oracle, plant: Plant) -> Result<Duration> {
    let (name, (problem, own)) = (plant.name(), plant.plan(oracle)?);
    let (plan, best) = (oracle.check(&problem)?, oracle.solve(&problem)?);
    let (times, percent, kwh) = if plant.switching { (10.0, 2.0, 10.0) } else { (20.0, 0.05, 1.0) };
    table.add(
        format_args!("Speed of plan against HiGHS, {name}"),
        (best.solver_seconds / own.as_secs_f64(), "×"),
        Target::AtLeast(times),
        format_args!("{own:.0?}; HiGHS {:.2}s", best.solver_seconds),
    );
    table.add(
        format_args!("Cost above HiGHS's, {name}"),
        (100.0 * (plan.cost / best.cost - 1.0), "%"),
        Target::AtMost(percent),
        format_args!("{:.0}; HiGHS {:.0}", plan.cost, best.cost),
    );
    let (missed, least) = (plan.weighted_imbalance_mwh, best.weighted_imbalance_mwh);
    table.add(
        format_args!("Imbalance above HiGHS's, for each of {name}"),
        (1_000.0 * (missed - least) / plant.resources as f64, " kWh"),
        Target::AtMost(kwh),
        format_args!("{missed:.3} MWh; HiGHS {least:.3}"),
    );
    Ok(own)
}
