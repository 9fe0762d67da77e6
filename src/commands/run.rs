use std::io::{BufWriter, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use vppflow_sim::script;

use super::Outcome;

#[derive(Args)]
#[command(
    after_help = "Each line is {\"pool\", \"kind\", \"body\"} or {\"pool\", \"query\", \"body\"}.\n\
                        Example: vppflow run examples/first-day.jsonl"
)]
pub struct Run {
    /// The lines to read; - is standard input
    file: PathBuf,
}

impl Run {
    pub fn run(self) -> Outcome {
        match script::run(vppflow_files::open_lines(&self.file)?, BufWriter::new(stdout().lock()))?
        {
            None => Ok(ExitCode::SUCCESS),
            Some(unreadable) => Err(unreadable.into()),
        }
    }
}
