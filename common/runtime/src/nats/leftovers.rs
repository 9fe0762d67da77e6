//! Events that the stream has, though their commit failed.
//!
//! A single server that runs out of storage within a batch keeps what it has written, and so may a
//! backup. Whoever decides those inputs again gets the same events, and must not publish them twice.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde::Deserialize;
use vppflow_client::Error;
use vppflow_client::wire::names::{INPUT_SEQ, OUTPUTS};
use vppflow_client::wire::{Link, Lookup, Stored, header_number};

use super::journal_subject;
use crate::journal::{Commit, Outgoing};

/// No other worker tries a pool's inputs this soon after its owner has committed one.
const CLEAN_FOR: Duration = Duration::from_secs(1);

/// Remembers the pools that this worker has just committed for, which can have none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leftovers(Arc<Mutex<BTreeMap<String, Instant>>>);

impl Leftovers {
    /// Those of the commit's events that are not stored yet.
    pub(super) async fn unstored<'c>(
        &self,
        link: &Link,
        commit: &'c Commit,
    ) -> Result<Vec<&'c Outgoing>, Error> {
        let mut doubtful = BTreeMap::<&str, Vec<&Outgoing>>::new();
        commit
            .events
            .iter()
            .for_each(|event| doubtful.entry(event.pool()).or_default().push(event));
        {
            // They are clean again only once this commit is stored.
            let mut clean = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            doubtful.retain(|pool, _| {
                clean.remove(*pool).is_none_or(|since| since.elapsed() > CLEAN_FOR)
            });
        }
        let stored =
            try_join_all(doubtful.values().map(|events| last_stored(link, commit, events))).await?;
        let stored: BTreeMap<&str, u64> = doubtful.into_keys().zip(stored).collect();
        Ok(commit.events.iter().filter(|it| Some(&it.seq) > stored.get(it.pool())).collect())
    }

    pub(super) fn note_stored(&self, commits: &[Arc<Commit>], sent: Instant) {
        let mut clean = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        clean.retain(|_, since| since.elapsed() <= CLEAN_FOR);
        let results = commits.iter().flat_map(|it| &it.events).filter(|it| it.concludes.is_some());
        clean.extend(results.map(|result| (result.pool().to_owned(), sent)));
    }
}

/// The `seq` of the last of one pool's events that is stored, or 0. Finding none takes one request.
async fn last_stored(link: &Link, commit: &Commit, events: &[&Outgoing]) -> Result<u64, Error> {
    let subjects = format!("vpp.out.{}.>", events[0].pool());
    let is_earlier = |stored: &Stored| event_seq(stored).is_none_or(|seq| seq < events[0].seq);
    let last = link.get(OUTPUTS, Lookup::Last(&subjects)).await?;
    let Some(last) = last.filter(|last| !is_earlier(last)) else { return Ok(0) };

    // More often another worker has committed them, and then the fence refuses this batch.
    let record = link.get(OUTPUTS, Lookup::Last(&journal_subject(commit.shard))).await?;
    if record.map_or(0, |record| record.seq) != commit.fence {
        return Ok(0);
    }
    let (mut after, mut seq) = (link.bisect(OUTPUTS, &subjects, last.seq, is_earlier).await?, 0);
    for event in events {
        match link.get(OUTPUTS, Lookup::First(&subjects, after + 1)).await? {
            Some(stored) if is_same(&stored, event) => (after, seq) = (stored.seq, event.seq),
            _ => break,
        }
    }
    Ok(seq)
}

pub(crate) fn event_seq(stored: &Stored) -> Option<u64> {
    #[derive(Deserialize)]
    struct Numbered {
        seq: u64,
    }
    serde_json::from_slice(&stored.body).ok().map(|Numbered { seq }| seq)
}

fn is_same(stored: &Stored, event: &Outgoing) -> bool {
    let input_seq = header_number(stored.headers.as_ref(), INPUT_SEQ);
    stored.body == event.body && input_seq == event.concludes.map(|(input_seq, _)| input_seq)
}
