//! Reading a shard's journal and its inputs.

use std::sync::Arc;

use tokio::time::{Instant, sleep};
use vppflow_client::StoredInput;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, RETRY_PAUSE, Reader};

use super::records::join_parts;
use super::{STRAYS, inputs_subject, journal_subject, shard_of_input};
use crate::Error;
use crate::archive::{Archive, Records};
use crate::db::StateDb;
use crate::engine::{Event, Feed, Read, STALLED_AFTER};
use crate::journal::{Entry, ShardId};

/// One read of the archive gives about this many bytes of records.
const ARCHIVED_BYTES: usize = 2 << 20;

/// What every source needs.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) link: Link,
    pub(crate) shards: u16,
    pub(crate) store: Arc<StateDb>,
    /// Where the archive is, if not where the streams say.
    pub(crate) archive: Option<String>,
}

/// One feed of one shard.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) feed: Feed,
    pub(crate) shard: ShardId,
    origin: Origin,
    reader: Reader,
    /// While it reads records that have left the stream.
    archived: Option<Records>,
    /// The sequence of the last message that it gave. The reader may be past strays beyond that.
    given: Option<u64>,
    /// Since when its reads have failed, and the last one's error.
    failure: Option<(Instant, Error)>,
}

impl Source {
    pub(crate) fn new(origin: Origin, feed: Feed, shard: ShardId) -> Self {
        let reader = match feed {
            Feed::Journal => Reader::new(&origin.link, OUTPUTS, vec![journal_subject(shard)], 0),
            _ => Reader::new(&origin.link, INPUTS, vec![inputs_subject(shard), STRAYS.into()], 0),
        };
        Self { feed, shard, origin, reader, archived: None, given: None, failure: None }
    }

    /// Answers the engine. A fault of the servers or the archive gives an empty answer, after a pause.
    pub(crate) async fn read(&mut self, read: Read) -> Result<Event, Error> {
        let (Read { feed, shard, after, .. }, goes_on) =
            (read, self.given.take() == Some(read.after));
        if !goes_on {
            self.reader.seek(after);
            self.archived = None;
        }
        let outcome = match feed {
            Feed::Journal => self.read_journal(read, goes_on).await,
            _ => self.read_inputs(read).await,
        };
        let since = self.failure.take().map(|(since, _)| since);
        let Err(error @ (Error::Nats(_) | Error::Archive { .. })) = outcome else { return outcome };
        if since.is_none() {
            tracing::warn!(shard, ?feed, %error, "cannot read; trying again until it works");
        }
        self.failure = Some((since.unwrap_or_else(Instant::now), error));
        sleep(RETRY_PAUSE).await;
        Ok(match feed {
            Feed::Journal => Event::Entries { shard, entries: Vec::new(), pending: None },
            _ => Event::Inputs { feed, shard, inputs: Vec::new(), pending: None },
        })
    }

    async fn read_inputs(&mut self, Read { feed, shard, after, .. }: Read) -> Result<Event, Error> {
        let mut messages = self.reader.read().await?;
        messages.retain(|input| shard_of_input(&input.subject, self.origin.shards) == shard);
        self.given = Some(messages.last().map_or(after, |message| message.seq));
        let inputs = messages.into_iter().map(StoredInput::from).collect();
        Ok(Event::Inputs { feed, shard, inputs, pending: Some(self.reader.pending()) })
    }

    /// It takes a snapshot at the start if there is a later one, and where records have left the
    /// stream. Without a snapshot that it can use, it reads those records in the archive.
    async fn read_journal(&mut self, read: Read, goes_on: bool) -> Result<Event, Error> {
        let Read { shard, after, records, .. } = read;
        if !goes_on && let Some(snapshot) = self.later_snapshot(read).await? {
            return Ok(snapshot);
        }
        if self.archived.is_none() {
            let mut entries = Vec::new();
            let mut unfit = None;
            for message in self.reader.read().await? {
                match join_parts(&self.origin.link, message).await {
                    Ok(entry) if entry.mark.number == records + 1 + entries.len() as u64 => {
                        entries.push(entry)
                    }
                    Err(error) if !matches!(error, Error::DamagedStreams(_)) => return Err(error),
                    other => {
                        unfit = Some(other);
                        break;
                    }
                }
            }
            match unfit {
                None => return Ok(self.give(after, entries, self.reader.pending())),
                // The next read starts again after these.
                Some(_) if !entries.is_empty() => {
                    return Ok(Event::Entries { shard, entries, pending: Some(1) });
                }
                Some(unfit) => {
                    let archive = self.archive().await?;
                    let Some(archive) = archive else {
                        return Ok(self.give(after, vec![unfit?], 1));
                    };
                    if let Some(snapshot) = self.later_snapshot(read).await? {
                        return Ok(snapshot);
                    }
                    self.archived =
                        Some(Records::open(&self.origin.link, Some(archive), shard, after).await?);
                }
            }
        }
        let (mut entries, mut bytes) = (Vec::new(), 0);
        while let Some(archived) = self.archived.as_mut().filter(|_| bytes < ARCHIVED_BYTES) {
            let Some(entry) = archived.next().await? else {
                self.archived = None;
                return Ok(Event::Entries { shard, entries, pending: Some(1) });
            };
            bytes += entry.body.len();
            entries.push(entry);
        }
        Ok(self.give(after, entries, 1))
    }

    fn give(&mut self, after: u64, entries: Vec<Entry>, pending: u64) -> Event {
        self.given = Some(entries.last().map_or(after, |entry| entry.seq));
        Event::Entries { shard: self.shard, entries, pending: Some(pending) }
    }

    async fn archive(&self) -> Result<Option<Archive>, Error> {
        Archive::find(&self.origin.link, self.origin.archive.as_deref()).await
    }

    async fn later_snapshot(
        &self,
        Read { shard, records, .. }: Read,
    ) -> Result<Option<Event>, Error> {
        let fetch = async {
            let Some(archive) = self.archive().await? else { return Ok(None) };
            let listed =
                archive.snapshot(shard).await?.filter(|it| it.position.mark.number > records);
            let Some(listed) = listed else { return Ok(None) };
            archive.fetch_snapshot(&self.origin.store, shard, &listed).await.map(Some)
        };
        match fetch.await {
            Err(error @ Error::Archive { .. }) => {
                if self.failure.is_none() {
                    tracing::warn!(shard, %error, "cannot use the snapshot; folding the journal");
                }
                Ok(None)
            }
            fetched => Ok(fetched?.map(|snapshot| Event::Snapshot { shard, snapshot })),
        }
    }

    /// Why it cannot be read, once that is more than a moment's fault.
    pub(crate) fn fault(&self) -> Option<String> {
        let (since, error) = self.failure.as_ref()?;
        let what = if self.feed == Feed::Journal { "journal" } else { "inputs" };
        (!matches!(error, Error::Nats(it) if it.is_passing()) || since.elapsed() >= STALLED_AFTER)
            .then(|| format!("cannot read the {what} of shard {}: {error}", self.shard))
    }

    pub(crate) async fn close(self) {
        self.reader.close().await;
    }
}
