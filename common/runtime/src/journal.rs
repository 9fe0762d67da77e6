//! The journal: for each shard, a numbered run of records that hold its decisions.

mod commit;

use std::sync::Arc;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vppflow_domain::time::Timestamp;
use vppflow_state::Decision;

use crate::Error;

pub(crate) use commit::{Commit, Limits, Object, Outcome, Outgoing, Run};

/// The version of a record's layout, of the facts in it, and of the streams.
pub(crate) const FORMAT: u64 = 2;

pub(crate) type ShardId = u16;

/// The shard of a pool's token, as the server's `partition` computes it: FNV-1a, in 32 bits.
pub(crate) fn shard_of(token: &str, shards: u16) -> ShardId {
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    (token.bytes().fold(0x811c_9dc5, mix) % u32::from(shards)) as ShardId
}

/// How far a record takes its shard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// Counts the shard's records from 1, so that a missing one shows.
    pub(crate) number: u64,
    /// The sequence of the last input that was decided.
    pub(crate) cursor: u64,
    /// Counts the shard's decisions, so that a missing input shows.
    pub(crate) decided: u64,
    /// Events of the last decision that are not out yet.
    pub(crate) owed: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record<D> {
    pub(crate) format: u64,
    pub(crate) mark: Mark,
    pub(crate) decisions: D,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Decided {
    pub(crate) input_seq: u64,
    pub(crate) decision: Decision,
}

/// A record as the stream holds it, with its parts joined.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) seq: u64,
    pub(crate) time: Timestamp,
    pub(crate) body: Bytes,
}

/// The last record of a shard that has been folded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    /// Its sequence, which is the fence of the next commit.
    pub(crate) seq: u64,
    /// When it was stored. This tells it from a record at the same sequence of a restored stream.
    pub(crate) time: Option<Timestamp>,
    pub(crate) mark: Mark,
    /// The decision whose events are owed. Such a position is never stored.
    #[serde(skip)]
    pub(crate) owing: Option<Arc<Decided>>,
}

impl Entry {
    pub(crate) fn parse<D: DeserializeOwned>(&self) -> Result<Record<D>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let record = serde_json::from_slice::<Record<D>>(&self.body);
        let found = match &record {
            Ok(record) => record.format,
            Err(_) => serde_json::from_slice(&self.body).map_or(FORMAT, |it: Versioned| it.format),
        };
        let what = || format!("the journal record at sequence {}", self.seq);
        if found > FORMAT {
            return Err(Error::NewerFormat { what: what(), found, known: FORMAT });
        }
        record.map_err(|cause| Error::DamagedStreams(format!("{} is unreadable: {cause}", what())))
    }
}

impl Position {
    /// Moves past the shard's next record, handing each of its decisions to `fold`.
    pub(crate) fn follow(
        &mut self,
        entry: &Entry,
        mut fold: impl FnMut(&Decision) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Record { mark, mut decisions, .. } = entry.parse::<Vec<Decided>>()?;
        if mark.number != self.mark.number + 1 {
            return Err(Error::DamagedStreams(format!(
                "the journal has record {} at sequence {}, where record {} is due",
                mark.number,
                entry.seq,
                self.mark.number + 1
            )));
        }
        decisions.iter().try_for_each(|decided| fold(&decided.decision))?;
        let owing = decisions.pop().map(Arc::new).or(self.owing.take()).filter(|_| mark.owed > 0);
        *self = Self { seq: entry.seq, time: Some(entry.time), mark, owing };
        Ok(())
    }
}

impl From<vppflow_state::BrokenChain> for Error {
    fn from(broken: vppflow_state::BrokenChain) -> Self {
        Self::DamagedStreams(broken.to_string())
    }
}
