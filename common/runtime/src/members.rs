//! Who works on what. This only spreads the load: the fence keeps any disagreement harmless.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;
use vppflow_domain::kind::Role;

use crate::journal::ShardId;

pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// A worker that has been silent for this long is taken to be gone.
const SILENCE: Duration = Duration::from_secs(3);
/// The owner, and a runner-up that can take over at once.
const FOLLOWERS: usize = 2;
/// Heartbeats from more workers than this are ignored.
const PEERS_MOST: usize = 1_000;

/// What a worker says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Heartbeat {
    pub(crate) id: String,
    pub(crate) version: String,
    /// The stored format that it writes. Release 0.1.0 names none.
    pub(crate) format: u64,
    pub(crate) roles: BTreeSet<Role>,
    pub(crate) cover: bool,
    /// The shards whose journal it has caught up with.
    pub(crate) ready: BTreeSet<ShardId>,
    /// The shards that it is deciding, each with the number of the record that it starts from.
    pub(crate) claims: BTreeMap<ShardId, u64>,
    /// How many other workers it hears.
    pub(crate) peers: usize,
    /// Why its commits do not advance, if they do not.
    pub(crate) refusal: Option<String>,
    /// Whether it has been given the archive, and has found it.
    pub(crate) archives: bool,
    pub(crate) archive_fault: Option<String>,
    pub(crate) leaving: bool,
}

/// What a worker does for one shard.
#[derive(Clone, Debug, Default)]
pub(crate) struct Duty {
    pub(crate) follows: bool,
    /// The roles whose inputs it decides without waiting.
    pub(crate) owns: BTreeSet<Role>,
}

/// For each shard, the workers that would take `role`, in the order that they would.
///
/// That is the order of a hash of shard and worker, which moves few shards when a worker comes or
/// goes. With so few shards a hash alone is uneven, so a worker that has its share yields the lead.
pub(crate) fn rankings<'a>(
    workers: &[&'a Heartbeat],
    role: Role,
    shards: u16,
) -> Vec<Vec<&'a Heartbeat>> {
    let is_staffed = workers.iter().any(|worker| worker.roles.contains(&role));
    let would = |it: &&Heartbeat| if is_staffed { it.roles.contains(&role) } else { it.cover };
    let candidates: Vec<&Heartbeat> = workers.iter().copied().filter(would).collect();
    let share = usize::from(shards).div_ceil(candidates.len().max(1));
    let mut leads = BTreeMap::<&str, usize>::new();
    let rank = |shard| {
        let mut ranked = candidates.clone();
        let hash = |id: &str| Digest::of_bytes(format!("{shard}/{id}").as_bytes());
        ranked.sort_by_cached_key(|worker| Reverse(hash(&worker.id)));
        let has_room = |worker: &&Heartbeat| leads.get(&*worker.id).is_none_or(|led| *led < share);
        if let Some(lead) = ranked.iter().position(has_room) {
            ranked[..=lead].rotate_right(1);
            *leads.entry(&ranked[0].id).or_default() += 1;
        }
        ranked
    };
    (0..shards).map(rank).collect()
}

/// The workers as one of them sees them.
#[derive(Debug)]
pub(crate) struct Members {
    pub(crate) me: Heartbeat,
    peers: BTreeMap<String, (Heartbeat, Duration)>,
    duties: Vec<Duty>,
    unstaffed: BTreeSet<Role>,
    /// Until it has had time to hear from everyone, a worker takes no role to be unstaffed.
    is_settled: bool,
    is_stale: bool,
}

impl Members {
    pub(crate) fn new(me: Heartbeat, shards: u16) -> Self {
        let (peers, duties) = (BTreeMap::new(), vec![Duty::default(); shards.into()]);
        Self { me, peers, duties, unstaffed: BTreeSet::new(), is_settled: false, is_stale: true }
    }

    /// Notes a heartbeat, and says whether it is from a worker that may not know of this one.
    pub(crate) fn hear(&mut self, peer: Heartbeat, now: Duration) -> bool {
        if peer.id == self.me.id {
            return false;
        }
        let known = self.peers.remove(&peer.id).map(|(known, _)| known);
        self.is_stale |= peer.leaving
            || known.as_ref().is_none_or(|known| {
                (&known.roles, known.cover, &known.ready) != (&peer.roles, peer.cover, &peer.ready)
            });
        if peer.leaving || self.peers.len() >= PEERS_MOST {
            return false;
        }
        if known.is_none() {
            tracing::info!(worker = peer.id, roles = ?peer.roles, "a worker has joined");
        }
        let is_new = known.is_none() || peer.peers == 0;
        self.peers.insert(peer.id.clone(), (peer, now));
        is_new
    }

    /// Brings the duties up to date, and says whether this worker's readiness has changed.
    pub(crate) fn update(&mut self, ready: BTreeSet<ShardId>, now: Duration) -> bool {
        let before = (self.peers.len(), self.is_settled);
        self.peers.retain(|worker, (_, heard)| {
            let is_alive = now < *heard + SILENCE;
            if !is_alive {
                tracing::warn!(worker, "a worker has fallen silent; its shards are taken over");
            }
            is_alive
        });
        (self.me.peers, self.is_settled) = (self.peers.len(), now >= SILENCE);
        let has_changed = ready != self.me.ready;
        self.me.ready = ready;
        if has_changed || self.is_stale || before != (self.peers.len(), self.is_settled) {
            self.assign();
        }
        has_changed
    }

    pub(crate) fn duty(&self, shard: ShardId) -> &Duty {
        &self.duties[usize::from(shard)]
    }

    pub(crate) const fn unstaffed(&self) -> &BTreeSet<Role> {
        &self.unstaffed
    }

    /// The worker that is deciding what follows that record of the shard.
    pub(crate) fn claimant(&self, shard: ShardId, number: u64) -> Option<&str> {
        self.peers().find(|peer| peer.claims.get(&shard) == Some(&number)).map(|peer| &*peer.id)
    }

    /// Another worker that has caught up with the shard.
    pub(crate) fn follower(&self, shard: ShardId) -> Option<&str> {
        self.peers().find(|peer| peer.ready.contains(&shard)).map(|peer| &*peer.id)
    }

    /// Whether it is the one to archive the streams or, with a shard, to take its snapshots. Two that
    /// both think so do no harm.
    pub(crate) fn is_archivist(&self, shard: Option<ShardId>) -> bool {
        let can =
            |it: &Heartbeat| it.archives && shard.is_none_or(|shard| it.ready.contains(&shard));
        can(&self.me) && !self.peers().any(|peer| can(peer) && peer.id < self.me.id)
    }

    fn peers(&self) -> impl Iterator<Item = &Heartbeat> {
        self.peers.values().map(|(peer, _)| peer)
    }

    fn assign(&mut self) {
        let workers: Vec<&Heartbeat> = self.peers().chain([&self.me]).collect();
        let mut duties = vec![Duty::default(); self.duties.len()];
        let mut unstaffed = BTreeSet::new();
        for role in Role::ALL {
            if !workers.iter().any(|worker| worker.roles.contains(&role)) {
                if !self.is_settled {
                    continue;
                }
                unstaffed.insert(role);
            }
            let rankings = rankings(&workers, role, duties.len() as u16);
            for ((ranked, duty), shard) in rankings.iter().zip(&mut duties).zip(0..) {
                let Some(me) = ranked.iter().position(|it| it.id == self.me.id) else { continue };
                let ahead = ranked[..me].iter().filter(|it| it.ready.contains(&shard)).count();
                duty.follows |= ahead < FOLLOWERS;
                duty.owns.extend((ahead == 0).then_some(role));
            }
        }
        for role in unstaffed.difference(&self.unstaffed) {
            tracing::warn!(%role, covered = workers.iter().any(|it| it.cover), "no worker has a role");
        }
        (self.duties, self.unstaffed, self.is_stale) = (duties, unstaffed, false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worker(id: usize) -> Heartbeat {
        let (roles, ready) = (Role::ALL.into(), (0..16).collect());
        Heartbeat { id: format!("worker-{id}"), roles, ready, ..Heartbeat::default() }
    }

    #[test]
    fn every_shard_has_one_owner_and_one_runner_up_and_nobody_has_more_than_a_share() {
        for (count, share) in [(2, 8), (3, 6), (4, 4), (7, 3)] {
            let (mut owners, mut followers) = ([0; 16], [0; 16]);
            for me in 0..count {
                let mut members = Members::new(worker(me), 16);
                (0..count).for_each(|peer| _ = members.hear(worker(peer), Duration::ZERO));
                members.update((0..16).collect(), Duration::ZERO);
                let owns = |duty: &Duty| duty.owns.contains(&Role::Award);
                assert!(members.duties.iter().filter(|duty| owns(duty)).count() <= share);
                for (shard, duty) in members.duties.iter().enumerate() {
                    owners[shard] += usize::from(owns(duty));
                    followers[shard] += usize::from(duty.follows);
                }
            }
            assert_eq!((owners, followers), ([1; 16], [2; 16]), "{count} workers");
        }
    }

    #[test]
    fn a_silent_worker_s_shards_are_taken_over_after_three_seconds() {
        let mut members = Members::new(worker(0), 16);
        members.hear(worker(1), Duration::ZERO);
        let mut owned_at = |millis| {
            members.update((0..16).collect(), Duration::from_millis(millis));
            members.duties.iter().filter(|duty| !duty.owns.is_empty()).count()
        };
        assert_eq!([owned_at(2_999), owned_at(3_000)], [8, 16]);
    }
}
