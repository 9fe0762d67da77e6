//! What `gateway`, `alerts` and `narrator` share.

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};
use vppflow_connector::Place;

use crate::Context;
use crate::print::wrong_usage;
use crate::settings::{LogSettings, ServerSettings};

#[derive(Args)]
pub struct ConnectorFlags {
    /// The name of its durable consumer [default: that of a user such as gateway@POOL, or else one
    /// made up for the directory]
    #[arg(long, value_name = "NAME")]
    durable: Option<String>,
    /// Also stop when standard input ends, so as not to outlive the program that started it
    #[arg(long)]
    pub attached: bool,
    #[command(flatten)]
    settings: ConnectorSettings,
    #[command(flatten)]
    logs: LogSettings,
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Args, Serialize, Deserialize)]
pub struct ConnectorSettings {
    /// The directory for its state
    #[arg(long)]
    dir: Option<PathBuf>,
}

impl ConnectorSettings {
    pub fn dir(self, context: &Context) -> anyhow::Result<PathBuf> {
        let Self { dir } = context.settings.under(self)?;
        dir.ok_or_else(|| wrong_usage("it needs a directory for its state: give --dir DIR"))
    }
}

impl ConnectorFlags {
    /// Starts the logs, and says where the connector reads and keeps its state.
    pub fn place(self, context: &Context) -> anyhow::Result<Place> {
        let (Context { out, settings }, dir) = (context, self.settings.dir(context)?);
        settings.under(self.logs)?.start(*out)?;
        Ok(Place { connection: settings.under(self.server)?.into(), dir, durable: self.durable })
    }
}

/// Refuses a flag whose URL has a login or a query. Such a URL goes in `variable`.
pub fn refuse_secret_in_flag(url: Option<&str>, variable: &str) -> anyhow::Result<()> {
    if url.is_some_and(|url| url.contains(['@', '?'])) {
        return Err(wrong_usage(&format!(
            "other users of a machine can read flags: put a URL that holds a secret in {variable}"
        )));
    }
    Ok(())
}
