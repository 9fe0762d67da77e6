//! Reading a shard's journal and its inputs.

use tokio::time::{Instant, sleep};
use vppflow_client::wire::names::{INPUTS, OUTPUTS, PARTS};
use vppflow_client::wire::{
    Link, Lookup, PATIENCE, RETRY_PAUSE, Reader, Stored, header_number, persist,
};
use vppflow_client::{Error as NatsError, StoredInput};

use super::{STRAYS, inputs_subject, journal_subject, shard_of_input};
use crate::Error;
use crate::engine::{Event, Feed, STALLED_AFTER};
use crate::journal::{Entry, ShardId};

/// One feed of one shard.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) feed: Feed,
    pub(crate) shard: ShardId,
    shards: u16,
    link: Link,
    reader: Reader,
    /// The sequence of the last message that it gave. The reader may be past strays beyond that.
    given: Option<u64>,
    /// Since when its reads have failed, and the last one's error.
    failure: Option<(Instant, NatsError)>,
}

impl Source {
    pub(crate) fn new(link: &Link, feed: Feed, shard: ShardId, shards: u16) -> Self {
        let reader = match feed {
            Feed::Journal => Reader::new(link, OUTPUTS, vec![journal_subject(shard)], 0),
            Feed::Inputs => {
                Reader::new(link, INPUTS, vec![inputs_subject(shard), STRAYS.into()], 0)
            }
        };
        Self { feed, shard, shards, link: link.clone(), reader, given: None, failure: None }
    }

    /// Answers the engine's `Read`. A fault of the servers gives an empty answer, after a pause.
    pub(crate) async fn read(&mut self, after: u64) -> Result<Event, Error> {
        if self.given.take() != Some(after) {
            self.reader.seek(after);
        }
        let (feed, shard) = (self.feed, self.shard);
        let read = async {
            let mut messages = self.reader.read().await?;
            let pending = Some(self.reader.pending());
            if feed == Feed::Inputs {
                messages.retain(|input| shard_of_input(&input.subject, self.shards) == shard);
            }
            let last = messages.last().map_or(after, |message| message.seq);
            let event = match feed {
                Feed::Inputs => {
                    let inputs = messages.into_iter().map(StoredInput::from).collect();
                    Event::Inputs { shard, inputs, pending }
                }
                Feed::Journal => {
                    let mut entries = Vec::new();
                    for message in messages {
                        entries.push(join_parts(&self.link, message).await?);
                    }
                    Event::Entries { shard, entries, pending }
                }
            };
            self.given = Some(last);
            Ok(event)
        };
        let outcome = read.await;
        let since = self.failure.take().map(|(since, _)| since);
        let Err(Error::Nats(error)) = outcome else { return outcome };
        if since.is_none() {
            tracing::warn!(shard, ?feed, %error, "cannot read; trying again until it works");
        }
        self.failure = Some((since.unwrap_or_else(Instant::now), error));
        sleep(RETRY_PAUSE).await;
        Ok(match feed {
            Feed::Journal => Event::Entries { shard, entries: Vec::new(), pending: None },
            Feed::Inputs => Event::Inputs { shard, inputs: Vec::new(), pending: None },
        })
    }

    /// Why it cannot be read, once that is more than a moment's fault.
    pub(crate) fn fault(&self) -> Option<String> {
        let (since, error) = self.failure.as_ref()?;
        let what = if self.feed == Feed::Journal { "journal" } else { "inputs" };
        (!error.is_passing() || since.elapsed() >= STALLED_AFTER)
            .then(|| format!("cannot read the {what} of shard {}: {error}", self.shard))
    }

    pub(crate) async fn close(self) {
        self.reader.close().await;
    }
}

/// A record's leading parts are the messages just before its end, since a batch is stored whole.
pub(crate) async fn join_parts(link: &Link, end: Stored) -> Result<Entry, Error> {
    let Stored { seq, time, headers, body, .. } = end;
    let Some(parts) = header_number(headers.as_ref(), PARTS) else {
        return Ok(Entry { seq, time, body });
    };
    let mut bodies = Vec::new();
    for at in (seq + 1).saturating_sub(parts)..seq {
        let part = persist(PATIENCE, || link.get(OUTPUTS, Lookup::At(at))).await?;
        let lost = || format!("a part of the journal record at sequence {seq} is gone");
        bodies.push(part.ok_or_else(|| Error::DamagedStreams(lost()))?.body);
    }
    bodies.push(body);
    Ok(Entry { seq, time, body: bodies.concat().into() })
}
