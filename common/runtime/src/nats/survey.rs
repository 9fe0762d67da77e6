//! Where a shard's journal ends, and what waits after it. It needs no worker.

use vppflow_client::wire::names::{INPUTS, pool_and_kind};
use vppflow_client::wire::{Link, Lookup, PATIENCE, Reader, persist};
use vppflow_client::{Error as NatsError, StoredInput};

use super::records::last_mark;
use super::{STRAYS, inputs_subject, inputs_subjects_of, shard_of_input};
use crate::Error;
use crate::journal::{Mark, ShardId};

/// So many inputs of busy pools are passed over in search of another pool's. A worker that has to
/// read further than that first commits a later cursor.
const PASSED_MOST: usize = 1_024;

#[derive(Debug)]
pub(crate) struct Survey {
    pub(crate) mark: Mark,
    pub(crate) waiting: u64,
    /// The inputs of which one is decided next, oldest first: each busy pool's first, and the first
    /// of the other pools.
    pub(crate) next: Vec<StoredInput>,
}

pub(crate) async fn survey(link: &Link, shard: ShardId, shards: u16) -> Result<Survey, Error> {
    let (mark, inputs) = (last_mark(link, shard).await?, vec![inputs_subject(shard)]);
    let (mut strays, mut after) = (Vec::new(), mark.cursor);
    while let Some(stray) = first(link, &[STRAYS.into()], after).await? {
        after = stray.seq;
        strays.extend((shard_of_input(&stray.subject, shards) == shard).then_some(stray));
    }
    let mut first_other = first(link, &inputs, mark.cursor).await?;
    let mut waiting = strays.len() as u64;
    if first_other.is_some() {
        waiting += count(link, &inputs, mark.cursor).await?.max(1);
    }
    let is_busy = |subject: &str| mark.busy(pool_and_kind(subject).0).is_some();
    for _ in 0..PASSED_MOST {
        let Some(passed) = first_other.take_if(|it| is_busy(&it.subject)) else { break };
        first_other = first(link, &inputs, passed.seq).await?;
    }
    let others = first_other.into_iter().chain(strays).filter(|it| !is_busy(&it.subject));
    let mut next = Vec::from_iter(others.min_by_key(|it| it.seq));
    for busy in &mark.busy {
        let own = inputs_subjects_of(&busy.pool, shard);
        next.extend(first(link, &own, busy.through).await?);
        if busy.through != mark.cursor {
            // In this order, an input that comes meanwhile is counted rather than missed.
            let counted = count(link, &own, mark.cursor).await?;
            waiting = (waiting + count(link, &own, busy.through).await?).saturating_sub(counted);
        }
    }
    next.sort_by_key(|it| it.seq);
    Ok(Survey { mark, waiting, next: next.into_iter().map(StoredInput::from).collect() })
}

/// The sequence of the shard's first input that waits. It counts nothing, so unlike a survey it costs
/// the server little however many wait.
pub(crate) async fn waiting_from(
    link: &Link,
    shard: ShardId,
    shards: u16,
) -> Result<Option<u64>, Error> {
    let (mark, subjects) = (last_mark(link, shard).await?, [inputs_subject(shard), STRAYS.into()]);
    let mut after = mark.busy.iter().map(|it| it.through).fold(mark.cursor, u64::min);
    while let Some(input) = first(link, &subjects, after).await? {
        let is_own = shard_of_input(&input.subject, shards) == shard;
        if is_own && input.seq > mark.decided_through(pool_and_kind(&input.subject).0) {
            return Ok(Some(input.seq));
        }
        after = input.seq;
    }
    Ok(None)
}

/// The first input on any of those subjects after that sequence.
async fn first(
    link: &Link,
    subjects: &[String],
    after: u64,
) -> Result<Option<vppflow_client::wire::Stored>, NatsError> {
    let mut firsts = Vec::new();
    for subject in subjects {
        firsts.extend(
            persist(PATIENCE, || link.get(INPUTS, Lookup::First(subject, after + 1))).await?,
        );
    }
    Ok(firsts.into_iter().min_by_key(|it| it.seq))
}

async fn count(link: &Link, subjects: &[String], after: u64) -> Result<u64, NatsError> {
    let count = || async {
        let mut reader = Reader::new(link, INPUTS, subjects.to_vec(), after);
        let count = reader.count().await;
        reader.close().await;
        count
    };
    persist(PATIENCE, count).await
}
