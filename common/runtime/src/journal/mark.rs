//! How far a record takes its shard.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// Counts the shard's records from 1, so that a missing one shows.
    pub(crate) number: u64,
    /// Every input up to this sequence is decided, unless its pool is busy.
    pub(crate) cursor: u64,
    /// Counts the shard's decisions, so that a missing input shows.
    pub(crate) decided: u64,
    /// Events of the last decision that are not out yet.
    pub(crate) owed: usize,
    /// The pools that take turns, in the order of their turns. The others go first.
    #[serde(default)]
    pub(crate) busy: Vec<Busy>,
    /// How many inputs have gone first since a busy pool had its turn.
    #[serde(default)]
    pub(crate) gone_first: u8,
}

/// A pool that has just had an input decided, or has had more waiting ever since.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Busy {
    pub(crate) pool: String,
    /// Its inputs up to this sequence are decided, and no others.
    pub(crate) through: u64,
    /// Whether its last decision was a large one.
    pub(crate) is_large: bool,
}

impl Mark {
    pub(crate) fn busy(&self, pool: &str) -> Option<&Busy> {
        self.busy.iter().find(|it| it.pool == pool)
    }

    /// The sequence up to which that pool's inputs are decided.
    pub(crate) fn decided_through(&self, pool: &str) -> u64 {
        self.busy(pool).map_or(self.cursor, |it| it.through)
    }

    /// Takes an input for decided, which is a busy pool's next or else the first of the others.
    pub(crate) fn pass(&mut self, pool: &str, seq: u64) {
        match self.busy.iter_mut().find(|it| it.pool == pool) {
            Some(busy) => busy.through = seq,
            None => self.cursor = seq,
        }
    }
}
