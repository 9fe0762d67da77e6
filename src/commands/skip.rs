use std::process::ExitCode;

use clap::Args;
use vppflow_pipeline::Pipeline;

use super::Outcome;
use crate::Context;
use crate::print::{events, plain};
use crate::settings::{ArchiveSettings, ServerSettings};

#[derive(Args)]
#[command(
    after_help = "Example: vppflow skip 1042 --reason 'Every worker runs out of memory on it'"
)]
pub struct Skip {
    /// The input's sequence, which `vppflow status` shows as its shard's next
    input: u64,
    /// Why, for the journal
    #[arg(long)]
    reason: String,
    #[command(flatten)]
    archive: ArchiveSettings,
    #[command(flatten)]
    server: ServerSettings,
}

impl Skip {
    pub async fn run(self, Context { out, settings }: &Context) -> Outcome {
        let connection = settings.under(self.server)?.into();
        let archive = settings.under(self.archive)?.archive;
        let skipped = vppflow_runtime::skip(
            &connection,
            archive.as_deref(),
            &Pipeline,
            self.input,
            &self.reason,
        );
        for event in skipped.await? {
            out.either(&event, || plain(&events::line(&event)))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
