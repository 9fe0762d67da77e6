//! Backtests, each in a process of its own, so that none can hold up or bring down the one that
//! serves Halt.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::Notify;
use vppflow_domain::id::{Id, Token};

use crate::error::PageError;
use crate::filled::Filled;

/// Of all people's. The oldest is forgotten.
const KEPT_MOST: usize = 10;
const RUN_TIME: Duration = Duration::from_secs(60 * 60);
const NOTES_MOST: usize = 50;

pub struct Backtests {
    program: PathBuf,
    /// Newest first.
    runs: Mutex<VecDeque<Arc<Run>>>,
}

pub struct Run {
    pub number: u64,
    /// Only this person sees it.
    owner: (Token, Id),
    pub title: String,
    progress: Mutex<Progress>,
    pub stop: Notify,
}

#[derive(Clone, Default)]
pub struct Progress {
    /// How many are done, and how many there are.
    pub days: Option<(u64, u64)>,
    /// How the files were read, and any error.
    pub notes: Vec<String>,
    pub outcome: Outcome,
}

#[derive(Clone, Default)]
pub enum Outcome {
    #[default]
    Running,
    /// The page of its report.
    Done(Arc<str>),
    Failed,
    Stopped,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backtests {
    pub fn new(program: PathBuf) -> Self {
        Self { program, runs: Mutex::default() }
    }

    pub fn of(&self, pool: &Token, person: &Id) -> Vec<Arc<Run>> {
        lock(&self.runs)
            .iter()
            .filter(|it| it.owner.0 == *pool && it.owner.1 == *person)
            .cloned()
            .collect()
    }

    /// Gives its number, or `None` while another is running. The form's files go when it ends.
    pub fn start(
        &self,
        owner: (Token, Id),
        title: String,
        arguments: Vec<OsString>,
        mut form: Filled,
    ) -> Result<Option<u64>, PageError> {
        let mut runs = lock(&self.runs);
        if runs.front().is_some_and(|it| matches!(it.progress().outcome, Outcome::Running)) {
            return Ok(None);
        }
        let report = form.dir()?.join("report.html");
        let mut command = Command::new(&self.program);
        // It has no use for the console's password, nor for its settings.
        command.env_clear().current_dir(form.dir()?).kill_on_drop(true);
        command.args(["backtest", "--progress", "--report"]).arg(&report).args(arguments);
        let child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let (child, number) =
            (child.map_err(PageError::fault)?, runs.front().map_or(1, |it| it.number + 1));
        let run =
            Arc::new(Run { number, owner, title, progress: Mutex::default(), stop: Notify::new() });
        runs.push_front(Arc::clone(&run));
        runs.truncate(KEPT_MOST);
        tokio::spawn(async move {
            let outcome = tokio::select! {
                ended = run.follow(child, &form, &report) => ended.map_or(Outcome::Failed, |page| Outcome::Done(page.into())),
                () = run.stop.notified() => Outcome::Stopped,
                () = tokio::time::sleep(RUN_TIME) => Outcome::Stopped,
            };
            lock(&run.progress).outcome = outcome;
        });
        Ok(Some(number))
    }
}

impl Run {
    pub fn progress(&self) -> Progress {
        lock(&self.progress).clone()
    }

    async fn follow(&self, mut child: Child, form: &Filled, report: &Path) -> io::Result<String> {
        let mut lines = BufReader::new(child.stderr.take().expect("it is piped")).lines();
        while let Some(line) = lines.next_line().await? {
            let days = line.strip_prefix("day ").and_then(|it| it.split_once(" of "));
            let mut progress = lock(&self.progress);
            match days.and_then(|(done, all)| done.parse().ok().zip(all.parse().ok())) {
                Some(days) => progress.days = Some(days),
                None if progress.notes.len() < NOTES_MOST => {
                    progress.notes.push(form.without_paths(line))
                }
                None => {}
            }
        }
        child.wait().await?;
        tokio::fs::read_to_string(report).await
    }
}
