//! The `vppflow` command: flags, settings and printing.

mod commands;
mod logs;
mod print;
mod settings;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::print::Printer;
use crate::settings::{Layers, ServerSettings};

/// A decision makes a great many small values, and the system's allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the daily cycle of a virtual power plant: forecast, bid, award, dispatch, execution,
/// metering, settlement and review.
#[derive(Parser)]
#[command(
    version,
    after_help = "Start with `vppflow demo`. Settings come from flags, VPPFLOW_* variables and \
                  vppflow.toml, in that order.\nExit status: 0 done, 1 refused or failed, 2 wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only JSON on standard output
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// List every event that an input led to, and every interval of a proposal
    #[arg(long, global = true, help_heading = "General")]
    long: bool,
    /// The settings file [default: vppflow.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE", help_heading = "General")]
    config: Option<PathBuf>,
}

/// What every command is handed.
struct Context {
    out: Printer,
    settings: Layers,
}

impl Context {
    async fn connect(&self, flags: ServerSettings) -> anyhow::Result<vppflow_client::Client> {
        Ok(vppflow_client::Client::connect(&self.settings.under(flags)?.into()).await?)
    }
}

fn main() -> ExitCode {
    let Cli { command, json, long, config } = Cli::parse();
    let out = Printer { json, long };
    let outcome = Layers::load(config).and_then(|settings| command.run(&Context { out, settings }));
    outcome.unwrap_or_else(|error| print::failure(&error))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    /// The words that a shell would pass, up to a pipe or a redirection.
    fn words(line: &str) -> Vec<&str> {
        let command = line.split(['|', '>']).next().unwrap();
        let parts = command.split('\'').enumerate();
        let split = parts.flat_map(|(at, part)| {
            if at % 2 == 0 { part.split_whitespace().collect() } else { vec![part] }
        });
        split.collect()
    }

    fn check_examples(parent: &clap::Command, path: &str) {
        for command in parent.get_subcommands() {
            let path = format!("{path} {}", command.get_name());
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let lines = help.lines().map(|line| line.trim_start_matches("Example:").trim());
            let examples: Vec<_> = lines.filter(|line| line.starts_with(&path)).collect();
            assert!(!examples.is_empty(), "`{path}` has no example of its own");
            for example in examples {
                if let Err(error) = Cli::try_parse_from(words(example)) {
                    panic!("{example}\n{error}");
                }
            }
            check_examples(command, &path);
        }
    }

    #[test]
    fn every_command_and_subcommand_has_an_example_that_it_accepts() {
        check_examples(&Cli::command(), "vppflow");
    }
}
