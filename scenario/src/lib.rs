//! Files of named steps, played against a pool of their own in process or on a local server.
//!
//! Reading finds every fault that needs no run: `node` reads YAML with its lines, `variables`
//! fills in what is known already, and `load` and `step` make one flat list of steps. Then `run`
//! has a `session` take them, `matching` judges what comes back, and `workspace` writes it down.

mod body;
mod events;
mod junit;
mod load;
mod matching;
mod node;
mod report;
mod run;
mod series;
mod session;
mod step;
mod time;
mod variables;
mod worker_log;
mod workspace;

use std::path::{Path, PathBuf};
use std::time::Duration;

use vppflow_domain::id::Token;

pub use junit::junit;
pub use load::load;
pub use node::{Fault, Place};
pub use report::{Counts, Difference, Fixture, Report, Status, StepReport};
pub use run::{Programs, Runner};

use self::node::Node;
use self::step::{Action, Step};

/// A scenario that has been read and checked, with its routines written out.
#[derive(Debug)]
pub struct Scenario {
    pub name: String,
    pub place: Place,
    pool: Token,
    start: Option<Node>,
    deadline: Duration,
    /// Parts of the error lines that its workers are to log.
    expected_errors: Vec<String>,
    steps: Vec<Step>,
    finally: Vec<Step>,
    /// Its own file, and those that it uses.
    sources: Vec<PathBuf>,
}

impl Scenario {
    /// Whether it has a step that only a server's workers can take.
    pub fn kills_workers(&self) -> bool {
        self.every_step().any(|step| matches!(step.action, Action::Kill(_) | Action::Restart(..)))
    }

    fn every_step(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().chain(&self.finally)
    }

    /// Every file that it rests on.
    fn fixtures(&self) -> impl Iterator<Item = &Path> {
        let sent = self.every_step().filter_map(|step| match &step.action {
            Action::Send(input) => input.file.as_ref().map(|(path, _)| path),
            _ => None,
        });
        self.sources.iter().chain(sent).map(PathBuf::as_path)
    }
}
