use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;
use serde_json::json;
use vppflow_alerts::{Forwarder, Receiver, Template};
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
    /// [default: every pool]
    pool: Option<Token>,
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
        let forwarder = tokio::select! {
            started = Forwarder::start(&place, self.pool.clone(), receiver) => started?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        context.out.either(&json!({"pool": self.pool, "receiver": to}), || {
            let whose = self.pool.as_ref().map_or("every pool", Token::as_str);
            format!("The alerts of {whose} go to {to}.")
        })?;
        forwarder.run_until(stop).await?;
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
