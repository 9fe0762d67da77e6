//! Backing up the streams and their archive to a directory while all goes on, and restoring them.
//!
//! The streams are copied one after another, in an order in which each has all that the ones before
//! it rest on: the catalogue, the journal, the buckets, and last the inputs.

mod restore;
mod transfer;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vppflow_client::Connection;
use vppflow_client::wire::Link;
use vppflow_client::wire::names::{CATALOGUE, INPUTS, OUTPUTS};
use vppflow_domain::digest::Digest;
use vppflow_domain::time::Timestamp;

pub use self::restore::Restore;
use crate::Error;
use crate::archive::{Archive, Chunk, Files, StoredFile};
use crate::journal::FORMAT;
use crate::nats::buckets;
use crate::nats::streams::{self, Streams};

/// It is written last, so a directory without it is no backup.
const MANIFEST: &str = "backup.json";
const ARCHIVE_DIR: &str = "archive";
/// How often the streams are copied before it gives up on outrunning the archiver.
const ATTEMPTS: usize = 5;

/// What a backup holds.
#[derive(Debug, Serialize, Deserialize)]
pub struct Backup {
    format: u64,
    /// By the server's clock. It has every input that was acknowledged before then.
    pub time: Option<Timestamp>,
    streams_id: String,
    pub streams: Vec<StreamCopy>,
    /// The archive's files that the streams rest on.
    archive: Vec<StoredFile>,
    /// Those of its snapshots, which the journal can do without.
    snapshots: Vec<StoredFile>,
    marker: Option<String>,
    /// Whether it has copies of them.
    pub has_archive: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StreamCopy {
    pub name: String,
    pub bytes: u64,
    digest: Digest,
    config: Value,
    state: Value,
}

impl Backup {
    /// `archive` is where that is from here, if not where the streams say.
    pub async fn take(
        connection: &Connection,
        archive: Option<&str>,
        dir: &Path,
        with_archive: bool,
    ) -> Result<Self, Error> {
        let cannot = |cause: String| Error::CannotBackUp { dir: dir.into(), cause };
        if std::fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(cannot("it is not empty. Name a new directory".into()));
        }
        let link = Link::open(connection, "vppflow backup").await?;
        if streams::is_being_restored(&link).await? {
            return Err(Error::BeingRestored);
        }
        Streams::open(&link).await?;
        let mut private = std::fs::DirBuilder::new();
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700).recursive(true);
        private
            .create(dir)
            .map_err(|cause| cannot(format!("{cause}. Name a place where you can write")))?;
        // Half a backup is of no use, and would be in the way of the next try.
        let filled = Self::fill(&link, archive, dir, with_archive).await;
        filled.inspect_err(|_| _ = std::fs::remove_dir_all(dir))
    }

    async fn fill(
        link: &Link,
        archive: Option<&str>,
        dir: &Path,
        with_archive: bool,
    ) -> Result<Self, Error> {
        let cannot = |cause: String| Error::CannotBackUp { dir: dir.into(), cause };
        for _ in 0..ATTEMPTS {
            let archive = Archive::find(link, archive).await?;
            let Some(mut backup) = Self::copy_streams(link, archive.as_ref(), dir).await? else {
                continue;
            };
            if let Some(archive) = archive.filter(|_| with_archive) {
                archive.check().await?;
                backup.copy_archive(&archive.files, &backup.files_in(dir)?).await?;
                backup.has_archive = true;
            }
            let json = serde_json::to_vec_pretty(&backup).expect("it has text keys");
            let written = std::fs::File::create_new(dir.join(MANIFEST)).and_then(|mut file| {
                std::io::Write::write_all(&mut file, &json)?;
                file.sync_all().and_then(|()| std::fs::File::open(dir)?.sync_all())
            });
            return written.map(|()| backup).map_err(|cause| cannot(cause.to_string()));
        }
        Err(cannot(
            "messages leave the streams faster than they are copied. Raise the streams' sizes"
                .into(),
        ))
    }

    /// `None` if messages have left meanwhile that the catalogue's copy does not list.
    async fn copy_streams(
        link: &Link,
        archive: Option<&Archive>,
        dir: &Path,
    ) -> Result<Option<Self>, Error> {
        let Streams { id, shards, inputs, .. } = Streams::open(link).await?;
        let (mut streams, mut listed) = (Vec::new(), [0; 2]);
        let (mut files, mut snapshots) = (Vec::new(), Vec::new());
        if let Some(archive) = archive {
            for (stream, listed) in [OUTPUTS, INPUTS].into_iter().zip(&mut listed) {
                *listed = Chunk::last(link, stream).await?.value.map_or(0, |chunk| chunk.through);
            }
            streams.push(transfer::download(link, CATALOGUE, dir).await?);
            for shard in 0..shards {
                snapshots
                    .extend(archive.snapshot(shard).await?.iter().flat_map(|it| it.files(shard)));
            }
            for stream in [OUTPUTS, INPUTS] {
                files.extend(
                    Chunk::all_after(link, stream, 0).await?.into_iter().map(|chunk| chunk.file),
                );
            }
        }
        streams.push(transfer::download(link, OUTPUTS, dir).await?);
        for bucket in buckets::list(link).await? {
            streams.push(transfer::download(link, bucket.name(), dir).await?);
        }
        streams.push(transfer::download(link, INPUTS, dir).await?);
        if streams::find(link, CATALOGUE).await?.is_some() {
            for (stream, listed) in [OUTPUTS, INPUTS].into_iter().zip(listed) {
                if streams::trimmed(link, stream).await? > listed {
                    return Ok(None);
                }
            }
        }
        let (marker, time) = (archive.map(|it| it.marker().into()), inputs.ts);
        Ok(Some(Self {
            format: FORMAT,
            time,
            streams_id: id,
            streams,
            archive: files,
            snapshots,
            marker,
            has_archive: false,
        }))
    }

    fn files_in(&self, dir: &Path) -> Result<Files, Error> {
        Files::open(&dir.join(ARCHIVE_DIR).to_string_lossy(), &self.streams_id)
    }

    async fn copy_archive(&self, from: &Files, to: &Files) -> Result<(), Error> {
        for file in &self.snapshots {
            if let Err(error) = from.copy_to(to, file).await {
                tracing::warn!(%error, "leaving out a snapshot, for which workers will fold the journal");
            }
        }
        for file in &self.archive {
            from.copy_to(to, file).await?;
        }
        if let Some(marker) = &self.marker {
            to.put_marker(marker).await?;
        }
        Ok(())
    }
}
