//! What a worker holds of one shard.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use vppflow_client::StoredInput;
use vppflow_domain::kind::Role;
use vppflow_state::Alarm;

use super::job::Advance;
use super::queue::Queue;
use super::{Action, Feed, Inquiry, Read, STALLED_AFTER};
use crate::Error;
use crate::db::{Base, Layer, StateDb, StateView};
use crate::journal::{Commit, Entry, Outcome, Position, ShardId};

#[derive(Debug, Default)]
pub(super) struct Shard {
    pub(super) id: ShardId,
    pub(super) position: Position,
    pub(super) work: Work,
    /// Changes since the last flush began, and the size of the records behind them.
    pub(super) fresh: Arc<Layer>,
    pub(super) fresh_bytes: usize,
    /// Changes that are being written to the redb.
    pub(super) flushing: Arc<Layer>,

    /// Records that have been read and are not being folded yet.
    pub(super) entries: Vec<Entry>,
    /// A snapshot to go on from, in place of the records up to it.
    pub(super) snapshot: Option<Base>,
    journal: ReadProgress,
    /// The sequence and the number of the last record that was read.
    read_to: (u64, u64),
    /// It has caught up with the journal since it began to follow it.
    pub(super) is_ready: bool,

    pub(super) queue: Queue,
    stream: ReadProgress,
    /// After which sequence the gaps of the queue are being read, if they are.
    refilling: Option<u64>,
    /// Since when there has been something to decide, with no new record.
    pub(super) waiting_since: Option<Duration>,
    /// The most inputs in the next run, as a power of two. It starts again from one after any
    /// trouble, so that an input which kills or hangs workers comes to be next in line.
    pub(super) stride: u32,

    /// Why a feed cannot be read, for each that cannot.
    pub(super) unreadable: BTreeMap<Feed, String>,

    pub(super) inquiries: Vec<Inquiry>,
    /// By pool.
    pub(super) alarms: BTreeMap<String, Arc<Alarm>>,
}

#[derive(Debug, Default)]
struct ReadProgress {
    is_open: bool,
    /// How many messages were left at the last read, if that is known.
    pending: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) enum Work {
    #[default]
    Idle,
    Folding,
    /// Its state is being replaced by a snapshot, and cannot be read.
    Restoring,
    Deciding,
    /// A commit counts once it is read back from the journal, whatever its ack says.
    Committing(Box<PendingCommit>),
}

#[derive(Debug)]
pub(super) struct PendingCommit {
    pub(super) commit: Arc<Commit>,
    pub(super) advance: Advance,
    /// When to send it, or send it again. `None` while it is under way.
    pub(super) due: Option<Duration>,
    /// It is slow or in doubt, and so must not hold up a batch that others share.
    pub(super) goes_alone: bool,
    pub(super) decided_at: Duration,
    /// What became of it the last time.
    pub(super) outcome: Option<Outcome>,
}

impl PendingCommit {
    /// Why it is not in the journal, once that is more than a moment's delay.
    fn stall(&self, now: Duration) -> Option<String> {
        let cause = match &self.outcome {
            Some(Outcome::Refused(refusal)) => return Some(refusal.clone()),
            _ if now < self.decided_at + STALLED_AFTER => return None,
            Some(Outcome::Unknown(cause)) => cause,
            Some(Outcome::Fenced) => "its fence fails, and no other record shows",
            Some(Outcome::Stored) => "its record cannot be read back",
            None => "no reply",
        };
        Some(format!(
            "a commit does not get through ({cause}). See the server's log. If its disk has been \
             full, free space and then restart the server."
        ))
    }
}

impl Shard {
    pub(super) fn resume(
        id: ShardId,
        position: Position,
        store: &Arc<StateDb>,
    ) -> Result<Self, Error> {
        let mut shard = Self { id, alarms: store.alarms(id)?, ..Self::default() };
        shard.advance(Advance::to(position));
        Ok(shard)
    }

    /// The alarms of the pools that have no input waiting. Any input would wake its pool as well.
    pub(super) fn alarms(&self) -> impl Iterator<Item = (String, Arc<Alarm>)> {
        let idle = self.alarms.iter().filter(|(pool, _)| !self.queue.has_input_for(pool));
        idle.map(|(pool, alarm)| (pool.clone(), Arc::clone(alarm)))
    }

    pub(super) fn view(&self, store: &Arc<StateDb>) -> Result<StateView, Error> {
        StateView::take(store, self.id, [Arc::clone(&self.flushing), Arc::clone(&self.fresh)])
    }

    /// Asks for more of the journal and, once it has caught up with that, for inputs.
    pub(super) fn read(&mut self, actions: &mut Vec<Action>) {
        let (shard, (seq, records)) = (self.id, self.read_to);
        let mut read =
            |feed, after| actions.push(Action::Read(Read { feed, shard, after, records }));
        if !self.journal.is_open && self.entries.is_empty() && self.snapshot.is_none() {
            self.journal.is_open = true;
            read(Feed::Journal, seq);
        }
        if let Some(after) = self.queue.to_scan().filter(|_| self.is_ready && !self.stream.is_open)
        {
            self.stream.is_open = true;
            read(Feed::Inputs, after);
        }
        if let Some(after) =
            self.queue.to_refill().filter(|_| self.is_ready && self.refilling.is_none())
        {
            self.refilling = Some(after);
            read(Feed::Gaps, after);
        }
    }

    /// What it knows goes stale from here on, so it must catch up again before it decides.
    pub(super) fn stop_following(&mut self) {
        (self.is_ready, self.journal.pending) = (false, None);
        self.unreadable.clear();
    }

    /// Why it cannot advance, if it cannot.
    pub(super) fn stall(&self, now: Duration) -> Option<String> {
        self.unreadable.values().next().cloned().or_else(|| match &self.work {
            Work::Committing(commit_under_way) => commit_under_way.stall(now),
            _ => None,
        })
    }

    pub(super) fn take_entries(&mut self, entries: Vec<Entry>, pending: Option<u64>) {
        self.journal = ReadProgress { is_open: false, pending };
        self.read_to = entries.last().map_or(self.read_to, |it| (it.seq, it.mark.number));
        self.entries.extend(entries);
    }

    pub(super) fn take_snapshot(&mut self, base: Base) {
        self.journal = ReadProgress::default();
        self.read_to = (base.position.seq, base.position.mark.number);
        self.snapshot = Some(base);
    }

    pub(super) fn take_inputs(
        &mut self,
        feed: Feed,
        inputs: Vec<StoredInput>,
        pending: Option<u64>,
    ) {
        if feed == Feed::Inputs {
            self.stream = ReadProgress { is_open: false, pending };
            self.queue.scan(inputs, &self.position.mark);
        } else if let Some(after) = self.refilling.take() {
            self.queue.refill(after, inputs);
        }
    }

    pub(super) fn advance(&mut self, Advance { to, layer, bytes }: Advance) {
        let alarms =
            layer.heads().filter_map(|(pool, head)| Some((pool.into(), head.alarm.clone()?)));
        self.alarms.extend(alarms);
        Arc::make_mut(&mut self.fresh).absorb(layer);
        self.fresh_bytes += bytes;
        self.queue.follow(&to.mark);
        self.read_to = self.read_to.max((to.seq, to.mark.number));
        (self.position, self.work, self.waiting_since) = (to, Work::Idle, None);
    }

    /// Whether it is idle at the journal's end, as far as it knows.
    pub(super) fn is_current(&self) -> bool {
        matches!(self.work, Work::Idle)
            && self.entries.is_empty()
            && self.journal.pending == Some(0)
    }

    pub(super) const fn is_claimed(&self) -> bool {
        matches!(self.work, Work::Deciding | Work::Committing(_))
    }

    /// The sequence and the role of the input that it must work on next.
    pub(super) fn next(&self) -> Option<(u64, Role)> {
        match &self.position.owing {
            Some(owing) => {
                let kind = owing.decided.decision.cause.split('/').next().unwrap_or_default();
                Some((owing.decided.input_seq, Role::deciding(kind)))
            }
            None => {
                self.queue.next(&self.position.mark).map(|it| (it.seq, Role::deciding(&it.kind)))
            }
        }
    }

    /// How many inputs wait, and the first of them.
    pub(super) fn backlog(&self) -> (u64, Option<&StoredInput>) {
        let (seen, first) = self.queue.backlog();
        (seen + self.stream.pending.unwrap_or(0), first)
    }
}
