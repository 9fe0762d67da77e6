//! The independent judge of dispatch: a Python program that makes problems, solves them with HiGHS
//! and checks plans in exact arithmetic.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;
use tempfile::TempDir;
use vppflow_test_support::{checkout, vppflow};

use crate::figures::{Table, percentile};
use crate::rig::scratch;

const DISPATCH: &str = "shared/tools/dispatch_oracle.py";
/// The same for plants with more limits.
pub const PLANT: &str = "shared/tools/plant_oracle.py";
/// `make bench` makes it, with highspy.
const PYTHON: &str = ".cache/oracle/bin/python";
const SEED: u32 = 1;

#[derive(Debug)]
pub struct Oracle {
    program: PathBuf,
    dir: TempDir,
}

/// What a problem asks of its fleet.
#[derive(Clone, Copy, Debug)]
pub enum Demand {
    /// This share of all that it could deliver.
    Load(f64),
    /// To absorb more than its stores can hold.
    Overfill,
}

#[derive(Debug, Deserialize)]
pub struct Optimum {
    pub cost: f64,
    pub weighted_imbalance_mwh: f64,
    pub solver_seconds: f64,
}

#[derive(Debug, Deserialize)]
pub struct Checked {
    pub cost: f64,
    pub shortfall_mwh: f64,
    pub weighted_imbalance_mwh: f64,
    /// [`PLANT`] does not work it out.
    #[serde(default)]
    pub storage_to_storage_mwh: f64,
}

impl Oracle {
    /// `None` where it is absent, and then the table says that `part` is left out.
    pub fn find(table: &mut Table, part: &str) -> Result<Option<Self>> {
        Self::find_program(DISPATCH, table, part)
    }

    pub fn find_program(name: &str, table: &mut Table, part: &str) -> Result<Option<Self>> {
        let program = checkout().with_file_name("").join(name);
        if !program.exists() {
            table.leave_out(part, format_args!("the oracle, ../{name}, is absent"));
        } else if !checkout().join(PYTHON).exists() {
            table.leave_out(part, format_args!("there is no {PYTHON} for the oracle"));
        } else {
            return Ok(Some(Self { program, dir: scratch()? }));
        }
        Ok(None)
    }

    /// The file of a new problem.
    pub fn generate(&self, resources: usize, demand: Demand) -> Result<PathBuf> {
        match demand {
            Demand::Load(load) => {
                self.generate_with(resources, SEED, &["--load", &load.to_string()])
            }
            Demand::Overfill => self.generate_with(resources, SEED, &["--overfill"]),
        }
    }

    pub fn generate_with(&self, resources: usize, seed: u32, options: &[&str]) -> Result<PathBuf> {
        let mut command = self.command("generate");
        command
            .args(["--resources", &resources.to_string(), "--seed", &seed.to_string()])
            .args(options);
        let path = self.dir.path().join(format!("{resources}-{seed}{}.json", options.concat()));
        std::fs::write(&path, printed(&mut command)?)?;
        Ok(path)
    }

    pub fn solve(&self, problem: &Path) -> Result<Optimum> {
        Ok(serde_json::from_slice(&printed(self.command("solve").arg(problem))?)?)
    }

    /// Fails unless the plan that [`time_plan`] left is feasible, and states its figures truly.
    pub fn check(&self, problem: &Path) -> Result<Checked> {
        let checked = printed(self.command("check").arg(problem).arg(plan_file(problem)))?;
        Ok(serde_json::from_slice(&checked)?)
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(checkout().join(PYTHON));
        command.arg(&self.program).arg(name);
        command
    }
}

pub fn plan_command(problem: &Path) -> Command {
    let mut command = vppflow();
    command.args(["plan", "--json"]).arg(problem);
    command
}

/// The median time of the whole `vppflow plan` command, from its start to its exit.
pub fn time_plan(problem: &Path) -> Result<Duration> {
    const RUNS: usize = 5;
    let run = |_| {
        let (plan, started) = (File::create(plan_file(problem))?, Instant::now());
        printed(plan_command(problem).stdout(plan))?;
        Ok(started.elapsed())
    };
    Ok(percentile(&(0..RUNS).map(run).collect::<Result<Vec<_>>>()?, 50))
}

fn plan_file(problem: &Path) -> PathBuf {
    problem.with_extension("plan.json")
}

fn printed(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
