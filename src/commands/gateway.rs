use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;
use serde_json::json;
use vppflow_gateway::{self as gateway, Site};

use super::Outcome;
use super::connector::ConnectorFlags;
use super::worker::stop_asked;
use crate::Context;

#[derive(Args)]
#[command(after_help = "Example: vppflow gateway gateway.toml --dir /var/lib/vppflow/gateway")]
pub struct Gateway {
    /// The pool, and each unit's URL and secret, in TOML
    file: PathBuf,
    #[command(flatten)]
    flags: ConnectorFlags,
}

impl Gateway {
    pub async fn run(self, context: &Context) -> Outcome {
        let mut stop = Box::pin(stop_asked(self.flags.attached)?);
        let place = self.flags.place(context)?;
        let site = read_site(&self.file)?;
        let (pool, units) = (site.pool.clone(), site.units.len());
        let gateway = tokio::select! {
            started = gateway::Gateway::start(&place, site) => started?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        context.out.either(&json!({"pool": pool, "units": units}), || {
            format!("The gateway serves {units} of the units of {pool}.")
        })?;
        gateway.run_until(stop).await?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn read_site(file: &Path) -> anyhow::Result<Site> {
    Site::from_toml(&vppflow_files::read_text(file)?).with_context(|| file.display().to_string())
}
