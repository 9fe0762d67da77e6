//! The journal: for each shard, a numbered run of records that hold its decisions.

mod commit;
mod mark;

use std::sync::Arc;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vppflow_client::wire::Stored;
use vppflow_domain::time::Timestamp;
use vppflow_state::Decision;

use crate::Error;

pub(crate) use commit::{Commit, Limits, Object, Outcome, Outgoing, Owing, RUN_BYTES, Run};
pub(crate) use mark::{Busy, Mark};

/// The version of a record's layout, of the facts in it, and of the streams.
pub(crate) const FORMAT: u64 = 2;

pub(crate) type ShardId = u16;

/// The shard of a pool's token, as the server's `partition` computes it: FNV-1a, in 32 bits.
pub(crate) fn shard_of(token: &str, shards: u16) -> ShardId {
    (fnv(token.as_bytes()) % u32::from(shards)) as ShardId
}

pub(crate) fn fnv(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The header that holds a record's [`Heading`]. Its body is then its decisions, compressed. A
/// record of format 1 has no header, and is one JSON object.
pub(crate) const HEADING: &str = "Vpp-Record";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Heading<M = Mark> {
    pub(crate) format: u64,
    pub(crate) mark: M,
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
    pub(crate) mark: Mark,
    pub(crate) is_compressed: bool,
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
    pub(crate) owing: Option<Arc<Owing>>,
}

impl Entry {
    /// The record that ends in that message, and begins with those parts.
    pub(crate) fn of(mut parts: Vec<Bytes>, end: Stored) -> Result<Self, Error> {
        let Stored { seq, time, headers, body, .. } = end;
        parts.push(body);
        let body = if parts.len() == 1 { parts.remove(0) } else { parts.concat().into() };
        let heading = headers.as_ref().and_then(|it| it.get(HEADING)).map(|it| it.as_str());
        let json = heading.map_or(&body[..], str::as_bytes);
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let read = serde_json::from_slice::<Heading>(json);
        let found = match &read {
            Ok(heading) => heading.format,
            Err(_) => serde_json::from_slice(json).map_or(FORMAT, |it: Versioned| it.format),
        };
        if found > FORMAT {
            let what = format!("the journal record at sequence {seq}");
            return Err(Error::NewerFormat { what, found, known: FORMAT });
        }
        let mark = read.map_err(|cause| unreadable(seq, cause))?.mark;
        Ok(Self { seq, time, mark, is_compressed: heading.is_some(), body })
    }

    pub(crate) fn decisions<D: DeserializeOwned>(&self) -> Result<Vec<D>, Error> {
        #[derive(Deserialize)]
        struct Whole<D> {
            decisions: Vec<D>,
        }
        let decisions = if self.is_compressed {
            let json = zstd::decode_all(&self.body[..]).map_err(|it| unreadable(self.seq, it))?;
            serde_json::from_slice(&json)
        } else {
            serde_json::from_slice(&self.body).map(|Whole { decisions }| decisions)
        };
        decisions.map_err(|cause| unreadable(self.seq, cause))
    }
}

fn unreadable(seq: u64, cause: impl std::fmt::Display) -> Error {
    Error::DamagedStreams(format!("the journal record at sequence {seq} is unreadable: {cause}"))
}

impl Position {
    /// Moves past the shard's next record, handing each of its decisions to `fold`.
    pub(crate) fn follow(
        &mut self,
        entry: &Entry,
        mut fold: impl FnMut(&Decision) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mark, mut decisions) = (entry.mark.clone(), entry.decisions::<Decided>()?);
        if mark.number != self.mark.number + 1 {
            return Err(Error::DamagedStreams(format!(
                "the journal has record {} at sequence {}, where record {} is due",
                mark.number,
                entry.seq,
                self.mark.number + 1
            )));
        }
        decisions.iter().try_for_each(|decided| fold(&decided.decision))?;
        let owing = decisions.pop().map(|it| Owing::of(it).into()).or(self.owing.take());
        let owing = owing.filter(|_| mark.owed > 0);
        *self = Self { seq: entry.seq, time: Some(entry.time), mark, owing };
        Ok(())
    }
}

impl From<vppflow_state::BrokenChain> for Error {
    fn from(broken: vppflow_state::BrokenChain) -> Self {
        Self::DamagedStreams(broken.to_string())
    }
}
