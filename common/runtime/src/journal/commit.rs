//! What one shard writes in one atomic batch: events, then the record.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::value::{RawValue, to_raw_value};
use vppflow_client::wire::objects;
use vppflow_domain::digest::Digest;

use super::{Decided, FORMAT, Mark, Position, Record, ShardId};

/// A batch takes no more once it has this many bytes.
const BATCH_BYTES: usize = 8 << 20;
/// A run ends once its record, or its events, have this many bytes.
const RUN_BYTES: usize = 512 << 10;
/// A run ends once its events fill this part of a batch, so that shards can share one.
const RUNS_IN_A_BATCH: usize = 4;

/// What the journal takes at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Bytes in a message's body.
    pub(crate) message_bytes: usize,
    pub(crate) batch_messages: usize,
}

#[derive(Debug)]
pub(crate) struct Commit {
    pub(crate) shard: ShardId,
    /// The sequence of the shard's last record. With any other, nothing is written.
    pub(crate) fence: u64,
    pub(crate) events: Vec<Outgoing>,
    pub(crate) record: Bytes,
}

#[derive(Debug)]
pub(crate) struct Outgoing {
    /// `<pool>.<topic>`
    pub(crate) subject: String,
    /// Its number in its pool.
    pub(crate) seq: u64,
    pub(crate) body: Bytes,
    /// On a result: its input's sequence, and the number of events in its decision.
    pub(crate) concludes: Option<(u64, usize)>,
    /// Data that must be stored before the event is.
    pub(crate) object: Option<Object>,
}

#[derive(Debug)]
pub(crate) struct Object {
    pub(crate) bucket: String,
    pub(crate) digest: Digest,
    pub(crate) data: Bytes,
}

/// What became of a batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Stored,
    /// The journal of one of its shards has moved on.
    Fenced,
    /// It may have been stored or not. The fence makes it safe to send again.
    Unknown(String),
    /// The server will not take it until something changes: most likely a stream is full.
    Refused(String),
}

impl Limits {
    pub(crate) const fn has_room(&self, messages: usize, bytes: usize) -> bool {
        messages <= self.batch_messages && bytes <= BATCH_BYTES
    }

    const fn parts(&self, record: &[u8]) -> usize {
        record.len().div_ceil(self.message_bytes)
    }
}

impl Commit {
    pub(crate) fn messages(&self, limits: &Limits) -> usize {
        self.events.len() + limits.parts(&self.record)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.record.len() + self.events.iter().map(|event| event.body.len()).sum::<usize>()
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = &Object> {
        self.events.iter().filter_map(|event| event.object.as_ref())
    }
}

/// A commit in the making.
#[derive(Debug)]
pub(crate) struct Run {
    shard: ShardId,
    limits: Limits,
    /// Where the shard will be, but for the sequence and time that the stream gives.
    to: Position,
    decisions: Vec<Box<RawValue>>,
    record_bytes: usize,
    events: Vec<Outgoing>,
    event_bytes: usize,
    /// How many of `events` belong to decisions before the last. Those are never put off.
    earlier: usize,
}

impl Run {
    /// Starts with the events that the shard owes. If there are any, it takes no decision.
    pub(crate) fn after(shard: ShardId, from: &Position, limits: Limits) -> Self {
        let mut to = from.clone();
        to.mark.number += 1;
        let events = from.owing.as_ref().map_or(Vec::new(), |decided| {
            let mut events = render(decided, limits);
            events.split_off(events.len().saturating_sub(from.mark.owed))
        });
        let decisions = Vec::new();
        Self { shard, limits, to, decisions, record_bytes: 0, events, event_bytes: 0, earlier: 0 }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.decisions.is_empty() && self.events.is_empty()
    }

    pub(crate) fn has_room(&self) -> bool {
        self.to.mark.owed == 0
            && self.events.len() < self.limits.batch_messages / RUNS_IN_A_BATCH
            && self.record_bytes.max(self.event_bytes) < RUN_BYTES
    }

    pub(crate) fn add(&mut self, decided: Decided) {
        let json = to_raw_value(&decided).expect("a decision has text keys");
        self.record_bytes += json.get().len();
        self.decisions.push(json);
        self.earlier = self.events.len();
        for event in render(&decided, self.limits) {
            self.event_bytes += event.body.len();
            self.events.push(event);
        }
        self.to.mark.cursor = decided.input_seq;
        self.to.mark.decided += 1;
        self.to.owing = Some(Arc::new(decided));
    }

    /// The commit, and where it takes the shard. Events that do not fit are left owed.
    pub(crate) fn seal(mut self) -> (Commit, Position) {
        let encode = |mark| {
            let record = Record { format: FORMAT, mark, decisions: &self.decisions };
            Bytes::from(serde_json::to_vec(&record).expect("a record has text keys"))
        };
        // The record's size depends a little on what is owed, so one part is kept spare.
        let mut record = encode(Mark { owed: 0, ..self.to.mark });
        let (mut messages, mut bytes) = (self.limits.parts(&record) + 1, 0);
        let fitting = self.events.iter().take_while(|event| {
            (messages, bytes) = (messages + 1, bytes + event.body.len());
            self.limits.has_room(messages, bytes)
        });
        let fitting = fitting.count().max(self.earlier);
        self.to.mark.owed = self.events.len() - fitting;
        if self.to.mark.owed == 0 {
            self.to.owing = None;
        } else {
            record = encode(self.to.mark);
        }
        self.events.truncate(fitting);
        (Commit { shard: self.shard, fence: self.to.seq, events: self.events, record }, self.to)
    }
}

fn render(Decided { input_seq, decision }: &Decided, limits: Limits) -> Vec<Outgoing> {
    let pool = &decision.pool;
    let rendered = decision.outputs().map(|output| {
        let mut event = output.to_cloud_event(pool);
        let (mut body, mut object) = (event.to_json(), None);
        if let Some(data) = event.data.take_if(|_| body.len() > limits.message_bytes) {
            let data = Bytes::from(Box::<str>::from(data).into_string());
            let (bucket, digest) = (objects::bucket_of(pool), Digest::of_bytes(&data));
            event.dataref = Some(objects::dataref(&bucket, digest));
            (body, object) = (event.to_json(), Some(Object { bucket, digest, data }));
        }
        let subject = format!("{pool}.{}", output.event.topic());
        Outgoing { subject, seq: event.seq, body: body.into(), concludes: None, object }
    });
    let mut events: Vec<Outgoing> = rendered.collect();
    let count = events.len();
    if let Some(result) = events.last_mut() {
        result.concludes = Some((*input_seq, count));
    }
    events
}
