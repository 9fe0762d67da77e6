use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context as _;
use clap::Args;
use serde_json::json;
use vppflow_domain::signature::holds_a_seed;
use vppflow_gateway as gateway;

use super::Outcome;
use super::connector::ConnectorSettings;
use super::gateway::read_site;
use crate::{Context, print};

#[derive(Args)]
#[command(after_help = "It works whether or not the gateway is running.\n\
    Example: vppflow local-stop gateway.toml --dir /var/lib/vppflow/gateway --reason 'Fire alarm'\n\
    Example: vppflow local-stop gateway.toml --dir /var/lib/vppflow/gateway --lift")]
pub struct LocalStop {
    /// The gateway's file
    file: PathBuf,
    /// Why. The pool gets it in the units' receipts.
    #[arg(long)]
    reason: Option<String>,
    /// End the stop, so that the units follow the pool again
    #[arg(long, conflicts_with = "reason")]
    lift: bool,
    /// How long to wait for the units
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u32,
    #[command(flatten)]
    settings: ConnectorSettings,
}

impl LocalStop {
    pub async fn run(self, context: &Context) -> Outcome {
        let (out, dir) = (context.out, self.settings.dir(context)?);
        // A running gateway can be stopped even if its file cannot be read.
        let pool = vppflow_files::read_text(&self.file)
            .ok()
            .and_then(|text| gateway::Site::pool_in(&text));
        if self.lift {
            let lifted = gateway::LocalStop::lift(&dir, pool.as_ref())?;
            out.either(&json!({"lifted": lifted}), || match lifted {
                true => "The stop is lifted. The gateway asks the pool for the units' commands.",
                false => "There was no local stop.",
            })?;
            return Ok(ExitCode::SUCCESS);
        }

        // The stream would keep a secret key for ever, and a stop is not refused for its reason.
        let stop = gateway::LocalStop::place(
            &dir,
            pool.as_ref(),
            self.reason.filter(|it| !holds_a_seed(it)),
        )?;
        let patience = Duration::from_secs(self.timeout.into());
        let units = stop.carry_out(|| read_site(&self.file), patience).await;
        let units = units.context("the stop is recorded, but no unit has confirmed it")?;
        print::halt::units(out, &units)?;
        out.aside("The stop lasts until you run this again with --lift.")?;
        Ok(print::halt::verdict(out, &units, "A running gateway keeps trying.")?)
    }
}
