//! The engine's actions, carried out on NATS.

pub(crate) mod batch;
pub(crate) mod checks;
pub(crate) mod feeds;
pub(crate) mod presence;
pub(crate) mod queries;
pub(crate) mod streams;

use crate::journal::ShardId;

const JOURNALS: &str = "vpp.journal.*";

/// Where a shard's records are stored.
fn journal_subject(shard: ShardId) -> String {
    format!("vpp.journal.{shard}")
}

/// Where a shard's inputs are stored.
fn inputs_subject(shard: ShardId) -> String {
    format!("vpp.shard.{shard}.>")
}
