//! A run's own directory: copies of its fixtures, and its log, which is written as it goes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use vppflow_domain::digest::Digest;

use crate::report::{Fixture, Report, StepReport};

pub const LOG: &str = "run.json";
/// The logs of the server and the workers.
pub const LOGS: &str = "logs";
const TIMELINE: &str = "timeline.jsonl";
const INPUTS: &str = "inputs.jsonl";
const OUTPUTS: &str = "outputs.jsonl";
/// How much of a scenario's name its directory has.
const NAME_CHARS: usize = 40;

pub struct Workspace {
    pub dir: PathBuf,
    fixtures: Vec<Fixture>,
    timeline: File,
    /// Every input and query, as lines for `vppflow run`.
    inputs: File,
    /// Every event and reply.
    outputs: File,
}

impl Workspace {
    /// Makes a new directory in `parent`, whose name starts with the time.
    pub fn create(parent: &Path, scenario: &str) -> io::Result<Self> {
        let words = scenario.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = Vec::from_iter(words).join("-").to_lowercase();
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        fs::create_dir_all(parent)?;
        let prefix = format!("{time}-{name:.NAME_CHARS$}-");
        let made =
            tempfile::Builder::new().prefix(&prefix).rand_bytes(4).tempdir_in(parent)?.keep();
        let dir = parent.join(made.file_name().unwrap_or_default());
        let create = |name| File::create(dir.join(name));
        let (timeline, inputs, outputs) = (create(TIMELINE)?, create(INPUTS)?, create(OUTPUTS)?);
        Ok(Self { dir, fixtures: Vec::new(), timeline, inputs, outputs })
    }

    /// A copy keeps its file's name, which can say how a table is to be read.
    pub fn copy_in(&mut self, source: &Path) -> io::Result<()> {
        if self.fixtures.iter().any(|fixture| fixture.source == source) {
            return Ok(());
        }
        let name = source.file_name().unwrap_or_default();
        let mut copy = Path::new("fixtures").join(name);
        if self.dir.join(&copy).exists() {
            copy = Path::new("fixtures").join(self.fixtures.len().to_string()).join(name);
        }
        let content = fs::read(source)?;
        fs::create_dir_all(self.dir.join(&copy).with_file_name(""))?;
        fs::write(self.dir.join(&copy), &content)?;
        let (bytes, sha256) = (content.len(), Digest::of_bytes(&content));
        self.fixtures.push(Fixture { source: source.into(), copy, bytes, sha256 });
        Ok(())
    }

    pub fn copy_of(&self, source: &Path) -> PathBuf {
        let fixture = self.fixtures.iter().find(|fixture| fixture.source == source);
        self.dir.join(&fixture.expect("every fixture is copied before the first step").copy)
    }

    pub fn add_input(&mut self, line: &str) -> io::Result<()> {
        add_line(&mut self.inputs, line)
    }

    pub fn add_output(&mut self, line: &str) -> io::Result<()> {
        add_line(&mut self.outputs, line)
    }

    pub fn add_step(&mut self, step: &StepReport) -> io::Result<()> {
        add_line(&mut self.timeline, &serde_json::to_string(step)?)
    }

    /// Replaces the log in one move, so that it is whole whenever the run is killed.
    pub fn save(&self, report: &mut Report) -> io::Result<()> {
        let logs = fs::read_dir(self.dir.join(LOGS)).into_iter().flatten().flatten();
        let logs = logs.filter(|entry| entry.path().is_file());
        report.artifacts = logs.map(|entry| Path::new(LOGS).join(entry.file_name())).collect();
        report.artifacts.extend([TIMELINE, INPUTS, OUTPUTS].map(PathBuf::from));
        report.artifacts.sort();
        report.fixtures.clone_from(&self.fixtures);
        let draft = self.dir.join(LOG).with_extension("json.part");
        fs::write(&draft, serde_json::to_string_pretty(report)? + "\n")?;
        fs::rename(draft, self.dir.join(LOG))
    }
}

/// In one write, so that a kill leaves no half of a line.
fn add_line(file: &mut File, line: &str) -> io::Result<()> {
    file.write_all(format!("{line}\n").as_bytes())
}
