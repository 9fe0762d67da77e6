use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::anyhow;
use clap::Args;
use serde_json::json;
use vppflow_client::{Client, Connection};
use vppflow_console::Survey;

use super::Outcome;
use super::worker::stop_asked;
use crate::Context;
use crate::settings::{ConsoleSettings, LogSettings, ServerSettings};

const DEFAULT_ADDRESS: ([u8; 4], u16) = ([127, 0, 0, 1], 8480);

#[derive(Args)]
#[command(after_help = "Example: vppflow console --public-url https://console.example.com")]
pub struct Console {
    #[command(flatten)]
    settings: ConsoleSettings,
    /// Also stop when standard input ends, so as not to outlive the program that started it
    #[arg(long)]
    attached: bool,
    #[command(flatten)]
    logs: LogSettings,
    #[command(flatten)]
    server: ServerSettings,
}

impl Console {
    pub async fn run(self, context @ Context { out, settings }: &Context) -> Outcome {
        let stop = stop_asked(self.attached)?;
        settings.under(self.logs)?.start(*out)?;
        let console = bind(context, self.settings)?;
        let url = console.url();
        let served = connect(console, settings.under(self.server)?.into()).await?;
        out.either(&json!({"console": url}), || format!("The console is at {url}"))?;
        until(stop, served).await
    }
}

pub fn bind(context: &Context, flags: ConsoleSettings) -> anyhow::Result<vppflow_console::Console> {
    let ConsoleSettings { listen, public_url } = context.settings.under(flags)?;
    let public_url = public_url.map(|url| url.parse()).transpose();
    let public_url =
        public_url.map_err(|why: String| anyhow!("the setting `public_url`: {why}"))?;
    let address = listen.unwrap_or(SocketAddr::from(DEFAULT_ADDRESS));
    Ok(vppflow_console::Console::bind(address, public_url)?)
}

/// Fails at once if NATS does not let it in. The console answers while what this gives is awaited.
pub async fn connect(
    console: vppflow_console::Console,
    connection: Connection,
) -> anyhow::Result<impl Future<Output = Outcome>> {
    let client = Client::connect(&connection).await?.for_a_console();
    let survey: Survey = Box::new(move || {
        let connection = connection.clone();
        Box::pin(async move {
            let status = vppflow_runtime::status(&connection).await;
            Ok(json!(status.map_err(|error| error.to_string())?).to_string())
        })
    });
    let program = std::env::current_exe()?;
    Ok(async move {
        console.serve(client, survey, program).await?;
        Ok(ExitCode::SUCCESS)
    })
}

pub async fn until(
    stop: impl Future<Output = ()>,
    served: impl Future<Output = Outcome>,
) -> Outcome {
    tokio::select! {
        () = stop => Ok(ExitCode::SUCCESS),
        failed = served => failed,
    }
}
