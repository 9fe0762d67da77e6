//! Copying the streams to the archive as they grow, and making room in them once they are half full.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::task::spawn_blocking;
use tokio::time::Instant;
use vppflow_client::wire::names::{ARCHIVED_POOL, CATALOGUE, INPUTS, OUTPUTS, pool_and_kind};
use vppflow_client::wire::{Lookup, PATIENCE, StreamInfo, objects, persist};
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Token;

use super::catalogue::{Chunk, Latest, Objects};
use super::chunk::{Archived, Writer};
use super::files::StoredFile;
use super::replay::Replay;
use super::{Archive, consumers, trim};
use crate::Error;
use crate::nats::buckets;
use crate::nats::leftovers::event_seq;
use crate::nats::streams::{self, TRIMMED};
use crate::nats::survey::waiting_from;

/// A chunk ends at about this many bytes, or at this part of its stream or bucket.
const CHUNK_BYTES: u64 = 64 << 20;
const CHUNKS_IN_A_STREAM: u64 = 16;
/// No message waits longer than this for its chunk.
const CHUNK_SECONDS: i64 = 3_600;
/// So many bytes are compressed at once.
const BATCH_BYTES: u64 = 1 << 20;
/// What a message takes in a stream beside its subject and its body, roughly.
const MESSAGE_BYTES: u64 = 128;

/// A stream or bucket that is this full is trimmed,
const TRIM_PERCENT: u64 = 50;
/// down to this,
const TRIMMED_PERCENT: u64 = 33;
/// and from this on, past a consumer on which the pool has alerted.
const FORCE_PERCENT: u64 = 75;
/// One that trimming leaves too full is tried again when it has grown by this much, or after a pause.
const GROWN_PERCENT: u64 = 3;
const PAUSE: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub(crate) struct Archiver {
    /// For each stream: when it was last trimmed, and how full that left it.
    trimmed: BTreeMap<&'static str, (Instant, u64)>,
    /// For each stream: the sequence up to which this archiver has seen a trim to its end.
    finished: BTreeMap<&'static str, u64>,
}

fn percent(bytes: u64, of: &StreamInfo) -> u64 {
    of.max_bytes().map_or(0, |most| (u128::from(bytes) * 100 / u128::from(most.max(1))) as u64)
}

/// A stream, and the buckets that empty with it.
struct Storage {
    name: &'static str,
    stream: StreamInfo,
    buckets: Vec<StreamInfo>,
}

impl Storage {
    async fn read(archive: &Archive, name: &'static str) -> Result<Self, Error> {
        let stream = persist(PATIENCE, || archive.link.stream(name, None)).await?;
        let buckets =
            if name == OUTPUTS { buckets::list(&archive.link).await? } else { Vec::new() };
        Ok(Self { name, stream, buckets })
    }

    fn all(&self) -> impl Iterator<Item = &StreamInfo> {
        self.buckets.iter().chain([&self.stream])
    }

    /// How full the fullest would be without those chunks.
    fn percent_without(&self, chunks: &[Chunk]) -> u64 {
        let left = |of: &StreamInfo, freed: u64| percent(of.state.bytes.saturating_sub(freed), of);
        let buckets = self.buckets.iter().map(|bucket| {
            let freed = chunks
                .iter()
                .flat_map(|it| &it.objects)
                .filter(|(name, _)| objects::stream_of(name) == bucket.name());
            left(bucket, freed.map(|(_, it)| it.bytes).sum())
        });
        buckets.fold(left(&self.stream, chunks.iter().map(|it| it.bytes).sum()), u64::max)
    }

    fn chunk_bytes(&self) -> u64 {
        self.all()
            .filter_map(StreamInfo::max_bytes)
            .map(|most| most / CHUNKS_IN_A_STREAM)
            .fold(CHUNK_BYTES, u64::min)
    }
}

impl Archiver {
    /// Does what is due. It may be dropped at any moment.
    pub(crate) async fn round(&mut self, archive: &Archive, shards: u16) -> Result<(), Error> {
        for name in [OUTPUTS, INPUTS] {
            let storage = Storage::read(archive, name).await?;
            let full = storage.percent_without(&[]);
            let is_due = |&(at, left): &(Instant, u64)| {
                left < TRIM_PERCENT || full >= left + GROWN_PERCENT || at.elapsed() >= PAUSE
            };
            let needs_room = full >= TRIM_PERCENT && self.trimmed.get(name).is_none_or(is_due);
            copy(archive, &storage, shards, needs_room).await?;
            if needs_room {
                make_room(archive, &storage, shards).await?;
            }
            // An archiver before this one may have been cut short.
            let through = streams::trimmed(&archive.link, name).await?;
            if through > self.finished.get(name).copied().unwrap_or(0)
                || (needs_room && through > 0)
            {
                trim::trim(&archive.link, &storage.stream, name, through, shards).await?;
                self.finished.insert(name, through);
            }
            if needs_room {
                let left = Storage::read(archive, name).await?.percent_without(&[]);
                self.trimmed.insert(name, (Instant::now(), left));
            }
        }
        consumers::resolve(&archive.link).await
    }
}

/// Adds whole chunks, and the rest too if that is old or `all` is wanted.
async fn copy(archive: &Archive, storage: &Storage, shards: u16, all: bool) -> Result<(), Error> {
    let (link, Storage { name, stream, .. }) = (&archive.link, storage);
    loop {
        let last = Chunk::last(link, name).await?;
        let after = last.value.as_ref().map_or(0, |chunk| chunk.through);
        if !is_due(archive, storage, after, stream.state.last_seq, all).await? {
            return Ok(());
        }
        // Inputs that wait for a decision do not count, or a backlog would give endless tiny files.
        let end = end(archive, storage, shards).await?;
        if !is_due(archive, storage, after, end.min(stream.state.last_seq), all).await? {
            return Ok(());
        }
        archive.check().await?;
        let Some(chunk) = write_chunk(archive, storage, after, end).await? else { return Ok(()) };
        if !last.append(link, &chunk).await? {
            return Ok(());
        }
        tracing::info!(stream = name, through = chunk.through, file = chunk.file.name, "archived");
        // A worker may have named a copy, which is now behind.
        archive.note_location(&persist(PATIENCE, || link.stream(CATALOGUE, None)).await?).await?;
    }
}

/// Whether the messages between those sequences are to go into a file now.
async fn is_due(
    archive: &Archive,
    storage: &Storage,
    after: u64,
    through: u64,
    all: bool,
) -> Result<bool, Error> {
    let Storage { name, stream, .. } = storage;
    let count = through.saturating_sub(after).min(stream.state.messages);
    if count == 0 {
        return Ok(false);
    }
    if all || count * (stream.state.bytes / stream.state.messages) >= storage.chunk_bytes() {
        return Ok(true);
    }
    let first = || archive.link.get(name, Lookup::First("vpp.>", after + 1));
    let first = stream.ts.zip(persist(PATIENCE, first).await?);
    Ok(first.is_some_and(|(now, first)| now.seconds_since(first.time) >= CHUNK_SECONDS))
}

/// The last message that may be archived: the last record, or the input before the first that waits.
async fn end(
    archive: &Archive,
    Storage { name, stream, .. }: &Storage,
    shards: u16,
) -> Result<u64, Error> {
    if *name == OUTPUTS {
        let record =
            persist(PATIENCE, || archive.link.get(OUTPUTS, Lookup::Last("vpp.journal.*"))).await?;
        return Ok(record.map_or(0, |it| it.seq));
    }
    let waiting = (0..shards).map(|shard| waiting_from(&archive.link, shard, shards));
    let waiting = try_join_all(waiting).await?.into_iter().flatten();
    Ok(waiting.map(|seq| seq - 1).fold(stream.state.last_seq, u64::min))
}

/// Stores a file with messages between those sequences, and reads it back.
async fn write_chunk(
    archive: &Archive,
    storage: &Storage,
    after: u64,
    end: u64,
) -> Result<Option<Chunk>, Error> {
    let (files, name) = (&archive.files, storage.name);
    let mut messages =
        Replay::open(&archive.link, Some(archive.clone()), name, vec!["vpp.>".into()], after)
            .await?;
    messages.end_at(end);
    let failed = |cause| files.failed(cause);
    let (mut writer, mut batch) = (Writer::new().map_err(failed)?, Vec::new());
    let (mut through, mut bytes, mut objects) = (after, 0, BTreeMap::<String, Objects>::new());
    let (mut read, mut compressed) = (0, 0);
    while let Some(next) = messages.next().await? {
        let Archived { message, data } = batch.push_mut(next);
        let size = (message.subject.len() + message.body.len()) as u64 + MESSAGE_BYTES;
        (through, bytes, read) = (message.seq, bytes + size, read + size);
        if let Some(data) = data {
            let own = objects
                .entry(objects::bucket_of(message.subject.split('.').nth(2).unwrap_or_default()))
                .or_default();
            (own.bytes, own.last_event) =
                (own.bytes + data.len() as u64, event_seq(message).unwrap_or(0));
            read += data.len() as u64;
        }
        // A record stays with its parts.
        if read >= storage.chunk_bytes()
            && (name == INPUTS || message.subject.starts_with("vpp.journal."))
        {
            break;
        }
        if read >= compressed + BATCH_BYTES {
            let batch = std::mem::take(&mut batch);
            (writer, compressed) =
                (spawn_blocking(move || writer.add(&batch)).await?.map_err(failed)?, read);
        }
    }
    if through == after {
        return Ok(None);
    }
    let content = spawn_blocking(move || writer.add(&batch)?.finish()).await?.map_err(failed)?;
    let digest = Digest::of_bytes(&content);
    let file = StoredFile {
        name: format!("{name}/{:020}-{through:020}-{digest:.12}.zst", after + 1),
        digest,
    };
    files.put(&file.name, content).await?;
    files.verify(&file).await?;
    Ok(Some(Chunk { file, after, through, bytes, objects }))
}

/// Says in the catalogue which more chunks are to leave the stream, once their files have been read again.
async fn make_room(archive: &Archive, storage: &Storage, shards: u16) -> Result<(), Error> {
    let (link, name) = (&archive.link, storage.name);
    let trimmed = Latest::<u64>::read(link, format!("{TRIMMED}{name}")).await?;
    let mut chunks = Chunk::all_after(link, name, trimmed.value.unwrap_or(0)).await?;
    let enough = (1..chunks.len())
        .find(|&count| storage.percent_without(&chunks[..count]) <= TRIMMED_PERCENT);
    chunks.truncate(enough.unwrap_or(chunks.len()));
    archive.check().await?;
    for chunk in &chunks {
        archive.files.verify(&chunk.file).await?;
    }
    let wanted = chunks.last().map_or(0, |chunk| chunk.through);
    let may_force = storage.percent_without(&[]) >= FORCE_PERCENT;
    let allowed = consumers::hold_back(link, name, wanted, may_force, shards).await?;
    if let Some(last) = chunks.iter().rfind(|chunk| chunk.through <= allowed) {
        list_pools(archive).await?;
        trimmed.replace(link, &last.through).await?;
    }
    Ok(())
}

/// A pool is otherwise known by its results in the stream.
async fn list_pools(Archive { link, .. }: &Archive) -> Result<(), Error> {
    let (results, listed) = ("vpp.out.*.result", format!("{ARCHIVED_POOL}*"));
    let results = persist(PATIENCE, || link.stream(OUTPUTS, Some(results))).await?.state.subjects;
    let listed = persist(PATIENCE, || link.stream(CATALOGUE, Some(&listed))).await?.state.subjects;
    for pool in results.keys().filter_map(|subject| pool_and_kind(subject).0.parse::<Token>().ok())
    {
        let subject = format!("{ARCHIVED_POOL}{pool}");
        if !listed.contains_key(&subject) {
            Latest::read(link, subject).await?.append(link, &true).await?;
        }
    }
    Ok(())
}
