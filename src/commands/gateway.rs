use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_gateway::{self as gateway, Finding, Site};

use super::Outcome;
use super::connector::ConnectorFlags;
use super::worker::stop_asked;
use crate::Context;
use crate::print::{plain, table};

#[derive(Args)]
#[command(
    after_help = "Example: vppflow gateway gateway.toml --dir /var/lib/vppflow/gateway",
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
pub struct Gateway {
    #[command(subcommand)]
    action: Option<Action>,
    /// The pool, and how to reach each unit, in TOML
    #[arg(required = true)]
    file: Option<PathBuf>,
    /// Serve /metrics, /healthz and /readyz there [default: the file's `metrics`]
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
    #[command(flatten)]
    flags: ConnectorFlags,
}

#[derive(Subcommand)]
enum Action {
    /// Try each unit without commanding it, and show what it reads
    #[command(after_help = "It needs no NATS. The exit status is 1 when a unit has an error.\n\
        Example: vppflow gateway check gateway.toml")]
    Check {
        /// The gateway's file
        file: PathBuf,
    },
}

#[derive(Serialize)]
struct Checked {
    unit_id: Token,
    #[serde(flatten)]
    finding: Finding,
}

impl Gateway {
    pub async fn run(self, context: &Context) -> Outcome {
        if let Some(Action::Check { file }) = self.action {
            return check(context, &file).await;
        }
        let mut stop = Box::pin(stop_asked(self.flags.attached)?);
        let place = self.flags.place(context)?;
        let mut site = read_site(&self.file.expect("it is required"))?;
        site.metrics_address = self.metrics.or(site.metrics_address);
        let (pool, units) = (site.pool.clone(), site.unit_count());
        let mut gateway = gateway::Gateway::open(place, site).await?;
        let served = async {
            let uplink = tokio::select! {
                joined = gateway.join() => joined?,
                () = &mut stop => return Ok(ExitCode::SUCCESS),
            };
            let (name, metrics, listen) = (gateway.name(), gateway.metrics, gateway.listen);
            let started = json!({"pool": pool, "units": units, "name": name, "metrics": metrics, "listen": listen});
            context.out.either(&started, || {
                format!("The gateway serves {units} of the units of {pool}.")
            })?;
            gateway.run_until(uplink, stop).await?;
            Ok(ExitCode::SUCCESS)
        };
        let outcome = served.await;
        gateway.close().await;
        outcome
    }
}

/// The files that it names are found from its own directory.
pub fn read_site(file: &Path) -> anyhow::Result<Site> {
    let dir = file.parent().unwrap_or(file);
    let read = |name: &str| vppflow_files::read_text(&dir.join(name)).map_err(|it| it.to_string());
    Site::from_toml(&vppflow_files::read_text(file)?, &read)
        .with_context(|| file.display().to_string())
}

async fn check(context: &Context, file: &Path) -> Outcome {
    let found = read_site(file)?.check().await.into_iter();
    let items = Vec::from_iter(found.map(|(unit_id, finding)| Checked { unit_id, finding }));
    context.out.either(&json!({"items": items}), || text(&items))?;
    let is_well = items.iter().all(|it| it.finding.errors.is_empty());
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn text(items: &[Checked]) -> String {
    let row = |Checked { unit_id, finding }: &Checked| {
        let power = finding.mw.as_ref().map(|mw| match mw.strip_prefix('-') {
            Some(mw) => format!("absorbs {mw} MW"),
            None => format!("delivers {mw} MW"),
        });
        let fault = finding.fault.iter().map(|it| format!("FAULT: {}", plain(it)));
        let errors = finding.errors.first().map(|_| "ERROR: see below".into());
        [
            unit_id.to_string(),
            finding.resource_id.as_ref().map(ToString::to_string).unwrap_or_default(),
            power.unwrap_or_default(),
            finding.stored_mwh.as_ref().map(|it| format!("{it} MWh")).unwrap_or_default(),
            Vec::from_iter(errors.into_iter().chain(fault).chain(finding.notes.clone())).join("; "),
        ]
    };
    let mut lines =
        vec![table(["Unit", "Resource", "Power", "Level", "Notes"], items.iter().map(row))];
    lines.push(String::new());
    for Checked { unit_id, finding } in items {
        let name = finding.resource_id.as_ref().map_or(unit_id.as_str(), |it| it.as_str());
        lines.extend(finding.errors.iter().map(|it| format!("Error: {name}: {}", plain(it))));
    }
    lines.push(
        "Nothing was commanded. Compare each power and level with the device's own display.".into(),
    );
    lines.join("\n")
}
