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
    let Cli { command, json, config } = Cli::parse();
    let out = Printer { json };
    let outcome = Layers::load(config).and_then(|settings| command.run(&Context { out, settings }));
    outcome.unwrap_or_else(|error| print::failure(&error))
}
