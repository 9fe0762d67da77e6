use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context as _;
use clap::Args;
use serde_json::json;
use vppflow_alerts::{Forwarder, Metrics, Receiver, Template};
use vppflow_domain::id::Token;

use super::Outcome;
use super::connector::{ConnectorFlags, refuse_secret_in_flag};
use super::worker::stop_asked;
use crate::Context;
use crate::print::wrong_usage;
use crate::settings::AlertSettings;

#[derive(Args)]
#[command(after_help = "Example: vppflow alerts --alertmanager http://127.0.0.1:9093 --dir alerts")]
pub struct Alerts {
    /// [default: that of a user such as subscriber@POOL, or else every pool]
    pool: Option<Token>,
    /// Serve /metrics, /healthz and /readyz there
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
    #[command(flatten)]
    settings: AlertSettings,
    #[command(flatten)]
    flags: ConnectorFlags,
}

impl Alerts {
    pub async fn run(self, context: &Context) -> Outcome {
        refuse_secret_in_flag(self.settings.alertmanager.as_deref(), "VPPFLOW_ALERTMANAGER")?;
        let mut stop = Box::pin(stop_asked(self.flags.attached)?);
        let receiver = receiver(context.settings.under(self.settings)?)?;
        let (place, to) = (self.flags.place(context)?, receiver.to_string());
        let pool = self.pool.or_else(|| place.pool_of_user());
        let metrics = Arc::<Metrics>::default();
        let (address, _serving) = match self.metrics {
            Some(address) => Some(Arc::clone(&metrics).serve(address).await?).unzip(),
            None => (None, None),
        };
        let forwarder = tokio::select! {
            started = Forwarder::start(&place, pool.clone(), receiver) => started?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        let mut started = json!({"pool": pool, "receiver": to});
        address.iter().for_each(|address| started["metrics"] = json!(address));
        context.out.either(&started, || {
            let whose = pool.as_ref().map_or("every pool", Token::as_str);
            format!("The alerts of {whose} go to {to}.")
        })?;
        forwarder.run_until(stop, &metrics).await?;
        Ok(ExitCode::SUCCESS)
    }
}

fn receiver(settings: AlertSettings) -> anyhow::Result<Receiver> {
    let mut receiver = match (settings.alertmanager, settings.webhook, settings.template) {
        (Some(url), None, None) => Receiver::alertmanager(&url)?,
        (None, Some(url), Some(path)) => {
            let template = vppflow_files::read_text(&path)?.parse::<Template>();
            Receiver::webhook(&url, template.with_context(|| path.display().to_string())?)?
        }
        _ => {
            return Err(wrong_usage(
                "name one receiver: --alertmanager URL, or --template FILE with the webhook's URL \
                 in VPPFLOW_WEBHOOK. For both, run two forwarders",
            ));
        }
    };
    receiver.per_minute = settings.per_minute.unwrap_or(receiver.per_minute);
    receiver.console = settings.public_url.map(|url| url.parse()).transpose()?;
    Ok(receiver)
}
