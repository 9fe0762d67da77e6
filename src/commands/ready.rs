use std::net::SocketAddr;
use std::process::ExitCode;

use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vppflow_runtime::readiness;

use super::Outcome;
use crate::Context;
use crate::print::{plain, wrong_usage};

#[derive(Args, Serialize, Deserialize)]
#[command(
    after_help = "The exit status is 1 when it is not.\nExample: vppflow ready --metrics 127.0.0.1:9464"
)]
pub struct Ready {
    /// Where the worker, gateway, forwarder or console serves /readyz
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
}

impl Ready {
    pub async fn run(self, Context { out, settings }: &Context) -> Outcome {
        let address = settings.under(self)?.metrics.ok_or_else(|| {
            wrong_usage("give --metrics ADDRESS, the same as the worker was started with")
        })?;
        let fault = readiness::fault(address).await?;
        let fault = fault.as_deref();
        out.either(&json!({"ready": fault.is_none(), "reason": fault}), || {
            fault.map_or("Ready.".into(), |fault| format!("Not ready: {}", plain(fault)))
        })?;
        Ok(if fault.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
