//! The logic of the loop. It takes [`Event`]s and the time, and gives [`Action`]s: those are its
//! whole interface to the journal, so JetStream and a model can stand behind the same code.

mod batches;
mod deciding;
mod job;
mod queue;
mod shard;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use vppflow_client::StoredInput;
use vppflow_domain::kind::Role;

pub(crate) use self::batches::Batch;
use self::job::Advance;
pub(crate) use self::job::{Job, raw_input};
use self::shard::{PendingCommit, Shard, Work};
use crate::Error;
use crate::db::{Base, StateDb, StateView};
use crate::journal::{Commit, Entry, Limits, Outcome, Position, ShardId};
use crate::members::{HEARTBEAT_INTERVAL, Heartbeat, Members};
use crate::metrics::Metrics;
use crate::nats::alarms::Alarms;

/// Shards that catch up at once. Each joins as it is ready, and memory stays bounded meanwhile.
const JOINING_MOST: usize = 4;
/// The redb is written this often, or when facts of this many bytes have been folded.
const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
const FLUSH_BYTES: usize = 8 << 20;
/// One job folds about this many bytes of records, which may be twenty times as much JSON.
const FOLD_BYTES: usize = 256 << 10;
/// A commit with more bytes than this does not hold up a batch that others share.
const SHARING_BYTES: usize = 2 << 20;
/// A commit or a read that has not worked for this long has stalled. An election takes less.
pub(crate) const STALLED_AFTER: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feed {
    Journal,
    Inputs,
    /// The inputs once more, for those that the queue had no room for.
    Gaps,
}

/// The next messages after a sequence, in order and with no gap. It may come back empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub(crate) feed: Feed,
    pub(crate) shard: ShardId,
    pub(crate) after: u64,
    /// How many of the shard's records have been read.
    pub(crate) records: u64,
}

/// What the engine asks for. Each but `Announce` is answered by exactly one event.
#[derive(Debug)]
pub(crate) enum Action {
    Read(Read),
    /// Store all of it or none, and none unless every fence holds.
    Commit(Batch),
    Run(Box<Job>),
    Announce(Heartbeat),
}

#[derive(Debug)]
pub(crate) enum Event {
    /// `pending` is how many more there are; `None` if the read failed.
    Entries {
        shard: ShardId,
        entries: Vec<Entry>,
        pending: Option<u64>,
    },
    /// The answer to a read of the journal, where a snapshot is further on.
    Snapshot {
        shard: ShardId,
        snapshot: Base,
    },
    Inputs {
        feed: Feed,
        shard: ShardId,
        inputs: Vec<StoredInput>,
        pending: Option<u64>,
    },
    Committed {
        batch: Batch,
        outcome: Outcome,
    },
    Decided {
        shard: ShardId,
        commit: Commit,
        advance: Advance,
    },
    Folded {
        shard: ShardId,
        advance: Advance,
    },
    Restored {
        shard: ShardId,
        advance: Advance,
        alarms: job::Alarms,
    },
    Flushed,
    Heard(Heartbeat),
    Asked {
        shard: ShardId,
        inquiry: Inquiry,
    },
}

/// A query's wish for the shard's state, with at least that many records folded.
#[derive(Debug)]
pub(crate) struct Inquiry {
    pub(crate) records: u64,
    pub(crate) may_refer: bool,
    pub(crate) reply: oneshot::Sender<Found>,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "each is sent once, and none is kept")]
pub(crate) enum Found {
    Here(StateView),
    /// The id of a worker that follows the shard.
    Elsewhere(String),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) shards: u16,
    pub(crate) threads: usize,
    pub(crate) limits: Limits,
    /// How long a run may take before it is committed.
    pub(crate) run_budget: Duration,
}

/// Times are counted from the engine's start.
#[derive(Debug)]
pub(crate) struct Engine {
    settings: Settings,
    store: Arc<StateDb>,
    metrics: Arc<Metrics>,
    members: Members,
    shards: Vec<Shard>,
    actions: Vec<Action>,
    now: Duration,
    heartbeat_due: Duration,
    /// `None` while the redb is being written.
    flush_due: Option<Duration>,
    /// Runs that are still being decided, though the journal has overtaken them.
    abandoned: usize,
    batches: batches::UnderWay,
}

impl Engine {
    pub(crate) fn new(
        settings: Settings,
        me: Heartbeat,
        store: Arc<StateDb>,
        metrics: Arc<Metrics>,
    ) -> Result<Self, Error> {
        let positions = (0..).zip(store.positions(settings.shards)?);
        Ok(Self {
            shards: positions
                .map(|(id, at)| Shard::resume(id, at, &store))
                .collect::<Result<_, _>>()?,
            members: Members::new(me, settings.shards),
            settings,
            store,
            metrics,
            actions: Vec::new(),
            now: Duration::ZERO,
            heartbeat_due: Duration::ZERO,
            flush_due: Some(Duration::ZERO),
            abandoned: 0,
            batches: batches::UnderWay::default(),
        })
    }

    pub(crate) fn handle(&mut self, event: Event, now: Duration) {
        self.now = now;
        match event {
            Event::Entries { shard, entries, pending } => {
                self.shard(shard).take_entries(entries, pending);
            }
            Event::Snapshot { shard, snapshot } => self.shard(shard).take_snapshot(snapshot),
            Event::Inputs { feed, shard, inputs, pending } => {
                self.shard(shard).take_inputs(feed, inputs, pending)
            }
            Event::Committed { batch, outcome } => self.note_outcome(&batch, outcome),
            Event::Decided { shard, commit, advance } => {
                let shard = self.shard(shard);
                if matches!(shard.work, Work::Deciding) && shard.position.seq == commit.fence {
                    let goes_alone =
                        commit.objects().next().is_some() || commit.bytes() > SHARING_BYTES;
                    let (commit, due) = (commit.into(), Some(now));
                    let commit_under_way = PendingCommit {
                        commit,
                        advance,
                        due,
                        goes_alone,
                        decided_at: now,
                        outcome: None,
                    };
                    shard.work = Work::Committing(commit_under_way.into());
                } else {
                    self.abandoned -= 1;
                }
            }
            Event::Folded { shard, advance } => {
                let folded = advance.to.mark.decided - self.shard(shard).position.mark.decided;
                self.metrics.folded.inc_by(folded);
                self.shard(shard).advance(advance);
            }
            Event::Restored { shard, advance, alarms } => {
                self.metrics.restored.inc();
                self.shard(shard).alarms = alarms;
                self.shard(shard).advance(advance);
            }
            Event::Flushed => {
                self.shards.iter_mut().for_each(|shard| shard.flushing = Arc::default());
                self.flush_due = Some(now + FLUSH_INTERVAL);
            }
            Event::Heard(peer) => {
                if self.members.hear(peer, now) {
                    self.heartbeat_due = now;
                }
            }
            Event::Asked { shard, inquiry } => self.shard(shard).inquiries.push(inquiry),
        }
    }

    /// Notes why a feed cannot be read, or that it can.
    pub(crate) fn note_fault(&mut self, feed: Feed, shard: ShardId, fault: Option<String>) {
        let unreadable = &mut self.shard(shard).unreadable;
        match fault {
            Some(fault) => unreadable.insert(feed, fault),
            None => unreadable.remove(&feed),
        };
    }

    /// Does all that can be done now.
    pub(crate) fn advance(&mut self, now: Duration) -> Result<Vec<Action>, Error> {
        self.now = now;
        self.settle();
        let ready = self.shards.iter().filter(|shard| shard.is_ready).map(|shard| shard.id);
        if self.members.update(ready.collect(), now) {
            self.heartbeat_due = now;
        }
        self.answer()?;
        self.flush();
        // A disk that cannot keep up slows the worker down, instead of filling its memory.
        if !self.members.me.leaving
            && (self.flush_due.is_some() || self.fresh_bytes() < FLUSH_BYTES)
        {
            self.restore();
            self.fold()?;
            self.decide()?;
        }
        self.follow();
        self.commit();
        self.announce();
        Ok(std::mem::take(&mut self.actions))
    }

    /// When to call [`advance`](Self::advance) though nothing has happened.
    pub(crate) fn wake_at(&self) -> Duration {
        let retries = self.shards.iter().filter_map(|shard| match &shard.work {
            Work::Committing(commit_under_way) => {
                commit_under_way.due.filter(|due| *due > self.now)
            }
            _ => None,
        });
        retries.fold(self.heartbeat_due, Duration::min)
    }

    /// Starts no more work, tells the others to take over, and writes the redb as soon as it can.
    pub(crate) fn leave(&mut self) {
        (self.members.me.leaving, self.heartbeat_due) = (true, self.now);
    }

    /// Whether nothing is under way, and the redb has all that it can have.
    pub(crate) fn is_at_rest(&self) -> bool {
        let is_at_rest = |shard: &Shard| matches!(shard.work, Work::Idle) && !is_flushable(shard);
        self.flush_due.is_some() && self.shards.iter().all(is_at_rest)
    }

    /// Says whether it can write to the archive, and if it should and cannot, why.
    pub(crate) fn note_archiving(&mut self, archives: bool, fault: Option<String>) {
        (self.members.me.archives, self.members.me.archive_fault) = (archives, fault);
    }

    pub(crate) const fn members(&self) -> &Members {
        &self.members
    }

    /// The alarms of the shards whose approval role it owns, unless it could not commit a tick.
    pub(crate) fn alarms(&self) -> Alarms {
        let me = &self.members.me;
        let is_mine = |shard: &&Shard| {
            shard.is_ready && self.members.duty(shard.id).owns.contains(&Role::Approval)
        };
        let shards = self.shards.iter().filter(|_| !me.leaving && me.refusal.is_none());
        shards.filter(is_mine).flat_map(Shard::alarms).collect()
    }

    pub(crate) fn views(&self) -> impl Iterator<Item = ShardView<'_>> {
        self.shards.iter().map(|shard| {
            let (waiting, next) = if shard.is_ready { shard.backlog() } else { (0, None) };
            ShardView {
                id: shard.id,
                position: &shard.position,
                is_ready: shard.is_ready,
                waiting,
                next,
            }
        })
    }

    fn shard(&mut self, id: ShardId) -> &mut Shard {
        &mut self.shards[usize::from(id)]
    }

    /// Settles what each shard was deciding or proposing, once the journal has its next record.
    fn settle(&mut self) {
        for shard in &mut self.shards {
            if shard.is_claimed() && (!shard.entries.is_empty() || shard.snapshot.is_some()) {
                let is_next = |own: &Commit| {
                    shard
                        .entries
                        .first()
                        .is_some_and(|it| it.mark == own.mark && it.body == own.record)
                };
                match std::mem::take(&mut shard.work) {
                    Work::Committing(mut own) if is_next(&own.commit) => {
                        let (entry, to) = (shard.entries.remove(0), &mut own.advance.to);
                        (to.seq, to.time) = (entry.seq, Some(entry.time));
                        self.metrics.decided.inc_by(to.mark.decided - shard.position.mark.decided);
                        shard.advance(own.advance);
                    }
                    lost => {
                        tracing::debug!(shard = shard.id, "another worker committed first");
                        self.metrics.overtaken.inc();
                        self.abandoned += usize::from(matches!(lost, Work::Deciding));
                        shard.stride = 0;
                    }
                }
            }
            shard.is_ready |= shard.is_current();
        }
    }

    fn follow(&mut self) {
        let mut joining = 0;
        for shard in &mut self.shards {
            let is_needed = shard.is_claimed() || !shard.inquiries.is_empty();
            let mut follows = self.members.duty(shard.id).follows;
            if follows && !shard.is_ready {
                joining += 1;
                follows = joining <= JOINING_MOST;
            }
            if follows || is_needed {
                shard.read(&mut self.actions);
            } else {
                shard.stop_following();
            }
        }
    }

    /// A flush that is under way may hold what a snapshot replaces, so that ends first.
    fn restore(&mut self) {
        let is_free = |it: &&mut Shard| matches!(it.work, Work::Idle) && self.flush_due.is_some();
        for shard in self.shards.iter_mut().filter(is_free) {
            if let Some(snapshot) = shard.snapshot.take() {
                (shard.work, shard.fresh, shard.fresh_bytes) = (Work::Restoring, Arc::default(), 0);
                shard.entries.clear();
                let job =
                    Job::Restore { store: Arc::clone(&self.store), shard: shard.id, snapshot };
                self.actions.push(Action::Run(job.into()));
            }
        }
    }

    fn fold(&mut self) -> Result<(), Error> {
        let folding = self.shards.iter().filter(|it| matches!(it.work, Work::Folding)).count();
        let is_due = |it: &&mut Shard| matches!(it.work, Work::Idle) && !it.entries.is_empty();
        let mut due: Vec<&mut Shard> = self.shards.iter_mut().filter(is_due).collect();
        // A shard that is serving goes before one that is catching up.
        due.sort_by_key(|shard| (!shard.is_ready, shard.position.seq));
        for shard in due.into_iter().take(self.settings.threads.saturating_sub(folding)) {
            let (view, from) = (shard.view(&self.store)?, shard.position.clone());
            let mut bytes = 0;
            let is_taken = |it: &&Entry| {
                bytes += it.body.len();
                bytes - it.body.len() < FOLD_BYTES
            };
            let count = shard.entries.iter().take_while(is_taken).count();
            let entries = shard.entries.drain(..count).collect();
            shard.work = Work::Folding;
            let job = Job::Fold { shard: shard.id, view, from, entries };
            self.actions.push(Action::Run(job.into()));
        }
        Ok(())
    }

    fn answer(&mut self) -> Result<(), Error> {
        for shard in &mut self.shards {
            for inquiry in std::mem::take(&mut shard.inquiries) {
                let follower = self.members.follower(shard.id);
                let is_readable = !matches!(shard.work, Work::Restoring);
                let found = if is_readable && shard.position.mark.number >= inquiry.records {
                    Found::Here(shard.view(&self.store)?)
                } else if let Some(peer) = follower.filter(|_| inquiry.may_refer && !shard.is_ready)
                {
                    Found::Elsewhere(peer.to_owned())
                } else {
                    shard.inquiries.extend((!inquiry.reply.is_closed()).then_some(inquiry));
                    continue;
                };
                // Whoever asked may have given up.
                let _ = inquiry.reply.send(found);
            }
        }
        Ok(())
    }

    fn fresh_bytes(&self) -> usize {
        self.shards.iter().filter(|shard| is_flushable(shard)).map(|shard| shard.fresh_bytes).sum()
    }

    fn flush(&mut self) {
        let (Some(due), bytes @ 1..) = (self.flush_due, self.fresh_bytes()) else { return };
        if self.now < due && bytes < FLUSH_BYTES && !self.members.me.leaving {
            return;
        }
        let shards = self.shards.iter_mut().filter(|shard| is_flushable(shard)).map(|shard| {
            (shard.flushing, shard.fresh_bytes) = (std::mem::take(&mut shard.fresh), 0);
            (shard.id, shard.position.clone(), Arc::clone(&shard.flushing))
        });
        let job = Job::Flush { store: Arc::clone(&self.store), shards: shards.collect() };
        self.actions.push(Action::Run(job.into()));
        self.flush_due = None;
    }

    fn announce(&mut self) {
        if self.now >= self.heartbeat_due {
            let claimed = self.shards.iter().filter(|shard| shard.is_claimed());
            self.members.me.claims = claimed.map(|it| (it.id, it.position.mark.number)).collect();
            self.members.me.refusal = self.shards.iter().find_map(|shard| shard.stall(self.now));
            self.actions.push(Action::Announce(self.members.me.clone()));
            self.heartbeat_due = self.now + HEARTBEAT_INTERVAL;
        }
    }
}

/// A shard that owes events is not written, so that a restart reads their decision again.
const fn is_flushable(shard: &Shard) -> bool {
    shard.fresh_bytes > 0 && shard.position.mark.owed == 0
}

/// A shard as the metrics show it.
#[derive(Debug)]
pub(crate) struct ShardView<'a> {
    pub(crate) id: ShardId,
    pub(crate) position: &'a Position,
    pub(crate) is_ready: bool,
    pub(crate) waiting: u64,
    pub(crate) next: Option<&'a StoredInput>,
}
