use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use super::Outcome;
use crate::{Cli, Context};

#[derive(Args)]
#[command(
    after_help = "Example: vppflow completions bash > ~/.local/share/bash-completion/completions/vppflow"
)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        // The generator would panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "vppflow", &mut script);
        let script = String::from_utf8(script)?;
        out.either(&json!({"script": script}), || script.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}
