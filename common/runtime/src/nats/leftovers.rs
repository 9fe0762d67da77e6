//! Events that the stream has, though their commit failed.
//!
//! A single server that runs out of storage within a batch keeps what it has written. Whoever
//! decides those inputs again gets the same events in the same order, and must not publish them twice.

use serde::Deserialize;
use vppflow_client::Error;
use vppflow_client::wire::names::{INPUT_SEQ, OUTPUTS};
use vppflow_client::wire::{Link, Lookup, Stored, header_number};

use super::journal_subject;
use crate::journal::{Commit, Outgoing};

/// How many of the commit's first events are stored already. Finding none takes one request.
pub(super) async fn count(link: &Link, commit: &Commit) -> Result<usize, Error> {
    let Some(first) = commit.events.first() else { return Ok(0) };
    let pool = pool_subjects(first);
    let is_earlier = |stored: &Stored| event_seq(stored).is_none_or(|seq| seq < first.seq);
    let last = link.get(OUTPUTS, Lookup::Last(&pool)).await?;
    let Some(last) = last.filter(|last| !is_earlier(last)) else { return Ok(0) };

    // More often another worker has committed them, and then the fence refuses this batch.
    let record = link.get(OUTPUTS, Lookup::Last(&journal_subject(commit.shard))).await?;
    if record.map_or(0, |record| record.seq) != commit.fence {
        return Ok(0);
    }
    let mut after = link.bisect(OUTPUTS, &pool, last.seq, is_earlier).await?;
    for (count, event) in commit.events.iter().enumerate() {
        match link.get(OUTPUTS, Lookup::First(&pool_subjects(event), after + 1)).await? {
            Some(stored) if is_same(&stored, event) => after = stored.seq,
            _ => return Ok(count),
        }
    }
    Ok(commit.events.len())
}

fn pool_subjects(event: &Outgoing) -> String {
    format!("vpp.out.{}.>", event.subject.split('.').next().unwrap_or_default())
}

fn event_seq(stored: &Stored) -> Option<u64> {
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
