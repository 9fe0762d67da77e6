use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Token;
use vppflow_pipeline::Pipeline;

use super::Outcome;
use crate::settings::{ArchiveSettings, ServerSettings};
use crate::{Context, print};

#[derive(Args)]
#[command(after_help = "Examples:\n  vppflow audit my-pool --export my-pool.jsonl\n  \
                        vppflow audit my-pool --from my-pool.jsonl\n\
                        The exit status is 1 if anything is found.")]
pub struct Audit {
    pool: Token,
    /// A head that was kept elsewhere, which the chain must hold. It can be given several times
    #[arg(long, value_name = "HASH")]
    head: Vec<Digest>,
    /// Also write the pool's inputs, decisions and events to this new file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Audit that export, with no server
    #[arg(long, value_name = "FILE", conflicts_with = "export")]
    from: Option<PathBuf>,
    #[command(flatten)]
    archive: ArchiveSettings,
    #[command(flatten)]
    server: ServerSettings,
}

impl Audit {
    pub async fn run(self, Context { out, settings }: &Context) -> Outcome {
        if self.export.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            return Err(print::wrong_usage(
                "standard output is for the report: give --export a file",
            ));
        }
        let audit = vppflow_runtime::audit::Audit {
            machine: &Pipeline,
            pool: &self.pool,
            heads: &self.head,
        };
        let report = match &self.from {
            Some(path) => audit.of_export(vppflow_files::open_lines(path)?, path)?,
            None => {
                let (connection, archive) =
                    (settings.under(self.server)?.into(), settings.under(self.archive)?.archive);
                audit.of_server(&connection, archive.as_deref(), self.export.as_deref()).await?
            }
        };
        out.either(&report, || print::audit::text(&report))?;
        if let Some(path) = &self.export {
            out.note(format!("Wrote {}.", path.display()))?;
        }
        Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
