use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_narrator::Model;

use super::Outcome;
use super::connector::{ConnectorFlags, refuse_secret_in_flag};
use super::worker::stop_asked;
use crate::Context;
use crate::print::wrong_usage;
use crate::settings::NarratorSettings;

const DEFAULT_LANGUAGE: &str = "English";
const DEFAULT_TIMEOUT_SECONDS: u16 = 120;

#[derive(Args)]
#[command(after_help = "Example: vppflow narrator my-pool --llm-url https://llm.example/v1 \
                        --llm-model NAME --dir narrator\nThe API key goes in VPPFLOW_LLM_KEY.")]
pub struct Narrator {
    /// [default: every pool]
    pool: Option<Token>,
    #[command(flatten)]
    settings: NarratorSettings,
    #[command(flatten)]
    flags: ConnectorFlags,
}

impl Narrator {
    pub async fn run(self, context: &Context) -> Outcome {
        refuse_secret_in_flag(self.settings.llm_url.as_deref(), "VPPFLOW_LLM_URL")?;
        let mut stop = Box::pin(stop_asked(self.flags.attached)?);
        let model = model(context.settings.under(self.settings)?)?;
        let (place, name) = (self.flags.place(context)?, model.to_string());
        let narrator = tokio::select! {
            started = vppflow_narrator::Narrator::start(&place, self.pool.clone(), model) => started?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        context.out.either(&json!({"pool": self.pool, "model": name}), || {
            let whose = self.pool.as_ref().map_or("every pool", Token::as_str);
            format!("The reviews and forecasts of {whose} go to {name}.")
        })?;
        narrator.run_until(stop).await?;
        Ok(ExitCode::SUCCESS)
    }
}

fn model(settings: NarratorSettings) -> anyhow::Result<Model> {
    let NarratorSettings { llm_url, llm_model, llm_key, llm_timeout, language } = settings;
    let Some((url, name)) = llm_url.zip(llm_model) else {
        return Err(wrong_usage(
            "there is no default model: give --llm-url URL and --llm-model NAME",
        ));
    };
    let timeout =
        Duration::from_secs(llm_timeout.map_or(DEFAULT_TIMEOUT_SECONDS, Into::into).into());
    let language = language.unwrap_or_else(|| DEFAULT_LANGUAGE.into());
    Ok(Model::new(&url, llm_key.as_deref(), name, language, timeout)?)
}
