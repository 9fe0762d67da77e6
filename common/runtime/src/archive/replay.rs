//! Reading a stream as if nothing had left it: from the archive, and then from the stream itself.

use std::collections::VecDeque;

use serde::Deserialize;
use tokio::time::{Instant, sleep};
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::{Link, Lookup, PATIENCE, RETRY_PAUSE, Reader, Stored, objects, persist};

use super::Archive;
use super::catalogue::Chunk;
use super::chunk::{self, Archived};
use crate::Error;
use crate::journal::{Entry, ShardId};
use crate::nats::records::{first_seq, part_is_gone};
use crate::nats::{journal_subject, streams};

/// The messages on some subjects that were stored when it was opened, in order.
#[derive(Debug)]
pub(crate) struct Replay {
    link: Link,
    archive: Option<Archive>,
    stream: &'static str,
    subjects: Vec<String>,
    reader: Reader,
    ready: VecDeque<Stored>,
    /// The chunk that it is in, and where that ends.
    chunk: Option<(chunk::Reader, u64)>,
    /// The sequence that it has got to, and the last that it will give.
    after: u64,
    last: u64,
    /// That of the last of its messages that is in the stream, or 0.
    last_in_stream: u64,
}

/// The `dataref` of an event.
pub(super) fn dataref(message: &Stored) -> Option<String> {
    #[derive(Deserialize)]
    struct Referring {
        dataref: Option<String>,
    }
    // It is the last field, and no event that has its data ends in a text.
    let may_have = message.subject.starts_with("vpp.out.") && message.body.ends_with(b"\"}");
    may_have.then(|| serde_json::from_slice::<Referring>(&message.body).ok()?.dataref).flatten()
}

/// Adds the data that an event names, if that is in its own pool's bucket.
pub(super) async fn with_data(link: &Link, message: Stored) -> Result<Archived, NatsError> {
    let bucket = objects::bucket_of(message.subject.split('.').nth(2).unwrap_or_default());
    let data = match dataref(&message).filter(|it| objects::is_in(&bucket, it)) {
        None => None,
        Some(dataref) => match objects::fetch(link, &dataref).await {
            Err(NatsError::LostData { .. }) => None,
            data => Some(data?),
        },
    };
    Ok(Archived { message, data })
}

fn matches(filter: &str, subject: &str) -> bool {
    let mut tokens = subject.split('.');
    for wanted in filter.split('.') {
        match (wanted, tokens.next()) {
            (">", Some(_)) => return true,
            (wanted, Some(token)) if wanted == "*" || wanted == token => {}
            _ => return false,
        }
    }
    tokens.next().is_none()
}

impl Replay {
    pub(crate) async fn open(
        link: &Link,
        archive: Option<Archive>,
        stream: &'static str,
        subjects: Vec<String>,
        after: u64,
    ) -> Result<Self, Error> {
        let mut last_in_stream = 0;
        for subject in &subjects {
            let found = persist(PATIENCE, || link.get(stream, Lookup::Last(subject))).await?;
            last_in_stream = last_in_stream.max(found.map_or(0, |message| message.seq));
        }
        let (link, reader) = (link.clone(), Reader::new(link, stream, subjects.clone(), after));
        let (ready, chunk) = Default::default();
        let mut replay = Self {
            link,
            archive,
            stream,
            subjects,
            reader,
            ready,
            chunk,
            after,
            last: 0,
            last_in_stream,
        };
        replay.last = last_in_stream.max(replay.trimmed().await?);
        Ok(replay)
    }

    pub(crate) const fn last_in_stream(&self) -> u64 {
        self.last_in_stream
    }

    /// Leaves out the messages after that sequence.
    pub(crate) fn end_at(&mut self, last: u64) {
        self.last = self.last.min(last);
    }

    async fn trimmed(&self) -> Result<u64, Error> {
        if self.archive.is_some() { streams::trimmed(&self.link, self.stream).await } else { Ok(0) }
    }

    /// The next message, or `None` after the last.
    pub(crate) async fn next(&mut self) -> Result<Option<Archived>, Error> {
        let mut progress = Instant::now();
        while self.after < self.last {
            let next = if self.chunk.is_some() {
                self.next_archived()?
            } else {
                self.next_stored().await?
            };
            if let Some(next) = next {
                self.after = next.message.seq;
                return Ok(Some(next).filter(|_| self.after <= self.last));
            }
            if self.chunk.is_none()
                && self.ready.is_empty()
                && self.after < self.last
                && !self.read_on().await?
            {
                if progress.elapsed() > PATIENCE {
                    let Self { stream, after, .. } = self;
                    return Err(NatsError::unavailable(format!(
                        "nothing in {stream} follows {after}"
                    ))
                    .into());
                }
                continue;
            }
            progress = Instant::now();
        }
        Ok(None)
    }

    fn next_archived(&mut self) -> Result<Option<Archived>, Error> {
        let (Some((reader, through)), Some(archive)) = (&mut self.chunk, &self.archive) else {
            return Ok(None);
        };
        while let Some(next) = reader.next().map_err(|cause| archive.files.failed(cause))? {
            let Stored { seq, subject, .. } = &next.message;
            if *seq > self.after && self.subjects.iter().any(|filter| matches(filter, subject)) {
                return Ok(Some(next));
            }
        }
        (self.after, self.chunk) = (*through, None);
        Ok(None)
    }

    async fn next_stored(&mut self) -> Result<Option<Archived>, Error> {
        let Some(message) = self.ready.pop_front() else { return Ok(None) };
        let next = with_data(&self.link, message).await?;
        if next.data.is_none()
            && dataref(&next.message).is_some()
            && self.trimmed().await? >= next.message.seq
        {
            self.ready.clear();
            return Ok(None);
        }
        Ok(Some(next))
    }

    /// What it reads from the stream counts only if nothing had left by then. False if it found nothing.
    async fn read_on(&mut self) -> Result<bool, Error> {
        if self.trimmed().await? <= self.after {
            self.reader.seek(self.after);
            let messages = match self.reader.read().await {
                Err(error) if error.is_passing() => {
                    sleep(RETRY_PAUSE).await;
                    return Ok(false);
                }
                messages => messages?,
            };
            if self.trimmed().await? <= self.after {
                self.ready = messages.into();
                return Ok(!self.ready.is_empty());
            }
        }
        let Some(archive) = &self.archive else { return Ok(false) };
        let unlisted = || {
            Error::DamagedStreams(format!(
                "the catalogue lacks what follows {} in {}",
                self.after, self.stream
            ))
        };
        let (chunk, mut file) = (
            Chunk::after(&self.link, self.stream, self.after).await?.ok_or_else(unlisted)?,
            Vec::new(),
        );
        archive.files.download(&chunk.file, &mut file).await?;
        let reader =
            chunk::Reader::new(file.into()).map_err(|cause| archive.files.failed(cause))?;
        self.chunk = Some((reader, chunk.through));
        Ok(true)
    }
}

/// A shard's journal, read in the same way.
#[derive(Debug)]
pub(crate) struct Records(Replay);

impl Records {
    pub(crate) async fn open(
        link: &Link,
        archive: Option<Archive>,
        shard: ShardId,
        after: u64,
    ) -> Result<Self, Error> {
        let subjects = vec![journal_subject(shard), format!("vpp.part.{shard}")];
        Replay::open(link, archive, OUTPUTS, subjects, after).await.map(Self)
    }

    pub(crate) const fn last(&self) -> u64 {
        self.0.last_in_stream()
    }

    /// After a record that is damaged, the next call goes on past it.
    pub(crate) async fn next(&mut self) -> Result<Option<Entry>, Error> {
        let mut parts = Vec::new();
        while let Some(Archived { message, .. }) = self.0.next().await? {
            if message.subject.starts_with("vpp.part.") {
                parts.push(message);
                continue;
            }
            // A commit that failed may have left parts behind.
            parts.retain(|part| part.seq >= first_seq(&message));
            if parts.len() as u64 != message.seq - first_seq(&message) {
                return Err(part_is_gone(&message));
            }
            return Entry::of(parts.into_iter().map(|part| part.body).collect(), message).map(Some);
        }
        Ok(None)
    }
}
