use std::io::{self, stdin};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use serde_json::json;
use tokio::sync::oneshot;
use vppflow_client::Connection;
use vppflow_domain::kind::Role;
use vppflow_pipeline::Pipeline;
use vppflow_runtime::WorkerConfig;

use super::Outcome;
use crate::logs::LogFormat;
use crate::print::{Printer, listed, wrong_usage};
use crate::settings::{ArchiveSettings, ServerSettings, WorkerSettings};
use crate::{Context, logs};

#[derive(Args)]
#[command(after_help = "Example: vppflow worker award --dir /var/lib/vppflow/award")]
pub struct Worker {
    /// bid, award, execution, metering or approval [default: all]
    #[arg(value_name = "ROLE")]
    roles: Vec<Role>,
    /// Keep to those roles, even when nobody else takes an input
    #[arg(long)]
    no_cover: bool,
    /// Also stop when standard input ends, so as not to outlive the program that started it
    #[arg(long)]
    attached: bool,
    #[command(flatten)]
    settings: WorkerSettings,
    #[command(flatten)]
    archive: ArchiveSettings,
    #[command(flatten)]
    server: ServerSettings,
}

impl Worker {
    pub async fn run(self, Context { out, settings }: &Context) -> Outcome {
        let archive = settings.under(self.archive)?.archive;
        let (connection, settings) =
            (settings.under(self.server)?.into(), settings.under(self.settings)?);
        let dir = settings.dir.clone().ok_or_else(|| {
            wrong_usage("a worker needs a directory of its own for its state: give --dir DIR")
        })?;
        let mut config = configure(*out, connection, dir, &settings)?;
        (config.cover, config.archive) = (!self.no_cover, archive);
        if !self.roles.is_empty() {
            config.roles = self.roles;
        }
        let (roles, mut stop) = (config.roles.clone(), Box::pin(stop_asked(self.attached)?));
        let worker = tokio::select! {
            started = vppflow_runtime::Worker::start(config, Arc::new(Pipeline)) => started?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        out.either(&json!({"worker": worker.id(), "roles": roles}), || {
            format!("Worker {} serves {}.", worker.id(), listed(&roles))
        })?;
        worker.run_until(stop).await?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Starts the logs, and gives the settings of a worker for every role.
pub fn configure(
    out: Printer,
    connection: Connection,
    dir: PathBuf,
    settings: &WorkerSettings,
) -> anyhow::Result<WorkerConfig> {
    let usual = if out.json { LogFormat::Json } else { LogFormat::Text };
    logs::start(settings.log.as_deref(), settings.log_format.unwrap_or(usual))?;
    let mut config = WorkerConfig::new(connection, dir);
    config.threads = settings.threads.unwrap_or(config.threads);
    config.metrics = settings.metrics;
    config.shards = settings.shards;
    config.replicas = settings.replicas;
    config.input_bytes = settings.input_bytes;
    config.output_bytes = settings.output_bytes;
    config.bucket_bytes = settings.bucket_bytes;
    Ok(config)
}

/// Ready on SIGTERM or SIGINT, from this call on; and if `attached`, when standard input ends.
pub fn stop_asked(attached: bool) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut term, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (ended, has_ended) = oneshot::channel::<()>();
    if attached {
        std::thread::spawn(move || {
            drop(io::copy(&mut stdin(), &mut io::sink()));
            drop(ended);
        });
    }
    Ok(async move {
        tokio::select! {
            _ = term.recv() => {}
            _ = interrupt.recv() => {}
            _ = has_ended, if attached => {}
        }
    })
}
