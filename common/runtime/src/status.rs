//! The state of the whole system, as an operator asks for it. It needs no worker to be running.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use serde::Serialize;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::{Link, StreamInfo};
use vppflow_client::{Connection, StoredInput};
use vppflow_domain::kind::Role;
use vppflow_domain::time::Timestamp;
use vppflow_state::answerable;

use crate::Error;
use crate::archive::{self, Chunk};
use crate::members::{Heartbeat, rankings};
use crate::nats::streams::{self, Streams};
use crate::nats::survey::survey;
use crate::nats::{buckets, checks, presence};

/// A shard is reported once an input has waited this long.
const LAGGING_SECONDS: u64 = 30;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    pub workers: Vec<WorkerStatus>,
    pub shards: Vec<ShardStatus>,
    /// The two streams, then the archive's catalogue and the pools' buckets.
    pub storage: Vec<StorageStatus>,
    pub archive: Option<ArchiveStatus>,
    /// What needs attention, a sentence each. It is empty when all is well.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WorkerStatus {
    pub id: String,
    pub version: String,
    pub roles: Vec<Role>,
    pub cover: bool,
    /// The shards that it has caught up with.
    pub follows: Vec<u16>,
    /// The shards that it decides for any role.
    pub owns: Vec<u16>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShardStatus {
    pub shard: u16,
    /// How many inputs have been decided.
    pub decided: u64,
    /// How many wait.
    pub waiting: u64,
    pub next: Option<NextInput>,
    /// The next inputs of other pools, which may go before it.
    pub also_next: Vec<NextInput>,
    /// The id of the worker that decides each role, where there is one.
    pub owners: BTreeMap<Role, String>,
}

/// The sequences are those of `VPP_OUT`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ArchiveStatus {
    pub location: String,
    pub archived_through: u64,
    /// Up to here, the stream has only what a new gateway or forwarder needs.
    pub trimmed_through: u64,
}

/// An input that has no result, and is next in its pool.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NextInput {
    /// What [`skip`](crate::skip()) takes.
    pub seq: u64,
    pub pool: String,
    pub kind: String,
    pub waited_seconds: u64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StorageStatus {
    pub stream: String,
    pub messages: u64,
    pub bytes: u64,
    pub max_bytes: Option<u64>,
    pub replicas: u64,
}

/// Reports on the workers, the shards and the storage.
pub async fn status(connection: &Connection) -> Result<Status, Error> {
    let link = Link::open(connection, "vppflow status").await?;
    if streams::is_being_restored(&link).await? {
        return Err(Error::BeingRestored);
    }
    let streams = Streams::open(&link).await?;
    let heartbeats = presence::roll_call(&link).await?;
    let surveys =
        try_join_all((0..streams.shards).map(|it| survey(&link, it, streams.shards))).await?;
    let mut shards: Vec<ShardStatus> = (0..)
        .zip(surveys)
        .map(|(shard, survey)| ShardStatus {
            shard,
            decided: survey.mark.decided,
            waiting: survey.waiting,
            next: survey.next.first().map(NextInput::from),
            also_next: survey.next.iter().skip(1).map(NextInput::from).collect(),
            owners: BTreeMap::new(),
        })
        .collect();
    let workers: Vec<&Heartbeat> = heartbeats.iter().collect();
    for role in Role::ALL {
        for (ranked, shard) in rankings(&workers, role, streams.shards).iter().zip(&mut shards) {
            let owner = ranked.iter().find(|worker| worker.ready.contains(&shard.shard));
            shard.owners.extend(owner.map(|owner| (role, owner.id.clone())));
        }
    }
    let (mut problems, mut archive) = (staffing(&heartbeats), None);
    if let Some(catalogue) = &streams.catalogue {
        let archived_through =
            Chunk::last(&link, OUTPUTS).await?.value.map_or(0, |chunk| chunk.through);
        let location: String = archive::location(&catalogue.config).into();
        let is_named = |worker: &Heartbeat| worker.archives || worker.archive_fault.is_some();
        if !heartbeats.is_empty() && !heartbeats.iter().any(is_named) {
            problems.push(format!(
                "no worker archives, so the streams will fill: start one with --archive {location}"
            ));
        }
        archive =
            Some(ArchiveStatus { location, archived_through, trimmed_through: streams.trimmed });
        problems.extend(archive::consumers_behind(&link).await?);
    }
    let own = [streams.inputs, streams.outputs].into_iter().chain(streams.catalogue);
    let stored = Vec::from_iter(own.chain(buckets::list(&link).await?));
    problems.extend(shards.iter().filter_map(|it| it.next.as_ref()?.lagging(it.shard)));
    problems.extend(stored.iter().filter_map(checks::filling));
    Ok(Status {
        workers: heartbeats.into_iter().map(|it| WorkerStatus::new(it, &shards)).collect(),
        shards,
        storage: stored.iter().map(StorageStatus::new).collect(),
        archive,
        problems,
    })
}

fn staffing(workers: &[Heartbeat]) -> Vec<String> {
    if workers.is_empty() {
        return vec!["no worker is running: start `vppflow worker`".into()];
    }
    let is_covered = workers.iter().any(|worker| worker.cover);
    let effect = if is_covered { "others cover it" } else { "its inputs hold up their shards" };
    let unstaffed =
        Role::ALL.into_iter().filter(|role| !workers.iter().any(|it| it.roles.contains(role)));
    let unstaffed = unstaffed.map(|role| {
        format!("no worker has the role {role}, and {effect}: start `vppflow worker {role}`")
    });
    let refused = workers.iter().filter_map(|worker| {
        Some(format!("worker {} cannot commit: {}", worker.id, worker.refusal.as_ref()?))
    });
    let archiving = workers.iter().filter_map(|worker| {
        Some(format!("worker {} cannot archive: {}", worker.id, worker.archive_fault.as_ref()?))
    });
    unstaffed.chain(refused).chain(archiving).collect()
}

impl WorkerStatus {
    fn new(
        Heartbeat { id, version, roles, cover, ready, .. }: Heartbeat,
        shards: &[ShardStatus],
    ) -> Self {
        let owned = shards.iter().filter(|shard| shard.owners.values().any(|owner| *owner == id));
        let owns = owned.map(|shard| shard.shard).collect();
        Self {
            id,
            version,
            roles: Vec::from_iter(roles),
            cover,
            follows: Vec::from_iter(ready),
            owns,
        }
    }
}

impl StorageStatus {
    fn new(stream: &StreamInfo) -> Self {
        Self {
            stream: stream.name().into(),
            messages: stream.state.messages,
            bytes: stream.state.bytes,
            max_bytes: stream.max_bytes(),
            replicas: streams::replicas(stream),
        }
    }
}

impl From<&StoredInput> for NextInput {
    fn from(input: &StoredInput) -> Self {
        let waited = Timestamp::new(jiff::Timestamp::now()).seconds_since(input.at);
        Self {
            seq: input.seq,
            pool: answerable(&input.pool).into(),
            kind: answerable(&input.kind).into(),
            waited_seconds: waited.try_into().unwrap_or(0),
        }
    }
}

impl NextInput {
    /// Says that the input's shard lags, if it does.
    pub(crate) fn lagging(&self, shard: u16) -> Option<String> {
        let Self { seq, pool, kind, waited_seconds } = self;
        (*waited_seconds >= LAGGING_SECONDS).then(|| {
            format!(
                "shard {shard} lags: input {seq} ({kind} for {pool}) has waited {waited_seconds} s"
            )
        })
    }
}
