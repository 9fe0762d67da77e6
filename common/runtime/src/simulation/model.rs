//! What JetStream promises, and no more.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use vppflow_client::StoredInput;
use vppflow_client::wire::objects::dataref;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::time::Timestamp;

use super::toy::{Events, replay};
use crate::engine::{Event, Feed};
use crate::journal::{Commit, Entry, Limits, Outcome, ShardId, shard_of};

pub(super) const SHARDS: u16 = 3;
/// So small that many a decision needs the object store, or several batches.
pub(super) const LIMITS: Limits = Limits { message_bytes: 4_000, batch_messages: 16 };

pub(super) struct Model {
    is_fenced: bool,
    inputs: Vec<StoredInput>,
    expected: Events,
    /// How many of the inputs have been published.
    pub(super) published: usize,
    journals: [Vec<Entry>; SHARDS as usize],
    last_seq: u64,
    objects: BTreeMap<String, Bytes>,
    events: Events,
}

pub(super) fn time(second: u64) -> Timestamp {
    Timestamp::new(jiff::Timestamp::from_second(1_800_000_000 + second as i64).unwrap())
}

impl Model {
    pub(super) fn new(inputs: Vec<StoredInput>, is_fenced: bool) -> Self {
        let (expected, journals) = (replay(&inputs), Default::default());
        let (objects, events) = Default::default();
        Self { is_fenced, inputs, expected, published: 0, journals, last_seq: 0, objects, events }
    }

    pub(super) fn journal(&self, shard: ShardId) -> &[Entry] {
        &self.journals[usize::from(shard)]
    }

    pub(super) fn journals(&self) -> Vec<&Bytes> {
        self.journals.iter().flatten().map(|entry| &entry.body).collect()
    }

    pub(super) fn has_every_event(&self) -> bool {
        let count = |events: &Events| events.values().map(Vec::len).sum::<usize>();
        count(&self.events) == count(&self.expected)
    }

    /// Up to `most` messages, and whether there were any. With `most` 0 the read fails.
    pub(super) fn read(
        &self,
        feed: Feed,
        shard: ShardId,
        after: u64,
        most: usize,
    ) -> (Event, bool) {
        fn split<T: Clone>(all: Vec<&T>, most: usize) -> (Vec<T>, Option<u64>) {
            let pending = (most > 0).then(|| all.len().saturating_sub(most) as u64);
            (all.into_iter().take(most).cloned().collect(), pending)
        }
        match feed {
            Feed::Journal => {
                let later = self.journal(shard).iter().filter(|entry| entry.seq > after);
                let (entries, pending) = split(later.collect(), most);
                let has_any = !entries.is_empty();
                (Event::Entries { shard, entries, pending }, has_any)
            }
            Feed::Inputs | Feed::Gaps => {
                let later = self.inputs[..self.published].iter().filter(|input| input.seq > after);
                let own = later.filter(|input| shard_of(&input.pool, SHARDS) == shard);
                let (inputs, pending) = split(own.collect(), most);
                let has_any = !inputs.is_empty();
                (Event::Inputs { feed, shard, inputs, pending }, has_any)
            }
        }
    }

    /// Stores a batch. Each event is checked at once, since a subscriber would see it at once.
    pub(super) fn write(&mut self, commits: &[Arc<Commit>]) -> Result<Outcome, String> {
        let messages: usize = commits.iter().map(|commit| commit.messages(&LIMITS)).sum();
        assert!(messages <= LIMITS.batch_messages, "a batch has {messages} messages");
        let last = |commit: &Commit| self.journal(commit.shard).last().map_or(0, |entry| entry.seq);
        if self.is_fenced && commits.iter().any(|commit| commit.fence != last(commit)) {
            return Ok(Outcome::Fenced);
        }
        for commit in commits {
            let objects = commit.objects();
            self.objects
                .extend(objects.map(|it| (dataref(&it.bucket, it.digest), it.data.clone())));
            for event in &commit.events {
                assert!(event.body.len() <= LIMITS.message_bytes);
                self.publish(&event.subject, serde_json::from_slice(&event.body).unwrap())?;
            }
            self.last_seq += commit.messages(&LIMITS) as u64;
            let (seq, body) = (self.last_seq, commit.record.clone());
            self.journals[usize::from(commit.shard)].push(Entry {
                seq,
                time: time(seq),
                mark: commit.mark.clone(),
                is_compressed: true,
                body,
            });
        }
        Ok(Outcome::Stored)
    }

    fn publish(&mut self, subject: &str, mut event: CloudEvent) -> Result<(), String> {
        if let Some(dataref) = event.dataref.take() {
            event.data = Some(serde_json::from_slice(&self.objects[&dataref]).unwrap());
        }
        let pool = subject.split('.').next().unwrap();
        let events = self.events.entry(pool.to_owned()).or_default();
        events.push((format!("vpp.out.{subject}"), event.to_json()));
        if events.last() == self.expected[pool].get(events.len() - 1) {
            return Ok(());
        }
        Err(format!("event {} of {pool}, {}, differs from the replay", events.len(), event.id))
    }
}
