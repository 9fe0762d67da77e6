//! Taking archived messages out of their stream, but for those that a newcomer needs.
//!
//! Nothing is purged by subject here. The server would then move a consumer that has several filters
//! past its unread messages on the others: a gateway, say, past a halt.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use tokio::time::sleep;
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::{
    Link, Lookup, PATIENCE, RETRY_PAUSE, Reader, Stored, StreamInfo, persist,
};
use vppflow_domain::event::AlertState;
use vppflow_domain::time::{Date, Timestamp};

use super::buckets;
use super::removal::{delete, purge};
use super::replay::{dataref, with_data};
use crate::Error;
use crate::nats::journal_subject;
use crate::nats::records::first_seq;

/// So many messages are being deleted at once.
const DELETING_MOST: usize = 16;
/// A gateway knows a replayed halt by the events of the last while.
const CONTROL_SECONDS: i64 = 24 * 3_600;

/// Removes what the stream has up to that sequence. Doing it again, or doing half of it, does no harm.
pub(super) async fn trim(
    link: &Link,
    info: &StreamInfo,
    name: &'static str,
    through: u64,
    shards: u16,
) -> Result<(), Error> {
    if name != OUTPUTS {
        return purge(link, name, None, through + 1).await;
    }
    let mut standing = Standing::default();
    for shard in 0..shards {
        // The fence of its next commit.
        let journal = journal_subject(shard);
        let last = persist(PATIENCE, || link.get(OUTPUTS, Lookup::Last(&journal))).await?;
        standing.others.extend(last.into_iter().flat_map(|end| first_seq(&end)..=end.seq));
    }
    let topics = ["alert", "alert.acknowledged", "control", "dispatch.*"]
        .map(|topic| format!("vpp.out.*.{topic}"));
    let mut messages = Through::new(link, topics.into(), through);
    while let Some(read) = messages.next().await? {
        for message in read {
            standing.take(link, message, info.ts).await?;
        }
    }
    let (kept, datarefs) = standing.finish();
    let first_kept = kept.first().map_or(through + 1, |&seq| seq.min(through + 1));
    purge(link, OUTPUTS, None, first_kept).await?;

    let mut messages = Through::new(link, vec!["vpp.>".into()], through);
    while let Some(read) = messages.next().await? {
        let others =
            Vec::from_iter(read.into_iter().map(|it| it.seq).filter(|seq| !kept.contains(seq)));
        stream::iter(others)
            .map(Ok)
            .try_for_each_concurrent(DELETING_MOST, |seq| delete(link, seq))
            .await?;
    }
    buckets::trim(link, through, &datarefs).await?;
    tracing::info!(through, kept = kept.range(..=through).count(), "made room in {OUTPUTS}");
    Ok(())
}

/// What the stream still has on some subjects, up to a sequence.
struct Through<'a> {
    link: &'a Link,
    subjects: Vec<String>,
    reader: Reader,
    after: u64,
    through: u64,
}

impl<'a> Through<'a> {
    fn new(link: &'a Link, subjects: Vec<String>, through: u64) -> Self {
        Self {
            reader: Reader::new(link, OUTPUTS, subjects.clone(), 0),
            link,
            subjects,
            after: 0,
            through,
        }
    }

    async fn next(&mut self) -> Result<Option<Vec<Stored>>, NatsError> {
        // The leader says whether there is more, since a replica may be behind.
        while self.has_more().await? {
            match self.reader.read().await {
                Err(error) if error.is_passing() => sleep(RETRY_PAUSE).await,
                read => {
                    let mut read = read?;
                    self.after = read.last().map_or(self.after, |it| it.seq);
                    read.retain(|it| it.seq <= self.through);
                    return Ok(Some(read));
                }
            }
        }
        Ok(None)
    }

    async fn has_more(&self) -> Result<bool, NatsError> {
        for subject in self.subjects.iter().filter(|_| self.after < self.through) {
            let next = persist(PATIENCE, || {
                self.link.get(OUTPUTS, Lookup::First(subject, self.after + 1))
            })
            .await?;
            if next.is_some_and(|it| it.seq <= self.through) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Its sequence and its `dataref`.
type StandingEvent = (u64, Option<String>);

/// The events that say how things stand: commands in force, firing alerts with their
/// acknowledgements, and who may halt.
#[derive(Default)]
struct Standing {
    /// By subject and by what it is about: the latest event, if that stays.
    latest: BTreeMap<(String, String), Option<StandingEvent>>,
    others: BTreeSet<u64>,
}

#[derive(Default, Deserialize)]
struct About {
    key: Option<String>,
    state: Option<AlertState>,
    market_date: Option<Date>,
}

impl Standing {
    async fn take(
        &mut self,
        link: &Link,
        message: Stored,
        now: Option<Timestamp>,
    ) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Event {
            data: About,
        }
        let (named, read) = (dataref(&message), with_data(link, message).await?);
        let Stored { seq, subject, time, body, .. } = read.message;
        let about = match read.data {
            Some(data) => serde_json::from_slice(&data),
            None => serde_json::from_slice(&body).map(|Event { data }| data),
        };
        let About { key, state, market_date } = about.unwrap_or_default();
        let is_control = subject.split('.').nth(3) == Some("control");
        if is_control && now.is_none_or(|now| now.seconds_since(time) < CONTROL_SECONDS) {
            self.others.insert(seq);
        }
        let place = (subject, key.or(market_date.map(|date| date.to_string())).unwrap_or_default());
        if state == Some(AlertState::Resolved) {
            self.latest.remove(&(format!("{}.acknowledged", place.0), place.1.clone()));
        }
        let stays = match (state, market_date) {
            // It stays one round longer than the alert, which a new forwarder may just have read.
            (Some(AlertState::Resolved), _) => self.latest.contains_key(&place),
            (Some(AlertState::Firing), _) => true,
            (_, Some(date)) => now.is_none_or(|now| now < date.ends_everywhere()),
            _ => is_control,
        };
        self.latest.insert(place, stays.then_some((seq, named)));
        Ok(())
    }

    fn finish(mut self) -> (BTreeSet<u64>, BTreeSet<String>) {
        let (kept, datarefs): (Vec<_>, Vec<_>) = self.latest.into_values().flatten().unzip();
        self.others.extend(kept);
        (self.others, datarefs.into_iter().flatten().collect())
    }
}
