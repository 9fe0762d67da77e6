//! A worker's logs, on standard error.

use std::io::{IsTerminal, stderr};

use anyhow::{Context, bail};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

/// The NATS client reports every ping and reconnection, which the worker says better.
const DEFAULT_FILTER: &str = "info,async_nats=warn";

pub fn start(filter: Option<&str>, format: LogFormat) -> anyhow::Result<()> {
    // A lone word that is no level would be taken for a module's name, and silence every log.
    let mut words =
        filter.into_iter().flat_map(|filter| filter.split(',')).filter(|it| !it.contains('='));
    if let Some(word) = words.find(|word| word.parse::<LevelFilter>().is_err()) {
        bail!("the setting `log` has {word:?}. Use error, warn, info, debug or trace.");
    }
    let filter = EnvFilter::try_new(filter.unwrap_or(DEFAULT_FILTER))
        .context("the setting `log` is not a filter such as `warn` or `debug`")?;
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    match format {
        LogFormat::Text => logs.with_ansi(stderr().is_terminal()).with_target(false).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
    Ok(())
}
