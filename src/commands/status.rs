use std::process::ExitCode;

use bytesize::ByteSize;
use clap::Args;
use serde::Serialize;
use vppflow_client::{Client, Service, ServiceStatus};
use vppflow_runtime::{ShardStatus, StorageStatus, WorkerStatus};

use super::Outcome;
use crate::Context;
use crate::print::{grouped, listed, plain, table};
use crate::settings::ServerSettings;

#[derive(Args)]
#[command(
    after_help = "The exit status is 1 when something needs attention.\nExample: vppflow status"
)]
pub struct Status {
    #[command(flatten)]
    server: ServerSettings,
}

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    status: &'a vppflow_runtime::Status,
    gateways: &'a [ServiceStatus],
}

impl Status {
    pub async fn run(self, Context { out, settings }: &Context) -> Outcome {
        let connection = settings.under(self.server)?.into();
        let mut status = vppflow_runtime::status(&connection).await?;
        let gateways =
            Client::connect(&connection).await?.services(&[Service::Gateway]).await.unwrap_or_else(
                |error| {
                    status.problems.push(format!("cannot list the gateways: {error}"));
                    Vec::new()
                },
            );
        status.problems.extend(gateways.iter().filter(|it| !it.running).map(absence));
        out.either(&Printed { status: &status, gateways: &gateways }, || text(&status, &gateways))?;
        Ok(if status.problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn absence(ServiceStatus { pool, consumer, .. }: &ServiceStatus) -> String {
    format!(
        "a gateway of {pool} is not running, or cannot reach NATS: start it. If it is gone for \
         good, delete its consumer {consumer} on VPP_OUT"
    )
}

fn text(status: &vppflow_runtime::Status, gateways: &[ServiceStatus]) -> String {
    let mut parts = Vec::new();
    if !status.workers.is_empty() {
        let header = ["Worker", "Version", "Roles", "Shards owned", "Shards followed"];
        parts.push(table(header, status.workers.iter().map(worker)));
    }
    if !gateways.is_empty() {
        parts.push(table(
            ["Gateway", "Pool", "Running", "Events waiting"],
            gateways.iter().map(gateway),
        ));
    }
    let decided: u64 = status.shards.iter().map(|shard| shard.decided).sum();
    let waiting: u64 = status.shards.iter().map(|shard| shard.waiting).sum();
    let (shards, decided, waiting) = (status.shards.len(), grouped(decided), grouped(waiting));
    parts.push(format!("Shards: {shards}. Inputs decided: {decided}. Inputs waiting: {waiting}."));
    let behind: Vec<_> = status.shards.iter().flat_map(lag).collect();
    if !behind.is_empty() {
        parts.push(table(["Shard", "Waiting", "Next input", "Pool", "Kind", "Waited, s"], behind));
    }
    parts.push(table(
        ["Stream", "Messages", "Size", "Limit", "Replicas"],
        status.storage.iter().map(storage),
    ));
    parts.push(status.archive.as_ref().map_or("Archive: none, so nothing leaves the streams.".into(), |it| {
        let [archived, trimmed] = [it.archived_through, it.trimmed_through].map(grouped);
        format!("Archive: {}. It has VPP_OUT up to message {archived}, and the stream is trimmed up to {trimmed}.", plain(&it.location))
    }));
    let problems: Vec<_> =
        status.problems.iter().map(|it| format!("Problem: {}", plain(it))).collect();
    parts.push(if problems.is_empty() { "All is well.".into() } else { problems.join("\n") });
    parts.join("\n\n")
}

fn worker(it: &WorkerStatus) -> [String; 5] {
    [
        it.id.clone(),
        it.version.clone(),
        listed(&it.roles),
        it.owns.len().to_string(),
        it.follows.len().to_string(),
    ]
}

fn gateway(it: &ServiceStatus) -> [String; 4] {
    let running = if it.running { "yes" } else { "NO" };
    [it.consumer.clone(), it.pool.clone(), running.into(), grouped(it.waiting)]
}

fn lag(shard: &ShardStatus) -> impl Iterator<Item = [String; 6]> {
    shard.next.iter().chain(&shard.also_next).map(|next| {
        let [shard, waiting, seq, waited] =
            [shard.shard.into(), shard.waiting, next.seq, next.waited_seconds]
                .map(|n| n.to_string());
        [shard, waiting, seq, next.pool.clone(), next.kind.clone(), waited]
    })
}

fn storage(it: &StorageStatus) -> [String; 5] {
    let limit = it.max_bytes.map_or("none".into(), |bytes| ByteSize(bytes).to_string());
    [
        it.stream.clone(),
        grouped(it.messages),
        ByteSize(it.bytes).to_string(),
        limit,
        it.replicas.to_string(),
    ]
}
