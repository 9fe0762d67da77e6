//! Putting commits into batches, and sending them until the journal has moved on.
//!
//! A batch costs the server several disk flushes whatever it holds, so all the shards that are ready
//! share one, and those that become ready meanwhile share the next.

use std::sync::Arc;
use std::time::Duration;

use super::{Action, Engine, Work};
use crate::journal::{Commit, Outcome};

/// Batches of one commit that may be under way beside the shared one. A stream allows 50 in all.
const ALONE_MOST: usize = 4;
/// The pause before a commit is sent again: after its ack, should its record not be read back,
const AFTER_STORED: Duration = Duration::from_secs(5);
/// after a shared batch was fenced, which gives the shard at fault time to read its journal,
const AFTER_FENCED: Duration = Duration::from_millis(20);
/// when the outcome is unknown or its own fence has failed,
const AFTER_DOUBT: Duration = Duration::from_millis(250);
/// and after a refusal.
const AFTER_REFUSAL: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Batch {
    pub(crate) commits: Vec<Arc<Commit>>,
    is_shared: bool,
    sent: Duration,
}

#[derive(Debug, Default)]
pub(super) struct UnderWay {
    shared: bool,
    alone: usize,
}

impl Engine {
    pub(super) fn commit(&mut self) {
        let (now, limits) = (self.now, self.settings.limits);
        let proposals = self.shards.iter_mut().filter_map(|shard| match &mut shard.work {
            Work::Committing(commit_under_way)
                if commit_under_way.due.is_some_and(|due| due <= now) =>
            {
                Some(commit_under_way)
            }
            _ => None,
        });
        let mut proposals: Vec<_> = proposals.collect();
        proposals.sort_by_key(|commit_under_way| commit_under_way.due);

        let (mut shared, mut messages, mut bytes) = (Vec::new(), 0, 0);
        for commit_under_way in proposals {
            let commit = Arc::clone(&commit_under_way.commit);
            if commit_under_way.goes_alone && self.batches.alone < ALONE_MOST {
                self.batches.alone += 1;
                let batch = Batch { commits: vec![commit], is_shared: false, sent: now };
                self.actions.push(Action::Commit(batch));
            } else if !commit_under_way.goes_alone && !self.batches.shared {
                let with = (messages + commit.messages(&limits), bytes + commit.bytes());
                if !shared.is_empty() && !limits.has_room(with.0, with.1) {
                    continue;
                }
                (messages, bytes) = with;
                shared.push(commit);
            } else {
                continue;
            }
            commit_under_way.due = None;
        }
        if !shared.is_empty() {
            self.batches.shared = true;
            self.actions.push(Action::Commit(Batch {
                commits: shared,
                is_shared: true,
                sent: now,
            }));
        }
    }

    pub(super) fn note_outcome(&mut self, batch: &Batch, outcome: Outcome) {
        if batch.is_shared {
            self.batches.shared = false;
        } else {
            self.batches.alone -= 1;
        }
        self.metrics.count_batch(&outcome, self.now - batch.sent);
        // The server does not say which commit of a batch it objects to.
        let splits = matches!(outcome, Outcome::Fenced | Outcome::Refused(_));
        let pause = match &outcome {
            Outcome::Stored => AFTER_STORED,
            Outcome::Fenced if batch.commits.len() > 1 => AFTER_FENCED,
            Outcome::Fenced => AFTER_DOUBT,
            Outcome::Unknown(cause) => {
                tracing::warn!(cause, "a commit is in doubt; sending it again");
                AFTER_DOUBT
            }
            Outcome::Refused(cause) => {
                tracing::error!(cause, "a commit was refused; inputs wait, and nothing is lost");
                AFTER_REFUSAL
            }
        };
        for commit in &batch.commits {
            if let Work::Committing(commit_under_way) =
                &mut self.shards[usize::from(commit.shard)].work
                && Arc::ptr_eq(&commit_under_way.commit, commit)
            {
                commit_under_way.due = Some(self.now + pause);
                commit_under_way.goes_alone |= splits;
                commit_under_way.outcome = Some(outcome.clone());
            }
        }
    }
}
