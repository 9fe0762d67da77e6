//! What one shard writes in one atomic batch: events, then the record.

use std::sync::OnceLock;

use bytes::Bytes;
use vppflow_client::wire::objects;
use vppflow_domain::digest::Digest;

use super::{Decided, Mark, Position, ShardId};

/// The fastest level of zstd takes a plan to a tenth.
const COMPRESSION: i32 = 1;
/// A larger record goes into parts of its own, so that its last message is quick to ask for.
const WHOLE_BYTES: usize = 32 << 10;
/// A batch takes no more once it has this many bytes.
const BATCH_BYTES: usize = 8 << 20;
/// A run ends once its record, or its events, have this many bytes.
pub(crate) const RUN_BYTES: usize = 512 << 10;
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
    pub(crate) mark: Mark,
    pub(crate) record: Bytes,
}

/// A decision whose events take several commits.
#[derive(Debug)]
pub(crate) struct Owing {
    pub(crate) decided: Decided,
    /// All of them. A worker that only follows never needs them.
    events: OnceLock<Vec<Outgoing>>,
}

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) bucket: String,
    pub(crate) digest: Digest,
    /// The `seq` of its event.
    pub(crate) event: u64,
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

    /// How many messages come before the record's last.
    pub(crate) fn parts(&self, record: &[u8]) -> usize {
        let is_whole = record.len() <= WHOLE_BYTES.min(self.message_bytes);
        if is_whole { 0 } else { record.len().div_ceil(self.message_bytes) }
    }
}

impl Owing {
    pub(crate) const fn of(decided: Decided) -> Self {
        Self { decided, events: OnceLock::new() }
    }

    fn events(&self, limits: Limits) -> &[Outgoing] {
        self.events.get_or_init(|| render(&self.decided, limits))
    }
}

impl Outgoing {
    pub(crate) fn pool(&self) -> &str {
        self.subject.split('.').next().unwrap_or_default()
    }
}

impl Commit {
    pub(crate) fn messages(&self, limits: &Limits) -> usize {
        self.events.len() + limits.parts(&self.record) + 1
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
    /// Their JSON, with commas between.
    decisions: Vec<u8>,
    /// The events of the decisions before the last. Those are never put off.
    earlier: Vec<Outgoing>,
    event_bytes: usize,
}

impl Run {
    /// Starts with the events that the shard owes. If there are any, it takes no decision.
    pub(crate) fn after(shard: ShardId, from: &Position, limits: Limits) -> Self {
        let mut to = from.clone();
        to.mark.number += 1;
        Self { shard, limits, to, decisions: Vec::new(), earlier: Vec::new(), event_bytes: 0 }
    }

    pub(crate) const fn mark(&mut self) -> &mut Mark {
        &mut self.to.mark
    }

    pub(crate) const fn is_empty(&self) -> bool {
        self.to.owing.is_none()
    }

    pub(crate) fn has_room(&self) -> bool {
        let is_paying = self.decisions.is_empty() && self.to.mark.owed > 0;
        !is_paying
            && self.earlier.len() + self.to.mark.owed < self.limits.batch_messages / RUNS_IN_A_BATCH
            && self.decisions.len().max(self.event_bytes) < RUN_BYTES
    }

    /// Its input must have been taken off the [`mark`](Self::mark).
    pub(crate) fn add(&mut self, decided: Decided) {
        self.decisions.extend((!self.decisions.is_empty()).then_some(b','));
        serde_json::to_writer(&mut self.decisions, &decided).expect("a decision has text keys");
        let owing = Owing::of(decided);
        let events = owing.events(self.limits);
        self.event_bytes += events.iter().map(|event| event.body.len()).sum::<usize>();
        (self.to.mark.owed, self.to.mark.decided) = (events.len(), self.to.mark.decided + 1);
        if let Some(before) = self.to.owing.replace(owing.into()) {
            self.earlier.extend_from_slice(before.events(self.limits));
        }
    }

    /// The commit, and where it takes the shard. Events that do not fit are left owed.
    pub(crate) fn seal(self) -> (Commit, Position) {
        let Self { shard, limits, mut to, decisions, earlier: mut events, .. } = self;
        let record = zstd::bulk::compress(&[b"[", &decisions[..], b"]"].concat(), COMPRESSION);
        let record = Bytes::from(record.expect("the level is a valid one"));
        let all = to.owing.as_ref().map_or(&[][..], |owing| owing.events(limits));
        let mut messages = limits.parts(&record) + 1 + events.len();
        let mut bytes = events.iter().map(|event| event.body.len()).sum::<usize>();
        let owed = &all[all.len().saturating_sub(to.mark.owed)..];
        let fitting = owed.iter().take_while(|event| {
            (messages, bytes) = (messages + 1, bytes + event.body.len());
            limits.has_room(messages, bytes)
        });
        let fitting = fitting.count();
        events.extend_from_slice(&owed[..fitting]);
        to.mark.owed = owed.len() - fitting;
        to.owing.take_if(|_| to.mark.owed == 0);
        (Commit { shard, fence: to.seq, events, mark: to.mark.clone(), record }, to)
    }
}

fn render(Decided { input_seq, decision }: &Decided, limits: Limits) -> Vec<Outgoing> {
    let pool = &decision.pool;
    let rendered = decision.published().map(|(topic, mut event)| {
        let mut object = None;
        let mut body =
            event.data.filter(|it| it.get().len() <= limits.message_bytes).map(|_| event.to_json());
        if let Some(data) =
            event.data.take_if(|_| body.as_ref().is_none_or(|it| it.len() > limits.message_bytes))
        {
            let data = Bytes::copy_from_slice(data.get().as_bytes());
            let (bucket, digest) = (objects::bucket_of(pool), Digest::of_bytes(&data));
            event.dataref = Some(objects::dataref(&bucket, digest));
            (body, object) = (None, Some(Object { bucket, digest, event: event.seq, data }));
        }
        let (subject, body) = (format!("{pool}.{topic}"), body.unwrap_or_else(|| event.to_json()));
        Outgoing { subject, seq: event.seq, body: body.into(), concludes: None, object }
    });
    let mut events: Vec<Outgoing> = rendered.collect();
    let count = events.len();
    if let Some(result) = events.last_mut() {
        result.concludes = Some((*input_seq, count));
    }
    events
}
