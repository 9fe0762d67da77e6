//! Which inputs this worker decides: its own at once, and others' when nobody else does.

use std::cmp::Reverse;
use std::time::Duration;

use vppflow_domain::kind::Role;

use super::job::Bounds;
use super::queue::LINE_INPUTS;
use super::{Action, Engine, Job, Shard, Work};
use crate::Error;
use crate::journal::{Run, ShardId};
use crate::metrics::Cover;

/// A follower takes an input that nobody has claimed for this long,
const UNCLAIMED: Duration = Duration::from_secs(3);
/// or that is not finished after this long.
const UNFINISHED: Duration = Duration::from_secs(60);
/// Overtaken runs may never end. This many can go on without counting against the threads.
const ABANDONED_MOST: usize = 16;

impl Engine {
    /// Starts a run on as many shards as there are threads, first on those that have waited longest.
    pub(super) fn decide(&mut self) -> Result<(), Error> {
        let mut due = Vec::new();
        for shard in self.shards.iter_mut().filter(|shard| shard.is_ready && shard.is_current()) {
            if let Some((seq, role)) = shard.next() {
                let waited = self.now - *shard.waiting_since.get_or_insert(self.now);
                due.push((Reverse(waited), seq, shard.id, role));
            }
        }
        due.sort_unstable();
        let deciding = self.shards.iter().filter(|it| matches!(it.work, Work::Deciding)).count();
        let busy = deciding + self.abandoned.saturating_sub(ABANDONED_MOST);
        let mut free = self.settings.threads.saturating_sub(busy);
        for (Reverse(waited), seq, shard, role) in due {
            if free > 0 && self.takes(shard, role, seq, waited) {
                self.start_run(shard, role)?;
                free -= 1;
            }
        }
        Ok(())
    }

    /// Whether to decide the shard's next input now. If that is to cover for another, it says so.
    fn takes(&mut self, id: ShardId, role: Role, seq: u64, waited: Duration) -> bool {
        let Shard { position, stride, .. } = &mut self.shards[usize::from(id)];
        let (me, is_owner) = (&self.members.me, self.members.duty(id).owns.contains(&role));
        let has_role = me.roles.contains(&role);
        let cover = match self.members.claimant(id, position.mark.number) {
            _ if !has_role && !me.cover => return false,
            Some(worker) if waited >= UNFINISHED => {
                tracing::warn!(shard = id, seq, %role, worker, "covering for a worker that is stuck");
                *stride = 0;
                Cover::Stuck
            }
            None if is_owner && has_role => return true,
            None if is_owner => Cover::Unstaffed,
            None if waited >= UNCLAIMED => {
                tracing::warn!(shard = id, seq, %role, "covering an input that nobody has taken");
                Cover::Unclaimed
            }
            _ => return false,
        };
        self.metrics.count_cover(role, cover);
        if !is_owner {
            // The claim goes out at once, so that the other followers hold back.
            self.heartbeat_due = self.now;
        }
        true
    }

    fn start_run(&mut self, id: ShardId, role: Role) -> Result<(), Error> {
        let mut roles = self.members.duty(id).owns.clone();
        roles.insert(role);
        let shard = &mut self.shards[usize::from(id)];
        let mark = &shard.position.mark;
        let is_large =
            shard.queue.next(mark).and_then(|it| mark.busy(&it.pool)).is_some_and(|it| it.is_large);
        if is_large && roles.len() < Role::ALL.len() {
            // Or the quick inputs of another role would overtake it again and again.
            self.heartbeat_due = self.now;
        }
        let job = Job::Decide {
            shard: id,
            view: shard.view(&self.store)?,
            run: Run::after(id, &shard.position, self.settings.limits),
            queue: shard.queue.clone(),
            bounds: Bounds { roles, inputs: 1 << shard.stride, time: self.settings.run_budget },
        };
        shard.stride = (shard.stride + 1).min(LINE_INPUTS.ilog2());
        shard.work = Work::Deciding;
        self.actions.push(Action::Run(job.into()));
        Ok(())
    }
}
