//! The keys of tables.

use vppflow_domain::digest::Digest;
use vppflow_domain::id::Id;
use vppflow_domain::time::{Date, Month};

use crate::{MentionKey, ReviewKey};

/// What a table is looked up by. Its text sorts as its values do.
pub trait Index: Sized {
    fn encode(&self) -> String;
    fn decode(text: &str) -> Option<Self>;
}

macro_rules! index_by_text {
    ($($index:ty),+) => {$(
        impl Index for $index {
            fn encode(&self) -> String {
                self.to_string()
            }

            fn decode(text: &str) -> Option<Self> {
                text.parse().ok()
            }
        }
    )+};
}

index_by_text!(String, Id, Digest, Date, Month);

impl Index for () {
    fn encode(&self) -> String {
        String::new()
    }

    fn decode(_: &str) -> Option<Self> {
        Some(())
    }
}

impl Index for u64 {
    fn encode(&self) -> String {
        format!("{self:020}")
    }

    fn decode(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Index for ReviewKey {
    fn encode(&self) -> String {
        format!("{}.{:010}", self.date, self.rehearsal)
    }

    fn decode(text: &str) -> Option<Self> {
        let (date, rehearsal) = text.split_once('.')?;
        Some(Self { date: date.parse().ok()?, rehearsal: rehearsal.parse().ok()? })
    }
}

/// The first part has no '/'.
impl<A: Index, B: Index> Index for (A, B) {
    fn encode(&self) -> String {
        format!("{}/{}", self.0.encode(), self.1.encode())
    }

    fn decode(text: &str) -> Option<Self> {
        let (first, second) = text.split_once('/')?;
        A::decode(first).zip(B::decode(second))
    }
}

impl Index for MentionKey {
    fn encode(&self) -> String {
        format!("{}/{}", self.proposal.encode(), self.seq.encode())
    }

    fn decode(text: &str) -> Option<Self> {
        let (proposal, seq) = text.split_once('/')?;
        Some(Self { proposal: Index::decode(proposal)?, seq: Index::decode(seq)? })
    }
}
