use std::path::PathBuf;
use std::process::ExitCode;

use bytesize::ByteSize;
use clap::Args;
use serde_json::json;
use vppflow_runtime::backup;

use super::Outcome;
use crate::Context;
use crate::settings::{ArchiveSettings, ServerSettings};

#[derive(Args)]
#[command(after_help = "Example: vppflow backup /backups/2026-03-15")]
pub struct Backup {
    /// A new directory
    dir: PathBuf,
    /// Leave out the archive, which a restore then needs as it is
    #[arg(long)]
    no_archive: bool,
    #[command(flatten)]
    archive: ArchiveSettings,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Args)]
#[command(after_help = "Example: vppflow restore /backups/2026-03-15")]
pub struct Restore {
    /// A directory from `vppflow backup`
    dir: PathBuf,
    /// Delete streams that are in use, and lose what has come since the backup
    #[arg(long)]
    replace: bool,
    /// Copies of each stream in a cluster [default: as the present streams have, or the backup's]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u8).range(1..=5))]
    replicas: Option<u8>,
    #[command(flatten)]
    archive: ArchiveSettings,
    #[command(flatten)]
    server: ServerSettings,
}

impl Backup {
    pub async fn run(self, context @ Context { settings, .. }: &Context) -> Outcome {
        let (connection, archive) =
            (settings.under(self.server)?.into(), settings.under(self.archive)?.archive);
        let taken =
            backup::Backup::take(&connection, archive.as_deref(), &self.dir, !self.no_archive)
                .await?;
        report(context, "Backed up", &taken)
    }
}

impl Restore {
    pub async fn run(self, context @ Context { settings, .. }: &Context) -> Outcome {
        let (connection, archive) =
            (settings.under(self.server)?.into(), settings.under(self.archive)?.archive);
        let restore = backup::Restore {
            dir: &self.dir,
            archive: archive.as_deref(),
            replace: self.replace,
            replicas: self.replicas,
        };
        report(context, "Restored", &restore.run(&connection).await?)
    }
}

fn report(context: &Context, done: &str, backup: &backup::Backup) -> Outcome {
    let backup::Backup { time, streams, has_archive, .. } = backup;
    let (names, bytes) = (
        Vec::from_iter(streams.iter().map(|it| &it.name)),
        streams.iter().map(|it| it.bytes).sum(),
    );
    context.out.either(
        &json!({"time": time, "streams": names, "bytes": bytes, "archive": has_archive}),
        || {
            let archive = if *has_archive { " and their archive" } else { "" };
            let until =
                time.map(|time| format!(", with every input up to {time}")).unwrap_or_default();
            format!("{done} {} streams ({}){archive}{until}.", names.len(), ByteSize(bytes))
        },
    )?;
    Ok(ExitCode::SUCCESS)
}
