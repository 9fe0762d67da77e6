//! Shards' snapshots in the archive: taking them, and taking up those of other workers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use tokio::time::Instant;
use vppflow_domain::digest::Digest;
use vppflow_domain::time::Timestamp;

use super::Archive;
use super::catalogue::Latest;
use super::files::StoredFile;
use crate::Error;
use crate::db::{Base, FORMAT, Segment, StateDb};
use crate::journal::{Position, ShardId};

/// A snapshot is due once this many bytes have been written and the last one is so old.
const DUE: [(u64, Duration); 3] = [
    (64 << 20, Duration::ZERO),
    (256 << 10, Duration::from_secs(10)),
    (1, Duration::from_secs(24 * 3_600)),
];
/// A segment that has been merged stays this long, for whoever is copying it,
const RETIRED_SECONDS: i64 = 24 * 3_600;
/// unless this many later ones have followed.
const RETIRED_MOST: usize = 256;

/// A snapshot as the catalogue lists it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// That of the records in it. A worker of another format folds the journal.
    format: u64,
    pub(crate) position: Position,
    /// Newest first.
    segments: Vec<Digest>,
    /// Oldest first, each with the time of the snapshot that first did without it.
    retired: Vec<(Digest, Option<Timestamp>)>,
}

fn file(shard: ShardId, digest: Digest) -> StoredFile {
    StoredFile { name: format!("snapshots/{shard}/{digest}"), digest }
}

impl Snapshot {
    pub(crate) fn files(&self, shard: ShardId) -> impl Iterator<Item = StoredFile> {
        self.segments.iter().map(move |&digest| file(shard, digest))
    }
}

impl Archive {
    async fn latest(&self, shard: ShardId) -> Result<Latest<Snapshot>, Error> {
        Latest::read(&self.link, format!("vpp.archive.snapshot.{shard}")).await
    }

    pub(crate) async fn snapshot(&self, shard: ShardId) -> Result<Option<Snapshot>, Error> {
        Ok(self.latest(shard).await?.value.filter(|it| it.format == FORMAT))
    }

    /// Copies the segments that the worker does not have yet into its directory.
    pub(crate) async fn fetch_snapshot(
        &self,
        store: &Arc<StateDb>,
        shard: ShardId,
        listed: &Snapshot,
    ) -> Result<Base, Error> {
        let (own, mut segments) = (store.base(shard), Vec::new());
        for file in listed.files(shard) {
            segments.push(match own.segments.iter().find(|it| it.digest == file.digest) {
                Some(known) => Arc::clone(known),
                None => self.fetch_segment(store, &file).await?,
            });
        }
        Ok(Base { position: listed.position.clone(), segments })
    }

    async fn fetch_segment(
        &self,
        store: &Arc<StateDb>,
        file: &StoredFile,
    ) -> Result<Arc<Segment>, Error> {
        let failed = |cause| self.files.failed(cause);
        let local = tempfile::NamedTempFile::new_in(store.segments_dir()?).map_err(failed)?;
        let mut to = tokio::fs::File::from_std(local.reopen().map_err(failed)?);
        self.files.download(file, &mut to).await?;
        // The worker need not wait for the disk: a block that a power cut spoils shows by its checksum.
        tokio::spawn(async move { to.sync_all().await });
        let (store, digest) = (Arc::clone(store), file.digest);
        spawn_blocking(move || store.keep_segment(local, digest)).await?.map_err(failed)
    }
}

/// One worker's part in them.
#[derive(Debug)]
pub(crate) struct Snapshots {
    store: Arc<StateDb>,
    started: Instant,
    taken: BTreeMap<ShardId, Instant>,
}

impl Snapshots {
    pub(crate) fn new(store: Arc<StateDb>) -> Self {
        Self { store, started: Instant::now(), taken: BTreeMap::new() }
    }

    /// Takes the shard's next snapshot if `is_mine` and one is due. Otherwise it lets the redb drop
    /// what the latest one holds.
    pub(crate) async fn keep_up(
        &mut self,
        archive: &Archive,
        shard: ShardId,
        is_mine: bool,
    ) -> Result<(), Error> {
        let (latest, store) = (archive.latest(shard).await?, Arc::clone(&self.store));
        let listed = latest.value.as_ref().filter(|it| it.format == FORMAT);
        let number = listed.map_or(0, |it| it.position.mark.number);
        let reached = store.positions(shard + 1)?[usize::from(shard)].mark.number;
        let age = self.taken.get(&shard).unwrap_or(&self.started).elapsed();
        // What was written before this start has not been counted.
        let written =
            if self.taken.contains_key(&shard) { 0 } else { DUE[1].0 } + store.written(shard);
        let is_due = DUE.iter().any(|&(bytes, after)| written >= bytes && age >= after);
        let base = match listed {
            _ if is_mine && is_due && reached > number => {
                self.taken.insert(shard, Instant::now());
                publish(archive, &store, shard, &latest).await?
            }
            Some(listed)
                if (store.base(shard).position.mark.number + 1..=reached).contains(&number) =>
            {
                Some(archive.fetch_snapshot(&store, shard, listed).await?)
            }
            _ => None,
        };
        match base {
            Some(base) => spawn_blocking(move || store.rebase(shard, base)).await?,
            None => Ok(()),
        }
    }
}

/// `None` if another worker was first.
async fn publish(
    archive: &Archive,
    store: &Arc<StateDb>,
    shard: ShardId,
    latest: &Latest<Snapshot>,
) -> Result<Option<Base>, Error> {
    archive.check().await?;
    let store = Arc::clone(store);
    let base = spawn_blocking(move || store.take_snapshot(shard)).await??;
    let (before, mut retired) =
        latest.value.clone().map(|it| (it.segments, it.retired)).unwrap_or_default();
    for segment in &base.segments {
        let file = file(shard, segment.digest);
        if !before.contains(&segment.digest) || !archive.files.has(&file.name).await? {
            archive.files.upload(&file, segment.path()).await?;
        }
    }
    let (segments, now) =
        (Vec::from_iter(base.segments.iter().map(|it| it.digest)), base.position.time);
    retired.extend(before.into_iter().map(|digest| (digest, now)));
    retired.retain(|(digest, _)| !segments.contains(digest));
    let is_old = |(_, since): &(_, Option<Timestamp>)| {
        now > since.map(|it| it.plus_seconds(RETIRED_SECONDS))
    };
    let old = retired.partition_point(is_old).max(retired.len().saturating_sub(RETIRED_MOST));
    let deleted = Vec::from_iter(retired.drain(..old));

    let snapshot = Snapshot { format: FORMAT, position: base.position.clone(), segments, retired };
    if !latest.replace(&archive.link, &snapshot).await? {
        return Ok(None);
    }
    tracing::debug!(shard, record = base.position.mark.number, "took a snapshot");
    for (digest, _) in deleted {
        archive.files.delete(&file(shard, digest).name).await?;
    }
    Ok(Some(base))
}
