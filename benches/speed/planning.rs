//! `vppflow plan` against HiGHS: how fast it is, and how near the optimum.

use std::io::{Read, copy, sink};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::figures::{Table, Target, peak_megabytes};
use crate::oracle::{Demand, Oracle, plan_command, time_plan};

pub const LOADS: [f64; 2] = [0.7, 1.3];
/// HiGHS would take many minutes for this one, so its plans are checked but not compared.
pub const LARGEST: usize = 10_000;
/// The fleets that HiGHS solves too, each with how many times as fast `plan` should be.
const COMPARED: [(usize, f64); 3] = [(100, 10.0), (1_000, 60.0), (3_000, 100.0)];

/// The worst value of a measure of quality, and the problem that has it.
struct Worst(f64, String);

impl Worst {
    fn note(&mut self, value: f64, problem: &str) {
        if value > self.0 {
            *self = Self(value, format!("the worst: {problem}"));
        }
    }
}

pub fn measure(table: &mut Table) -> Result<()> {
    let Some(oracle) = Oracle::find(table, "planning")? else { return Ok(()) };
    let [mut cost, mut imbalance, mut passed_on] = [(); 3].map(|()| Worst(f64::MIN, String::new()));
    for load in LOADS {
        let mut for_a_thousand = Duration::ZERO;
        for (resources, times) in COMPARED {
            let name = format!("{resources} resources, load {load}");
            let problem = oracle.generate(resources, Demand::Load(load))?;
            let (own, optimum) = (time_plan(&problem)?, oracle.solve(&problem)?);
            table.add(
                format_args!("Speed of plan against HiGHS, {name}"),
                (optimum.solver_seconds / own.as_secs_f64(), "×"),
                Target::AtLeast(times),
                format_args!("{own:.0?}; HiGHS {:.2}s", optimum.solver_seconds),
            );
            let plan = oracle.check(&problem)?;
            cost.note(100.0 * (plan.cost / optimum.cost - 1.0), &name);
            let excess = plan.weighted_imbalance_mwh - optimum.weighted_imbalance_mwh;
            imbalance.note(1_000.0 * excess / resources as f64, &name);
            if resources == 1_000 {
                for_a_thousand = own;
            }
        }
        measure_largest(table, &oracle, load, for_a_thousand)?;
    }
    for (resources, _) in COMPARED {
        let problem = oracle.generate(resources, Demand::Overfill)?;
        let (own, plan) = (time_plan(&problem)?, oracle.check(&problem)?);
        let share = plan.storage_to_storage_mwh / plan.shortfall_mwh;
        passed_on.note(100.0 * share, &format!("{resources} resources, in {own:.0?}"));
    }
    for (what, Worst(figure, problem), unit, most) in [
        ("Cost above the optimum", cost, "%", 0.02),
        ("Imbalance above the optimum, for each resource", imbalance, " kWh", 1.0),
        ("Overfilled: store to store ÷ imbalance", passed_on, "%", 1.0),
    ] {
        table.add(what, (figure, unit), Target::AtMost(most), problem);
    }
    Ok(())
}

fn measure_largest(
    table: &mut Table,
    oracle: &Oracle,
    load: f64,
    for_a_thousand: Duration,
) -> Result<()> {
    let problem = oracle.generate(LARGEST, Demand::Load(load))?;
    let own = time_plan(&problem)?;
    oracle.check(&problem)?;
    table.add(
        format_args!("Time of plan, {LARGEST} resources ÷ 1000, load {load}"),
        (own.div_duration_f64(for_a_thousand), "×"),
        Target::AtMost(12.0),
        format_args!("{own:.2?}"),
    );
    add_memory(table, &problem, &format!("{LARGEST} resources, load {load}"))
}

pub fn add_memory(table: &mut Table, problem: &Path, name: &str) -> Result<()> {
    let what = format!("Memory of plan, {name}");
    match memory(problem)? {
        Some(peak) => table.add(what, (peak, " MB"), Target::AtMost(1_000.0), "peak resident"),
        None => table.leave_out(&what, "only Linux reports it"),
    }
    Ok(())
}

/// A plan is far larger than a pipe, so the command is still there when it has begun to print.
fn memory(problem: &Path) -> Result<Option<f64>> {
    let mut child = plan_command(problem).stdout(Stdio::piped()).spawn()?;
    let mut plan = child.stdout.take().context("it is piped")?;
    plan.read_exact(&mut [0])?;
    let peak = peak_megabytes(child.id());
    copy(&mut plan, &mut sink())?;
    child.wait()?;
    Ok(peak)
}
