//! What a worker holds of one shard.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use vppflow_client::StoredInput;
use vppflow_domain::kind::Role;
use vppflow_state::Alarm;

use super::job::Advance;
use super::{Action, Feed, Inquiry, STALLED_AFTER};
use crate::Error;
use crate::db::{Layer, Snapshot, StateDb};
use crate::journal::{Commit, Entry, Outcome, Position, ShardId};

/// No more inputs are read while this many, or this many bytes of them, are waiting.
const QUEUED_INPUTS: usize = 512;
const QUEUED_BYTES: usize = 2 << 20;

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
    journal: ReadProgress,
    /// It has caught up with the journal since it began to follow it.
    pub(super) is_ready: bool,

    inputs: VecDeque<Arc<StoredInput>>,
    input_bytes: usize,
    stream: ReadProgress,
    /// Since when there has been something to decide, with no new record.
    pub(super) waiting_since: Option<Duration>,
    /// The most inputs in the next run, as a power of two. It starts again from one after any
    /// trouble, so that an input which kills or hangs workers comes to be next in line.
    pub(super) stride: u32,

    /// Why a feed cannot be read, for each that cannot.
    pub(super) unreadable: BTreeMap<Feed, String>,

    pub(super) inquiries: Vec<Inquiry>,
    /// By pool.
    alarms: BTreeMap<String, Arc<Alarm>>,
}

#[derive(Debug, Default)]
struct ReadProgress {
    is_open: bool,
    /// The last sequence that was read.
    after: u64,
    /// How many messages were left at the last read, if that is known.
    pending: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) enum Work {
    #[default]
    Idle,
    Folding,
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
    pub(super) fn resume(id: ShardId, position: Position, store: &StateDb) -> Result<Self, Error> {
        Ok(Self { id, position, alarms: store.alarms(id)?, ..Self::default() })
    }

    /// The alarms of the pools that have no input waiting. Any input would wake its pool as well.
    pub(super) fn alarms(&self) -> impl Iterator<Item = (String, Arc<Alarm>)> {
        let waiting: BTreeSet<&String> = self.inputs.iter().map(|input| &input.pool).collect();
        let idle = self.alarms.iter().filter(move |(pool, _)| !waiting.contains(pool));
        idle.map(|(pool, alarm)| (pool.clone(), Arc::clone(alarm)))
    }

    pub(super) fn snapshot(&self, store: &Arc<StateDb>) -> Result<Snapshot, Error> {
        Snapshot::take(store, self.id, [Arc::clone(&self.flushing), Arc::clone(&self.fresh)])
    }

    /// Asks for more of the journal and, once it has caught up with that, for inputs.
    pub(super) fn read(&mut self, actions: &mut Vec<Action>) {
        let has_room = self.inputs.len() < QUEUED_INPUTS && self.input_bytes < QUEUED_BYTES;
        let Position { seq, mark, .. } = self.position;
        let feeds = [
            (Feed::Journal, &mut self.journal, seq, self.entries.is_empty()),
            (Feed::Inputs, &mut self.stream, mark.cursor, self.is_ready && has_room),
        ];
        for (feed, reading, done, is_wanted) in feeds {
            if is_wanted && !reading.is_open {
                reading.is_open = true;
                actions.push(Action::Read { feed, shard: self.id, after: reading.after.max(done) });
            }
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
        self.journal.close(entries.last().map(|entry| entry.seq), pending);
        self.entries.extend(entries);
    }

    pub(super) fn take_inputs(&mut self, inputs: Vec<StoredInput>, pending: Option<u64>) {
        self.stream.close(inputs.last().map(|input| input.seq), pending);
        for input in inputs.into_iter().filter(|input| input.seq > self.position.mark.cursor) {
            self.input_bytes += input.body.len();
            self.inputs.push_back(Arc::new(input));
        }
    }

    pub(super) fn advance(&mut self, Advance { to, layer, bytes }: Advance) {
        let alarms =
            layer.heads().filter_map(|(pool, head)| Some((pool.into(), head.alarm.clone()?)));
        self.alarms.extend(alarms);
        Arc::make_mut(&mut self.fresh).absorb(layer);
        self.fresh_bytes += bytes;
        while let Some(decided) = self.inputs.pop_front_if(|input| input.seq <= to.mark.cursor) {
            self.input_bytes -= decided.body.len();
        }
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
                let kind = owing.decision.cause.split('/').next().unwrap_or_default();
                Some((owing.input_seq, Role::deciding(kind)))
            }
            None => self.inputs.front().map(|input| (input.seq, Role::deciding(&input.kind))),
        }
    }

    /// The inputs of the next run: those in line, up to the first of another role.
    pub(super) fn run_of(&mut self, roles: &BTreeSet<Role>) -> Vec<Arc<StoredInput>> {
        let line = self.inputs.iter().take(1 << self.stride);
        self.stride = (self.stride + 1).min(QUEUED_INPUTS.ilog2());
        line.take_while(|input| roles.contains(&Role::deciding(&input.kind))).cloned().collect()
    }

    /// How many inputs wait, and the first of them.
    pub(super) fn backlog(&self) -> (u64, Option<&StoredInput>) {
        let count = self.inputs.len() as u64 + self.stream.pending.unwrap_or(0);
        (count, self.inputs.front().map(Arc::as_ref))
    }
}

impl ReadProgress {
    fn close(&mut self, last: Option<u64>, pending: Option<u64>) {
        *self = Self { is_open: false, after: last.unwrap_or(self.after), pending };
    }
}
