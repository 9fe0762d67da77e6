//! Getting a journal record from the stream.

use vppflow_client::wire::names::{OUTPUTS, PARTS};
use vppflow_client::wire::{Link, Lookup, PATIENCE, Stored, header_number, persist};

use super::journal_subject;
use crate::Error;
use crate::journal::{Entry, HEADING, Mark, ShardId};

/// The sequence of a record's first message. Its parts are the messages just before its end, since a
/// batch is stored whole.
pub(crate) fn first_seq(end: &Stored) -> u64 {
    (end.seq + 1).saturating_sub(header_number(end.headers.as_ref(), PARTS).unwrap_or(1))
}

pub(crate) fn part_is_gone(end: &Stored) -> Error {
    Error::DamagedStreams(format!("a part of the journal record at sequence {} is gone", end.seq))
}

pub(crate) async fn join_parts(link: &Link, end: Stored) -> Result<Entry, Error> {
    let mut parts = Vec::new();
    for at in first_seq(&end)..end.seq {
        let part = persist(PATIENCE, || link.get(OUTPUTS, Lookup::At(at))).await?;
        parts.push(part.ok_or_else(|| part_is_gone(&end))?.body);
    }
    Entry::of(parts, end)
}

/// Where the shard's journal ends.
pub(crate) async fn last_mark(link: &Link, shard: ShardId) -> Result<Mark, Error> {
    let journal = journal_subject(shard);
    Ok(match persist(PATIENCE, || link.get(OUTPUTS, Lookup::Last(&journal))).await? {
        Some(end) if end.headers.as_ref().is_some_and(|it| it.get(HEADING).is_some()) => {
            Entry::of(Vec::new(), end)?.mark
        }
        Some(end) => join_parts(link, end).await?.mark,
        None => Mark::default(),
    })
}
