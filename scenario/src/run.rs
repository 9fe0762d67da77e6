//! One run of a scenario, from its workspace to its clean-up.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use vppflow_domain::kind::Role;

use crate::report::{Counts, Report, Status, StepReport, Stop};
use crate::session::{Session, Tally, Way, wall_clock};
use crate::step::Step;
use crate::workspace::{LOGS, Workspace};
use crate::{Scenario, worker_log};
use vppflow_sim::link::LocalPlant;

/// How long each step of `finally` may wait, whatever the deadline.
const FINALLY_PATIENCE: Duration = Duration::from_secs(30);
/// How many differences of a step, and errors of a worker, are listed.
const LISTED: usize = 20;

/// What a run on a server starts. It never uses a server that it has not started.
#[derive(Clone, Debug)]
pub struct Programs {
    pub nats_server: PathBuf,
    pub vppflow: PathBuf,
}

#[derive(Debug)]
pub struct Runner {
    /// Where each run's workspace is made.
    pub parent: PathBuf,
    /// Without them, scenarios run in process.
    pub programs: Option<Programs>,
    /// Once this is set, only `finally` steps run.
    pub interrupted: Arc<AtomicBool>,
}

struct Run<'a> {
    session: Session<'a>,
    report: Report,
    started: Instant,
    on_step: &'a mut dyn FnMut(&StepReport),
}

impl Runner {
    /// Fails only if the run's log cannot be written.
    pub fn run(
        &self,
        scenario: &Scenario,
        on_step: &mut dyn FnMut(&StepReport),
    ) -> io::Result<Report> {
        let workspace = Workspace::create(&self.parent, &scenario.name)?;
        let report = Report {
            scenario: scenario.name.clone(),
            place: scenario.place.clone(),
            ran_on: if self.programs.is_some() { "nats" } else { "in_process" },
            status: Status::Running,
            started_at: wall_clock(),
            milliseconds: 0,
            running: None,
            counts: Counts { steps: scenario.every_step().count(), ..Counts::default() },
            errors: Vec::new(),
            workspace: workspace.dir.clone(),
            artifacts: Vec::new(),
            fixtures: Vec::new(),
            timeline: Vec::new(),
        };
        let session = Session::new(scenario, workspace);
        let mut run = Run { session, report, started: Instant::now(), on_step };
        run.save()?;
        match self.prepare(scenario, &mut run.session) {
            Ok(()) => {
                run.play(scenario, &self.interrupted)?;
                run.clean_up(scenario);
            }
            Err(error) => run.error(error),
        }
        let Counts { failed, errors, skipped, .. } = run.report.counts;
        run.report.status = match (failed + errors, skipped) {
            (0, 0) => Status::Passed,
            (0, _) => Status::Skipped,
            _ => Status::Failed,
        };
        run.save()?;
        Ok(run.report)
    }

    fn prepare(&self, scenario: &Scenario, session: &mut Session<'_>) -> Result<(), String> {
        for path in scenario.fixtures() {
            let copied = session.workspace.copy_in(path);
            copied.map_err(|cause| format!("{} cannot be copied: {cause}.", path.display()))?;
        }
        if let Some(Programs { nats_server, vppflow }) = &self.programs {
            let plant =
                LocalPlant::start_in(&session.workspace.dir.join(LOGS), nats_server, vppflow);
            session.way = Way::Server(Box::new(plant.map_err(|error| error.to_string())?));
        }
        Ok(())
    }
}

impl Run<'_> {
    fn play(&mut self, scenario: &Scenario, interrupted: &AtomicBool) -> io::Result<()> {
        self.session.until = Instant::now() + scenario.deadline;
        let mut has_passed = true;
        for (number, step) in (1..).zip(&scenario.steps) {
            let why = if interrupted.load(Ordering::Relaxed) {
                "The run was interrupted"
            } else if Instant::now() >= self.session.until {
                "The deadline passed"
            } else {
                has_passed = self.take(number, step, false)?;
                if has_passed { continue } else { break }
            };
            self.error(format!("{why} before step {number}, {} ({}).", step.name, step.place));
            has_passed = false;
            break;
        }
        if has_passed {
            self.await_results();
        }
        self.session.begin_again();
        for (number, step) in (scenario.steps.len() + 1..).zip(&scenario.finally) {
            self.session.until = Instant::now() + FINALLY_PATIENCE;
            has_passed &= self.take(number, step, true)?;
        }
        if has_passed && self.session.has_unanswered() {
            self.await_results();
        }
        Ok(())
    }

    /// Of the inputs that were sent with no wait.
    fn await_results(&mut self) {
        if let Err(Stop::Error(error)) = self.session.settle() {
            self.error(error);
        }
    }

    /// Takes a step, and says whether it passed.
    fn take(&mut self, number: usize, step: &Step, finally: bool) -> io::Result<bool> {
        self.report.running = Some(step.name.clone());
        self.save()?;
        let (started_at, started, mut tally) = (wall_clock(), Instant::now(), Tally::default());
        let earlier = self.session.events.len();
        let taken = catch_unwind(AssertUnwindSafe(|| self.session.take(number, step, &mut tally)));
        let panicked = || Err(Stop::Error("vppflow panicked, as standard error shows.".into()));
        let (counts, mut details, mut differences) =
            (&mut self.report.counts, tally.details, Vec::new());
        let (status, count) = match taken.unwrap_or_else(|_| panicked()) {
            Ok(()) => (Status::Passed, &mut counts.passed),
            Err(Stop::Skipped(why)) => {
                details.push(why);
                (Status::Skipped, &mut counts.skipped)
            }
            Err(Stop::Error(error)) => {
                details.push(error);
                counts.errors += 1;
                (Status::Failed, &mut counts.failed)
            }
            Err(Stop::Differs(found)) => {
                if found.len() > LISTED {
                    details.push(format!(
                        "These are the first {LISTED} of {} differences.",
                        found.len()
                    ));
                }
                differences.extend(found.into_iter().take(LISTED));
                (Status::Failed, &mut counts.failed)
            }
        };
        *count += 1;
        counts.assertions += tally.assertions;
        counts.failed_assertions += tally.failed;
        let report = StepReport {
            step: number,
            name: step.name.clone(),
            place: step.place.clone(),
            finally,
            status,
            started_at,
            milliseconds: started.elapsed().as_millis(),
            assertions: tally.assertions,
            events: self.session.events[earlier..]
                .iter()
                .filter_map(|event| Some(event["type"].as_str()?.to_owned()))
                .collect(),
            details,
            differences,
        };
        self.session.workspace.add_step(&report)?;
        self.report.running = None;
        self.save()?;
        (self.on_step)(&report);
        self.report.timeline.push(report);
        Ok(status == Status::Passed)
    }

    /// Ends the server and the workers, and holds their logs to what the scenario expects.
    fn clean_up(&mut self, scenario: &Scenario) {
        let Way::Server(mut plant) = std::mem::take(&mut self.session.way) else { return };
        let (ended, logs) =
            (plant.ended_workers(), Role::ALL.map(|role| (role, plant.log_of(role))));
        drop(plant);
        let mut logged = Vec::new();
        for (role, log) in logs {
            match std::fs::read(&log) {
                Ok(bytes) => {
                    let errors = worker_log::errors(&String::from_utf8_lossy(&bytes)).into_iter();
                    logged.extend(errors.map(|line| format!("The {role} worker logged: {line}")));
                }
                Err(cause) => self.error(format!("{} cannot be read: {cause}.", log.display())),
            }
        }
        logged.extend(
            ended.iter().map(|(role, how)| format!("The {role} worker ended by itself ({how}).")),
        );
        let (expected, counts) = (&scenario.expected_errors, self.report.counts);
        if counts.passed == counts.steps {
            for part in expected.iter().filter(|part| !logged.iter().any(|it| it.contains(*part))) {
                self.error(format!("No worker logged the expected error {part:?}."));
            }
        }
        logged.retain(|line| !expected.iter().any(|part| line.contains(part)));
        self.report.counts.errors += logged.len();
        self.report.errors.extend(logged.into_iter().take(LISTED));
    }

    fn error(&mut self, error: String) {
        self.report.counts.errors += 1;
        self.report.errors.push(error);
    }

    fn save(&mut self) -> io::Result<()> {
        self.report.milliseconds = self.started.elapsed().as_millis();
        self.session.workspace.save(&mut self.report)
    }
}
