//! Rejecting an input that kills or hangs every worker that tries it.

use std::sync::Arc;

use tokio::time::{Instant, sleep};
use vppflow_client::wire::names::INPUTS;
use vppflow_client::wire::{Link, Lookup, PATIENCE, RETRY_PAUSE, persist};
use vppflow_client::{Connection, StoredInput};
use vppflow_domain::output::CloudEvent;
use vppflow_state::{Machine, answerable};

use crate::Error;
use crate::db::{Layer, StateDb, StateView};
use crate::engine::{Event, Feed, Read, raw_input};
use crate::journal::{Decided, Outcome, Position, Run};
use crate::nats::batch::Writer;
use crate::nats::feeds::{Origin, Source};
use crate::nats::streams::{self, Streams};
use crate::nats::survey::survey;
use crate::nats::{checks, shard_of_input};

/// Journals a rejection for the input with that sequence, and gives the events. The input must be
/// a next one of its shard, as [`status`](crate::status()) shows. Workers may be running or not.
pub async fn skip(
    connection: &Connection,
    archive: Option<&str>,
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
    let (survey, input) = (survey(&link, shard, streams.shards).await?, StoredInput::from(stored));
    match survey.next.first().map(|next| next.seq) {
        _ if survey.mark.decided_through(&input.pool) >= seq => {
            return Err(cannot("it has been decided".into()));
        }
        _ if survey.mark.owed > 0 => {
            return Err(cannot("a worker must first publish the events before it".into()));
        }
        _ if survey.next.iter().any(|next| next.seq == seq) => {}
        next => return Err(cannot(format!("input {} comes before it", next.unwrap_or_default()))),
    }

    let (pool, dir) =
        (answerable(&input.pool), tempfile::tempdir().map_err(|it| cannot(it.to_string()))?);
    let store = Arc::new(StateDb::open(dir.path())?);
    let origin = Origin {
        link: link.clone(),
        shards: streams.shards,
        store: Arc::clone(&store),
        archive: archive.map(Into::into),
    };
    let position =
        fold_pool(Source::new(origin, Feed::Journal, shard), &store, &pool, survey.mark.number)
            .await?;
    if position.mark != survey.mark {
        return Err(cannot("its shard has just moved on".into()));
    }
    let view = StateView::take(&store, shard, Default::default())?;
    let skipped = view
        .read(&pool, &Layer::default(), |it| machine.skip(it, raw_input(&pool, &input), reason))?;
    let decision = skipped.map_err(Error::Internal)?.decision;
    let events = decision.outputs().map(|output| output.to_cloud_event(&pool)).collect();
    let mut run = Run::after(shard, &position, limits);
    run.mark().pass(&input.pool, seq);
    run.add(Decided { input_seq: seq, decision });
    let commits = [Arc::new(run.seal().0)];

    let (writer, started) = (Writer::new(link, limits, None), Instant::now());
    loop {
        match writer.commit(&commits).await? {
            Outcome::Stored => return Ok(events),
            Outcome::Fenced => return Err(cannot("it has just got a result".into())),
            Outcome::Unknown(_) if started.elapsed() < PATIENCE => sleep(RETRY_PAUSE).await,
            Outcome::Unknown(cause) | Outcome::Refused(cause) => return Err(cannot(cause)),
        }
    }
}

/// Brings one pool's records to at least that many records of its shard.
async fn fold_pool(
    mut source: Source,
    store: &Arc<StateDb>,
    pool: &str,
    records: u64,
) -> Result<Position, Error> {
    let (shard, mut position) = (source.shard, Position::default());
    while position.mark.number < records {
        let read =
            Read { feed: Feed::Journal, shard, after: position.seq, records: position.mark.number };
        match source.read(read).await? {
            Event::Snapshot { snapshot, .. } => {
                position = snapshot.position.clone();
                store.restore(shard, snapshot)?;
            }
            Event::Entries { entries, .. } => {
                let view = StateView::take(store, shard, Default::default())?;
                let mut layer = Layer::default();
                for entry in &entries {
                    position.follow(entry, |it| {
                        if it.pool == pool { view.fold(it, &mut layer) } else { Ok(()) }
                    })?;
                }
                store.write(&[(shard, position.clone(), layer.into())])?;
            }
            _ => {}
        }
        if let Some(fault) = source.fault() {
            return Err(vppflow_client::Error::Unavailable(fault).into());
        }
    }
    source.close().await;
    Ok(position)
}
