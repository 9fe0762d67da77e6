//! Rejecting an input that kills or hangs every worker that tries it.

use std::sync::Arc;

use tokio::time::{Instant, sleep};
use vppflow_client::wire::names::INPUTS;
use vppflow_client::wire::{Link, Lookup, PATIENCE, RETRY_PAUSE, persist};
use vppflow_client::{Connection, StoredInput};
use vppflow_domain::output::CloudEvent;
use vppflow_state::{InMemory, Machine, answerable};

use crate::Error;
use crate::engine::{Event, Feed, raw_input};
use crate::journal::{Decided, Outcome, Position, Run};
use crate::nats::batch::Writer;
use crate::nats::feeds::Source;
use crate::nats::streams::{self, Streams};
use crate::nats::{checks, shard_of_input};

/// Journals a rejection for the input with that sequence, and gives the events. The input must be
/// the next of its shard, as [`status`](crate::status()) shows. Workers may be running or not.
pub async fn skip(
    connection: &Connection,
    machine: &dyn Machine,
    seq: u64,
    reason: &str,
) -> Result<Vec<CloudEvent>, Error> {
    let cannot = |cause: String| Error::CannotSkip { seq, cause };
    let link = Link::open(connection, "vppflow skip").await?;
    let (limits, streams) = (streams::limits(&link)?, Streams::open(&link).await?);
    checks::check_whole(&link, &streams).await?;
    let stored = match seq {
        0 => None,
        _ => persist(PATIENCE, || link.get(INPUTS, Lookup::At(seq))).await?,
    };
    let stored = stored.ok_or_else(|| cannot("there is no such input".into()))?;
    let shard = shard_of_input(&stored.subject, streams.shards);
    let survey = checks::survey(&link, shard, streams.shards).await?;
    match survey.next.map(|next| next.seq) {
        _ if survey.mark.cursor >= seq => return Err(cannot("it has been decided".into())),
        _ if survey.mark.owed > 0 => {
            return Err(cannot("a worker must first publish the events before it".into()));
        }
        Some(next) if next != seq => return Err(cannot(format!("input {next} comes before it"))),
        _ => {}
    }

    let input = StoredInput::from(stored);
    let pool = answerable(&input.pool);
    let journal = Source::new(&link, Feed::Journal, shard, streams.shards);
    let (position, history) = fold_pool(journal, &pool, survey.mark.number).await?;
    let decision = machine.skip(&history, raw_input(&pool, &input), reason).decision;
    let events = decision.outputs().map(|output| output.to_cloud_event(&pool)).collect();
    let mut run = Run::after(shard, &position, limits);
    run.add(Decided { input_seq: seq, decision });
    let commits = [Arc::new(run.seal().0)];

    let (writer, started) = (Writer { link, limits, bucket_bytes: None }, Instant::now());
    loop {
        match writer.commit(&commits).await? {
            Outcome::Stored => return Ok(events),
            Outcome::Fenced => return Err(cannot("it has just got a result".into())),
            Outcome::Unknown(_) if started.elapsed() < PATIENCE => sleep(RETRY_PAUSE).await,
            Outcome::Unknown(cause) | Outcome::Refused(cause) => return Err(cannot(cause)),
        }
    }
}

/// One pool's history after exactly that many records of its shard.
async fn fold_pool(
    mut source: Source,
    pool: &str,
    records: u64,
) -> Result<(Position, InMemory), Error> {
    let (mut position, mut history) = (Position::default(), InMemory::default());

    while position.mark.number < records
        && let Event::Entries { entries, .. } = source.read(position.seq).await?
    {
        for entry in entries.iter().take((records - position.mark.number) as usize) {
            position.follow(entry, |decision| {
                if decision.pool == pool {
                    let changes = decision.fold(&history)?;
                    history.commit(changes);
                }
                Ok(())
            })?;
        }
    }
    source.close().await;
    Ok((position, history))
}
