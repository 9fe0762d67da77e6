use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context as _, bail};
use clap::Args;
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};
use vppflow_runtime::local::find_server;
use vppflow_scenario::{self as scenario, Fault, Programs, Report, Runner, Status, StepReport};

use super::{Outcome, worker};
use crate::Context;
use crate::print::{Printer, plain};
use crate::settings::ProgramSettings;

const FAILED_RUNS: &str = "vppflow-runs";

#[derive(Args)]
#[command(
    after_help = "A scenario has a pool of its own, and never reaches a server that it did not \
                  start.\nExample: vppflow scenario examples/drills --server --junit drills.xml"
)]
pub struct Scenario {
    /// Scenario files, and directories of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Start a nats-server and a worker for each role, for each scenario [default: in process]
    #[arg(long)]
    server: bool,
    /// Run only the scenario of this name, or else those whose names hold this text
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// Keep every run's workspace there [default: only those of failed runs, in vppflow-runs]
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    /// Write a JUnit report there
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Exit with status 1 if a scenario is skipped
    #[arg(long)]
    fail_on_skip: bool,
    /// Print every step, as for a single scenario
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    program: ProgramSettings,
}

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    report: &'a Report,
    timeline: &'a [StepReport],
}

impl Scenario {
    pub fn run(self, context: &Context) -> Outcome {
        let (scenarios, out) = (self.read()?, context.out);
        let runner = Runner {
            parent: self.runs.clone().unwrap_or(FAILED_RUNS.into()),
            programs: self.server.then(|| self.programs(context)).transpose()?,
            interrupted: Arc::default(),
        };
        let _listening = note_signals(Arc::clone(&runner.interrupted))?;
        let is_going = |_: &_| !runner.interrupted.load(Ordering::Relaxed);
        let shows_steps = !out.json && (self.verbose || scenarios.len() == 1);
        let mut reports = Vec::new();
        for scenario in scenarios.iter().take_while(is_going) {
            let mut show = |step: &StepReport| {
                if shows_steps {
                    drop(indented(out, &step.lines()));
                }
            };
            self.write_junit(&reports, &[scenario.unfinished()])?;
            let mut report = runner.run(scenario, &mut show).with_context(|| {
                format!("cannot write in {} (--runs names another place)", runner.parent.display())
            })?;
            if self.runs.is_none() && report.status != Status::Failed {
                std::fs::remove_dir_all(std::mem::take(&mut report.workspace))?;
                // This succeeds only while no other run is in it.
                drop(std::fs::remove_dir(&runner.parent));
            }
            print(out, &report, shows_steps)?;
            reports.push(report);
            self.write_junit(&reports, &[])?;
        }
        let count = |status| reports.iter().filter(|report| report.status == status).count();
        let [passed, failed, skipped] =
            [Status::Passed, Status::Failed, Status::Skipped].map(count);
        let way = if self.server { "on a local server" } else { "in process" };
        let logs = (failed > 0 || self.runs.is_some())
            .then(|| format!(" The logs are in {}.", runner.parent.display()));
        out.aside(format!(
            "\n{passed} passed, {failed} failed and {skipped} skipped, {way}.{}",
            logs.unwrap_or_default()
        ))?;
        if reports.len() < scenarios.len() {
            bail!("it was interrupted, and {} did not run", scenarios.len() - reports.len());
        }
        Ok(ExitCode::from(u8::from(failed > 0 || (self.fail_on_skip && skipped > 0))))
    }

    fn read(&self) -> anyhow::Result<Vec<scenario::Scenario>> {
        let loaded = scenario::load(&self.paths);
        // Also when all is well: the report of an earlier run must not pass for this one's.
        self.write_junit(&[], loaded.as_ref().err().map_or(&[], Vec::as_slice))?;
        let mut scenarios = match loaded {
            Ok(scenarios) => scenarios,
            Err(faults) => {
                let faults =
                    faults.iter().map(|fault| format!("\n  {}", plain(&fault.to_string())));
                bail!("nothing was run.{}", faults.collect::<String>());
            }
        };
        if let Some(only) = &self.only {
            let is_a_name = scenarios.iter().any(|it| it.name == *only);
            scenarios
                .retain(|it| if is_a_name { it.name == *only } else { it.name.contains(only) });
            if scenarios.is_empty() {
                bail!("no scenario has {only:?} in its name. Check --only.");
            }
        }
        Ok(scenarios)
    }

    fn programs(&self, context: &Context) -> anyhow::Result<Programs> {
        let named = context.settings.under(self.program.clone())?.nats_server;
        let nats_server = find_server(named.as_deref())?.context(
            "no nats-server was found. Install 2.12.8 or later on PATH, name it in \
             VPPFLOW_NATS_SERVER, or leave out --server.",
        )?;
        Ok(Programs { nats_server, vppflow: std::env::current_exe()? })
    }

    fn write_junit(&self, reports: &[Report], faults: &[Fault]) -> anyhow::Result<()> {
        let Some(path) = &self.junit else { return Ok(()) };
        std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| std::fs::write(path, scenario::junit(reports, faults)))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Sets the flag on SIGINT, SIGTERM or SIGHUP, for as long as the runtime is kept.
fn note_signals(flag: Arc<AtomicBool>) -> std::io::Result<tokio::runtime::Runtime> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let (stop, mut hangup) = {
        let _inside = runtime.enter();
        (worker::stop_asked(false)?, signal(SignalKind::hangup())?)
    };
    runtime.spawn(async move {
        tokio::select! {
            () = stop => {}
            _ = hangup.recv() => {}
        }
        flag.store(true, Ordering::Relaxed);
    });
    Ok(runtime)
}

fn print(out: Printer, report: &Report, steps_were_shown: bool) -> std::io::Result<()> {
    if out.json {
        return out.as_json(&Printed { report, timeline: &report.timeline });
    }
    out.line(plain(&format!("{:7}  {} ({})", report.status, report.scenario, report.place)))?;
    indented(out, &if steps_were_shown { report.errors.clone() } else { report.reasons() })?;
    if report.status == Status::Failed {
        indented(out, &[format!("Its workspace is {}", report.workspace.display())])?;
    }
    Ok(())
}

fn indented(out: Printer, lines: &[String]) -> std::io::Result<()> {
    lines.iter().try_for_each(|line| out.line(format!("  {}", plain(line))))
}
