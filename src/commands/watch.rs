use std::collections::BTreeSet;
use std::process::ExitCode;

use clap::Args;
use vppflow_client::{Error, Start};
use vppflow_domain::event::Event;
use vppflow_domain::id::Token;

use super::Outcome;
use crate::Context;
use crate::print::{events, listed, plain};
use crate::settings::ServerSettings;

#[derive(Args)]
#[command(after_help = "Example: vppflow watch my-pool --topic alert --durable my-screen")]
pub struct Watch {
    /// [default: every pool]
    pool: Option<Token>,
    /// Only this topic, such as alert or suspension; may be repeated
    #[arg(long = "topic", value_name = "TOPIC", value_parser = topic)]
    topics: Vec<String>,
    /// Start with the first event, not with the next
    #[arg(long)]
    from_start: bool,
    /// Have the server remember how far this name has got, and go on from there
    #[arg(long, value_name = "NAME")]
    durable: Option<String>,
    /// Stop after this many events
    #[arg(long, value_name = "COUNT")]
    limit: Option<u64>,
    #[command(flatten)]
    server: ServerSettings,
}

impl Watch {
    pub async fn run(self, context: &Context) -> Outcome {
        let Self { pool, topics, from_start, durable, limit, server } = self;
        let from = if from_start { Start::Beginning } else { Start::Now };
        let watch = vppflow_client::Watch { pool, topics, from, durable };
        let mut watcher = context.connect(server).await?.watch(watch).await?;
        let mut status = ExitCode::SUCCESS;
        for _ in 0..limit.unwrap_or(u64::MAX) {
            let event = loop {
                match watcher.next().await {
                    Err(error @ Error::BadEvent { .. }) => {
                        eprintln!("error: {}", plain(&error.to_string()));
                        status = ExitCode::FAILURE;
                    }
                    received => break received?.event,
                }
            };
            let readable = || plain(&format!("{}  {}", event.id, events::line(&event)));
            context.out.stream(if context.out.json { event.to_json() } else { readable() })?;
        }
        watcher.done().await?;
        Ok(status)
    }
}

/// A misspelt topic would be watched for ever in silence.
fn topic(text: &str) -> Result<String, String> {
    let known: BTreeSet<_> =
        Event::catalogue().iter().map(|event| event.topic).chain(["simulated"]).collect();
    if known.contains(text.split('.').next().unwrap_or(text)) {
        return Ok(text.to_owned());
    }
    Err(format!("use one of {}", listed(known)))
}
