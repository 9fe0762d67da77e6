//! The engine's actions, carried out on NATS.

pub(crate) mod alarms;
pub(crate) mod batch;
pub(crate) mod buckets;
pub(crate) mod checks;
pub(crate) mod feeds;
pub(crate) mod leftovers;
pub(crate) mod presence;
pub(crate) mod queries;
pub(crate) mod records;
mod relay;
pub(crate) mod streams;
pub(crate) mod survey;

use vppflow_client::wire::names::pool_and_kind;

use crate::journal::{ShardId, shard_of};

const JOURNALS: &str = "vpp.journal.*";

/// The server acknowledges an input with a literal `*` or `>` in its subject, but puts it in no
/// shard. So every shard reads these strays, and keeps those of its own pools.
const STRAYS: &str = "vpp.in.>";

/// The shard that decides the input which is stored on that subject.
pub(crate) fn shard_of_input(subject: &str, shards: u16) -> ShardId {
    let named =
        subject.strip_prefix("vpp.shard.").and_then(|it| it.split('.').next()?.parse().ok());
    named.unwrap_or_else(|| shard_of(pool_and_kind(subject).0, shards))
}

/// Where a shard's records are stored.
pub(crate) fn journal_subject(shard: ShardId) -> String {
    format!("vpp.journal.{shard}")
}

/// Where a shard's inputs are stored.
fn inputs_subject(shard: ShardId) -> String {
    format!("vpp.shard.{shard}.>")
}

/// Where one pool's inputs are stored, its strays included.
pub(crate) fn inputs_subjects_of(pool: &str, shard: ShardId) -> Vec<String> {
    vec![format!("vpp.shard.{shard}.{pool}.*"), format!("vpp.in.{pool}.*")]
}
