use std::process::ExitCode;

use clap::Args;
use vppflow_domain::id::Token;
use vppflow_sim::script::Line;
use vppflow_state::RawInput;

use super::Outcome;
use crate::Context;
use crate::settings::{ArchiveSettings, ServerSettings};

#[derive(Args)]
#[command(after_help = "Example: vppflow inputs my-pool | vppflow run -")]
pub struct Inputs {
    /// [default: every pool]
    pool: Option<Token>,
    #[command(flatten)]
    archive: ArchiveSettings,
    #[command(flatten)]
    server: ServerSettings,
}

impl Inputs {
    pub async fn run(self, context: &Context) -> Outcome {
        let (connection, archive) = (
            context.settings.under(self.server)?.into(),
            context.settings.under(self.archive)?.archive,
        );
        let mut inputs = vppflow_runtime::Inputs::open(&connection, archive.as_deref()).await?;
        let mut found = false;
        while let Some(it) = inputs.next().await? {
            if self.pool.as_ref().is_none_or(|pool| pool.as_str() == it.pool) {
                let input =
                    RawInput { pool: &it.pool, kind: &it.kind, body: &it.body, at: Some(it.at) };
                context.out.stream(Line::of_input(input))?;
                found = true;
            }
        }
        match self.pool.filter(|_| !found) {
            Some(pool) => anyhow::bail!("no input has been sent to {pool}. Check the name."),
            None => Ok(ExitCode::SUCCESS),
        }
    }
}
