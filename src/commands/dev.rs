use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context as _;
use clap::Args;
use serde_json::json;
use vppflow_client::Connection;
use vppflow_pipeline::Pipeline;
use vppflow_runtime::Worker;
use vppflow_runtime::local::{LocalServer, find_server};

use super::{Outcome, console, worker};
use crate::Context;
use crate::settings::{ArchiveSettings, ConsoleSettings, ProgramSettings, WorkerSettings};

const DEFAULT_DIR: &str = "vppflow-data";

#[derive(Args)]
#[command(
    after_help = "State stays in --dir, ./vppflow-data by default, and so does the archive.\nExample: vppflow dev --port 4333"
)]
pub struct Dev {
    /// The server's port on loopback; 0 picks a free one
    #[arg(long, default_value_t = 4222)]
    port: u16,
    #[command(flatten)]
    console: ConsoleSettings,
    #[command(flatten)]
    program: ProgramSettings,
    #[command(flatten)]
    settings: WorkerSettings,
    #[command(flatten)]
    archive: ArchiveSettings,
}

impl Dev {
    pub async fn run(self, context @ Context { out, settings }: &Context) -> Outcome {
        let program = find_server(settings.under(self.program)?.nats_server.as_deref())?.context(
            "no nats-server was found. Install 2.12.8 or later on PATH, or name it in \
             VPPFLOW_NATS_SERVER; in a checkout or a release archive, scripts/nats-server fetches one.",
        )?;
        let (archive, settings) =
            (settings.under(self.archive)?.archive, settings.under(self.settings)?);
        let dir = settings.dir.clone().unwrap_or_else(|| DEFAULT_DIR.into());
        let stop = worker::stop_asked(false)?;
        let console = console::bind(context, self.console)?;
        let port = Some(self.port).filter(|&port| port != 0);
        let server = LocalServer::start(&program, &dir.join("nats"), port)
            .await
            .context("the server did not start (--port picks another port)")?;
        let url = server.url();
        let mut config =
            worker::configure(*out, Connection::to(&url), dir.join("worker"), &settings)?;
        config.archive = archive.or_else(|| Some(dir.join("archive").to_string_lossy().into()));
        let worker = Worker::start(config, Arc::new(Pipeline)).await?;
        let page = console.url();
        let served = console::connect(console, Connection::to(&url)).await?;
        out.either(&json!({"nats": url, "dir": dir, "console": page}), || {
            format!(
                "vppflow serves on {url}, with its state in {} and its console at {page}. Ctrl-C \
                 stops it.",
                dir.display()
            )
        })?;
        tokio::select! {
            stopped = worker.run_until(stop) => Ok(stopped.map(|()| ExitCode::SUCCESS)?),
            failed = served => failed,
        }
    }
}
